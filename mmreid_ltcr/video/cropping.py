"""One pass over a video that saves the crops worth keeping."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..errors import InputError
from ..storage.corners import clipped
from .boxes import Boxes
from .footage import Footage, Frame, last_number

#: The least width and height of a crop, in pixels.
SMALLEST = 8, 16
#: A track keeps so many crops a second, within these counts.
_PER_SECOND, _FEWEST, _MOST = 2, 4, 120
#: How many frames may wait for the thread that saves their crops.
_WAITING = 4


class Chosen(NamedTuple):
    """(K,) each, in the order of the frames."""

    rows: np.ndarray  #: Places among the boxes.
    places: np.ndarray  #: Places among the frames, from 0.
    corners: np.ndarray  #: (K, 4) whole pixels within the frame.
    skipped: int  #: How many boxes were empty or tiny.


def frame_places(boxes: Boxes, footage: Footage, first: int | None) -> np.ndarray:
    """(N,) each box's frame, from 0. The tracks count from ``first``: by default 1, or their 0."""
    frames = boxes.frames
    numbers = {last_number(name): place - 1 for name, place in footage.names.items()}
    if len(numbers) == footage.count < frames.max() and numbers.keys() >= set(frames.tolist()):
        return np.array([numbers[frame] for frame in frames.tolist()])  # Part of a longer video.
    first = min(frames.min(), 1) if first is None else first
    if frames.min() < first:
        raise InputError(
            f'The tracks have a frame {frames.min()}, so they do not start at {first}.'
        )
    return frames - first


def in_pixels(boxes: Boxes, size: tuple[int, int], name: Path) -> Boxes:
    """``boxes`` for frames of that width and height, if they were made for such."""
    if boxes.relative:
        boxes = Boxes(boxes.rows * (1, 1, *size, *size, 1))
    centres = boxes.places[:, :2] + boxes.places[:, 2:] / 2
    outside = (centres > size).any(axis=1)
    if boxes.size not in (None, size) or (outside.sum() > 5 and outside.mean() > 0.1):
        made = boxes.size or np.nanmax(centres + boxes.places[:, 2:] / 2, axis=0).astype(int)
        raise InputError(
            f'The tracks do not fit {name}: their boxes span {made[0]}x{made[1]} pixels, and its '
            f'upright frames {size[0]}x{size[1]}. They were made on another video, at another size '
            'or unrotated, or they give corners for width and height.'
        )
    return boxes


def choose(boxes: Boxes, places: np.ndarray, size: tuple[int, int], rate: float) -> Chosen:
    """Each track's first and last box, and those between on a grid that all tracks share."""
    corners = clipped(
        np.hstack([boxes.places[:, :2], boxes.places[:, :2] + boxes.places[:, 2:]]), size
    )
    large = (corners[:, 2:] - corners[:, :2] >= SMALLEST).all(axis=1)
    tracks, kept = boxes.tracks, [np.empty(0, np.int64)]
    usable = np.flatnonzero(large & (tracks >= 0))
    once = np.unique(tracks[usable] * (places.max() + 1) + places[usable], return_index=True)[1]
    usable = usable[once]
    for rows in (
        np.split(usable, np.flatnonzero(np.diff(tracks[usable])) + 1) if len(usable) else ()
    ):
        step = max(round(rate / _PER_SECOND), 1)
        step = max(min(step, len(rows) // _FEWEST), 1) * -(-len(rows) // (step * _MOST))
        firsts = np.unique(places[rows] // step, return_index=True)[1]
        kept.append(rows[np.union1d(firsts, [len(rows) - 1])])
    rows = np.concatenate(kept)
    rows = rows[np.argsort(places[rows], kind='stable')]
    return Chosen(rows, places[rows], corners[rows], int((~large).sum()))


def _save(frame: Frame, corners: np.ndarray, files: list[Path]) -> None:
    pixels = frame.pixels()
    for (left, top, right, bottom), file in zip(corners.tolist(), files):
        Image.fromarray(pixels[top:bottom, left:right]).save(file, 'JPEG', quality=95)


def save_crops(
    frames: Iterable[Frame], chosen: Chosen, files: Iterator[Path], needed: int
) -> tuple[np.ndarray, int]:
    """Save the crops as ``files``. Returns their times, and how many of ``needed`` frames came."""
    times, start, count = np.empty(len(chosen.rows)), 0, 0
    with ThreadPoolExecutor(1) as saver:
        waiting: deque = deque()
        for count, frame in zip(range(1, needed + 1), frames):
            if start < len(times) and chosen.places[start] < count:
                own = slice(start, start := int(chosen.places.searchsorted(count)))
                times[own] = frame.time
                names = [next(files) for _ in times[own]]
                waiting.append(saver.submit(_save, frame, chosen.corners[own], names))
            if len(waiting) > _WAITING:
                waiting.popleft().result()
        for saving in waiting:
            saving.result()
    return times, count
