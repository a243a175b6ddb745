"""Writes that appear whole or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_path(path: StrPath, private: bool = False) -> Iterator[Path]:
    """Yield a hidden file or folder to make, which becomes ``path`` if the block succeeds.

    A ``private`` file exists already, and only its owner can read it. Pictures of people are such.
    """
    target = Path(path)
    draft = target.with_name(f'.{target.name}.{uuid.uuid4().hex[:8]}.part')
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if private:
            draft.touch(0o600)
        yield draft
        if draft.is_file():
            with draft.open('rb+') as file:
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(
            f'The disk is full, so {target} was not written. Earlier files are intact. '
            'Free some space and run again; training continues with --resume.'
        ) from error
    finally:
        _remove(draft)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, name: str = '*') -> None:
    """Remove what killed writers of ``folder/name`` left behind. No writer may be at work."""
    for draft in folder.glob(f'.{name}.{"[0-9a-f]" * 8}.part'):
        _remove(draft)


def check_new(path: StrPath) -> None:
    """Refuse a place for output that holds something. An empty folder will do."""
    place = Path(path)
    if os.path.lexists(place) and (not place.is_dir() or any(place.iterdir())):
        raise InputError(f'{path} exists, and no command writes over files. Choose a new name.')


def write_text(path: StrPath, text: str, private: bool = False) -> None:
    """Write ``text`` as UTF-8, atomically. A file name in it that is not UTF-8 keeps its bytes."""
    with atomic_path(path, private) as draft:
        draft.write_text(text, encoding='utf-8', errors='surrogateescape')
