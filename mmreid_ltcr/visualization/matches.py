"""Search results as a table, CSV, JSON or a picture."""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..storage.atomic import StrPath
from ..tables import format_table
from .sheets import save_sheet, sheet_of_files

MAX_PICTURE_QUERIES = 200


class Hit(NamedTuple):
    query: str
    rank: int
    match: str
    similarity: float


def hits_of(
    queries: Sequence[str], gallery: Sequence[str], indexes: np.ndarray, similarities: np.ndarray
) -> list[Hit]:
    """One hit for each of the (Q, top) results."""
    return [
        Hit(query, rank, gallery[index], round(float(similarity), 4))
        for query, *found in zip(queries, indexes, similarities)
        for rank, (index, similarity) in enumerate(zip(*found), 1)
    ]


def _as_table(hits: Sequence[Hit]) -> str:
    lines = []
    for hit in hits:
        lines += [hit.query] if hit.rank == 1 else []
        lines.append(f'{hit.rank:5}  {hit.similarity:7.4f}  {hit.match}')
    return '\n'.join(lines) + '\n'


TEXT_FORMATS: dict[str, Callable[[Sequence[Hit]], str]] = {
    'table': _as_table,
    'txt': _as_table,
    'csv': lambda hits: format_table(Hit._fields, hits),
    'json': lambda hits: json.dumps([hit._asdict() for hit in hits], indent=1) + '\n',
}


def save_picture(hits: Sequence[Hit], out: StrPath) -> None:
    """A row for each query: the query, then its matches in order."""
    firsts = [place for place, hit in enumerate(hits) if hit.rank == 1]
    rows = [hits[start:stop] for start, stop in pairwise([*firsts, len(hits)])]
    if len(rows) > MAX_PICTURE_QUERIES:
        raise InputError(f'A picture holds up to {MAX_PICTURE_QUERIES} queries. Write a .csv file.')
    files = [[row[0].query, *(hit.match for hit in row)] for row in rows]
    titles = [f'query {number}\nbest {row[0].similarity:.2f}' for number, row in enumerate(rows, 1)]
    save_sheet(sheet_of_files(files, titles, most=max(map(len, files))), out)
