"""Finding the images in a folder, among what else lies there."""

import os
import re
import warnings
from contextlib import suppress
from pathlib import Path

SUFFIXES = (
    *('.jpg', '.jpeg', '.jpe', '.jfif', '.png', '.bmp', '.webp', '.tif', '.tiff'),
    *('.gif', '.ppm', '.pgm'),
)
_UNREADABLE = ('.heic', '.heif', '.avif', '.jxl', '.jp2')
#: What archivers, file servers and our own runs leave among images.
_STRAY_FOLDERS = {'__MACOSX', '@eaDir', '$RECYCLE.BIN', 'vis_data'}
#: Stands near the start of each picture of ours that shows several people.
SHEET_MARK = 'mmreid-ltcr sheet'


def image_names(folder: Path) -> list[str]:
    """The sorted names of the images in ``folder``, without strays such as ``._x.jpg``."""
    names = [name for name in os.listdir(folder) if name[0] != '.']
    if left := [name for name in names if name.lower().endswith(_UNREADABLE)]:
        warnings.warn(
            f'Leaving out {len(left):,} image(s) such as {folder / left[0]}. Convert them to jpg.',
            stacklevel=2,
        )
    return sorted(name for name in names if name.lower().endswith(SUFFIXES))


def _is_sheet(path: str) -> bool:
    folder, name = os.path.split(path)
    if re.fullmatch(r'sheet_\d{3}\.jpg', name) and os.path.exists(f'{folder}/clusters.csv'):
        return True
    with suppress(OSError), open(path, 'rb', buffering=0) as file:  # Decoding reports the file.
        return SHEET_MARK.encode() in file.read(128)
    return False


def images_below(folder: Path) -> list[str]:
    """The crops in ``folder`` and its subfolders, in a fixed order. Links are followed once."""
    paths: list[str] = []
    seen, waiting = {folder.resolve()}, [folder]
    while waiting:
        current = waiting.pop()
        with os.scandir(current) as entries:
            inner = {entry.name for entry in entries if entry.is_dir()}
        paths += [f'{current}/{name}' for name in image_names(current) if name not in inner]
        for name in sorted(inner - _STRAY_FOLDERS, reverse=True):
            if name[0] != '.' and (real := (current / name).resolve()) not in seen:
                seen.add(real)
                waiting.append(current / name)
    return [path for path in paths if not _is_sheet(path)]
