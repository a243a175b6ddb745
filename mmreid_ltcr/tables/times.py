"""A column of times as people write them, in seconds. An unclear one is refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
from dateutil import parser

from ..errors import InputError
from .values import is_unknown

_SECONDS = re.compile(r'([-+]?\d+([.,]\d*)?(e[-+]?\d+)?) ?(s|sec|secs|seconds)?', re.IGNORECASE)
_CLOCK = re.compile(r'(\d+):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\.?)?', re.IGNORECASE)
_DAY_OR_MONTH = re.compile(r'(?:[a-z]+,? )?(\d\d?)([-/.])(\d\d?)\2\d{2,4}\b', re.IGNORECASE)
_ISO = 'Write seconds, or dates as 2026-03-01 14:30:05'


def _is_serial(value: float) -> bool:
    """Whether it is a whole second between 2000 and 2050, counted in days from 1900."""
    return 36_526 < value < 54_789 and abs((value * 86_400 + 0.5) % 1 - 0.5) < 0.05


def _as_numbers(cells: Sequence[str]) -> list[float]:
    texts = [_SECONDS.sub(r'\1', cell) for cell in cells]
    if any(re.fullmatch(r'\d\.\d{1,6}e\+(09|[1-9]\d)', text, re.IGNORECASE) for text in texts):
        raise ValueError('a spreadsheet has cut digits off the times. Save the column as text')
    marked = [text for text in texts if re.search('[.,]', text)]
    grouped = all(re.fullmatch(r'[1-9]\d{0,2}[.,]\d{3}', text) for text in marked)
    if marked and grouped and (len(marked) < len(texts) or ',' in marked[0]):
        raise ValueError(f'the time {marked[0]!r} may be thousands or decimals. {_ISO}')
    values = [float(text.replace(',', '.')) for text in texts]
    if any(re.search(r'[.,]\d{5}', text) for text in texts) and all(map(_is_serial, values)):
        raise ValueError(f"the time {texts[0]!r} looks like a spreadsheet's count of days. {_ISO}")
    if all(re.fullmatch(r'20\d{12}', text) for text in texts):
        return _as_dates(texts)
    # A clock that counts from 1970 in thousandths of a second, or less.
    scale = next(1000**power for power in range(9) if max(values) < 1e11 * 1000**power)
    return [value / scale for value in values]


def _as_clock(cell: str) -> float:
    match = _CLOCK.fullmatch(cell)
    assert match
    hours, minutes, seconds, half = match.groups()
    if seconds is None and not half:
        raise ValueError(f'the time {cell!r} may be hours or minutes. Write 0:14:30 or 14:30:00')
    hour = int(hours) % 12 + 12 * (half.lower() == 'p') if half else int(hours)
    return 3600 * hour + 60 * int(minutes) + float((seconds or '0').replace(',', '.'))


def _day_comes_first(cells: Sequence[str]) -> bool:
    """For dates such as 01/02/2026. Another row, or dots between the parts, may settle it."""
    found = [match for cell in cells if (match := _DAY_OR_MONTH.match(cell))]
    day_first, month_first = (any(int(match[part]) > 12 for match in found) for part in (1, 3))
    day_first |= not month_first and any(match[2] == '.' for match in found)
    dates = {match[0] for match in found}  # Only delays matter, and one day's are the same.
    if (day_first and month_first) or (not day_first and not month_first and len(dates) > 1):
        raise ValueError(f'in {min(dates)!r}, either number may be the day. {_ISO}')
    return day_first


def _as_dates(cells: Sequence[str]) -> list[float]:
    day_first = _day_comes_first(cells)

    def moment(cell: str) -> datetime:
        if re.match(r'\d{4}-\d\d-\d\d[T ]\d\d:\d\d', cell):
            with suppress(ValueError):
                return datetime.fromisoformat(cell)  # Fifty times as fast.
        text = re.sub(r'^(\d{4}):(\d\d):(\d\d)', r'\1-\2-\3', cell)  # As cameras write it.
        if not re.search(r'\d:\d\d|\d{8}[T_ ]?\d{6}', text) or not re.search(
            r'\d{4}|[-/.]\d\d ', text
        ):
            raise ValueError(f'the time {cell!r} lacks a date or a time of day. {_ISO}')

        def zone(name: str | None, offset: int | None) -> int | None:
            if name and offset is None:
                raise ValueError('a zone that has only a name')
            return offset

        try:
            first = day_first and bool(_DAY_OR_MONTH.match(text))
            return parser.parse(text.replace('_', ' '), dayfirst=first, tzinfos=zone)
        except (ValueError, OverflowError) as error:
            raise ValueError(f'{cell!r} is no clear time. {_ISO}, with a zone as +01:00') from error

    moments = list(map(moment, cells))
    if len({m.tzinfo is None for m in moments}) > 1:
        raise ValueError('only some times have a zone. Give it for all or for none')
    return [m.replace(tzinfo=m.tzinfo or UTC).timestamp() for m in moments]


def seconds_of(cells: Sequence[str]) -> np.ndarray:
    """(N,) seconds from any fixed moment, and NaN where a cell says that it is unknown."""
    texts = {cell: ' '.join(cell.lstrip("'").split()) for cell in cells if not is_unknown(cell)}
    distinct = list(texts.values())
    try:
        if all(map(_CLOCK.fullmatch, distinct)):
            values = list(map(_as_clock, distinct))
        elif all(map(_SECONDS.fullmatch, distinct)):
            values = _as_numbers(distinct)
        else:
            values = _as_dates(distinct)
    except ValueError as error:
        raise InputError(str(error)) from error
    seconds = dict(zip(texts, values))
    return np.array([seconds.get(cell, np.nan) for cell in cells])


def is_date(seconds: float) -> bool:
    """Whether they count from 1970, and not from the start of a recording."""
    return seconds > 1e8


def format_time(seconds: float) -> str:
    """Text that ``seconds_of`` reads back, to a thousandth. A date that had a zone is in UTC."""
    if is_date(seconds):
        moment = datetime.fromtimestamp(seconds + 5e-4, UTC).replace(tzinfo=None)
        return moment.isoformat(' ', 'milliseconds')
    return '' if np.isnan(seconds) else f'{seconds:.3f}'
