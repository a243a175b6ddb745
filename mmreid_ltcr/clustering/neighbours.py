"""Nearest neighbours: a fast, rough shortlist, put in order by exact distances.

Memory is the (N, k) result and one block of scores. The search is exact, in O(N^2 D) time, except
for a large set on a CPU with faiss.
"""

import warnings

import numpy as np
import torch
from torch import Tensor

from ..hardware import has_fast_bfloat16, kernel, map_blocks
from . import shortlists

#: From this many samples, a search on the CPU is approximate.
APPROXIMATE_FROM = 100_000


@kernel(fastmath=True)
def squared_distance(x: np.ndarray, y: np.ndarray) -> np.float32:
    """d = |x - y|^2, which is 2 - 2 cos for unit vectors and exactly 0 for copies."""
    total = np.float32(0)
    for axis in range(len(x)):
        total += (x[axis] - y[axis]) ** 2
    return total


@kernel()
def _listed_distances(queries: np.ndarray, base: np.ndarray, lists: np.ndarray) -> np.ndarray:
    distances = np.empty(lists.shape, np.float32)
    for row in range(len(lists)):
        for place in range(lists.shape[1]):
            distances[row, place] = squared_distance(queries[row], base[lists[row, place]])
    return distances


def listed_distances(queries: np.ndarray, base: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """(Q, k) squared distances from each query to the ``base`` rows that its list names."""
    return np.concatenate(
        map_blocks(lambda rows: _listed_distances(queries[rows], base, lists[rows]), len(lists))
    )


def closest(distances: np.ndarray, lists: np.ndarray, k: int) -> np.ndarray:
    """The ``k`` nearest of each list in order. Of equal distances, the lower index is first."""
    # Non-negative floats sort like their bits, so one integer holds both sort keys.
    keys = distances.view(np.int32).astype(np.int64) << 32 | lists
    keys.sort(axis=1)
    return keys[:, :k].astype(np.int32)


def _doubtful(scores: np.ndarray, distances: np.ndarray, k: int) -> np.ndarray:
    """The rows where rounding may have kept one of the ``k`` nearest off the shortlist.

    The shortlist's own tail shows how far the rough scores stray from the exact ones.
    """
    errors = (scores + distances / 2)[:, k - 1 :]
    return np.flatnonzero(scores[:, k - 1] - scores[:, -1] < 2 * np.ptp(errors, axis=1))


def _width(k: int, count: int) -> int:
    """How long a shortlist for the ``k`` nearest of ``count`` rows is."""
    return min(k + max(k // 3, 12), count)


def search(queries: Tensor, base: Tensor, k: int) -> np.ndarray:
    """(Q, k) indexes of each query's nearest rows of ``base``, nearest first. All unit length."""
    host_queries, host_base = queries.cpu().numpy(), base.cpu().numpy()
    width, device = _width(k, len(base)), base.device
    if device.type == 'cuda' and width <= 2048 and shortlists.has_faiss_gpu():
        lists = shortlists.by_faiss_gpu(host_queries, host_base, width, device.index)
        return closest(listed_distances(host_queries, host_base, lists), lists, k)
    rough = device.type == 'cpu' and has_fast_bfloat16(device) and width < len(base)
    dtype = torch.bfloat16 if rough else torch.float32
    scores, lists = shortlists.by_torch(queries, base, width, dtype)
    distances = listed_distances(host_queries, host_base, lists)
    if rough and len(again := _doubtful(scores, distances, k)):
        lists[again] = shortlists.by_torch(queries[again], base, width, torch.float32)[1]
        distances[again] = listed_distances(host_queries[again], host_base, lists[again])
    return closest(distances, lists, k)


@kernel()
def _with_neighbours_of_neighbours(
    features: np.ndarray, lists: np.ndarray, reach: int, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each list, joined by the first ``reach`` of its first ``reach``. A repeat is at inf."""
    width = lists.shape[1]
    longer = np.empty((stop - start, width + reach * reach), np.int32)
    distances = np.full(longer.shape, np.inf, np.float32)
    seen_by = np.full(len(features), -1, np.int32)
    for row, sample in enumerate(range(start, stop)):
        for place in range(longer.shape[1]):
            via, step = divmod(place - width, reach)
            other = lists[sample, place] if place < width else lists[lists[sample, via], step]
            longer[row, place] = other
            if seen_by[other] != sample:
                seen_by[other] = sample
                distances[row, place] = squared_distance(features[sample], features[other])
    return distances, longer


def approximate_search(features: np.ndarray, k: int) -> np.ndarray:
    """(N, k) near rows from faiss's inverted lists, completed by their own near rows."""

    def improved(lists: np.ndarray, reach: int) -> np.ndarray:
        def block(rows: slice) -> np.ndarray:
            found = _with_neighbours_of_neighbours(features, lists, reach, rows.start, rows.stop)
            return closest(*found, k)

        return np.concatenate(map_blocks(block, len(lists), 4096))

    lists = shortlists.by_inverted_lists(features, _width(k, len(features)))
    for _ in range(2):
        lists = improved(lists, min(k, 12))
    return lists


def nearest_neighbours(features: Tensor, k: int) -> np.ndarray:
    """(N, min(k, N)) indexes of each unit row's nearest rows. A row lists itself first."""
    large = features.device.type == 'cpu' and len(features) >= APPROXIMATE_FROM
    if large and shortlists.find_faiss():
        lists = approximate_search(features.numpy(), k)
    else:
        if large:
            warnings.warn(
                f'An exact search among {len(features):,} samples is slow on a CPU. Install the '
                "faiss-cpu extra (pip install '.[faiss-cpu]') for a fast approximate one.",
                stacklevel=2,
            )
        lists = search(features, features, min(k, len(features)))
    # Among copies a sample may stand anywhere in its own list, or be crowded out of it.
    own = np.arange(len(lists), dtype=np.int32)[:, None]
    dropped = lists == own
    dropped &= dropped.cumsum(axis=1, dtype=np.int16) == 1
    dropped[~dropped.any(axis=1), -1] = True
    return np.hstack([own, lists[~dropped].reshape(len(lists), -1)])


@kernel()
def _places_in_return(neighbours: np.ndarray, k: int, start: int, stop: int) -> np.ndarray:
    places = np.full((stop - start, k), k, np.int16)
    for sample in range(start, stop):
        for place in range(k):
            theirs = neighbours[neighbours[sample, place]]
            for back in range(k):
                if theirs[back] == sample:
                    places[sample - start, place] = back
                    break
    return places


def places_in_return(neighbours: np.ndarray, k: int) -> np.ndarray:
    """(N, k): where each sample stands in the lists of its ``k`` nearest, or ``k`` if beyond.

    For any n <= k, ``places[:, :n] < n`` marks the reciprocal set R(i, n).
    """
    k = min(k, neighbours.shape[1])
    return np.concatenate(
        map_blocks(
            lambda rows: _places_in_return(neighbours, k, rows.start, rows.stop), len(neighbours)
        )
    )
