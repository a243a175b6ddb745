"""HDBSCAN (Campello et al., 2013) on a sparse graph, in O(E log E) time for E edges.

Distances run from 0 to 1, and a pair that is not stored is at distance 1.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ..hardware import kernel
from .arrays import renumber
from .jaccard import TOLERANCE


class Edges(NamedTuple):
    """An undirected graph on ``size`` samples, with each pair once."""

    size: int
    first: np.ndarray
    second: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, graph: csr_matrix) -> Edges:
        """The edges of a symmetric sparse matrix, stored zeros included."""
        pairs = graph.tocoo()
        upper = pairs.row < pairs.col
        return cls(graph.shape[0], pairs.row[upper], pairs.col[upper], pairs.data[upper])


@kernel()
def _core_distances(
    edges: Edges, order: np.ndarray, weights: np.ndarray, goal: float
) -> np.ndarray:
    core, met = np.ones(edges.size, np.float32), np.zeros(edges.size)
    for edge in order:
        one, other = edges.first[edge], edges.second[edge]
        for sample, neighbour in ((one, other), (other, one)):
            if met[sample] < goal <= met[sample] + weights[neighbour]:
                core[sample] = edges.lengths[edge]
            met[sample] += weights[neighbour]
    return core


def mutual_reachability(edges: Edges, min_samples: int, weights: np.ndarray | None = None) -> Edges:
    """Each length raised to the core distances of both its ends.

    A sample's core distance reaches ``min_samples`` others, each counted by its weight.
    """
    weights = np.ones(edges.size) if weights is None else weights
    core = _core_distances(edges, np.argsort(edges.lengths), weights, min_samples - 1e-9)
    ends = np.maximum(core[edges.first], core[edges.second])
    return edges._replace(lengths=np.maximum(edges.lengths, ends))


@kernel()
def _root(parents: np.ndarray, sample: int) -> int:
    while parents[sample] != sample:
        parents[sample] = parents[parents[sample]]
        sample = parents[sample]
    return sample


@kernel()
def _most_stable(edges: Edges, order: np.ndarray, min_cluster_size: int) -> np.ndarray:
    """Build the condensed tree from its leaves up, along Kruskal's algorithm, and select from it.

    A cluster's stability is the sum, over its samples, of the density (1 / length) at which the
    sample leaves it less the density at which the cluster is born.
    """
    count = edges.size
    parents, sizes = np.arange(count), np.ones(count, np.int64)
    following = np.arange(count)  # A ring through the samples of each set that is still small.
    cluster_of = np.full(count, -1)  # The cluster that a sample joined; at a root, the set's now.
    joined = np.full(count, -1)
    above = np.full(count, -1)  # The rest is indexed by cluster.
    mass, best_below, chosen = np.zeros(count), np.zeros(count), np.zeros(count, np.bool_)
    clusters = 0
    for edge in order:
        one, other = _root(parents, edges.first[edge]), _root(parents, edges.second[edge])
        if one == other:
            continue
        if sizes[one] < sizes[other]:
            one, other = other, one
        density = 1 / max(edges.lengths[edge], TOLERANCE)
        if sizes[other] >= min_cluster_size:  # Two clusters meet: both are born here.
            for root in (one, other):
                child = cluster_of[root]
                stability = mass[child] - sizes[root] * density
                chosen[child], above[child] = stability >= best_below[child], clusters
                best_below[clusters] += max(stability, best_below[child])
            mass[clusters], cluster_of[one] = (sizes[one] + sizes[other]) * density, clusters
            clusters += 1
        elif sizes[one] + sizes[other] >= min_cluster_size:  # Small sets join, or form, a cluster.
            if sizes[one] < min_cluster_size:
                cluster_of[one] = clusters
                clusters += 1
            for sample in (one, other):
                while joined[sample] < 0:
                    joined[sample] = cluster_of[one]
                    mass[cluster_of[one]] += density
                    sample = following[sample]
        else:
            following[one], following[other] = following[other], following[one]
        parents[other] = one
        sizes[one] += sizes[other]

    # What is still apart meets at distance 1. A single tree's root is never a cluster.
    tops = np.flatnonzero((parents == np.arange(count)) & (sizes >= min_cluster_size))
    for tree in tops:
        top = cluster_of[tree]
        chosen[top] = len(tops) > 1 and mass[top] - sizes[tree] >= best_below[top]
    label_of = np.full(clusters + 1, -1)  # The last entry serves index -1.
    for cluster in range(clusters - 1, -1, -1):
        inherited = label_of[above[cluster]]
        label_of[cluster] = cluster if inherited < 0 and chosen[cluster] else inherited
    return label_of[joined]


def sparse_hdbscan(edges: Edges, min_samples: int, min_cluster_size: int) -> np.ndarray:
    """(N,) labels of the clusters with the most excess of mass; -1 is an outlier."""
    reach = mutual_reachability(edges, min_samples)
    usable = np.flatnonzero(reach.lengths < 1)
    # Core distances make many ties. The pair that is really nearer goes first.
    order = usable[np.lexsort((edges.lengths[usable], reach.lengths[usable]))]
    return renumber(_most_stable(reach, order, min_cluster_size))


def package_hdbscan(edges: Edges, min_samples: int, min_cluster_size: int) -> np.ndarray:
    """The same through the ``hdbscan`` package, which needs an N x N matrix."""
    from hdbscan import HDBSCAN

    dense = np.ones((edges.size, edges.size))
    lengths = edges.lengths.clip(TOLERANCE, 1)
    dense[edges.first, edges.second] = dense[edges.second, edges.first] = lengths
    np.fill_diagonal(dense, 0)
    if edges.size <= min_cluster_size:
        return np.full(edges.size, -1)
    fitted = HDBSCAN(min_cluster_size, min_samples, metric='precomputed').fit(dense)
    # The package attaches samples at distance 1 from everything to an arbitrary cluster.
    tree = fitted.condensed_tree_.to_numpy()
    labels = fitted.labels_
    labels[tree['child'][(tree['child_size'] == 1) & (tree['lambda_val'] <= 1)]] = -1
    return renumber(labels)


BACKENDS = {'sparse': sparse_hdbscan, 'hdbscan': package_hdbscan}
