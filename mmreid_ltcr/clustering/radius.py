"""DBSCAN under a correction, at a given radius or at the best one."""

from collections.abc import Sequence

import numpy as np

from .arrays import cluster_sizes
from .correction import Correction
from .dbscan import dbscan
from .jaccard import Jaccard
from .silhouette import silhouette_sums

#: The radii that ``eps='auto'`` tries.
RADII = tuple(step / 20 for step in range(4, 16))


def is_degenerate(labels: np.ndarray) -> bool:
    """Whether there are under two clusters, or one that holds most of all samples."""
    sizes = cluster_sizes(labels)
    return len(sizes) < 2 or 2 * int(sizes.max()) > len(labels)


class RadiusSearch:
    """One sparse graph that serves DBSCAN at each of ``radii``."""

    def __init__(
        self,
        jaccard: Jaccard,
        radii: Sequence[float],
        min_samples: int,
        correction: Correction | None = None,
    ) -> None:
        self._jaccard, self._radii = jaccard, radii
        self._min_samples, self._correction = min_samples, correction
        if correction:
            self._graph = correction.usable_graph(jaccard, max(radii), min_samples)
        else:
            self._graph = jaccard.graph(max(radii))

    def labels(self, eps: float, radius: float | None = None) -> np.ndarray:
        """DBSCAN at ``radius`` (``eps`` by default), on distances corrected in units of ``eps``."""
        graph = self._correction.apply(self._graph, eps) if self._correction else self._graph
        return dbscan(graph, eps if radius is None else radius, self._min_samples)

    def best(self) -> float:
        """The radius with the largest sum of clipped silhouettes, the smallest of equals.

        A radius that leaves under two clusters, which cannot train, is a last resort.
        """
        if len(self._radii) == 1:
            return self._radii[0]
        labelings = [self.labels(eps) for eps in self._radii]
        sums = silhouette_sums(self._jaccard, labelings)
        trainable = np.array([labels.max() >= 1 for labels in labelings])
        return self._radii[int(np.where(trainable, sums, -1).argmax())]
