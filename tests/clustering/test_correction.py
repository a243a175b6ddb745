import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from mmreid_ltcr.clustering import Correction, spectral
from mmreid_ltcr.clustering.arrays import renumber, unit_rows
from mmreid_ltcr.clustering.encoding import reciprocal_encoding
from mmreid_ltcr.clustering.jaccard import Jaccard
from mmreid_ltcr.clustering.neighbours import nearest_neighbours
from mmreid_ltcr.clustering.radius import RadiusSearch
from mmreid_ltcr.clustering.silhouette import Separation, separation, silhouette_sums
from tests.helpers import blobs
from tests.reference import dense as reference

seeds = st.integers(0, 10**6)


def jaccard_of(features, k1, k2=3):
    rows = unit_rows(features)
    return Jaccard(reciprocal_encoding(rows.numpy(), nearest_neighbours(rows, k1), k1, k2))


@given(seeds, st.sampled_from([0.001, 0.4, 0.6, 0.99]), st.sampled_from([0, 10]))
def test_separation_equals_the_dense_one(seed, eps, copies):
    """The radii reach from no cluster to one."""
    features, _ = blobs(seed, noise=1, copies=copies)
    by_k = {k: reference.jaccard(features, k, 3) for k in (6, 12, 18)}
    labels = reference.dbscan(by_k[6], eps)
    a, b, nearest = reference.separation(by_k, labels)
    found = separation(lambda k: jaccard_of(features, k), (6, 12, 18), labels)
    np.testing.assert_allclose([found.a, found.b], [a, b], atol=2e-5)
    np.testing.assert_allclose(found.silhouette, reference.silhouette(a, b), atol=1e-4)
    assert (found.nearest != nearest).mean() < 0.05  # Exact ties may fall either way.
    plain = reference.silhouette(*reference.separation({6: by_k[6]}, labels)[:2]).sum()
    assert silhouette_sums(jaccard_of(features, 6), [labels])[0] == pytest.approx(plain, abs=1e-3)


@given(seeds, st.sampled_from([0.3, 0.5, 0.7]), st.sampled_from([0.1, 1]), st.integers(2, 7))
def test_corrected_dbscan_equals_the_dense_one(seed, eps, b_scale, min_samples):
    """Arbitrary earlier clusters, some tiny. A small b pulls in even the pairs at distance 1."""
    rng = np.random.default_rng(seed)
    features, truth = blobs(seed, noise=1, copies=4)
    count = len(truth)
    labels = renumber(np.where(rng.random(count) < 0.7, truth, rng.integers(-4, 16, count)))
    clusters = labels.max() + 1
    partners = (np.arange(clusters) + rng.integers(1, clusters, clusters)) % clusters
    nearest = np.where((rng.random(count) < 0.7) & (labels >= 0), partners[labels], -1)
    parts, a, b = rng.integers(3, size=count), rng.random(count), b_scale * rng.random(count)

    matrix = reference.correction_matrix(labels, parts, a, b, nearest, eps)
    corrected = np.maximum(reference.jaccard(features, 8, 3) + matrix, 0)
    correction = Correction.from_clusters(labels, parts, Separation(a, b, nearest), 200)
    search = RadiusSearch(jaccard_of(features, 8), (eps, 0.75), min_samples, correction)
    for radius in (eps, eps - 0.15):
        expected = reference.dbscan(corrected, radius, min_samples)
        np.testing.assert_array_equal(search.labels(eps, radius), expected)


def test_a_strong_pull_joins_clusters_at_distance_one_without_storing_all_pairs():
    features, truth = blobs(0, clusters=2, size=300, noise=0.1)
    jaccard = jaccard_of(features, 8)
    assert (jaccard.graph(1)[truth == 0][:, truth == 1]).nnz == 0
    pull = Correction(truth, 0 * truth, np.zeros(2), np.array([1, -1]), np.array([200**-0.1, 0]))
    assert set(RadiusSearch(jaccard, (0.7,), 4, pull).labels(0.7)) == {0}
    assert pull.usable_graph(jaccard, 0.7, 4).nnz < jaccard.graph(1).nnz + 8 * len(truth)


@pytest.mark.parametrize('dense_limit', [256, 0])
@pytest.mark.parametrize('seed', range(4))
def test_spectral_parts_equal_the_dense_ones(monkeypatch, seed, dense_limit):
    monkeypatch.setattr(spectral, 'DENSE_LIMIT', dense_limit)
    features, labels = blobs(seed, clusters=6, size=20)
    distances = reference.jaccard(features, 12, 3)
    found = spectral.spectral_parts(jaccard_of(features, 12), labels, 3)
    for inside in (labels == cluster for cluster in range(6)):
        expected, gap = reference.spectral_parts(distances[inside][:, inside])
        assert gap > 1e-4
        assert adjusted_rand_score(found[inside], expected) == 1


def test_three_people_in_one_cluster_are_told_apart_and_small_clusters_are_not_cut():
    features, truth = blobs(0, clusters=3, size=20, noise=0.4)
    labels = np.zeros_like(truth)
    labels[:3], labels[3] = 1, -1
    parts = spectral.spectral_parts(jaccard_of(features, 15), labels, 3)
    assert adjusted_rand_score(parts[4:], truth[4:]) == 1
    assert not parts[:4].any()
