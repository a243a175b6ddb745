"""A site's videos, each with its tracks, camera and start."""

import math
from pathlib import Path
from typing import NamedTuple

from ..tables.crops import COLUMNS, camera_names, time_of
from ..tables.headings import Column
from ..tables.reading import Table
from ..tables.times import seconds_of

_COLUMNS = {
    'tracks': Column(('tracks', 'boxes'), ('track', 'labels', 'annotations', 'mot')),
    'video': Column(('video', 'frames', 'path', 'file'), ('footage', 'clip', 'videos')),
    'camera': COLUMNS['camera'],
    'time': Column(('start', 'starttime', 'time'), ('started', 'begin', 'timestamp', 'datetime')),
    'date': Column(('date', 'startdate')),
}


class Recording(NamedTuple):
    video: Path  #: A file, or a folder of frames.
    tracks: Path
    camera: str = ''  #: By default the video's name.
    start: float = math.nan  #: In seconds. By default, where the camera's previous video ends.


def read_recordings(file: Path) -> list[Recording]:
    """The rows of a CSV file with the columns video and tracks, and perhaps camera and start."""
    table, cameras = Table(file, _COLUMNS, ['video', 'tracks']), camera_names()
    with table.reading():
        rows = [
            (
                table.file(cells, 'video'),
                table.file(cells, 'tracks'),
                cameras(table.text(cells, 'camera')),
                time_of(table, cells),
            )
            for cells in table
        ]
        starts = seconds_of([row[3] for row in rows]).tolist()
        if len(set(map(math.isnan, starts))) > 1:
            raise ValueError('only some videos have a start. Give it for all or for none')
        if len({row[0] for row in rows}) < len(rows):
            raise ValueError('it lists a video twice. Keep one')
    return [
        Recording(Path(video), Path(tracks), camera, start)
        for (video, tracks, camera, _), start in zip(rows, starts)
    ]
