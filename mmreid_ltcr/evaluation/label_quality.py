"""Diagnostics of pseudo-labels. True identities end here: nothing returns to training."""

import numpy as np
from scipy.sparse import csr_matrix

from ..clustering import PseudoLabels
from ..clustering.arrays import cluster_sizes, renumber


def _pairs(counts: np.ndarray) -> float:
    return float((counts * (counts - 1.0)).sum() / 2)


def label_quality(labels: np.ndarray, person_ids: np.ndarray) -> dict[str, float]:
    """Compare (N,) pseudo-labels with true identities. Samples of identity -1 are left out.

    Returns:
        ``fmi``: the Fowlkes-Mallows index, with each outlier a cluster of its own.
        ``purity``: the mean over clusters of the share of their most common identity.
        ``label_noise``: the share of clustered samples outside that identity.
        The dict is empty if no clustered sample has a known identity.
    """
    known = person_ids >= 0
    labels, people = renumber(labels[known]), renumber(person_ids[known])
    clustered = labels >= 0
    if not clustered.any():
        return {}
    table = csr_matrix((np.ones(clustered.sum()), (labels[clustered], people[clustered])))
    sizes, majority = cluster_sizes(labels), table.max(axis=1).toarray().ravel()
    possible = np.sqrt(_pairs(sizes) * _pairs(cluster_sizes(people)))
    return {
        'fmi': float(_pairs(table.data) / max(possible, 1)),
        'purity': float((majority / sizes).mean()),
        'label_noise': float(1 - majority.sum() / sizes.sum()),
    }


def summarise_labels(pseudo: PseudoLabels, person_ids: np.ndarray) -> dict[str, float]:
    """The figures that each epoch logs. Those that need identities appear where some are known."""
    labels = pseudo.labels
    clustered = labels >= 0
    summary: dict[str, float] = {} if pseudo.eps is None else {'eps': pseudo.eps}
    summary['clusters'] = pseudo.num_clusters
    summary['outliers'] = int((~clustered).sum())
    summary['largest_share'] = float(cluster_sizes(labels).max(initial=0) / len(labels))
    if pseudo.silhouette is not None and clustered.any():
        summary['silhouette'] = float(pseudo.silhouette[clustered].mean())
    summary |= label_quality(labels, person_ids)
    if pseudo.credible is not None:
        summary['credible'] = int(pseudo.credible.sum())
        if quality := label_quality(pseudo.for_training().labels, person_ids):
            summary['credible_noise'] = quality['label_noise']
    return summary
