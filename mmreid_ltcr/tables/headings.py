"""Which column a heading names. One that might name one of ours is understood or refused."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

#: Words that may stand around a column's name without changing what it holds.
_FILLERS = '(id|ids|no|nr|num|number|name|index|idx|label|code|uuid|is|gt|global|file|path|s)*'
#: Words that make a heading a property of the thing, and not the thing.
_PROPERTIES = re.compile(
    'conf|score|prob|length|count|size|width|height|angle|type|model|quality|note|comment|color'
    '|colour|format|resolution|fps|hash|date|time|start|end|duration|zone|^(x|y|w|h|age|len)$'
)


class Column(NamedTuple):
    """The headings of a column, in lower case and without spaces or punctuation."""

    names: tuple[str, ...]  #: These win over other spellings.
    stems: tuple[str, ...] = ()  #: These name it too, also with words such as "id" or "name".
    vague: tuple[str, ...] = ()  #: These name it only if nothing else might.
    exact: bool = False  #: Whether only ``names`` do, and headings that resemble them are ignored.


def _words(heading: str) -> list[str]:
    plain = unicodedata.normalize('NFKD', re.sub(r'(?<=[a-z])(?=[A-Z])', ' ', heading))
    return re.findall(r'[^\W_]+', re.sub('[\u0300-\u036f]', '', plain).casefold())


def _candidates(header: Sequence[str], column: Column) -> list[int]:
    """The places of the headings that name ``column`` best."""
    joined = [''.join(_words(heading)) for heading in header]
    spelt = re.compile(f'{_FILLERS}({"|".join(column.names + column.stems)}){_FILLERS}')
    exact = [place for place, text in enumerate(joined) if text in column.names]
    if column.exact:
        return exact[:1]  # Of two, either will do.
    near = [place for place, text in enumerate(joined) if spelt.fullmatch(text)]
    return (exact or near) + [place for place, text in enumerate(joined) if text in column.vague]


def _might_name(heading: str, column: Column) -> bool:
    words, known = _words(heading), column.names + column.stems
    if column.exact or any(_PROPERTIES.match(word) and word not in known for word in words):
        return False
    long = [name for name in known if len(name) > 4]
    return any(
        (word in known and len(word) > 2) or get_close_matches(word, long, cutoff=0.8)
        for word in (*words, ''.join(words))
    )


def names_all(header: Sequence[str], columns: Sequence[Column]) -> bool:
    return all(_candidates(header, column) for column in columns)


def find_columns(header: Sequence[str], columns: Mapping[str, Column]) -> dict[str, int]:
    """The place of each column that ``header`` has."""
    places: dict[str, int] = {}
    for name, column in columns.items():
        found = [place for place in _candidates(header, column) if place not in places.values()]
        if len(found) > 1:
            clash = ' and '.join(repr(header[place]) for place in found)
            raise ValueError(f'{clash} could each be the {name} column. Rename all but one')
        if found:
            places[name] = found[0]
    for place, heading in enumerate(header):
        for name in columns.keys() - places.keys() if place not in places.values() else ():
            if _might_name(heading, columns[name]):
                raise ValueError(
                    f'{heading!r} may be the {name} column. Call it {name!r} if it is, and '
                    "something else, such as 'note', if it is not"
                )
    return places
