"""Slow, dense, obviously right versions of the clustering maths."""

import numpy as np
from scipy.linalg import qr
from sklearn.cluster import DBSCAN

TOLERANCE = 1e-5


def squared_distances(features):
    unit = np.asarray(features, np.float64)
    unit = unit / np.linalg.norm(unit, axis=1, keepdims=True)
    return np.stack([np.square(unit - row).sum(axis=1) for row in unit])


def neighbour_lists(distances):
    """Each row's order of all samples: itself, then by distance, then by index."""
    return np.argsort(distances - np.eye(len(distances)), axis=1, kind='stable')


def reciprocal(order, sample, size):
    return {other for other in order[sample, :size] if sample in order[other, :size]}


def jaccard(features, k1=30, k2=6, reranking=False):
    distances = squared_distances(features)
    if reranking:
        distances /= distances.max(axis=1, keepdims=True)
    order, size = neighbour_lists(distances), k1 + reranking
    half = min(round(k1 / 2) + 1, size)
    halves = [reciprocal(order, sample, half) for sample in range(len(order))]
    encoding = np.zeros_like(distances)
    for sample in range(len(order)):
        start = reciprocal(order, sample, size)
        joining = [halves[j] for j in start if len(halves[j] & start) > 2 / 3 * len(halves[j])]
        members = sorted(start.union(*joining))
        weights = np.exp(-distances[sample, members])
        encoding[sample, members] = weights / weights.sum()
    encoding = encoding[order[:, :k2]].mean(axis=1)
    overlap = np.stack([np.minimum(row, encoding).sum(axis=1) for row in encoding])
    result = np.maximum(1 - overlap / (2 - overlap), 0)
    return 0.7 * result + 0.3 * distances if reranking else result


def dbscan(distances, eps, min_samples=4):
    return DBSCAN(eps + TOLERANCE, min_samples=min_samples, metric='precomputed').fit_predict(
        distances
    )


def separation(distances_by_k, labels):
    """Eq. 2, 3 and 8: a, b and the nearest other cluster of each sample."""
    a, b, nearest = np.ones(len(labels)), np.ones(len(labels)), np.full(len(labels), -1)
    ks = sorted(distances_by_k)
    for sample in np.flatnonzero(labels >= 0):
        own = labels == labels[sample]
        row = distances_by_k[next((k for k in ks if own.sum() <= k), ks[-1])][sample]
        own[sample] = False
        if own.any():
            a[sample] = row[own].mean()
        for cluster in range(labels.max() + 1):
            mean = row[labels == cluster].mean()
            if cluster != labels[sample] and mean < b[sample] - 1e-9:
                b[sample], nearest[sample] = mean, cluster
    return a, b, nearest


def silhouette(a, b):
    return np.maximum((b - a) / np.maximum(np.maximum(a, b), 1e-12), 0)


def spectral_parts(distances, parts=3):
    """One cluster's parts, with SciPy's pivoted QR."""
    affinity = 1 - distances
    scale = affinity.sum(axis=1) ** -0.5
    values, vectors = np.linalg.eigh(scale[:, None] * affinity * scale)
    vectors = vectors[:, -parts:]
    pivots = qr(vectors.T, pivoting=True)[2][:parts]
    left, _, right = np.linalg.svd(vectors[pivots].T)
    return np.abs(vectors @ left @ right).argmax(axis=1), values[-parts] - values[-parts - 1]


def correction_matrix(labels, parts, a, b, nearest, eps, base=200):
    """Eq. 4-7, as the paper writes them."""
    matrix = np.zeros((len(labels), len(labels)))
    for cluster in range(labels.max() + 1):
        inside = labels == cluster
        apart = np.outer(inside, inside) & (parts[:, None] != parts)
        matrix[apart] = eps / base * base ** a[inside].mean()
        for other in range(labels.max() + 1):
            if (nearest[inside] == other).sum() > 2 / 3 * inside.sum() + 1e-9:
                across = np.outer(inside, labels == other)
                across |= across.T
                pull = -eps / base * base ** (1 - b[inside].mean())
                matrix[across] = np.minimum(matrix[across], pull)
    return matrix


def retrieval(distances, query_ids, gallery_ids, query_cameras, gallery_cameras):
    rows = []
    for row, person, camera in zip(distances, query_ids, query_cameras):
        order = np.argsort(row, kind='stable')
        order = order[(gallery_ids[order] != person) | (gallery_cameras[order] != camera)]
        ranks = np.flatnonzero(gallery_ids[order] == person) + 1
        if len(ranks):
            precision = np.mean(np.arange(1, len(ranks) + 1) / ranks)
            rows.append([precision, *(ranks[0] <= k for k in (1, 5, 10)), len(ranks) / ranks[-1]])
    return dict(zip(('mAP', 'rank1', 'rank5', 'rank10', 'mINP'), 100 * np.mean(rows, axis=0)))
