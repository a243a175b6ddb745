"""A folder of crops and their table, from videos and a tracker's boxes."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, count
from pathlib import Path
from typing import Any

from ..errors import InputError, check_range
from ..progress import with_progress
from ..storage.atomic import StrPath, atomic_path, check_new
from ..tables.times import format_time
from ..tables.writing import table_lines
from ..video.boxes import BOXES, write_mot
from ..video.cropping import SMALLEST, choose, frame_places, in_pixels, save_crops
from ..video.footage import Footage, open_footage
from ..video.formats import read_boxes
from ..video.recordings import Recording

_HEADER = ('path', 'camera', 'track', 'time', 'frame', 'left', 'top', 'width', 'height')


def _too_short(footage: Footage, found: int, needed: int) -> InputError:
    if footage.count > found + footage.rate / 4:
        return InputError(
            f'{footage.path} is cut short: it ends after {found:,} of its {footage.count:,} '
            'frames. Copy it again.'
        )
    return InputError(
        f'The tracks go on for {needed:,} frames, and {footage.path} has {found:,}. They were made '
        'on another video or at another frame rate, or the video is cut short.'
    )


def _extract(
    recording: Recording, footage: Footage, folder: Path, first_frame: int | None
) -> Iterator[tuple[Any, ...]]:
    """Fill ``folder`` with one video's crops and boxes, and give the crops' rows."""
    boxes = read_boxes(recording.tracks, footage)
    places = frame_places(boxes, footage, first_frame)
    needed, frames = int(places.max()) + 1, iter(footage)
    with closing(frames):  # type: ignore[type-var]
        if not (first := next(frames, None)):
            raise _too_short(footage, 0, needed)
        height, width, _ = first.pixels().shape
        boxes = in_pixels(boxes, (width, height), footage.path)
        chosen = choose(boxes, places, (width, height), footage.rate)
        kept = boxes.rows[chosen.rows]

        def name(row: Any) -> str:
            return f'{int(row[1]):04d}_{int(row[0]):06d}.jpg'

        write_mot(folder / BOXES, boxes.rows)
        shown = with_progress(chain([first], frames), footage.path.name, needed)
        times, found = save_crops(shown, chosen, (folder / name(row) for row in kept), needed)
    if found < needed:
        raise _too_short(footage, found, needed)
    logging.getLogger('mmreid_ltcr').info(
        f'{footage.path}: {len(kept):,} crops of {len(set(kept[:, 1])):,} tracks, from '
        f'{len(places):,} boxes at {footage.rate:.3g} frames a second. Skipped {chosen.skipped:,} '
        f'that are empty or under {SMALLEST[0]}x{SMALLEST[1]} pixels, and '
        f'{(boxes.tracks < 0).sum():,} without a track'
    )
    for row, time, (left, top, right, bottom) in zip(kept, times, chosen.corners):
        told = recording.camera, int(row[1]), format_time(recording.start + time), int(row[0])
        yield f'{folder.name}/{name(row)}', *told, left, top, right - left, bottom - top


def _folder_names(recordings: Sequence[Recording]) -> Iterator[str]:
    """Plain names that differ on any file system."""
    taken = {'crops'}
    for recording in recordings:
        stem = re.sub(r'[^\w-]+', '_', recording.video.absolute().stem).strip('_-') or 'video'
        names = chain([stem], (f'{stem}_{number}' for number in count(2)))
        yield (name := next(name for name in names if name.casefold() not in taken))
        taken.add(name.casefold())


def extract_crops(
    recordings: Sequence[Recording], out: StrPath, fps: float = 25, first_frame: int | None = None
) -> int:
    """Write a new folder with ``crops.csv`` and each video's crops. Returns how many there are.

    Args:
        recordings: The videos.
        out: The folder. Only its owner can read it.
        fps: The frame rate of folders of frames.
        first_frame: The tracks' number for a video's first frame. By default 1, or 0 if they
            have a frame 0.
    """
    check_new(out)
    videos = [open_footage(Path(r.video), check_range('fps', fps, 0.001)) for r in recordings]
    ends: dict[str, float] = {}

    def rows(site: Path) -> Iterator[tuple[Any, ...]]:
        for given, footage, name in zip(recordings, videos, _folder_names(recordings)):
            camera = given.camera or name
            start = ends.get(camera, 0) if math.isnan(given.start) else given.start
            ends[camera] = start + (footage.count + 1) / footage.rate
            recording = Recording(footage.path, Path(given.tracks), camera, start)
            yield from _extract(recording, footage, site / name, first_frame)

    with atomic_path(out) as site:
        site.mkdir(0o700)
        with open(site / 'crops.csv', 'w', encoding='utf-8', errors='surrogateescape') as table:
            written = sum(bool(table.write(line)) for line in table_lines(_HEADER, rows(site))) - 1
        if not written:
            raise InputError('No box is large enough to crop. Check that the tracks are in pixels.')
    return written
