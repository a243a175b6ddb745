"""Test-time re-ranking (Zhong et al., CVPR 2017) on the Jaccard code that training uses."""

import numpy as np
import torch
from torch import Tensor

from ..clustering.encoding import reciprocal_encoding
from ..clustering.jaccard import Jaccard
from ..clustering.neighbours import listed_distances, nearest_neighbours, search


class Reranker:
    """Turns blocks of query-to-gallery distances into re-ranked ones. Memory is O(N k1).

    Args:
        queries: (Q, D) unit rows.
        gallery: (G, D) unit rows.
        k1: The size of the reciprocal neighbourhood.
        k2: How many nearest encodings are averaged.
        original_weight: The share of the original distance in the result.
    """

    def __init__(
        self,
        queries: Tensor,
        gallery: Tensor,
        k1: int = 20,
        k2: int = 6,
        original_weight: float = 0.3,
    ) -> None:
        features = torch.cat([queries, gallery])
        rows = features.cpu().numpy()
        farthest = search(-features, features, 1)
        self._scales = np.maximum(listed_distances(rows, rows, farthest)[:, 0], 1e-12)
        neighbours = nearest_neighbours(features, max(k1 + 1, k2))
        self._jaccard = Jaccard(reciprocal_encoding(rows, neighbours, k1, k2, k1 + 1, self._scales))
        self._query_count, self._weight = len(queries), original_weight

    def __call__(self, queries: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Re-rank the (B, G) squared ``distances`` of the queries with these indexes, in place.

        The result is lower than the paper's by a constant, so that pairs at Jaccard distance 1
        need no work.
        """
        distances *= (self._weight / self._scales[queries])[:, None]
        near = self._jaccard.rows(queries)[:, self._query_count :].tocoo()
        distances[near.row, near.col] -= (1 - self._weight) * (1 - near.data)
        return distances
