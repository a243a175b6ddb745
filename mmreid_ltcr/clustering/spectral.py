"""Deterministic spectral clustering inside each cluster, for LTCR's split."""

import numpy as np
from scipy.sparse import csr_matrix, diags, vstack
from scipy.sparse.linalg import eigsh

from .arrays import members_of
from .jaccard import Jaccard

#: Larger clusters go to the sparse eigensolver.
DENSE_LIMIT = 256


def _assign(vectors: np.ndarray) -> np.ndarray:
    """(B, n) parts from (B, n, p) eigenvectors, by pivoted QR (Damle, Minden and Ying, 2019).

    Unlike k-means it needs no random start, and ignores how the eigenvectors are rotated.
    """
    batch, residual, pivots = np.arange(len(vectors)), vectors.copy(), []
    for _ in range(vectors.shape[2]):
        longest = np.square(residual).sum(axis=2).argmax(axis=1)
        pivots.append(vectors[batch, longest])
        axis = residual[batch, longest][:, None]
        axis /= np.linalg.norm(axis, axis=2, keepdims=True)
        residual -= (residual * axis).sum(axis=2, keepdims=True) * axis
    left, _, right = np.linalg.svd(np.stack(pivots, axis=2))
    return np.abs(vectors @ left @ right).argmax(axis=2)


def _normalised_affinity(jaccard: Jaccard, labels: np.ndarray) -> csr_matrix:
    """D^-1/2 A D^-1/2, where A is 1 - Jaccard within clusters and 0 across them."""

    def within(samples: np.ndarray, rows: csr_matrix) -> csr_matrix:
        own = np.repeat(labels[samples], np.diff(rows.indptr))
        rows.data = (1 - rows.data) * ((labels[rows.indices] == own) & (own >= 0))
        rows.eliminate_zeros()
        return rows.copy()  # Frees the longer arrays that the rows are views of.

    affinity = vstack(jaccard.map_rows(within, np.arange(jaccard.count)), format='csr')
    scale = diags(np.maximum(affinity @ np.ones(jaccard.count), 1) ** -0.5)
    return (scale @ affinity @ scale).tocsr()


def spectral_parts(jaccard: Jaccard, labels: np.ndarray, parts: int) -> np.ndarray:
    """(N,) the part of its cluster that each sample falls in.

    Clusters of at most ``parts`` members are not cut. They and the outliers get part 0.
    """
    affinity = _normalised_affinity(jaccard, labels)
    result = np.zeros(len(labels), np.int64)
    place = np.zeros(len(labels), np.int64)
    by_size: dict[int, list[np.ndarray]] = {}
    for members in members_of(labels):
        place[members] = np.arange(len(members))
        if len(members) > max(DENSE_LIMIT, parts + 1):
            start = np.random.default_rng(0).random(len(members))
            _, vectors = eigsh(affinity[members][:, members], parts, which='LA', v0=start, tol=1e-6)
            result[members] = _assign(vectors[None])[0]
        elif len(members) > parts:
            by_size.setdefault(len(members), []).append(members)
    for size, clusters in by_size.items():
        members = np.concatenate(clusters)
        rows = affinity[members]
        stacked = csr_matrix((rows.data, place[rows.indices], rows.indptr), (len(members), size))
        vectors = np.linalg.eigh(stacked.toarray().reshape(-1, size, size))[1]
        result[members] = _assign(vectors[:, :, -parts:]).ravel()
    return result
