"""CSV files as spreadsheets save them, and as they open safely."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from .atomic import StrPath

MAX_BYTES = 500_000_000
#: How far down the header may stand, below titles and notes.
_HEADER_LINES = 50
Headings = Mapping[str, Sequence[str]]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  #: By column name, without the columns that the file lacks.


def _columns(cells: Sequence[str], headings: Headings) -> list[str | None]:
    """The column that each cell names, ignoring letter case, spaces and punctuation."""
    known = {spelling: name for name, spellings in headings.items() for spelling in spellings}
    return [known.get(re.sub(r'\W|_', '', cell).lower()) for cell in cells]


def _find_header(
    lines: Sequence[str], headings: Headings, required: Sequence[str]
) -> tuple[int, str]:
    """The first line that names the required columns, and the separator that it uses."""
    for number, line in enumerate(lines[:_HEADER_LINES]):
        split = {mark: next(csv.reader([line], delimiter=mark), []) for mark in ',;\t|'}
        separator = max(split, key=lambda mark: len(split[mark]))
        if set(required) <= set(_columns(split[separator], headings)):
            return number, separator
    raise ValueError(f'no line names the column(s) {", ".join(required)}. Add such a header')


def parse_table(text: str, headings: Headings, required: Sequence[str]) -> list[Row]:
    """The rows below the header. ``headings`` gives each column's accepted spellings."""
    lines = io.StringIO(text, newline='').readlines()
    start, separator = _find_header(lines, headings, required)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    header = [cell.strip() for cell in next(reader)]
    columns = _columns(header, headings)
    if twice := [name for name in headings if columns.count(name) > 1]:
        clash = ' and '.join(repr(h) for h, name in zip(header, columns) if name == twice[0])
        raise ValueError(f'{clash} could each be the {twice[0]} column. Rename all but one')
    rows = []
    for raw in reader:
        cells, line = [cell.strip() for cell in raw], start + reader.line_num
        if not any(cells) or cells == header:
            continue
        if any(cells[len(header) :]):
            raise ValueError(
                f'line {line} has more cells than the header. Quote text that holds {separator!r}'
            )
        cells += [''] * len(header)
        rows.append(Row(line, {name: cell for name, cell in zip(columns, cells) if name}))
        if empty := [name for name in required if not rows[-1].cells.get(name)]:
            raise ValueError(f'line {line} has no {empty[0]}. Fill it in or delete the line')
    if not rows:
        raise ValueError('it has a header but no rows')
    return rows


def read_table(path: StrPath, headings: Headings, required: Sequence[str]) -> list[Row]:
    """``parse_table`` on a UTF-8 file."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise InputError(f'{path} is over the limit of {MAX_BYTES // 10**6} MB for a CSV file.')
    try:
        return parse_table(Path(path).read_text(encoding='utf-8-sig'), headings, required)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f'{path} cannot be read: {error}.') from error


def format_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV text. Give paths in absolute form, which no spreadsheet takes for a formula or number."""
    text = io.StringIO()
    csv.writer(text, lineterminator='\n').writerows([header, *rows])
    return text.getvalue()
