"""LTCR's correction matrix M_c = M_s + M_m (Eq. 4-7), held in O(N) numbers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_matrix

from ..errors import InputError
from ..hardware import kernel
from .arrays import cluster_sizes, members_of
from .jaccard import TOLERANCE, Jaccard, Sparse, kernel_view
from .silhouette import Separation


@dataclass(frozen=True, eq=False)
class Correction:
    """What one epoch's clusters add to the next epoch's distances, in units of its radius."""

    labels: np.ndarray  #: (N,) the clusters it was made from.
    parts: np.ndarray  #: (N,) each sample's part of its cluster.
    push: np.ndarray  #: (C,) added between different parts of a cluster.
    partner: np.ndarray  #: (C,) the cluster that each is pulled to, or -1.
    pull: np.ndarray  #: (C,) taken off between a cluster and its partner.

    @classmethod
    def from_clusters(
        cls, labels: np.ndarray, parts: np.ndarray, separation: Separation, base: float
    ) -> Correction:
        """Eq. 4-7, with ``base`` for the paper's lambda."""
        a_m, b_m = _cluster_means(separation.a, labels), _cluster_means(separation.b, labels)
        partner = _partners(labels, separation.nearest)
        return cls(labels, parts, base ** (a_m - 1), partner, np.where(partner < 0, 0, base**-b_m))

    def check_count(self, count: int) -> None:
        """Refuse to correct another number of samples than this was made for."""
        if len(self.labels) != count:
            raise InputError(
                f'The correction was made for {len(self.labels)} samples, not {count}. '
                'After a change of the training set, start a new run instead of resuming.'
            )

    def take(self, samples: np.ndarray) -> Correction:
        """The same correction, for the given samples in the given order."""
        return replace(self, labels=self.labels[samples], parts=self.parts[samples])

    def usable_graph(self, jaccard: Jaccard, eps: float, min_samples: int) -> csr_matrix:
        """The uncorrected pairs that DBSCAN needs, once corrected, at any radius up to ``eps``."""
        pulling = np.flatnonzero(self.partner >= 0)
        strongest = np.append(self.pull, 0)  # The last entry serves label -1.
        np.maximum.at(strongest, self.partner[pulling], self.pull[pulling])
        graph = jaccard.graph(eps * (1 + strongest[self.labels]))
        total = pulling[eps * (1 + self.pull[pulling]) + TOLERANCE >= 1]
        return self._with_far_pairs(graph, total, min_samples) if len(total) else graph

    def _with_far_pairs(self, graph: csr_matrix, clusters: np.ndarray, few: int) -> csr_matrix:
        """Add pairs at distance 1 where a pull makes neighbours of all pairs across two clusters.

        Joining each side to just ``few`` = min_samples members of the other is exact. If a side
        has no more than that, no pair is missing. If both have, all are core samples and connected.
        """
        members = dict(enumerate(members_of(self.labels)))
        count, pairs = graph.shape[0], [np.empty(0, np.int64)]
        for cluster in clusters:
            sides = [members.get(side, pairs[0]) for side in (cluster, self.partner[cluster])]
            for every, some in (sides, sides[::-1]):
                pairs.append(np.add.outer(every * count, some[:few]).ravel())
                pairs.append(np.add.outer(some[:few] * count, every).ravel())
        stored = graph.tocoo()
        known = stored.row.astype(np.int64) * count + stored.col
        new = np.setdiff1d(np.concatenate(pairs), known)
        distances = np.append(stored.data, np.ones(len(new), np.float32))
        return csr_matrix((distances, np.divmod(np.append(known, new), count)), graph.shape)

    def apply(self, graph: csr_matrix, eps: float) -> csr_matrix:
        """M = max(M_o + M_c, 0) on the pairs that ``graph`` stores."""
        distances = _corrected(
            kernel_view(graph),
            self.labels,
            self.parts,
            eps * self.push,
            self.partner,
            eps * self.pull,
        )
        return csr_matrix((distances, graph.indices, graph.indptr), graph.shape)


def _cluster_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Eq. 5 and 7: (C,) means of the (N,) ``values``."""
    return np.bincount(labels + 1, values)[1:] / cluster_sizes(labels)


def _partners(labels: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """(C,) the cluster that is nearest to more than two thirds of each cluster, or -1."""
    sizes = cluster_sizes(labels)
    voters = nearest >= 0
    pairs, votes = np.unique(labels[voters] * len(sizes) + nearest[voters], return_counts=True)
    cluster, choice = np.divmod(pairs, max(len(sizes), 1))
    carried = 3 * votes > 2 * sizes[cluster]
    partner = np.full(len(sizes), -1)
    partner[cluster[carried]] = choice[carried]
    return partner


@kernel()
def _corrected(
    graph: Sparse,
    labels: np.ndarray,
    parts: np.ndarray,
    push: np.ndarray,
    partner: np.ndarray,
    pull: np.ndarray,
) -> np.ndarray:
    distances, others, starts = graph
    corrected = distances.copy()
    for sample, own in enumerate(labels):
        if own < 0:
            continue
        for entry in range(starts[sample], starts[sample + 1]):
            theirs = labels[others[entry]]
            if theirs == own:
                corrected[entry] += push[own] * (parts[sample] != parts[others[entry]])
            elif theirs >= 0:
                towards = pull[own] * (partner[own] == theirs)
                back = pull[theirs] * (partner[theirs] == own)
                corrected[entry] = max(distances[entry] - max(towards, back), 0)
    return corrected
