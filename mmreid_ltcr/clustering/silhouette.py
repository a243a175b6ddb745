"""LTCR's silhouette coefficient on Jaccard distances (Eq. 1-3 and 8)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ..hardware import kernel
from .arrays import cluster_sizes
from .jaccard import Jaccard, Sparse, kernel_view


class Separation(NamedTuple):
    """How each sample sits among the clusters. An outlier has a = b = 1."""

    a: np.ndarray  #: Eq. 2: the mean distance to the rest of its cluster; 1 if it is alone.
    b: np.ndarray  #: Eq. 3: the least mean distance to another cluster.
    nearest: np.ndarray  #: The cluster that gives b, or -1 if the sample overlaps no other.

    @classmethod
    def of_outliers(cls, shape: tuple[int, ...]) -> Separation:
        return cls(np.ones(shape), np.ones(shape), np.full(shape, -1))

    @property
    def silhouette(self) -> np.ndarray:
        """Eq. 1, clipped at 0: (b - a) / max(a, b)."""
        return np.maximum(self.b - self.a, 0) / np.maximum(self.b, 1e-12)


@kernel()
def _separate(
    rows: Sparse, samples: np.ndarray, labels: np.ndarray, sizes: np.ndarray, out: Separation
) -> None:
    """Fill ``out[samples]``. Summing 1 - d lets the pairs that are not stored add nothing."""
    distances, others, starts = rows
    closeness = np.zeros(len(sizes) + 1)  # The last entry takes label -1.
    seen = np.empty(len(labels) + 1, np.int32)
    for row, sample in enumerate(samples):
        own = labels[sample]
        if own < 0:
            continue
        count = 0
        for entry in range(starts[row], starts[row + 1]):
            cluster = labels[others[entry]]
            seen[count] = cluster
            count += closeness[cluster] == 0
            closeness[cluster] += 1.0 - distances[entry]
        if sizes[own] > 1:  # The sample itself added 1.
            out.a[sample] = max(1 - (closeness[own] - 1) / (sizes[own] - 1), 0)
        best, nearest = 0.0, -1
        for cluster in seen[:count]:
            if cluster >= 0 and cluster != own:
                mean = closeness[cluster] / sizes[cluster]
                if mean > best or (mean == best and cluster < nearest):
                    best, nearest = mean, cluster
            closeness[cluster] = 0
        out.b[sample], out.nearest[sample] = 1 - best, nearest


def separation(
    jaccard_at: Callable[[int], Jaccard], ks: Sequence[int], labels: np.ndarray
) -> Separation:
    """Eq. 8: a sample uses the smallest of ``ks`` that holds its cluster, else the largest.

    ``jaccard_at(k)`` is called only for the values that some cluster needs.
    """
    sizes = cluster_sizes(labels)
    clustered = np.flatnonzero(labels >= 0)
    tiers = np.minimum(np.searchsorted(ks, sizes), len(ks) - 1)[labels[clustered]]
    result = Separation.of_outliers(labels.shape)
    for tier in np.unique(tiers):
        jaccard_at(ks[tier]).map_rows(
            lambda samples, rows: _separate(kernel_view(rows), samples, labels, sizes, result),
            clustered[tiers == tier],
        )
    return result


def silhouette_sums(jaccard: Jaccard, labelings: Sequence[np.ndarray]) -> np.ndarray:
    """The sum of the clipped silhouettes under each labeling, from one pass over the rows."""
    sizes = [cluster_sizes(labels) for labels in labelings]
    results = [Separation.of_outliers(labels.shape) for labels in labelings]

    def measure(samples: np.ndarray, rows: csr_matrix) -> None:
        view = kernel_view(rows)
        for arguments in zip(labelings, sizes, results):
            _separate(view, samples, *arguments)

    jaccard.map_rows(measure, np.arange(jaccard.count))
    return np.array([result.silhouette.sum() for result in results])
