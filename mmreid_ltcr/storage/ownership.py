"""One run at a time in a work dir."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..errors import InputError
from .atomic import StrPath


def claim(work_dir: StrPath) -> BaseFileLock:
    """Lock the folder until ``release`` or the process's end. A thread may nest claims."""
    (folder := Path(work_dir).resolve()).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / '.lock', is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f'Another run is training in {work_dir}. Wait for it, or give another --work-dir.'
        ) from None
    return lock
