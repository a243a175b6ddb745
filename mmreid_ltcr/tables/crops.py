"""A user's own crops as ``Samples``: from a folder, or from a CSV file that lists them."""

import os
import re
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..errors import InputError
from ..samples import Samples, numbered
from ..storage.atomic import StrPath
from ..storage.folders import SUFFIXES, images_below
from ..storage.names import as_on_disk
from .headings import Column
from .reading import Table
from .times import seconds_of
from .values import Names, is_junk, number, plain, truth

#: Where in its video a crop is.
PLACE = ('frame', 'left', 'top', 'width', 'height')
COLUMNS = {
    'path': Column(
        ('path', 'image', 'file', 'filename', 'filepath', 'imagepath', 'imgpath'),
        ('img', 'crop', 'picture', 'photo', 'fname'),
    ),
    'camera': Column(('camera', 'cam', 'cameraid', 'camid'), ('kamera', 'camara', 'cid', 'cctv')),
    'track': Column(('track', 'trackid', 'tracklet'), ('tracker', 'tracking', 'trk', 'tid')),
    'time': Column(
        ('time', 'timestamp', 'datetime'), ('seconds', 'times', 'timesec', 'ts', 'zeit')
    ),
    'date': Column(('date',)),
    **{name: Column((name,), exact=True) for name in PLACE},
    'person': Column(
        ('person', 'personid', 'pid', 'identity'), ('subject', 'individual'), ('label', 'id')
    ),
    'query': Column(('query', 'isquery'), ('probe',)),
    'split': Column(('split',), ('subset', 'partition', 'set')),
}
Purpose = Literal['use', 'add', 'train', 'test']
#: The columns that each purpose reads. Without labels, one called "id" may mean anything.
_SEEN = ('path', 'camera', 'track', 'time', 'date')
_READ = {
    'use': (*_SEEN, *PLACE),
    'add': (*_SEEN, *PLACE, 'person'),
    'train': (*_SEEN, *PLACE, 'split'),
    'test': ('path', 'camera', 'person', 'query', 'split'),
}
_VIDEOS = (
    '.mp4',
    '.m4v',
    '.mov',
    '.avi',
    '.mkv',
    '.webm',
    '.mpg',
    '.mpeg',
    '.ts',
    '.mts',
    '.wmv',
    '.flv',
)
USE_EXTRACT = 'Cut the people out first: mmreid-ltcr extract VIDEO --tracks FILE --out DIR'
_SPLITS = {
    **dict.fromkeys(('train', 'training', 'trainval', 'bounding_box_train'), 'train'),
    **dict.fromkeys(('query', 'probe'), 'query'),
    **dict.fromkeys(('gallery', 'test', 'testing', 'bounding_box_test'), 'gallery'),
    **dict.fromkeys(('val', 'valid', 'validation', 'dev'), 'val'),
}


_NOWHERE = array('d', [np.nan] * len(PLACE)).tobytes()


class Crops(NamedTuple):
    samples: Samples
    person: np.ndarray  #: (N,) from 0; -1 is a stranger to everyone. Read only for a test.
    is_query: np.ndarray
    names: list[str]  #: Of each ``person``.

    def entries(self) -> list[dict]:
        return self.samples.entries(gt_label=self.person, is_query=self.is_query)


class _Row(NamedTuple):
    camera: str = ''
    track: str = ''
    person: str = ''
    split: str = ''  #: One of ``_SPLITS``' values, ``'junk'``, or empty.
    time: str = ''
    place: bytes = _NOWHERE  #: The numbers of ``PLACE``, which take little room so.


def _split_of(table: Table, cells: dict[str, str]) -> str:
    said = table.text(cells, 'split')
    if (split := _SPLITS.get(plain(said).lower(), '')) == '' and 'split' in cells:
        raise ValueError(f'split is {said!r}. Write train, query or gallery')
    if 'query' in cells:
        query = truth(table.text(cells, 'query'), ('query', 'probe'), ('gallery',))
        if query is None or (split == 'query' and not query):
            raise ValueError(f'query is {cells["query"]!r}. Write 1 for a query and 0 for others')
        split = 'query' if query and split != 'train' else split
    return 'junk' if is_junk(cells.get('person', '')) else split


def _place_of(cells: dict[str, str]) -> bytes:
    """Such headings may hold other things than numbers, and then tell nothing."""
    with suppress(ValueError, KeyError):
        box = [number(cells.get(name) or 'nan') for name in PLACE[1:]]
        return array('d', [number(cells['frame']), *box]).tobytes()
    return _NOWHERE


def time_of(table: Table, cells: dict[str, str]) -> str:
    """A time of day joins its date. A date alone tells no delay."""
    date, time = (table.text(cells, column) for column in ('date', 'time'))
    if 'time' not in cells:
        return date if ':' in date else ''
    return f'{date} {time}' if date and re.match(r'\d\d?:', time) else time


def _wanted(rows: dict[str, _Row], purpose: Purpose, table: Table) -> dict[str, _Row]:
    """The rows of the splits that serve ``purpose``."""
    splits = {row.split for row in rows.values()}
    if purpose == 'train':
        left = splits - {'train'} if 'train' in splits else set()
    else:
        left = {'junk', 'train'} | ({'val'} if splits & {'query', 'gallery'} else set())
    for path in [path for path, row in rows.items() if row.split in left]:
        table.notes[f'left out as {rows.pop(path).split}'] += 1
    return rows


def _from_table(file: Path, purpose: Purpose) -> dict[str, _Row]:
    required = ['path', 'person'] if purpose in ('test', 'add') else ['path']
    table = Table(file, {name: COLUMNS[name] for name in _READ[purpose]}, required)
    columns = {'camera': camera_names(), 'track': Names('track', ['t']), 'person': Names('person')}
    rows: dict[str, _Row] = {}
    with table.reading():
        for cells in table:
            path = table.file(cells, 'path')
            try:
                said = [names(table.text(cells, column)) for column, names in columns.items()]
                told = _split_of(table, cells), time_of(table, cells), _place_of(cells)
                row = _Row._make([*said, *told])
            except ValueError as error:
                raise ValueError(f'on line {table.line}, {error}') from error
            table.notes['listed again'] += path in rows
            if rows.setdefault(path, row) != row:
                raise ValueError(
                    f'line {table.line} lists {path} again, with other values. Keep one'
                )
            for column, name in zip(columns, said):
                table.notes[f'with no known {column}'] += column in cells and not name
        for column, names in columns.items():
            table.notes[f'other spelling(s) of a {column}'] = names.respelt
        return _wanted(rows, purpose, table)


def camera_names() -> Names:
    return Names('camera', ['cam', 'c'])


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


def _cameras_by_rule(paths: list[str], root: Path, rule: str) -> list[str]:
    found = [_camera_in_path(path, root, rule) for path in paths]
    try:
        return list(map(camera_names(), found))
    except ValueError as error:
        raise InputError(f'In {root}, {error}.') from error


def list_crops(source: StrPath, cameras: str | None = None, purpose: Purpose = 'use') -> Crops:
    """The images in a folder and its subfolders, in a CSV file, or in one image file.

    Args:
        source: The folder or file.
        cameras: ``'folders'`` if each top subfolder is a camera, or a regular expression whose
            first group finds the camera in a file's name. Cameras are never guessed.
        purpose: Which columns and rows to read. A test takes a CSV file with a ``person`` column.
    """
    given = Path(as_on_disk(os.path.abspath(os.path.expanduser(source))))
    if not given.exists():
        raise InputError(f'There is no folder or file {source}.')
    if given.suffix.lower() in _VIDEOS and given.is_file():
        raise InputError(f'{source} is a video. {USE_EXTRACT}')
    if given.is_file() and given.suffix.lower() not in SUFFIXES:
        rows = _from_table(given, purpose)
    elif purpose == 'add':
        raise InputError(f'Who is in {source}? Give --person, or a CSV file with a person column.')
    elif purpose == 'test':
        raise InputError(f'Scoring needs a CSV file with path and person columns, not {source}.')
    else:
        rows = dict.fromkeys(images_below(given) if given.is_dir() else [str(given)], _Row())
    if not rows and any(file.suffix.lower() in _VIDEOS for file in given.rglob('*')):
        raise InputError(f'{source} holds videos. {USE_EXTRACT}')
    if not rows:
        raise InputError(f'{source} holds no images ({", ".join(SUFFIXES)}) to {purpose}.')
    paths, names = list(rows), [row.camera for row in rows.values()]
    if cameras:
        names = _cameras_by_rule(paths, given if given.is_dir() else given.parent, cameras)
    # Trackers count afresh in each video, so a track is known by its camera and folder too.
    tracks = numbered(
        row.track and (camera, os.path.dirname(path), row.track)
        for (path, row), camera in zip(rows.items(), names)
    )
    try:
        times = seconds_of([row.time for row in rows.values()])
    except ValueError as error:
        raise InputError(f'{source} cannot be read: {error}.') from error
    places = np.frombuffer(b''.join(row.place for row in rows.values())).reshape(len(rows), -1)
    people = [row.person for row in rows.values()]
    samples = Samples(
        path=paths,
        camera=names,
        track=tracks,
        time=times,
        track_name=[row.track for row in rows.values()],
        frame=np.nan_to_num(places[:, 0], nan=-1, posinf=-1),
        box=places[:, 1:],
    )
    is_query = np.array([row.split == 'query' for row in rows.values()])
    return Crops(samples, numbered(people), is_query, people)
