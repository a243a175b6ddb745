import sys

import numpy as np
import pytest
import torch

from mmreid_ltcr import InputError
from mmreid_ltcr.clustering import neighbours, shortlists
from mmreid_ltcr.clustering.arrays import unit_rows
from tests.helpers import blobs
from tests.reference import dense as reference


@pytest.mark.parametrize('rough', [False, True])
@pytest.mark.parametrize(('noise', 'shift'), [(0.7, 0), (0.7, 30), (0.003, 0)])
def test_search_is_exact_in_either_precision(monkeypatch, rough, noise, shift):
    """A large shared mean, and clusters tighter than bfloat16 resolves, are the hard cases."""
    monkeypatch.setattr(neighbours, 'has_fast_bfloat16', lambda _: rough)
    features = blobs(0, clusters=21, size=101, noise=noise, dim=48)[0] + shift
    found = neighbours.nearest_neighbours(unit_rows(features), 20)
    distances = reference.squared_distances(features)
    np.testing.assert_allclose(
        np.take_along_axis(distances, found, 1), np.sort(distances)[:, :20], rtol=1e-4, atol=5e-7
    )


@pytest.mark.parametrize('dim', [33, 201])
def test_approximate_search_finds_nearly_all_neighbours(monkeypatch, dim):
    pytest.importorskip('faiss')
    rows = unit_rows(blobs(0, clusters=200, size=23, noise=1, dim=dim)[0])
    exact = neighbours.nearest_neighbours(rows, 20)
    monkeypatch.setattr(neighbours, 'APPROXIMATE_FROM', 0)
    found = neighbours.nearest_neighbours(rows, 20)
    assert (found[:, 0] == exact[:, 0]).all()
    assert all(len(set(row)) == 20 for row in found)
    assert (found[:, :, None] == exact[:, None]).any(axis=2).mean() > 0.98


def test_without_faiss_a_large_set_is_searched_exactly_and_the_extra_is_named(monkeypatch):
    rows = unit_rows(blobs(0)[0])
    exact = neighbours.nearest_neighbours(rows, 5)
    monkeypatch.setattr(neighbours, 'APPROXIMATE_FROM', 0)
    monkeypatch.setitem(sys.modules, 'faiss', None)
    monkeypatch.setattr(shortlists, 'find_faiss', shortlists.find_faiss.__wrapped__)
    with pytest.warns(UserWarning, match='faiss-cpu extra'):
        np.testing.assert_array_equal(neighbours.nearest_neighbours(rows, 5), exact)


def test_a_sample_is_first_among_more_copies_than_k():
    found = neighbours.nearest_neighbours(unit_rows(np.ones((60, 4))), 5)
    assert found[:, 0].tolist() == list(range(60))
    assert all(len(set(row)) == 5 for row in found)


def test_k_is_cut_to_the_number_of_samples():
    assert neighbours.nearest_neighbours(unit_rows(np.eye(3)), 30).shape == (3, 3)


@pytest.mark.parametrize('scale', [1e-30, 1, 1e30])
def test_rows_are_normalised_at_any_scale_without_changing_the_input(scale):
    features = torch.tensor([[3.0, -4.0]]) * scale
    torch.testing.assert_close(unit_rows(features), torch.tensor([[0.6, -0.8]]))
    assert features[0, 0] == torch.tensor(3.0) * scale


@pytest.mark.parametrize('value', [np.nan, np.inf, -np.inf])
def test_non_finite_features_are_refused_with_the_row(value):
    features = np.ones((5, 3))
    features[3, 1] = value
    with pytest.raises(InputError, match='first in row 3.*learning rate'):
        unit_rows(features)


@pytest.mark.parametrize('shape', [(5,), (0, 3), (2, 3, 4)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(InputError, match=r'\(N, D\)'):
        unit_rows(np.ones(shape))
