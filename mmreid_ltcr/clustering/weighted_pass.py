"""SMCC's credibility-weighted reachability, and the two metrics that it can use."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.sparse import csr_matrix

from .jaccard import Jaccard
from .neighbours import listed_distances
from .sparse_hdbscan import Edges, mutual_reachability


class Space(ABC):
    """Samples under one metric, scaled so that no distance exceeds 1."""

    edges: Edges

    @abstractmethod
    def mean_distances(self, shares: csr_matrix, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Eq. 4: the weighted mean of the pair distances between clusters ``one`` and ``other``.

        ``shares`` is (C, N): each member's share of its cluster's credibility.
        """

    def weighted_reachability(
        self, labels: np.ndarray, weights: np.ndarray, min_samples: int
    ) -> Edges:
        """The mutual reachability for the second pass, from the first pass's labels and weights.

        A neighbour adds to a sample's density by its weight, relative to the mean. An edge between
        two clusters is at least as long as Eq. 4, so a few doubtful samples cannot bridge them.
        """
        reach = mutual_reachability(self.edges, min_samples, weights / weights.mean())
        one, other = labels[reach.first], labels[reach.second]
        bridges = np.flatnonzero((one != other) & (one >= 0) & (other >= 0))
        if len(bridges):
            members = np.flatnonzero(labels >= 0)
            share = weights[members] / np.bincount(labels + 1, weights)[labels[members] + 1]
            shares = csr_matrix(
                (share, (labels[members], members)), (labels.max() + 1, len(labels))
            )
            apart = self.mean_distances(shares, one[bridges], other[bridges])
            reach.lengths[bridges] = np.maximum(reach.lengths[bridges], apart)
        return reach


class JaccardSpace(Space):
    """Jaccard distances. Those above ``max_distance`` count as 1."""

    def __init__(self, jaccard: Jaccard, max_distance: float = 0.9) -> None:
        self.edges = Edges.of(jaccard.graph(max_distance))

    def mean_distances(self, shares: csr_matrix, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        size, first, second, lengths = self.edges
        closeness = shares @ csr_matrix((1 - lengths, (first, second)), (size, size)) @ shares.T
        return 1 - np.asarray((closeness + closeness.T)[one, other]).ravel()


class EuclideanSpace(Space):
    """Half the distance between unit features, along the edges of the neighbour lists."""

    def __init__(self, features: np.ndarray, neighbours: np.ndarray) -> None:
        self._features = features
        count, k = neighbours.shape
        own, others = np.repeat(np.arange(count), k - 1), neighbours[:, 1:].ravel()
        keys = np.minimum(own, others) * count + np.maximum(own, others)
        pairs, once = np.unique(keys, return_index=True)
        lengths = np.sqrt(listed_distances(features, features, neighbours)[:, 1:].ravel()[once]) / 2
        first, second = np.divmod(pairs, count)
        self.edges = Edges(count, first.astype(np.int32), second.astype(np.int32), lengths)

    def mean_distances(self, shares: csr_matrix, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The mean is taken over squared distances, which needs only the weighted centroids."""
        centroids = shares.astype(np.float32) @ self._features
        pairs, back = np.unique(np.stack([one, other]), axis=1, return_inverse=True)
        cosines = np.einsum('ij,ij->i', centroids[pairs[0]], centroids[pairs[1]])
        return np.sqrt(np.maximum(2 - 2 * cosines, 0))[back.ravel()] / 2
