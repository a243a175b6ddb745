import numpy as np
import pytest
from hdbscan import HDBSCAN
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.metrics import adjusted_rand_score

from mmreid_ltcr.clustering import Credibility, StableMedianLabeler, credibility
from mmreid_ltcr.clustering.arrays import unit_rows
from mmreid_ltcr.clustering.encoding import reciprocal_encoding
from mmreid_ltcr.clustering.jaccard import Jaccard
from mmreid_ltcr.clustering.neighbours import nearest_neighbours
from mmreid_ltcr.clustering.sparse_hdbscan import Edges, mutual_reachability, sparse_hdbscan
from mmreid_ltcr.clustering.weighted_pass import EuclideanSpace, JaccardSpace
from tests.helpers import blobs
from tests.reference import dense as reference

# Points on a line: a cluster at 0, 1, 3 and 7, one at 20 and 22, and an outlier.
LINE = np.array([[0], [1], [3], [7], [20], [22], [50]], np.float32)
LABELS = np.array([0, 0, 0, 0, 1, 1, -1])


def test_idc_worked_on_paper():
    expected = [1 + 3 + 7, 1 + 2 + 6, 3 + 2 + 4, 7 + 6 + 4, 2, 2, np.inf]
    assert credibility.intra_cluster_distance(LINE, LABELS).tolist() == expected


def test_weights_worked_on_paper():
    """The ranks are 2, 0, 1, 3 and 0, 1: of equal sums, the earlier sample is first."""
    expected = [0.9 - 0.8 * 2 / 3, 0.9, 0.9 - 0.8 / 3, 0.1, 0.9, 0.1, 0.1]
    np.testing.assert_allclose(credibility.credibility_weights(LINE, LABELS), expected)


def test_kcp_and_both_tests_worked_on_paper():
    lists = np.array([[0, 1, 2], [1, 0, 2], [2, 1, 0], [3, 4, 2], [4, 5, 3], [5, 4, 6], [6, 0, 1]])
    # 3 and 4 list each other across clusters; 2 does not list 3, and 6 does not list 5.
    assert credibility.reciprocal_share(lists, LABELS, 2).tolist() == [1, 1, 1, 0, 0.5, 1, 0]

    def passing(**arguments):
        return np.flatnonzero(Credibility(kcp_k=2, **arguments)(LINE, lists, LABELS)).tolist()

    assert passing(idc_top=2, kcp_threshold=None) == [1, 2, 4, 5]
    assert passing(idc_top=None, kcp_threshold=0.5) == [0, 1, 2, 5]
    assert passing(idc_top=2, kcp_threshold=0.5) == [1, 2, 5]
    assert passing(idc_top=None, kcp_threshold=None) == [0, 1, 2, 3, 4, 5]


def test_the_sampled_idc_of_a_giant_cluster_is_close():
    features = unit_rows(blobs(0, clusters=1, size=1500)[0]).numpy()
    exact = np.sqrt(reference.squared_distances(features)).sum(axis=1)
    found = credibility.intra_cluster_distance(features, np.zeros(1500, np.int64))
    np.testing.assert_allclose(found, exact, rtol=0.05)


def test_weighted_core_distances_worked_on_paper():
    star = Edges(4, np.zeros(3, int), np.array([1, 2, 3]), np.float32([0.1, 0.2, 0.3]))
    # The centre has its one neighbour at 0.1. If that counts half, it must reach to 0.2.
    np.testing.assert_allclose(mutual_reachability(star, 1).lengths, [0.1, 0.2, 0.3])
    weighted = mutual_reachability(star, 1, np.array([1, 0.5, 0.5, 1]))
    np.testing.assert_allclose(weighted.lengths, [0.2, 0.2, 0.3])


@pytest.mark.parametrize('metric', ['jaccard', 'euclidean'])
def test_edges_across_clusters_are_at_least_the_weighted_mean_distance(metric):
    features, labels = blobs(0, clusters=4, noise=1.2)
    rows = unit_rows(features)
    lists = nearest_neighbours(rows, 12)
    weights = credibility.credibility_weights(rows.numpy(), labels)
    if metric == 'jaccard':
        space = JaccardSpace(Jaccard(reciprocal_encoding(rows.numpy(), lists, 12, 3)), 1)
        distances, root = reference.jaccard(features, 12, 3), 1
    else:
        space, distances, root = (
            EuclideanSpace(rows.numpy(), lists),
            reference.squared_distances(features) / 4,
            0.5,
        )
    plain = mutual_reachability(space.edges, 2, weights / weights.mean())
    expected = plain.lengths.copy()
    for edge, (one, other) in enumerate(zip(labels[plain.first], labels[plain.second])):
        if one != other:
            pairs = np.outer(weights * (labels == one), weights * (labels == other))
            expected[edge] = max(expected[edge], np.average(distances, weights=pairs) ** root)
    assert (expected > plain.lengths).any()
    np.testing.assert_allclose(
        space.weighted_reachability(labels, weights, 2).lengths, expected, atol=1e-5
    )


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(2, 9), st.sampled_from([0.5, 1.5]))
def test_the_cluster_tree_gives_the_labels_of_the_hdbscan_package(seed, clusters, smallest, noise):
    """With min_samples=1 no two edges tie, so the answer is unique."""
    features, _ = blobs(seed, clusters=clusters, noise=noise, dim=4)
    distances = np.float32(np.sqrt(reference.squared_distances(features)) / 2.001)
    expected = HDBSCAN(smallest, 1, metric='precomputed').fit_predict(np.float64(distances))
    found = sparse_hdbscan(Edges.of(csr_matrix(distances)), 1, smallest)
    np.testing.assert_array_equal(found < 0, expected < 0)
    assert adjusted_rand_score(found, expected) == 1


def test_euclidean_labels_agree_with_the_package_on_raw_features():
    features, _ = blobs(0, clusters=25, size=20, noise=0.8, dim=32)
    expected = HDBSCAN(5, 10).fit_predict(np.float64(unit_rows(features).numpy()))
    found = StableMedianLabeler(metric='euclidean', weighted=False)(features).labels
    assert adjusted_rand_score(found, expected) > 0.95


@pytest.mark.parametrize('weighted', [False, True])
def test_both_back_ends_agree(weighted):
    """Not exactly: core distances make ties, and each breaks them in its own way."""
    features, _ = blobs(1, clusters=25, size=20, noise=1, dim=32, copies=20)
    found = [
        StableMedianLabeler(backend=b, weighted=weighted)(features) for b in ('sparse', 'hdbscan')
    ]
    assert adjusted_rand_score(found[0].labels, found[1].labels) > 0.95


def test_islands_are_clusters_and_lone_samples_are_outliers():
    distances = np.ones((12, 12))
    distances[:5, :5] = distances[5:10, 5:10] = 0
    first, second = np.nonzero(np.triu(distances < 1, 1))
    labels = sparse_hdbscan(Edges(12, first, second, np.zeros(len(first), np.float32)), 3, 4)
    assert labels.tolist() == [0] * 5 + [1] * 5 + [-1] * 2


@pytest.mark.parametrize('algorithm', ['dbscan', 'kmeans', 'birch', 'cure'])
def test_the_comparison_algorithms_find_clear_clusters(algorithm):
    features, truth = blobs(0, clusters=12, size=25, noise=0.4, dim=32)
    pseudo = StableMedianLabeler(algorithm)(features)
    assert adjusted_rand_score(pseudo.labels, truth) > 0.85
    assert 0 < np.bincount(pseudo.labels[pseudo.credible]).max() <= 8


@pytest.mark.parametrize('algorithm', ['kmeans', 'birch', 'cure'])
def test_the_number_of_clusters_can_be_given(algorithm):
    assert StableMedianLabeler(algorithm, num_clusters=5)(blobs(0)[0]).num_clusters == 5


def test_the_second_pass_clusters_by_the_first_ones_weights():
    features = blobs(3, clusters=12, size=20, noise=1.5)[0]
    first, second = (
        StableMedianLabeler(metric='euclidean', min_samples=4, weighted=weighted)(features).labels
        for weighted in (False, True)
    )
    rows = unit_rows(features)
    space = EuclideanSpace(rows.numpy(), nearest_neighbours(rows, 30))
    weights = credibility.credibility_weights(rows.numpy(), first)
    expected = sparse_hdbscan(space.weighted_reachability(first, weights, 4), 1, 5)
    assert adjusted_rand_score(second, expected) == 1
    assert adjusted_rand_score(second, first) < 0.95
