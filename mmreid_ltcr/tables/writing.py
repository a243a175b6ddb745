"""CSV text in which text stays text, whichever separator a spreadsheet assumes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

_NEEDS_QUOTES = re.compile(r'[,;|"\t\r\n]|^\s|\s$')
_FORMULA_AFTER_SPLIT = re.compile(r'[;\t\r\n][\s"]*[=+@-]')


def _cell(value: Any, first: bool) -> str:
    text = str(value)
    if isinstance(value, str) and text.startswith(tuple("=+-@'")):
        text = f"'{text}"
    # A spreadsheet that splits at semicolons heeds only the quotes that start a line.
    if not first and _FORMULA_AFTER_SPLIT.search(text):
        is_path = Path(text).is_absolute()
        text = Path(text).as_uri() if is_path else re.sub(r'[;\t\r\n]', ' ', text)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def table_lines(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Give paths in absolute form, which no spreadsheet takes for a formula or a number."""
    for row in chain([header], rows):
        yield ','.join(_cell(value, place == 0) for place, value in enumerate(row)) + '\n'


def format_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """``table_lines`` as one text."""
    return ''.join(table_lines(header, rows))
