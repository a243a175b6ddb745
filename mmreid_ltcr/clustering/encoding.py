"""The k-reciprocal encoding V of Zhong et al. (CVPR 2017): one sparse row for each sample."""

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ..hardware import kernel, map_blocks
from .arrays import places_in_group
from .neighbours import places_in_return, squared_distance

#: How many rows one sample's row may be averaged into. All of those overlap one another, so a hub
#: that is everyone's neighbour, such as the middle of countless noisy copies, would cost N x N.
MAX_BORROWERS = 500


@kernel()
def with_room(array: np.ndarray, needed: int) -> np.ndarray:
    """``array``, or a longer array that starts with it, of at least ``needed`` entries."""
    if needed <= len(array):
        return array
    return np.concatenate((array, np.empty(needed, array.dtype)))


@kernel()
def _expanded_sets(
    neighbours: np.ndarray, places: np.ndarray, half: int, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray]:
    """R(i, k), joined by each member's R(j, half) of which over two thirds lie in R(i, k)."""
    k = places.shape[1]
    reciprocal, added = 1, 2
    state = np.zeros(len(neighbours), np.uint8)
    members = np.empty((stop - start) * k, np.int32)
    indptr = np.zeros(stop - start + 1, np.int32)
    end = 0
    for sample in range(start, stop):
        first = end
        members = with_room(members, end + k * (half + 1))
        for place in range(k):
            if places[sample, place] < k:
                members[end] = neighbours[sample, place]
                state[members[end]] = reciprocal
                end += 1
        for member in members[first:end]:
            size = shared = 0
            for place in range(half):
                listed = places[member, place] < half
                size += listed
                shared += listed & (state[neighbours[member, place]] == reciprocal)
            if 3 * shared > 2 * size:
                for place in range(half):
                    other = neighbours[member, place]
                    if places[member, place] < half and not state[other]:
                        members[end], state[other] = other, added
                        end += 1
        for member in members[first:end]:
            state[member] = 0
        indptr[sample - start + 1] = end
    return members[:end].copy(), indptr


@kernel()
def _softmax_rows(
    rows: np.ndarray,
    scales: np.ndarray,
    features: np.ndarray,
    members: np.ndarray,
    indptr: np.ndarray,
) -> np.ndarray:
    """Each row's softmax of -d / scale over its members."""
    weights = np.empty(len(members), np.float32)
    for row in range(len(rows)):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            distance = squared_distance(rows[row], features[members[entry]])
            weights[entry] = np.exp(-distance / scales[row])
            total += weights[entry]
        for entry in range(indptr[row], indptr[row + 1]):
            weights[entry] /= total
    return weights


def softmax_encoding(
    features: np.ndarray, sets: csr_matrix, scales: np.ndarray | None = None
) -> csr_matrix:
    """Row i is the softmax of -d / scales[i] over the samples that row i of ``sets`` stores."""
    divisors = np.ones(len(features), np.float32) if scales is None else scales

    def block(rows: slice) -> np.ndarray:
        starts = sets.indptr[rows.start : rows.stop + 1]
        members = sets.indices[starts[0] : starts[-1]]
        return _softmax_rows(features[rows], divisors[rows], features, members, starts - starts[0])

    weights = np.concatenate(map_blocks(block, len(features)))
    return csr_matrix((weights, sets.indices, sets.indptr), sets.shape)


def _without_hubs(lists: np.ndarray) -> np.ndarray:
    """``lists``, where a sample listed ``MAX_BORROWERS`` times already gives way to the owner."""
    if np.bincount(lists.ravel()).max() <= MAX_BORROWERS:
        return lists
    late = (places_in_group(lists.ravel()) >= MAX_BORROWERS).reshape(lists.shape)
    return np.where(late, np.arange(len(lists), dtype=lists.dtype)[:, None], lists)


def mean_of_rows(matrix: csr_matrix, lists: np.ndarray) -> csr_matrix:
    """Query expansion: row i becomes the mean of the rows that ``lists[i]`` names."""
    lists = _without_hubs(lists)

    def block(rows: slice) -> csr_matrix:
        count, k = lists[rows].shape
        weights = np.full(count * k, 1 / k, np.float32)
        picks = (weights, lists[rows].ravel(), np.arange(count + 1) * k)
        return csr_matrix(picks, shape=(count, matrix.shape[0])) @ matrix

    return vstack(map_blocks(block, len(lists), 4096), format='csr')


def reciprocal_encoding(
    features: np.ndarray,
    neighbours: np.ndarray,
    k1: int,
    k2: int,
    list_size: int | None = None,
    scales: np.ndarray | None = None,
) -> csr_matrix:
    """The sparse (N, N) encoding V, whose rows sum to 1.

    Args:
        features: (N, D) float32 unit rows.
        neighbours: (N, at least k1 and k2) from ``nearest_neighbours``.
        k1: The size of the reciprocal neighbourhood.
        k2: How many nearest rows are averaged.
        list_size: The length of the neighbour lists, if not ``k1``. Re-ranking uses k1 + 1.
        scales: (N,) divisors of each row's distances. Re-ranking uses the row's maximum.
    """
    count = len(features)
    places = places_in_return(neighbours, list_size or k1)
    half = min(round(k1 / 2) + 1, places.shape[1])

    def block(rows: slice) -> csr_matrix:
        members, indptr = _expanded_sets(neighbours, places, half, rows.start, rows.stop)
        return csr_matrix((np.ones(len(members), bool), members, indptr), (len(indptr) - 1, count))

    sets = vstack(map_blocks(block, count), format='csr')
    return mean_of_rows(softmax_encoding(features, sets, scales), neighbours[:, :k2])
