"""Images decoded once: in memory when few, else in a file that processes and runs share."""

import hashlib
import logging
import math
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from mmengine.dist import get_world_size
from mmengine.logging import print_log

from ..errors import InputError
from .atomic import StrPath, atomic_path, remove_drafts
from .images import Size, decode_blocks, decode_images

#: Sets of up to this many decoded bytes stay in memory and leave no file.
MEMORY_LIMIT = 1 << 30
#: What a cache file leaves free on its disk.
DISK_RESERVE = 2 << 30


def default_cache_dir() -> Path:
    return Path(os.environ.get('XDG_CACHE_HOME') or Path.home() / '.cache') / 'mmreid_ltcr'


def _made(folder: StrPath | None) -> Path:
    place = Path(folder or default_cache_dir()).expanduser()
    place.mkdir(mode=0o700, parents=True, exist_ok=True)
    return place


def scratch_array(shape: Sequence[int], dtype: type, folder: StrPath | None = None) -> np.ndarray:
    """An array to fill: in memory when small, else in a nameless file that goes with it."""
    needed = math.prod(shape) * np.dtype(dtype).itemsize
    if needed * get_world_size() <= MEMORY_LIMIT // 4:
        return np.empty(shape, dtype)
    if shutil.disk_usage(place := _made(folder)).free < needed + DISK_RESERVE:
        raise InputError(f'{place} lacks {needed / 1e9:.1f} GB. Give another --cache-dir.')
    with tempfile.TemporaryFile(dir=place) as file:
        return np.asarray(np.memmap(file, dtype, 'w+', shape=tuple(shape)))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


def _stamp(path: str) -> tuple[int, int, int] | None:
    with suppress(OSError, ValueError):  # Decoding reports the file.
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


class ImageCache:
    """``cache[i]`` is the (3, height, width) uint8 image at ``paths[i]``.

    Every image is decoded on construction, so broken ones are named before any work starts.
    A changed image makes a new cache file. If the disk has no room, images decode on demand.
    """

    def __init__(
        self,
        paths: Sequence[str],
        size: Size,
        folder: StrPath | None = None,
        resize: str = 'bicubic',
    ) -> None:
        self._paths, self._size, self._resize = paths, size, resize
        self._shape = (len(paths), 3, *size)
        self._file: Path | None = None
        self._pixels: np.ndarray | None
        if math.prod(self._shape) * get_world_size() <= MEMORY_LIMIT:
            self._pixels = decode_images(paths, size, resize)
        else:
            self._file = self._find_or_write(_made(folder))
            self._pixels = self._mapped()

    def __getitem__(self, index: int) -> np.ndarray:
        if self._pixels is None:
            return decode_images([self._paths[index]], self._size, self._resize)[0]
        return self._pixels[index].copy() if self._file else self._pixels[index]

    def _mapped(self) -> np.ndarray | None:
        if self._file is None:
            return None
        return np.asarray(np.memmap(self._file, np.uint8, 'r', shape=self._shape))

    def __getstate__(self) -> dict:
        """A spawned worker maps the file itself, instead of receiving its content."""
        return vars(self) | ({'_pixels': None} if self._file else {})

    def __setstate__(self, state: dict) -> None:
        vars(self).update(state)
        if self._file:
            self._pixels = self._mapped()

    def _find_or_write(self, folder: Path) -> Path | None:
        name = _digest((self._size, [os.path.abspath(path) for path in self._paths]))
        file = folder / f'{name}-{self._resize}-{_digest(list(map(_stamp, self._paths)))}.rgb'
        needed = math.prod(self._shape)
        with FileLock(folder / f'{name}.lock'):
            if file.exists() and file.stat().st_size == needed:
                return file
            remove_drafts(folder, f'{name}-*')
            for outdated in folder.glob(f'{name}-*.rgb'):
                outdated.unlink()
            if shutil.disk_usage(folder).free < needed + DISK_RESERVE:
                message = f'{folder} lacks {needed / 1e9:.1f} GB: images will decode on demand.'
                print_log(message, 'current', logging.WARNING)
                for _ in decode_blocks(self._paths, self._size):
                    pass
                return None
            print_log(f'Decoding {len(self._paths):,} images into {file}', 'current')
            with atomic_path(file, private=True) as draft, draft.open('wb') as output:
                for block in decode_blocks(self._paths, self._size, resize=self._resize):
                    output.write(block.data)
        return file
