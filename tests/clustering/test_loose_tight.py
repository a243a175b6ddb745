import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from mmreid_ltcr import InputError
from mmreid_ltcr.clustering import (
    LooseTightLabeler,
    PseudoLabels,
    StableMedianLabeler,
    jaccard_graph,
)
from mmreid_ltcr.clustering.radius import RADII
from tests.helpers import blobs
from tests.reference import dense as reference

SMALL = {'k1': 10, 'k2': 3, 'silhouette_ks': (10, 20)}


@pytest.mark.parametrize('seed', range(5))
def test_two_rounds_equal_the_dense_ones(seed):
    features, _ = blobs(seed, noise=1)
    moved = features + 0.2 * np.random.default_rng(seed).normal(size=features.shape)
    labeler = LooseTightLabeler(eps=0.6, tight_eps=0.4, correction_base=5, **SMALL)
    first = labeler(features)
    by_k = {k: reference.jaccard(features, k, 3) for k in (10, 20)}
    labels = reference.dbscan(by_k[10], 0.6)
    a, b, nearest = reference.separation(by_k, labels)
    np.testing.assert_array_equal(first.labels, labels)
    np.testing.assert_array_equal(first.tight_labels, reference.dbscan(by_k[10], 0.4))
    np.testing.assert_allclose(first.silhouette, reference.silhouette(a, b), atol=1e-4)

    matrix = reference.correction_matrix(labels, first.correction.parts, a, b, nearest, 0.6, 5)
    corrected = np.maximum(reference.jaccard(moved, 10, 3) + matrix, 0)
    second = labeler(moved, correction=first.correction)
    np.testing.assert_array_equal(second.labels, reference.dbscan(corrected, 0.6))
    np.testing.assert_array_equal(second.tight_labels, reference.dbscan(corrected, 0.4))
    assert (second.labels != labeler(moved).labels).any()


@pytest.mark.parametrize('seed', range(3))
def test_the_automatic_radius_has_the_largest_silhouette_sum(seed):
    features, _ = blobs(seed, noise=1)
    distances = reference.jaccard(features, 10, 3)
    sums = [
        reference.silhouette(*reference.separation({10: distances}, labels)[:2]).sum()
        for labels in (reference.dbscan(distances, eps) for eps in RADII)
    ]
    pseudo = LooseTightLabeler(**SMALL)(features)
    assert pseudo.eps == RADII[np.argmax(sums)]
    assert pseudo.tight_eps == pytest.approx(pseudo.eps - 0.15)


@pytest.mark.parametrize('labeler', [LooseTightLabeler(), StableMedianLabeler()])
def test_the_defaults_find_clear_clusters_and_repeat_exactly(labeler):
    features, truth = blobs(0, clusters=30, size=23, dim=64)
    pseudo = labeler(features)
    assert adjusted_rand_score(pseudo.labels, truth) > 0.95
    np.testing.assert_equal(labeler(features).arrays(), pseudo.arrays())


@pytest.mark.parametrize(('eps', 'clusters'), [(0.0001, 0), (0.99, 1)])
def test_a_useless_radius_comes_with_one_that_works(eps, clusters):
    features, _ = blobs(3, noise=1.1)
    pseudo = LooseTightLabeler(eps=eps, **SMALL)(features)
    assert pseudo.num_clusters == clusters
    assert f'eps to {LooseTightLabeler(**SMALL)(features).eps}' in pseudo.advice


@pytest.mark.parametrize('count', [1, 2, 3, 5])
@pytest.mark.parametrize('labeler', [LooseTightLabeler(), StableMedianLabeler()])
def test_fewer_samples_than_k(labeler, count):
    pseudo = labeler(blobs(0)[0][:count])
    assert pseudo.labels.shape == (count,)
    assert pseudo.num_clusters < 2
    assert pseudo.advice


@pytest.mark.parametrize('labeler', [LooseTightLabeler(), StableMedianLabeler()])
def test_100_000_copies_take_linear_memory_and_share_a_label(labeler):
    features, _ = blobs(0, size=30)
    features = np.concatenate([features, np.ones((100_000, 16), np.float32)])
    labeler(features[:300])  # Compiles.
    tracemalloc.start()
    pseudo = labeler(features, correction=labeler(features).correction)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert len(set(pseudo.labels[-100_000:])) == 1
    assert pseudo.labels[-1] >= 0


@pytest.mark.parametrize('labeler', [LooseTightLabeler(), StableMedianLabeler()])
def test_noisy_copies_around_a_hub_do_not_join_every_pair(labeler):
    rng = np.random.default_rng(0)
    features = 1 + rng.normal(size=(6000, 128)) * np.where(np.arange(6000) < 5, 1e-3, 0.1)[:, None]
    assert jaccard_graph(features).nnz < 6000**2 / 50
    assert len(labeler(features).labels) == 6000


@pytest.mark.parametrize(
    'labeler', [LooseTightLabeler(eps=0.7), StableMedianLabeler('kmeans', num_clusters=1)]
)
def test_one_giant_cluster_takes_linear_memory(labeler):
    features = np.random.default_rng(0).normal(size=(8000, 3))
    labeler(features[:400])  # Compiles.
    tracemalloc.start()
    pseudo = labeler(features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pseudo.num_clusters == 1
    assert pseudo.advice
    assert peak < 8000**2 * 4 / 2


def test_credibility_combines_with_the_tight_clusters():
    features, _ = blobs(0, size=25, noise=0.5)
    pseudo = LooseTightLabeler(credibility={'idc_top': 5})(features)
    used = pseudo.for_training()
    assert set(np.bincount(used.labels[used.labels >= 0])) == {5}
    assert (used.tight_labels[~pseudo.credible] == -1).all()


def test_a_cluster_that_is_filtered_out_leaves_no_gap():
    pseudo = PseudoLabels([0, 0, 1, 1, 2, -1], [0, 1, 2, 2, 3, -1], credible=[1, 0, 0, 0, 1, 0])
    assert pseudo.for_training().labels.tolist() == [0, -1, -1, -1, 1, -1]
    assert pseudo.for_training().tight_labels.tolist() == [0, -1, -1, -1, 1, -1]
    with pytest.raises(ValueError, match='read-only'):
        pseudo.labels[0] = 5


@pytest.mark.parametrize(
    'arguments',
    [
        {'eps': 'best'},
        {'eps': 1.5},
        {'eps': 0.5, 'tight_eps': 0.6},
        {'k1': 2.5},
        {'silhouette_ks': ()},
    ],
)
def test_bad_settings_are_named(arguments):
    with pytest.raises(InputError, match=list(arguments)[-1]):
        LooseTightLabeler(**arguments)


def test_cameras_and_corrections_of_another_length_are_refused():
    features, _ = blobs(0)
    labeler = LooseTightLabeler(**SMALL)
    with pytest.raises(InputError, match='camera_ids'):
        labeler(features, camera_ids=[1, 2])
    with pytest.raises(InputError, match='new run'):
        labeler(features[1:], correction=labeler(features).correction)
