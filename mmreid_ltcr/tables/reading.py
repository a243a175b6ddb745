"""The rows of a CSV file, read in one pass. None is lost without a word."""

import csv
import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

from ..errors import InputError
from ..storage.atomic import StrPath
from ..storage.folders import SUFFIXES
from ..storage.names import as_on_disk
from .headings import Column, find_columns, names_all

MAX_BYTES, MAX_ROWS = 500_000_000, 5_000_000
#: How far down the header may stand, below titles and notes.
_HEADER_LINES = 50
_END = '\ufffe'  # Follows the last line. It vanishes if a quote is still open.
_NOT_UTF8 = re.compile('[\udc80-\udcff\0]')
_SAVE_AS_UTF8 = "it is not UTF-8 text. Save it as 'CSV UTF-8'"
_IMAGE_CELL = re.compile(rf'({"|".join(map(re.escape, SUFFIXES))})[\s"]*([,;\t|]|$)', re.I | re.M)
_OPEN_QUOTE = 'a quote (") on line {} is not closed, and would hide the rows below. Remove it'


class Table:
    """Iterating gives each row's cells by column name, without the columns that the file lacks.

    Args:
        path: A UTF-8 file.
        columns: Those to read.
        required: The names of those that the file must have.
    """

    def __init__(
        self, path: StrPath, columns: Mapping[str, Column], required: Sequence[str]
    ) -> None:
        if os.path.getsize(path) > MAX_BYTES:
            raise InputError(f'{path} is over the limit of {MAX_BYTES // 10**6} MB for a CSV file.')
        self.path, self._columns, self._required = path, columns, required
        self.line = 0  #: Where the current row starts.
        self.notes: Counter[str] = Counter()  #: What happened to how many rows.

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Name the file in a ``ValueError``, or else end by saying what was read."""
        try:
            yield
        except ValueError as error:
            raise InputError(f'{self.path} cannot be read: {error}.') from error
        used = [
            name if self._header[place] == name else f'{self._header[place]!r} as {name}'
            for name, place in self._places.items()
        ]
        taken = self._places.values()
        ignored = [repr(h) for place, h in enumerate(self._header) if h and place not in taken]
        facts = [f'used the columns {", ".join(used)}', f'ignored {", ".join(ignored) or "none"}']
        facts += [f'{count:,} {note}' for note, count in self.notes.items() if count]
        logging.getLogger('mmreid_ltcr').info('%s: %s', self.path, '; '.join(facts))

    def __iter__(self) -> Iterator[dict[str, str]]:
        with open(self.path, encoding='utf-8-sig', errors='surrogateescape', newline='') as file:
            top = list(islice(file, _HEADER_LINES))
            start, separator = self._find_header(top)
            self.notes['row(s) left out above the header'] = sum(
                bool(_IMAGE_CELL.search(line)) for line in top[:start]
            )
            records = self._records(chain(top[start:], file, [_END]), start, separator)
            self._header = next(records)
            self._places = find_columns(self._header, self._columns)
            if lacking := [name for name in self._required if name not in self._places]:
                raise ValueError(f'it has no {lacking[0]} column')
            rows = (cells for cells in records if any(cells) and cells != self._header)
            for cells in islice(rows, MAX_ROWS):
                self.notes['row(s)'] += 1
                yield self._named(cells, separator)
            if next(rows, None):
                raise ValueError(f'it is over the limit of {MAX_ROWS:,} rows. Split it')
        if not self.notes['row(s)']:
            raise ValueError('it has a header but no rows')

    def _find_header(self, lines: Sequence[str]) -> tuple[int, str]:
        """The line above the rows that best names the columns, and the separator that it uses."""
        wanted = [self._columns[name] for name in self._required]
        found: list[tuple[int, int, str]] = []
        for number, line in enumerate(lines):
            if found and _IMAGE_CELL.search(line):
                break
            line = line[:10_000].replace('\0', '\udcff')
            split = {mark: next(csv.reader([line], delimiter=mark), []) for mark in ',;\t|'}
            separator = max(split, key=lambda mark: len(split[mark]))
            if not _NOT_UTF8.search(line) and names_all(cells := split[separator], wanted):
                exact = (column._replace(exact=True) for column in self._columns.values())
                found.append((-sum(names_all(cells, [c]) for c in exact), number, separator))
        if found:
            return min(found)[1:]
        if any(map(_NOT_UTF8.search, lines)):
            raise ValueError(_SAVE_AS_UTF8)
        raise ValueError(
            f'no line names the column(s) {", ".join(self._required)}. Add such a header'
        )

    def _records(self, lines: Iterable[str], before: int, separator: str) -> Iterator[list[str]]:
        reader: Any = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        while True:
            self.line = before + reader.line_num + 1
            try:
                cells = next(reader)
            except csv.Error as error:
                if before + reader.line_num > self.line:
                    raise ValueError(_OPEN_QUOTE.format(self.line)) from error
                raise ValueError(f'line {self.line}: {error}') from error
            if cells == [_END]:
                return
            if before + reader.line_num > self.line and any(map(_holds_rows, cells)):
                raise ValueError(_OPEN_QUOTE.format(self.line))
            yield [cell.strip() for cell in cells]

    def _named(self, cells: list[str], separator: str) -> dict[str, str]:
        if any(cells[len(self._header) :]):
            raise ValueError(
                f'line {self.line} has more cells than the header. Quote text that holds '
                f'{separator!r}'
            )
        cells += [''] * len(self._header)
        return {name: cells[place] for name, place in self._places.items()}

    def text(self, row: Mapping[str, str], name: str) -> str:
        """A cell that is not a path, or empty text."""
        if _NOT_UTF8.search(cell := row.get(name, '')):
            raise ValueError(_SAVE_AS_UTF8)
        return cell

    def file(self, row: Mapping[str, str], name: str) -> str:
        """The absolute path that a cell names, from the table's folder. Backslashes work."""
        if not (cell := row[name]):
            raise ValueError(f'line {self.line} has no {name}. Fill it in or delete the line')
        if cell.startswith('file:///'):
            cell = unquote(cell.removeprefix('file://'), errors='surrogateescape')
        path = os.path.join(os.path.dirname(self.path), os.path.expanduser(cell))
        if '\\' in path and not os.path.exists(path):
            path = path.replace('\\', '/')
        path = as_on_disk(os.path.abspath(path))
        if _NOT_UTF8.search(cell) and not os.path.exists(path):  # A name's own bytes are fine.
            raise ValueError(_SAVE_AS_UTF8)
        return path


def _holds_rows(cell: str) -> bool:
    """Whether a cell of several lines has swallowed rows, and is no mere note."""
    _, *later = re.split('[\r\n]', cell, maxsplit=1)
    return cell.endswith(_END) or any(map(_IMAGE_CELL.search, later))
