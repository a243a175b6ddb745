"""Average linkage on a sparse graph. Memory is that of the rows and the edges.

The mean cosine between two groups is the product of their mean rows, so it is exact however few
of their pairs are edges. Edges only propose merges, and carry what else is known of a pair.
"""

from typing import NamedTuple

import numpy as np
import torch

from ...hardware import kernel
from ..arrays import group_sums, unit_rows
from ..neighbours import nearest_neighbours

#: A merge is made once it is within a tenth, and this, of the best that either side is offered.
_SLACK = 0.01
#: Groups are clearly strangers if they agree less than this share of how each agrees with itself.
_STRANGERS = 0.45
#: A group of this size may fill its members' lists, and hide the rest of the person from them.
_CROWDED = 8
_EVIDENCE = ('overlap', 'hint', 'hinted', 'forbidden', 'link')


class Edges(NamedTuple):
    """(E,) each. A pair may be listed several times, and in either order."""

    first: np.ndarray
    second: np.ndarray
    #: (E, 5): a bonus to average over all pairs across two groups; a bonus to average over just
    #: those that have one, and their count; whether the pair must stay apart; and a bonus that
    #: counts in full, shared only by the smaller group's members.
    evidence: np.ndarray

    @staticmethod
    def of(first: np.ndarray, second: np.ndarray, **evidence: np.ndarray | float) -> Edges:
        columns = np.zeros((len(first), len(_EVIDENCE)), np.float32)
        for place, name in enumerate(_EVIDENCE):
            columns[:, place] = evidence.get(name, 0)
        return Edges(first.astype(np.int32), second.astype(np.int32), columns)

    def between(self, groups: np.ndarray) -> Edges:
        """One edge for each pair of ``groups``, with the sum of its members' evidence."""
        return Edges(*_coarsen(groups[self.first], groups[self.second], self.evidence))


def joined(*parts: Edges) -> Edges:
    return Edges(*map(np.concatenate, zip(*parts)))


def listed_pairs(lists: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(len(lists), dtype=np.int32).repeat(lists.shape[1]), lists.ravel()


@kernel()
def _coarsen(first: np.ndarray, second: np.ndarray, evidence: np.ndarray) -> tuple:
    count = max(first.max(), second.max()) + 1 if len(first) else 0
    head, following = np.full(count, -1, np.int32), np.empty(len(first), np.int32)
    for edge in range(len(first)):
        if first[edge] != second[edge]:
            low = min(first[edge], second[edge])
            following[edge], head[low] = head[low], edge
    ends, sums = np.empty((2, len(first)), np.int32), np.zeros(evidence.shape, np.float32)
    place, used = np.full(count, -1, np.int32), 0
    for low in range(count):
        edge, start = head[low], used
        while edge >= 0:
            high = max(first[edge], second[edge])
            if place[high] < start:
                place[high], ends[0, used], ends[1, used] = used, low, high
                used += 1
            for column in range(evidence.shape[1]):
                sums[place[high], column] += evidence[edge, column]
            edge = following[edge]
    return ends[0, :used], ends[1, :used], sums[:used]


@kernel(fastmath={'reassoc', 'contract'})
def _product(one: np.ndarray, other: np.ndarray) -> np.float32:
    total = np.float32(0)
    for axis in range(len(one)):
        total += one[axis] * other[axis]
    return total


@kernel()
def _margins(
    sums: np.ndarray, looks: np.ndarray, bars: np.ndarray, sizes: np.ndarray, edges: Edges
) -> np.ndarray:
    """(E,) by how much each pair of groups clears its bar."""
    cohesion = np.full(len(sums), np.inf)
    for group, size in enumerate(sizes):
        if size > 1:
            cohesion[group] = (_product(sums[group], sums[group]) - size) / (size * (size - 1))
    margins = np.full(len(edges.first), -np.inf, np.float32)
    for edge in range(len(margins)):
        a, b = edges.first[edge], edges.second[edge]
        pairs, known = sizes[a] * sizes[b], edges.evidence[edge]
        cosine, own = _product(sums[a], sums[b]) / pairs, min(cohesion[a], cohesion[b])
        if not known[3] and cosine >= _STRANGERS * (own if own < np.inf else 0.5):
            bonus = (known[0] - _product(looks[a], looks[b])) / pairs + known[1] / max(known[2], 1)
            bonus += known[4] / min(sizes[a], sizes[b])
            margins[edge] = cosine + bonus - (bars[a] / sizes[a] + bars[b] / sizes[b]) / 2
    return margins


@kernel()
def _partners(
    first: np.ndarray, second: np.ndarray, margins: np.ndarray, order: np.ndarray, count: int
) -> np.ndarray:
    """(count,) for each group the one that it merges into. ``order`` has the best edges first."""
    into, best = np.arange(count), np.zeros(count, np.float32)
    free = np.ones(count, np.bool_)
    for edge in order:
        a, b = first[edge], second[edge]
        best[a], best[b] = max(best[a], margins[edge]), max(best[b], margins[edge])
        if free[a] and free[b] and margins[edge] >= 0.9 * max(best[a], best[b]) - _SLACK:
            into[b], free[a], free[b] = a, False, False
    return into


def link(
    rows: np.ndarray,
    edges: Edges,
    bars: np.ndarray | float,
    looks: np.ndarray | None = None,
    more: bool = True,
) -> np.ndarray:
    """(N,) groups, counted from 0. Two merge while their mean cosine and bonus clear their bar.

    Args:
        rows: (N, D) unit rows.
        edges: The pairs that propose merges.
        bars: (N,) what each row asks of a partner. Two groups ask their mean.
        looks: (N, C) rows whose product is taken off a pair's cosine.
        more: Whether large groups then look for further partners than ``edges`` proposed.
    """
    groups, sizes = np.arange(len(rows), dtype=np.int32), np.ones(len(rows))
    looks = np.zeros((len(rows), 0), np.float32) if looks is None else looks
    totals = [rows, looks, np.broadcast_to(bars, len(rows)).astype(float), sizes]
    edges, searched = edges.between(groups), 0
    while True:
        margins = _margins(totals[0], totals[1], totals[2], totals[3], edges)
        wanted = np.flatnonzero(margins > 0)
        if len(wanted):
            order = wanted[np.argsort(-margins[wanted], kind='stable')]
            into = _partners(edges.first, edges.second, margins, order, len(totals[0]))
            merged = (np.cumsum(into == np.arange(len(into)), dtype=np.int32) - 1)[into]
            totals = [group_sums(values, merged) for values in totals]
            groups, edges = merged[groups], edges.between(merged)
            continue
        crowded = np.flatnonzero(totals[3] >= _CROWDED).astype(np.int32)
        if not more or len(crowded) < 2 or len(crowded) == searched:
            return groups
        searched, means = len(crowded), unit_rows(torch.from_numpy(totals[0][crowded]))
        further = Edges.of(*(crowded[end] for end in listed_pairs(nearest_neighbours(means, 6))))
        edges = joined(edges, further).between(np.arange(len(totals[0]), dtype=np.int32))
