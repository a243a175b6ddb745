"""A CSV file of pairs of images that show one person or two."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..storage.atomic import StrPath
from .headings import Column
from .reading import Table
from .values import truth


def _side(*names: str, marks: str) -> Column:
    things = ('image', 'img', 'path', 'file', 'filename', 'crop')
    numbered = tuple(thing + mark for thing in things for mark in marks)
    return Column(names + numbered, tuple(n + thing for n in names[::2] for thing in things))


_COLUMNS = {
    'first': _side('first', 'a', 'left', marks='1a'),
    'second': _side('second', 'b', 'right', marks='2b'),
    'same': Column(('same', 'match', 'sameperson'), ('genuine',), ('label',)),
}


class Pairs(NamedTuple):
    paths: list[str]
    places: np.ndarray  #: (P, 2) each pair's two images in ``paths``.
    same: np.ndarray  #: (P,)


def read_pairs(file: StrPath) -> Pairs:
    """Each pair once, however often and in whichever order it or its copies are listed."""
    table, images = Table(file, _COLUMNS, list(_COLUMNS)), dict[bytes, int]()
    paths: list[str] = []
    pairs: dict[tuple[int, ...], bool] = {}

    @cache
    def place_of(path: str) -> int:
        digest = hashlib.sha256(Path(path).read_bytes()).digest()
        if digest not in images:
            images[digest] = len(paths)
            paths.append(path)
        return images[digest]

    with table.reading():
        for cells in table:
            same = truth(cell := table.text(cells, 'same'), ('same', 'match'), ('different', '-1'))
            if same is None or not cell:
                raise ValueError(f'on line {table.line}, same is {cell!r}. Write 1 or 0')
            pair = tuple(sorted(place_of(table.file(cells, side)) for side in ('first', 'second')))
            if pairs.get(pair, same or pair[0] == pair[1]) != same:
                raise ValueError(f'line {table.line} contradicts an earlier line, or itself')
            if pair[0] == pair[1]:
                table.notes['left out for pairing an image with itself'] += 1
            else:
                table.notes['listed again'] += pair in pairs
                pairs[pair] = same
    return Pairs(paths, np.array(list(pairs), int).reshape(-1, 2), np.array(list(pairs.values())))
