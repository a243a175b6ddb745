"""Search results as a table, CSV, JSON or a picture."""

import json
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from ..errors import InputError
from ..storage.atomic import StrPath
from ..tables import format_table
from ..tables.times import format_time
from .sheets import save_sheet, sheet_of_files

MAX_PICTURE_QUERIES = 200
NOBODY = 'nobody known'
_ALWAYS = ('query', 'rank', 'match', 'similarity')
#: A hit, by the name of each column.
Row = dict[str, Any]


def rows_of(queries: Sequence[str], answers: Sequence[Any], named: bool) -> list[Row]:
    """One row for each hit. Further columns appear where the gallery knows them."""
    rows = []
    for query, (person, hits) in zip(queries, answers):
        for rank, hit in enumerate(hits, 1):
            row = dict(zip(_ALWAYS, (query, rank, hit.path, round(hit.similarity, 4))))
            row |= {'person': hit.person, 'camera': hit.camera, 'time': format_time(hit.time)}
            rows.append(row | {'answer': person or NOBODY * named})
        if not hits:
            empty = dict.fromkeys((*_ALWAYS, 'person', 'camera', 'time'), '')
            rows.append(empty | {'query': query, 'rank': 0, 'answer': NOBODY})
    used = [name for name in rows[0] if name in _ALWAYS or any(row[name] for row in rows)]
    return [{name: row[name] for name in used} for row in rows]


def _by_query(rows: Sequence[Row]) -> list[list[Row]]:
    return [list(own) for _, own in groupby(rows, lambda row: row['query'])]


def _facts(row: Row) -> list[str]:
    return [row[name] for name in ('person', 'camera', 'time') if row.get(name)]


def _as_table(rows: Sequence[Row]) -> str:
    lines = []
    for row in rows:
        if row['rank'] <= 1:
            lines.append(f'{row["query"]}  {row.get("answer", "")}'.rstrip())
        if row['rank']:
            told = '  '.join([row['match'], *_facts(row)])
            lines.append(f'{row["rank"]:5}  {row["similarity"]:7.4f}  {told}')
    return '\n'.join(lines) + '\n'


TEXT_FORMATS: dict[str, Callable[[Sequence[Row]], str]] = {
    'table': _as_table,
    'txt': _as_table,
    'csv': lambda rows: format_table(list(rows[0]), (list(row.values()) for row in rows)),
    'json': lambda rows: json.dumps(rows, indent=1) + '\n',
}


def save_picture(rows: Sequence[Row], out: StrPath) -> None:
    """A line for each query: the query, a gap, then its hits above their score, camera and time."""
    if len(queries := _by_query(rows)) > MAX_PICTURE_QUERIES:
        raise InputError(f'A picture holds up to {MAX_PICTURE_QUERIES} queries. Write a .csv file.')
    files, titles, captions = [], [], []
    for own in queries:
        hits = [row for row in own if row['rank']]
        files.append([own[0]['query'], *(row['match'] for row in hits)])
        titles.append(own[0].get('answer', '').replace(' ', '\n'))
        notes = ([f'{row["similarity"]:.2f}', *_facts(row)] for row in hits)
        captions.append(['query', *('\n'.join(note).replace(' ', '\n') for note in notes)])
    save_sheet(sheet_of_files(files, titles, max(map(len, files)), captions), out)
