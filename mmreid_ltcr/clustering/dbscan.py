"""DBSCAN on a sparse graph, with scikit-learn's labels and none of its per-row Python."""

import numpy as np
from scipy.sparse import csr_matrix

from ..hardware import kernel
from .jaccard import TOLERANCE, Sparse, kernel_view


@kernel()
def _dbscan(graph: Sparse, eps: float, min_samples: int) -> np.ndarray:
    distances, others, starts = graph
    count = len(starts) - 1
    core = np.empty(count, np.bool_)
    for sample in range(count):
        near = 1
        for entry in range(starts[sample], starts[sample + 1]):
            near += (distances[entry] <= eps) & (others[entry] != sample)
        core[sample] = near >= min_samples

    labels = np.full(count, -1, np.int64)
    stack = np.empty(count, np.int64)
    clusters = 0
    for seed in range(count):
        if labels[seed] >= 0 or not core[seed]:
            continue
        labels[seed], stack[0], height = clusters, seed, 1
        while height:
            height -= 1
            sample = stack[height]
            for entry in range(starts[sample], starts[sample + 1]):
                other = others[entry]
                if distances[entry] <= eps and labels[other] < 0:
                    labels[other] = clusters
                    if core[other]:
                        stack[height] = other
                        height += 1
        clusters += 1
    return labels


def dbscan(graph: csr_matrix, eps: float, min_samples: int = 4) -> np.ndarray:
    """(N,) labels from a symmetric graph of distances; -1 is an outlier.

    A sample counts itself towards ``min_samples``. Pairs that are not stored are not neighbours.
    """
    return _dbscan(kernel_view(graph), eps + TOLERANCE, min_samples)
