"""Nearest neighbours: a fast, rough shortlist, put in order by exact distances.

Time is O(N^2 D) for the exact search. Memory is the (N, k) result and one block of scores.
"""

import numpy as np
import torch
from numba import njit
from torch import Tensor

from ..hardware import has_fast_bfloat16, map_blocks

#: Scores held at once.
_BLOCK_SCORES = 1 << 23


@njit(cache=True, nogil=True, fastmath=True)
def squared_distance(x: np.ndarray, y: np.ndarray) -> np.float32:
    """d = |x - y|^2, which is 2 - 2 cos for unit vectors and exactly 0 for copies."""
    total = np.float32(0)
    for axis in range(len(x)):
        total += (x[axis] - y[axis]) ** 2
    return total


@njit(cache=True, nogil=True)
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


def _shortlist(
    queries: Tensor, base: Tensor, width: int, dtype: torch.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's ``width`` best scores and their indexes, best first, multiplied in ``dtype``.

    A score is -d / 2 plus a constant of the query. Both sides are centred first, because raw
    embeddings share a large mean that would use up bfloat16's eight bits.
    """
    query_mean, base = queries.mean(dim=0), base - base.mean(dim=0)
    offsets = base @ query_mean
    offsets, base = (offsets - offsets.mean()).to(dtype), base.to(dtype)
    scores, lists = [], []
    for block in queries.split(max(_BLOCK_SCORES // len(base), 256)):
        best = torch.addmm(offsets, (block - query_mean).to(dtype), base.T).topk(width)
        scores.append(best.values.float())
        lists.append(best.indices.int())
    return torch.cat(scores).cpu().numpy(), torch.cat(lists).cpu().numpy()


def _doubtful(scores: np.ndarray, distances: np.ndarray, k: int) -> np.ndarray:
    """The rows where rounding may have kept one of the ``k`` nearest off the shortlist.

    The shortlist's own tail shows how far the rough scores stray from the exact ones.
    """
    errors = (scores + distances / 2)[:, k - 1 :]
    return np.flatnonzero(scores[:, k - 1] - scores[:, -1] < 2 * np.ptp(errors, axis=1))


def search(queries: Tensor, base: Tensor, k: int) -> np.ndarray:
    """(Q, k) indexes of each query's nearest rows of ``base``, nearest first. All unit length."""
    host_queries, host_base = queries.cpu().numpy(), base.cpu().numpy()
    width = min(k + max(k // 3, 12), len(base))
    rough = base.device.type == 'cpu' and has_fast_bfloat16(base.device) and width < len(base)
    scores, lists = _shortlist(queries, base, width, torch.bfloat16 if rough else torch.float32)
    distances = listed_distances(host_queries, host_base, lists)
    if rough and len(again := _doubtful(scores, distances, k)):
        lists[again] = _shortlist(queries[again], base, width, torch.float32)[1]
        distances[again] = listed_distances(host_queries[again], host_base, lists[again])
    return closest(distances, lists, k)


def nearest_neighbours(features: Tensor, k: int) -> np.ndarray:
    """(N, min(k, N)) indexes of each unit row's nearest rows. A row lists itself first."""
    lists = search(features, features, min(k, len(features)))
    # Among copies a sample may stand anywhere in its own list, or be crowded out of it.
    own = np.arange(len(lists), dtype=np.int32)[:, None]
    dropped = lists == own
    dropped[~dropped.any(axis=1), -1] = True
    return np.hstack([own, lists[~dropped].reshape(len(lists), -1)])


@njit(cache=True, nogil=True)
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
