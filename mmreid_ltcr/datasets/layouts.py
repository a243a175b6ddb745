"""How the public benchmarks lay out their folders and name their files."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import InputError
from ..storage.folders import image_names

_MARKET_NAME = re.compile(r'(-1|\d{1,9})_c(\d{1,9})(?!\d)', re.ASCII | re.IGNORECASE)
_MARKET_FRAME = re.compile(r'_c(\d+)s(\d+)_(\d{6})_\d\d\.')
_MSMT_NAME = re.compile(r'\d+_\d+_(\d{1,9})_', re.ASCII)
_LIST_LINE = re.compile(r'(.+?)\s+(\d{1,9})', re.ASCII)


class Entry(NamedTuple):
    path: str
    person: int
    camera: int
    time: float = math.nan  #: In seconds.


def parse_market_name(name: str) -> tuple[int, int]:
    """The identity and camera in a file name such as ``0001_c1s1_001051_00.jpg``."""
    if not (match := _MARKET_NAME.match(name)):
        raise InputError(
            f'The image {name!r} is not named like 0001_c1s1_001051_00.jpg (identity, camera). '
            'Rename it or move it out of the data set.'
        )
    return int(match[1]), int(match[2])


def market_times(names: Iterable[str]) -> dict[str, float]:
    """The seconds in names such as ``0001_c1s2_001051_00.jpg``: frame 1,051 of camera 1's video 2.

    A camera's videos follow each other, at 25 frames a second.
    """
    frames = {n: tuple(map(int, m.groups())) for n in names if (m := _MARKET_FRAME.search(n))}
    lengths: dict[tuple[int, int], int] = {}
    for camera, video, frame in frames.values():
        lengths[camera, video] = max(frame, lengths.get((camera, video), 0))
    starts = {
        key: sum(n for k, n in lengths.items() if k[0] == key[0] and k < key) for key in lengths
    }
    return {name: (starts[c, video] + frame) / 25 for name, (c, video, frame) in frames.items()}


def parse_list(text: str, list_name: str) -> list[Entry]:
    """The entries of an MSMT17 list, whose lines are a relative path, a space and an identity."""
    entries = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line:
            continue
        fields = _LIST_LINE.fullmatch(line.replace('\\', '/'))
        camera = fields and _MSMT_NAME.match(PurePosixPath(fields[1]).name)
        if not fields or not camera:
            raise InputError(
                f'Line {number} of {list_name} is {line[:80]!r}. It should be an image and its '
                "identity, as in '0000/0000_045_12_0303morning_0006_2.jpg 0'."
            )
        entries.append(Entry(fields[1], int(fields[2]), int(camera[1])))
    return entries


@dataclass(frozen=True)
class FolderLayout:
    """A folder for each part, with the identity and camera in each file's name."""

    train: str = 'bounding_box_train'
    query: str = 'query'
    gallery: str = 'bounding_box_test'
    version: str = ''

    def needs(self, part: str) -> list[str]:
        """The files and folders that ``part`` is read from."""
        return [getattr(self, part)]

    def read(self, root: Path, part: str) -> list[Entry]:
        folder = root / getattr(self, part)
        names = image_names(folder)
        times = market_times(names) if part == 'train' else {}  # No score may use a test's times.
        entries = [
            Entry(f'{folder}/{name}', *parse_market_name(name), times.get(name, math.nan))
            for name in names
        ]
        return [entry for entry in entries if entry.person != -1]  # Market marks junk as -1.


@dataclass(frozen=True)
class ListLayout:
    """MSMT17's two image folders and four lists. Training uses the train and val lists."""

    train: str
    test: str
    version: str

    def needs(self, part: str) -> list[str]:
        """The files and folders that ``part`` is read from."""
        if part == 'train':
            return [self.train, 'list_train.txt', 'list_val.txt']
        return [self.test, f'list_{part}.txt']

    def read(self, root: Path, part: str) -> list[Entry]:
        folder, *lists = (root / name for name in self.needs(part))
        return [
            entry._replace(path=f'{folder}/{entry.path}')
            for file in lists
            for entry in parse_list(file.read_text('utf-8-sig', errors='replace'), str(file))
        ]


Layout = FolderLayout | ListLayout
