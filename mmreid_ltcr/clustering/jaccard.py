"""Jaccard distances between k-reciprocal encodings, a block of rows at a time.

The distance is exactly 1 where two encodings share no neighbour, so every entry that is not
stored means 1. Stored zeros are real distances: never pass a graph through sparse arithmetic.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ..errors import check_count, check_range
from ..hardware import kernel, map_blocks
from .arrays import Features, unit_rows
from .encoding import reciprocal_encoding, with_room
from .neighbours import nearest_neighbours

Sparse = tuple[np.ndarray, np.ndarray, np.ndarray]

#: Distances pile up at exact fractions such as 1/2. Within this margin they count as equal to a
#: radius, so that rounding does not decide.
TOLERANCE = 1e-5


def kernel_view(matrix: csr_matrix) -> Sparse:
    """Values, columns and row starts. Unsigned indexes spare Numba its wrap-around checks."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.data, columns, matrix.indptr.astype(np.uint64)


@kernel()
def _jaccard_rows(
    encoding: Sparse, inverted: Sparse, samples: np.ndarray, limits: np.ndarray
) -> Sparse:
    """1 - m / (2 - m), where m is the sum of min(V_i, V_j), for the pairs within the limits."""
    weights, columns, starts = encoding
    holder_weights, holders, holder_starts = inverted
    overlap = np.zeros(len(starts) - 1, np.float64)
    touched = np.empty(len(starts), np.uint32)
    distances, others = np.empty(1 << 16, np.float32), np.empty(1 << 16, np.int32)
    indptr = np.zeros(len(samples) + 1, np.int32)
    end = 0
    for row, sample in enumerate(samples):
        count = np.uint64(0)
        for entry in range(starts[sample], starts[sample + 1]):
            column, weight = columns[entry], weights[entry]
            for held in range(holder_starts[column], holder_starts[column + 1]):
                other = holders[held]
                touched[count] = other
                count += np.uint64(overlap[other] == 0)
                overlap[other] += min(weight, holder_weights[held])
        distances, others = (
            with_room(distances, end + int(count)),
            with_room(others, end + int(count)),
        )
        for other in touched[:count]:
            distance = 1 - overlap[other] / (2 - overlap[other])
            overlap[other] = 0
            distances[end], others[end] = distance if distance > TOLERANCE else 0, other
            end += distance <= limits[row] + TOLERANCE
        indptr[row + 1] = end
    return distances[:end].copy(), others[:end].copy(), indptr


class Jaccard:
    """The Jaccard distances among N samples, computed on demand from their (N, N) encoding."""

    def __init__(self, encoding: csr_matrix) -> None:
        self.count: int = encoding.shape[0]
        self._encoding = kernel_view(encoding)
        self._inverted = kernel_view(encoding.T.tocsr())

    def rows(self, samples: np.ndarray, max_distance: float | np.ndarray = 1.0) -> csr_matrix:
        """The (len(samples), N) distances up to ``max_distance``, which may be one per row."""
        limits = np.full(len(samples), max_distance, np.float64)
        block = _jaccard_rows(self._encoding, self._inverted, samples, limits)
        return csr_matrix(block, shape=(len(samples), self.count))

    def map_rows[T](
        self, work: Callable[[np.ndarray, csr_matrix], T], samples: np.ndarray
    ) -> list[T]:
        """``work(block, rows(block))`` for each block of ``samples``. No row outlives its call."""
        return map_blocks(
            lambda part: work(samples[part], self.rows(samples[part])), len(samples), 512
        )

    def graph(self, max_distance: float | np.ndarray) -> csr_matrix:
        """The (N, N) distances up to ``max_distance``, which may be one per row."""
        samples, limits = np.arange(self.count), np.broadcast_to(max_distance, self.count)
        blocks = map_blocks(lambda part: self.rows(samples[part], limits[part]), self.count)
        return vstack(blocks, format='csr')


def jaccard_graph(
    features: Features, k1: int = 30, k2: int = 6, max_distance: float = 0.7
) -> csr_matrix:
    """The sparse graph of k-reciprocal Jaccard distances. Memory is O(N k1).

    Args:
        features: (N, D) array or tensor of any float type. It is normalised here.
        k1: The size of the reciprocal neighbourhood.
        k2: How many nearest encodings are averaged.
        max_distance: The largest distance to keep. Distance 1 is never stored.

    Returns:
        A symmetric (N, N) CSR matrix. Zeros, the diagonal included, are stored entries.
    """
    k = max(check_count('k1', k1), check_count('k2', k2))
    check_range('max_distance', max_distance, 0, 1)
    rows = unit_rows(features)
    encoding = reciprocal_encoding(rows.cpu().numpy(), nearest_neighbours(rows, k), k1, k2)
    graph = Jaccard(encoding).graph(max_distance)
    graph.sort_indices()
    return graph
