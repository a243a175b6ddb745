import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import AgglomerativeClustering

from mmreid_ltcr.clustering import MatchingLabeler
from mmreid_ltcr.clustering.arrays import unit_rows
from mmreid_ltcr.clustering.matching.labeler import _Units
from mmreid_ltcr.clustering.matching.linkage import Edges, link
from tests.helpers import agreement, separate_people

SHAPES = {
    'pairs': [2] * 50,
    'five crowds': [300] * 5,
    'one person': [12],
    'one crowd': [400],
    'two people': [2, 2],
    'a mixture': [300, 120, 40] + [9] * 10 + [3] * 30 + [2] * 40 + [1] * 30,
    'many': [3] * 1500,
}


@pytest.mark.parametrize('cosine', [0.7, 0.95])
@pytest.mark.parametrize('cameras', [1, 3])
@pytest.mark.parametrize('shape', SHAPES)
def test_one_default_serves_every_shape(shape, cameras, cosine):
    rows, people = separate_people(SHAPES[shape], cosine)
    assert agreement(MatchingLabeler()(rows, np.arange(len(rows)) % cameras).labels, people) > 0.95


@given(st.lists(st.integers(1, 30), min_size=2, max_size=30), st.integers(0, 99))
def test_clear_strangers_are_never_joined(sizes, seed):
    rows, people = separate_people(sizes, 0.85, 256, seed)
    labels = MatchingLabeler()(rows).labels
    assert all(len(set(people[labels == label])) == 1 for label in range(labels.max() + 1))


def test_a_track_is_one_sample():
    tracks, people = separate_people([12] * 10, 0.75)
    frames = np.repeat(np.arange(120), 30)
    rows = tracks[frames] + np.random.default_rng(0).normal(0, 0.02, (3600, 128))
    for known in (frames, None):
        assert agreement(MatchingLabeler()(rows, tracks=known).labels, people[frames]) == 1


def test_copies_are_one_person():
    rows = 1 + np.random.default_rng(0).normal(0, 1e-4, (3000, 32))
    assert not MatchingLabeler()(rows).labels.any()


@pytest.mark.parametrize('seed', range(5))
def test_linkage_on_all_pairs_equals_scikit_learns(seed):
    rows, _ = separate_people([9, 7, 5, 3, 2, 1] * 3, 0.7, 48, seed)
    dense = AgglomerativeClustering(
        None, metric='cosine', linkage='average', distance_threshold=0.5
    )
    found = link(rows, Edges.of(*np.triu_indices(len(rows), 1)), 0.5)
    assert agreement(found, dense.fit_predict(rows)) > 0.98


@pytest.mark.parametrize(
    ('own', 'cameras', 'are_frames'), [(0.2, 1, False), (0.08, 6, False), (0.08, 1, True)]
)
def test_a_crowd_in_like_clothes_is_not_taken_for_one_persons_frames(own, cameras, are_frames):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(120), 15)
    clothes, body, noise = (rng.normal(size=(count, 128)) for count in (20, 120, len(people)))
    rows = 0.7**0.5 * clothes[people // 6] + own**0.5 * body[people] + (0.3 - own) ** 0.5 * noise
    units = _Units(unit_rows(rows), rng.integers(cameras, size=len(rows)), np.arange(len(rows)))
    assert (units.frames(np.ones(len(rows), bool)) is not None) == are_frames
