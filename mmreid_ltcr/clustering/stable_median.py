"""SMCC's round of clustering."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from ..errors import check_choice, check_count
from .arrays import renumber
from .cameras import CameraHandling
from .correction import Correction
from .credibility import Credibility, credibility_weights
from .cure import cure
from .encoding import reciprocal_encoding
from .jaccard import Jaccard
from .labeler import Labeler
from .neighbours import nearest_neighbours
from .pseudo_labels import PseudoLabels
from .radius import RADII, RadiusSearch, is_degenerate
from .sparse_hdbscan import BACKENDS
from .weighted_pass import EuclideanSpace, JaccardSpace, Space


def _kmeans(features: Tensor, clusters: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(clusters, n_init=1, random_state=0).fit_predict(features.cpu().numpy())


def _birch(features: Tensor, clusters: int) -> np.ndarray:
    from sklearn.cluster import Birch

    # The default threshold, 0.5, suits samples about 1.4 apart. Raw embeddings can be far closer.
    threshold = max(0.5 * float(features.var(dim=0, correction=0).sum().sqrt()), 1e-6)
    return Birch(threshold=threshold, n_clusters=clusters).fit_predict(features.cpu().numpy())


#: The algorithms of the paper's Tables 3 and 4 that need to be told the number of clusters.
_COUNTED = {'kmeans': _kmeans, 'birch': _birch, 'cure': cure}


class StableMedianLabeler(Labeler):
    """HDBSCAN in two passes, and the credible samples of each cluster.

    Memory is O(N k1), except for BIRCH, CURE and the ``hdbscan`` back end, which are quadratic.

    Args:
        algorithm: ``'hdbscan'``; or for comparison ``'dbscan'`` (on Jaccard distances, at the
            automatic radius), ``'kmeans'``, ``'birch'`` or ``'cure'``.
        metric: HDBSCAN's: ``'jaccard'`` or ``'euclidean'``.
        backend: HDBSCAN's: ``'sparse'``, or ``'hdbscan'`` for the package of that name.
        weighted: Whether HDBSCAN gets its second, credibility-weighted pass.
        min_samples: The neighbours that set a sample's core distance.
        min_cluster_size: HDBSCAN's smallest cluster.
        num_clusters: For k-means, BIRCH and CURE. By default, as many as HDBSCAN finds.
        credibility: Changes to the arguments of ``Credibility``.
        k1: The size of the reciprocal neighbourhood, and of the Euclidean neighbour lists.
        k2: How many nearest encodings are averaged.
        cameras: Arguments of ``CameraHandling``. The paper uses no cameras.
    """

    def __init__(
        self,
        algorithm: str = 'hdbscan',
        metric: str = 'jaccard',
        backend: str = 'sparse',
        weighted: bool = True,
        min_samples: int = 10,
        min_cluster_size: int = 5,
        num_clusters: int | None = None,
        credibility: Mapping[str, Any] | None = None,
        k1: int = 30,
        k2: int = 6,
        cameras: Mapping[str, bool] | None = None,
    ) -> None:
        self.algorithm = check_choice('algorithm', algorithm, ('hdbscan', 'dbscan', *_COUNTED))
        self.metric = check_choice('metric', metric, ('jaccard', 'euclidean'))
        self.backend = check_choice('backend', backend, BACKENDS)
        self.weighted = weighted
        self.min_samples = check_count('min_samples', min_samples)
        self.min_cluster_size = check_count('min_cluster_size', min_cluster_size, 2)
        self.num_clusters = (
            None if num_clusters is None else check_count('num_clusters', num_clusters)
        )
        self.credibility = Credibility(**credibility or {})
        self.k1, self.k2 = check_count('k1', k1, 2), check_count('k2', k2)
        self.cameras = CameraHandling(**cameras or {})
        self.max_copies = max(self.k1, self.min_samples + 1, self.min_cluster_size)

    def label(
        self, features: Tensor, cameras: np.ndarray, correction: Correction | None
    ) -> PseudoLabels:
        handling = self.cameras.for_cameras(cameras)
        features = handling.features(features, cameras)
        k = max(self.k1, self.k2, self.min_samples + 1, self.credibility.kcp_k + 1)
        rows, neighbours = features.cpu().numpy(), nearest_neighbours(features, k)

        def jaccard() -> Jaccard:
            aware = handling.jaccard(features, cameras)
            return aware or Jaccard(reciprocal_encoding(rows, neighbours, self.k1, self.k2))

        def hdbscan(weighted: bool) -> np.ndarray:
            euclidean = self.metric == 'euclidean'
            space = EuclideanSpace(rows, neighbours) if euclidean else JaccardSpace(jaccard())
            return self._hdbscan(space, rows, weighted)

        eps = None
        if self.algorithm == 'hdbscan':
            labels = hdbscan(self.weighted)
        elif self.algorithm == 'dbscan':
            search = RadiusSearch(jaccard(), RADII, self.min_samples)
            labels = search.labels(eps := search.best())
        else:
            count = self.num_clusters or hdbscan(weighted=False).max() + 1
            labels = renumber(_COUNTED[self.algorithm](features, int(np.clip(count, 1, len(rows)))))
        labels = handling.labels(labels, cameras)
        advice = (
            f"Lower the labeler's min_samples (now {self.min_samples}) and min_cluster_size "
            f'(now {self.min_cluster_size}), or start from better weights.'
        )
        return PseudoLabels(
            labels,
            credible=self.credibility(rows, neighbours, labels),
            eps=eps,
            advice=advice if is_degenerate(labels) else '',
        )

    def _hdbscan(self, space: Space, rows: np.ndarray, weighted: bool) -> np.ndarray:
        hdbscan = BACKENDS[self.backend]
        labels = hdbscan(space.edges, self.min_samples, self.min_cluster_size)
        if not weighted:
            return labels
        weights = credibility_weights(rows, labels)
        reach = space.weighted_reachability(labels, weights, self.min_samples)
        return hdbscan(reach, 1, self.min_cluster_size)  # The core distances are in the lengths.
