"""What trackers and annotation tools write, as ``Boxes``."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, damage_named
from ..tables.headings import Column
from ..tables.reading import Table
from ..tables.values import is_unknown, number, plain
from .boxes import Boxes, lines_of, numbers_in, read_mot
from .footage import Footage, last_number

_PEOPLE = ('person', 'people', 'pedestrian', 'human')
_COLUMNS = {
    name: Column(tuple(headings.split()), exact=True)
    for name, headings in {
        'left': 'left x x1 xmin bbleft bboxleft bboxx xtl',
        'top': 'top y y1 ymin bbtop bboxtop bboxy ytl',
        'width': 'width w bbwidth bboxwidth bboxw',
        'height': 'height h bbheight bboxheight bboxh',
        'right': 'right x2 xmax xbr',
        'bottom': 'bottom y2 ymax ybr',
        'centre x': 'cx xc xcenter xcentre centerx centrex',
        'centre y': 'cy yc ycenter ycentre centery centrey',
        'confidence': 'confidence conf score',
        'class': 'classname category',
    }.items()
} | {
    'frame': Column(('frame', 'frameid'), ('frames',)),
    'track': Column(('track', 'trackid', 'trackerid'), ('tracker', 'object', 'obj', 'tid', 'id')),
}


def _span(said: Mapping[str, float], start: str, length: str, end: str, centre: str) -> list[float]:
    if start in said and (end in said or length in said):
        return [said[start], said[end] - said[start] if end in said else said[length]]
    if centre in said and length in said:
        return [said[centre] - said[length] / 2, said[length]]
    raise ValueError('it needs the columns left, top, width, height, or x1, y1, x2, y2')


def _read_table(file: Path) -> Boxes:
    table, names = Table(file, _COLUMNS, ['frame', 'track']), dict[str, int]()

    def rows() -> Iterator[tuple[float, ...]]:
        for cells in table:
            if plain(cells.pop('class', '')) not in ('', '0', *_PEOPLE):
                table.notes['left out as no person'] += 1
                continue
            name = plain(cells.pop('track'))
            # A name becomes a number that no tracker reaches.
            track = (
                int(name)
                if name.isdecimal()
                else -1
                if is_unknown(name)
                else names.setdefault(name, 10**9 + len(names))
            )
            try:
                said = {
                    key: number(cell) for key, cell in cells.items() if cell or key != 'confidence'
                }
            except ValueError as error:
                raise ValueError(f'on line {table.line}, {error}') from error
            left, width = _span(said, 'left', 'width', 'right', 'centre x')
            top, height = _span(said, 'top', 'height', 'bottom', 'centre y')
            yield said['frame'], track, left, top, width, height, said.get('confidence', 1)

    with table.reading():
        return Boxes.of(rows())


def _read_labels(folder: Path, footage: Footage) -> Boxes:
    """Ultralytics' ``save_txt``: a file for each frame, of class, centre, size, score and track."""
    files = [file for file in folder.glob('*.txt') if not file.name.startswith(('.', 'classes'))]
    frames = {file: footage.names[file.stem] for file in files if file.stem in footage.names}
    if not frames:
        named = {f: m for f in files if (m := re.fullmatch(r'(.*?)_?(\d+)', f.stem))}
        videos = {match[1] for match in named.values()}
        if len(videos) > 1 and footage.path.stem not in videos:
            raise InputError(
                f'{folder} has labels of several videos, and none of {footage.path.name}.'
            )
        frames = {
            f: int(m[2]) for f, m in named.items() if len(videos) == 1 or m[1] == footage.path.stem
        }

    def rows() -> Iterator[tuple[float, ...]]:
        for file, frame in frames.items():
            for place, line in lines_of(file):
                if len(cells := numbers_in(line) or []) not in (5, 6, 7):
                    raise InputError(
                        f'Line {place} of {file} is not a box. Track with a detection model, and '
                        'with save_txt=True.'
                    )
                kind, x, y, width, height, *rest = cells
                track = rest.pop() if rest and rest[-1].is_integer() else -1
                if kind == 0:
                    yield frame, track, x - width / 2, y - height / 2, width, height, [*rest, 1][0]

    return Boxes.of(rows(), relative=True)


def _first_of(entry: Mapping[str, Any], *keys: str) -> Any:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)


def _coco_frames(images: list[dict], footage: Footage) -> dict[Any, int]:
    """Each image's frame, by its id."""
    stems = [Path(image.get('file_name', '').replace('\\', '/')).stem for image in images]
    for found in (
        [footage.names.get(stem) for stem in stems],
        [_first_of(image, 'frame_id', 'frame_index', 'frame') for image in images],
        [last_number(stem) for stem in stems],
        [image['id'] for image in images],
    ):
        if None not in found:
            break
    shift = 0 in found
    return {i['id']: int(n) + shift for i, n in zip(images, found) if n is not None}


def _read_coco(file: Path, footage: Footage) -> Boxes:
    with damage_named(file, 'Give COCO JSON, with images and annotations.'):
        content = json.loads(file.read_bytes())
        content = {'annotations': content} if isinstance(content, list) else content
        notes = content['annotations']
        images = content.get('images') or [{'id': n} for n in {note['image_id'] for note in notes}]
        if len(videos := content.get('videos', ())) > 1:
            name = footage.path.stem
            own = [v['id'] for v in videos if Path(_first_of(v, 'name', 'file_name')).stem == name]
            images = [image for image in images if image['video_id'] in own]
        frames = _coco_frames(images, footage)
        if not frames or len(set(frames.values())) < len(frames):
            raise InputError(f'{file} holds other videos than {footage.path.name}. Give its own.')
        people = {c['id'] for c in content.get('categories', ()) if plain(c['name']) in _PEOPLE}

        def row(note: dict) -> tuple[float, ...]:
            track = _first_of(
                note.get('attributes', {}) | note, 'track_id', 'tracker_id', 'instance_id'
            )
            left, top, width, height = note['bbox']
            score = note.get('score', 1)
            return (
                frames[note['image_id']],
                -1 if track is None else track,
                left,
                top,
                width,
                height,
                score,
            )

        wanted = (
            n
            for n in notes
            if n['image_id'] in frames and (not people or n['category_id'] in people)
        )
        size = (images[0]['width'], images[0]['height']) if images[0].get('width') else None
        return Boxes.of(map(row, wanted), size=size)


def read_boxes(source: Path, footage: Footage) -> Boxes:
    """The boxes in MOT text, a folder of Ultralytics' labels, COCO JSON or a CSV file."""
    if not source.exists():
        raise InputError(f'There is no file or folder {source}.')
    if source.is_dir():
        boxes = _read_labels(source / 'labels' if (source / 'labels').is_dir() else source, footage)
    elif source.suffix.lower() == '.json':
        boxes = _read_coco(source, footage)
    elif any(re.search('(?i)^[^#]*frame', line) for _, line in islice(lines_of(source), 50)):
        boxes = _read_table(source)
    else:
        boxes = read_mot(source)
    if not len(rows := boxes.rows):
        raise InputError(f'{source} holds no box of a person.')
    if not np.isfinite(rows[:, :2]).all() or (rows[:, :2] % 1).any() or rows[:, 0].min() < 0:
        raise InputError(f'In {source}, a frame or a track is not a whole number from 0 up.')
    if boxes.tracks.max() < 0:
        raise InputError(f'{source} holds detections without tracks. Run a tracker on them first.')
    return Boxes(rows, boxes.relative or np.nanmax(boxes.places) <= 1.5, boxes.size)
