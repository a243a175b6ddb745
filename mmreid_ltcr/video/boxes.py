"""A tracker's boxes as one array, and MOT text, which is how we store them."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..storage.atomic import StrPath, atomic_path
from ..tables.values import number

#: Beside a video's crops: all of its boxes.
BOXES = 'boxes.txt'


@dataclass(frozen=True, eq=False)
class Boxes:
    """(N, 7) rows of frame, track, left, top, width, height and confidence. Track -1 is none."""

    rows: np.ndarray
    relative: bool = False  #: Whether they are shares of the frame's size, and not pixels.
    size: tuple[int, int] | None = None  #: The frame's width and height, if the file states them.

    @staticmethod
    def of(
        rows: Iterable[Iterable[float]], relative: bool = False, size: tuple[int, int] | None = None
    ) -> Boxes:
        return Boxes(np.fromiter(chain.from_iterable(rows), float).reshape(-1, 7), relative, size)

    @property
    def frames(self) -> np.ndarray:
        return self.rows[:, 0].astype(np.int64)

    @property
    def tracks(self) -> np.ndarray:
        return self.rows[:, 1].astype(np.int64)

    @property
    def places(self) -> np.ndarray:
        """(N, 4) left, top, width and height."""
        return self.rows[:, 2:6]


def numbers_in(line: str) -> list[float] | None:
    """The line's cells, if all are numbers. Between semicolons or tabs a comma is decimal."""
    mark = next((mark for mark in ';\t,' if mark in line.strip()), ' ')
    cells = next(csv.reader([line.strip().rstrip(mark)], delimiter=mark, skipinitialspace=True))
    try:
        return list(map(number, cells))
    except ValueError:
        return None


def lines_of(file: StrPath) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither empty nor comments."""
    with open(file, encoding='utf-8-sig', errors='replace') as lines:
        for place, line in enumerate(lines, 1):
            if line.strip(',; \t\r\n')[:1] not in '#':
                yield place, line


def read_mot(file: StrPath) -> Boxes:
    def rows() -> Iterator[list[float]]:
        for place, line in lines_of(file):
            if len(cells := numbers_in(line) or []) < 6:
                raise InputError(
                    f'Line {place} of {file} is {line.strip()[:60]!r}. MOT text has the numbers '
                    'frame, track, left, top, width, height on each line.'
                )
            yield [*cells, 1][:7]

    return Boxes.of(rows())


def write_mot(file: Path, rows: np.ndarray) -> None:
    """Write the rows of a ``Boxes`` in pixels, in the order of their frames."""
    line = '%d,%d,%.8g,%.8g,%.8g,%.8g,%.6g,-1,-1,-1\n'
    order = np.argsort(rows[:, 0], kind='stable')
    with atomic_path(file) as draft, draft.open('w') as text:
        for start in range(0, len(order), 4096):
            text.writelines(line % tuple(row) for row in rows[order[start : start + 4096]].tolist())
