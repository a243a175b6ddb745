import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmreid_ltcr.clustering import dbscan, jaccard_graph
from tests.helpers import blobs, dense
from tests.reference import dense as reference

sets = st.builds(
    blobs,
    seed=st.integers(0, 10**6),
    clusters=st.integers(1, 8),
    size=st.integers(8, 14),
    noise=st.sampled_from([0.3, 1, 3]),
    copies=st.sampled_from([0, 10]),
)


@given(sets, st.integers(2, 30), st.integers(1, 6), st.sampled_from([0.3, 0.5, 0.7, 1]))
def test_graph_equals_the_dense_distances_up_to_the_limit(data, k1, k2, limit):
    expected = reference.jaccard(data[0], k1, k2)
    expected[expected > limit + reference.TOLERANCE] = 1
    graph = jaccard_graph(data[0], k1, k2, limit)
    np.testing.assert_allclose(dense(graph), expected, atol=2e-5)
    assert graph.nnz == (expected < 1).sum()


@given(sets, st.sampled_from([0.01, 0.3, 0.5, 0.7, 0.95]), st.integers(1, 8))
def test_dbscan_gives_the_labels_of_scikit_learn(data, eps, min_samples):
    expected = reference.dbscan(reference.jaccard(data[0], 10, 6), eps, min_samples)
    found = dbscan(jaccard_graph(data[0], 10, 6, 0.99), eps, min_samples)
    np.testing.assert_array_equal(found, expected)


def test_many_blocks_join_into_one_symmetric_graph():
    features, _ = blobs(1, clusters=100, size=11)
    graph = dense(jaccard_graph(features, 8, 3, 1))
    np.testing.assert_allclose(graph, reference.jaccard(features, 8, 3), atol=2e-5)
    np.testing.assert_array_equal(graph, graph.T)


def test_zero_distances_are_stored():
    graph = jaccard_graph(np.ones((4, 3)))
    assert graph.nnz == 16
    assert not graph.data.any()


@pytest.mark.parametrize('dtype', [torch.float16, torch.bfloat16, torch.float64])
def test_tensors_of_any_float_type(dtype):
    features = torch.from_numpy(blobs(2)[0]).to(dtype).requires_grad_()
    expected = jaccard_graph(features.detach().float().numpy())
    np.testing.assert_array_equal(dense(jaccard_graph(features)), dense(expected))
