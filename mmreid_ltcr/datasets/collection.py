"""A user's own crops: a folder, or a CSV file that lists them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..registry import DATASETS
from ..storage.atomic import StrPath
from ..storage.folders import SUFFIXES, images_below
from ..storage.table import Row, read_table
from .base import ReIDDataset

#: The spellings of each column's heading, in lower case and without spaces or punctuation.
HEADINGS = {
    'path': ('path', 'image', 'file', 'filename', 'filepath', 'imagepath', 'imgpath'),
    'camera': ('camera', 'cam', 'cameraid', 'camid'),
    'track': ('track', 'trackid', 'tracklet'),
    'person': ('person', 'personid', 'pid', 'identity', 'label', 'id'),
    'query': ('query', 'isquery'),
}
_TRUTH = dict.fromkeys(('1', 'true', 'yes', 'y', 'x'), True)
_TRUTH |= dict.fromkeys(('0', 'false', 'no', 'n', ''), False)
#: How trackers, pandas and spreadsheets write that a value is not known.
_UNKNOWN = ('-1', '-', 'nan', 'na', 'n/a', '#n/a', 'none', 'null')


class Crop(NamedTuple):
    """An image and what the user said about it. Empty text means unknown."""

    path: str  #: Absolute.
    camera: str = ''
    track: str = ''
    person: str = ''
    query: bool = False


def listed_path(table: StrPath, cell: str) -> str:
    """The absolute path that a cell names, from the table's folder. Windows' backslashes work."""
    path = os.path.join(os.path.dirname(table), os.path.expanduser(cell))
    return os.path.abspath(path if os.path.exists(path) else path.replace('\\', '/'))


def _name_in(row: Row, column: str) -> str:
    """A cell that names something, or empty text. ``7.0`` is the same name as ``7``."""
    cell = re.sub(r'^(-?\d+)([.,]0+)?(E\+00)?$', r'\1', row.cells.get(column, ''))
    return '' if cell.lower() in _UNKNOWN else cell


def truth_of(table: StrPath, row: Row, column: str) -> bool:
    """A yes-or-no cell."""
    cell = _name_in(row, column) or row.cells.get(column, '')
    if cell.lower() not in _TRUTH:
        raise InputError(f'Line {row.line} of {table} has {column} {cell!r}. Write 1 or 0.')
    return _TRUTH[cell.lower()]


def _from_table(table: Path, labelled: bool) -> list[Crop]:
    # Without labels to read, a column called "id" or "label" may mean anything.
    used = HEADINGS if labelled else {name: HEADINGS[name] for name in ('path', 'camera', 'track')}
    crops: dict[str, Crop] = {}
    for row in read_table(table, used, ['path', 'person'] if labelled else ['path']):
        said = (_name_in(row, name) for name in ('camera', 'track', 'person'))
        crop = Crop._make(
            [listed_path(table, row.cells['path']), *said, truth_of(table, row, 'query')]
        )
        if crops.setdefault(crop.path, crop) != crop:
            raise InputError(
                f'Line {row.line} of {table} lists {crop.path} again, with other values. Keep one.'
            )
    return list(crops.values())


def _camera_in_path(path: str, root: Path, rule: str) -> str:
    if rule == 'folders':
        *folders, _ = Path(os.path.relpath(path, root)).parts
        if not folders or folders[0] == '..':
            raise InputError(f"{path} is in no camera's subfolder of {root}. Move it into one.")
        return folders[0]
    try:
        match = re.search(rule, os.path.basename(path))
        camera = match and match[1]
    except (re.error, IndexError) as error:
        raise InputError(
            f"--cameras must be 'folders', or a regular expression with the camera in parentheses "
            f"such as '_c(\\d+)', not {rule!r}."
        ) from error
    if not camera:
        raise InputError(f'The name of {path} does not match {rule!r}. Change --cameras.')
    return camera


def list_crops(source: StrPath, cameras: str | None = None, labelled: bool = False) -> list[Crop]:
    """The images in a folder and its subfolders, in a CSV file, or in one image file.

    Args:
        source: The folder or file.
        cameras: ``'folders'`` if each top subfolder is a camera, or a regular expression whose
            first group finds the camera in a file's name. Cameras are never guessed.
        labelled: Whether to read identities, which takes a CSV file with a ``person`` column.
    """
    given = Path(os.path.abspath(os.path.expanduser(source)))
    if not given.exists():
        raise InputError(f'There is no folder or file {source}.')
    if given.is_file() and given.suffix.lower() not in SUFFIXES:
        crops = _from_table(given, labelled)
    elif labelled:
        raise InputError(f'Scoring needs a CSV file with path and person columns, not {source}.')
    else:
        crops = [Crop(path) for path in (images_below(given) if given.is_dir() else [str(given)])]
    if not crops:
        raise InputError(f'{source} holds no images ({", ".join(SUFFIXES)}).')
    if not cameras:
        return crops
    root = given if given.is_dir() else given.parent
    return [crop._replace(camera=_camera_in_path(crop.path, root, cameras)) for crop in crops]


def _numbered(keys: Sequence[Any]) -> list[int]:
    """Numbers from 0 in order of appearance, and -1 for an empty key."""
    numbers: dict[Any, int] = {}
    return [numbers.setdefault(key, len(numbers)) if key else -1 for key in keys]


def entries_of(crops: Sequence[Crop]) -> list[dict[str, Any]]:
    """The crops as data set entries, with numbers for the names."""
    # Trackers count afresh in each video, so a track is known by its camera and folder too.
    tracks = [c.track and (c.camera, os.path.dirname(c.path), c.track) for c in crops]
    columns: dict[str, Sequence[Any]] = {
        'img_path': [crop.path for crop in crops],
        'camera_id': _numbered([crop.camera for crop in crops]),
        'track_id': _numbered(tracks),
        'gt_label': _numbered([crop.person for crop in crops]),
        'is_query': [crop.query for crop in crops],
    }
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


@DATASETS.register_module()
class ImageCollection(ReIDDataset):
    """A user's own crops. See ``list_crops`` for the arguments, and ``ReIDDataset`` for others."""

    def __init__(
        self, source: str, cameras: str | None = None, labelled: bool = False, **kwargs: Any
    ) -> None:
        self.source, self.cameras, self.labelled = source, cameras, labelled
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        source = os.path.join(self.data_root or '', self.source)
        return entries_of(list_crops(source, self.cameras, self.labelled))
