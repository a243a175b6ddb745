"""SMCC's two tests of whether a sample's pseudo-label can be trusted."""

from dataclasses import dataclass

import numpy as np

from ..errors import check_count, check_range
from ..hardware import kernel, map_blocks
from .arrays import cluster_sizes, places_in_group
from .neighbours import places_in_return, squared_distance

#: In a larger cluster, the IDC is estimated from about this many evenly spaced members.
IDC_SAMPLE = 256


@kernel()
def _summed_distances(
    features: np.ndarray, order: np.ndarray, starts: np.ndarray, sizes: np.ndarray, offset: int
) -> np.ndarray:
    sums = np.zeros(len(starts))
    for row in range(len(starts)):
        sample, met = order[offset + row], 0
        step = -(-sizes[row] // IDC_SAMPLE)
        for other in order[starts[row] : starts[row] + sizes[row] : step]:
            sums[row] += np.sqrt(squared_distance(features[sample], features[other]))
            met += other != sample
        sums[row] *= (sizes[row] - 1) / max(met, 1)
    return sums


def intra_cluster_distance(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """IDC: (N,) summed Euclidean distances to the rest of each sample's cluster; outliers inf."""
    order = np.argsort(labels, kind='stable')[np.count_nonzero(labels < 0) :]
    starts, sizes = (
        np.searchsorted(labels[order], labels[order]),
        cluster_sizes(labels)[labels[order]],
    )
    result = np.full(len(labels), np.inf)

    def fill(rows: slice) -> None:
        result[order[rows]] = _summed_distances(
            features, order, starts[rows], sizes[rows], rows.start
        )

    map_blocks(fill, len(order))
    return result


def idc_ranks(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(N,) each sample's place in its cluster by IDC, from 0 at the median centre."""
    return places_in_group(labels, intra_cluster_distance(features, labels))


def reciprocal_share(neighbours: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """KCP: (N,) the share of each sample's k-reciprocal neighbours that are in its cluster.

    The sample itself does not count, and one without such neighbours gets 0.
    """
    places = places_in_return(neighbours, k + 1)
    reciprocal = places[:, 1:] < places.shape[1]
    same = labels[neighbours[:, 1 : places.shape[1]]] == labels[:, None]
    return (reciprocal & same).sum(axis=1) / np.maximum(reciprocal.sum(axis=1), 1) * (labels >= 0)


def credibility_weights(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(N,) weights that fall linearly from 0.9 to 0.1 with the IDC rank. Outliers get 0.1."""
    last = np.append(cluster_sizes(labels), 0)[labels] - 1
    return np.where(labels < 0, 0.1, 0.9 - 0.8 * idc_ranks(features, labels) / np.maximum(last, 1))


@dataclass(frozen=True)
class Credibility:
    """A credible sample is in a cluster and passes both tests. ``None`` switches a test off."""

    idc_top: int | None = 8  #: How many of each cluster pass, by smallest IDC.
    kcp_threshold: float | None = 0.7  #: The KCP must be above this.
    kcp_k: int = 20  #: The size of the reciprocal neighbourhood.

    def __post_init__(self) -> None:
        check_count('kcp_k', self.kcp_k)
        if self.idc_top is not None:
            check_count('idc_top', self.idc_top)
        if self.kcp_threshold is not None:
            check_range('kcp_threshold', self.kcp_threshold, 0, 1)

    def __call__(
        self, features: np.ndarray, neighbours: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """(N,) whether each sample is credible. ``neighbours`` has at least kcp_k + 1 columns."""
        credible = labels >= 0
        if self.idc_top is not None:
            credible &= idc_ranks(features, labels) < self.idc_top
        if self.kcp_threshold is not None:
            credible &= reciprocal_share(neighbours, labels, self.kcp_k) > self.kcp_threshold
        return credible
