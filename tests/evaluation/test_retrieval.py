import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import fowlkes_mallows_score

from mmreid_ltcr import InputError
from mmreid_ltcr.evaluation import ReIDMetric, evaluate_retrieval, label_quality
from tests.helpers import blobs
from tests.reference import dense as reference


def on_circle(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)


def test_matches_at_ranks_one_and_three_worked_on_paper():
    """The nearest image is from the query's camera; the second query has no match."""
    scores = evaluate_retrieval(
        on_circle(0, 0),
        on_circle(1, 2, 3, 4),
        ['a', 'z'],
        list('aaba'),
        ['in', 'in'],
        ['in', 'out', 'in', 'out'],
    )
    expected = {'mAP': 83.333, 'rank1': 100, 'rank5': 100, 'rank10': 100, 'mINP': 66.667}
    assert scores == pytest.approx(expected, abs=1e-3)


@given(st.integers(0, 10**6), st.booleans())
def test_scores_equal_the_dense_ones(seed, rerank):
    features, ids = blobs(seed, clusters=10, size=14, noise=1.3)
    cameras = np.random.default_rng(seed).integers(3, size=len(ids))
    distances = (
        reference.jaccard(features, 20, 6, reranking=True)
        if rerank
        else reference.squared_distances(features)
    )
    sides = ids[:70], ids[70:], cameras[:70], cameras[70:]
    found = evaluate_retrieval(features[:70], features[70:], *sides, rerank=rerank)
    assert found == pytest.approx(reference.retrieval(distances[:70, 70:], *sides), abs=0.02)


def test_a_collapsed_model_gains_nothing_from_ties():
    ids = np.arange(50)
    scores = evaluate_retrieval(np.ones((50, 4)), np.ones((50, 4)), ids, ids, 0 * ids, 0 * ids + 1)
    assert scores['rank1'] == pytest.approx(2)


@pytest.mark.parametrize('cameras', [(), ([7], [7, 7])])
def test_without_two_cameras_all_matches_count_and_it_says_so(cameras):
    with pytest.warns(UserWarning, match='one camera, or none'):
        scores = evaluate_retrieval(on_circle(0), on_circle(1, 2), [5], [6, 5], *cameras)
    assert scores['mAP'] == 50


def test_bad_input_is_named():
    with pytest.raises(InputError, match='No query has a match'):
        evaluate_retrieval(on_circle(0), on_circle(1), [1], [2], [0], [1])
    with pytest.raises(InputError, match='same model'):
        evaluate_retrieval(np.ones((1, 3)), on_circle(1), [1], [1], [0], [1])
    with pytest.raises(InputError, match='gallery_ids'):
        evaluate_retrieval(on_circle(0), on_circle(1), [1], [1, 2], [0], [1])


def test_the_metric_searches_among_the_others_when_no_query_is_marked():
    metric = ReIDMetric()
    features = torch.tensor(on_circle(0, 10, 15, 90))
    metric.process(None, [{'embedding': f, 'gt_label': i} for f, i in zip(features, [0, 0, 1, 1])])
    # The matches stand at ranks 1, 2, 3 and 1.
    assert metric.evaluate(4)['mAP'] == pytest.approx(100 * (1 + 1 / 2 + 1 / 3 + 1) / 4)


def test_label_quality_worked_on_paper():
    labels, people = np.array([0, 0, 0, 0, 1, 1, -1, -1]), np.array([5, 5, 5, 6, 6, 6, 5, 5])
    fmi = fowlkes_mallows_score(people, [0, 0, 0, 0, 1, 1, 2, 3])
    expected = {'fmi': fmi, 'purity': (3 / 4 + 1) / 2, 'label_noise': 1 / 6}
    assert label_quality(labels, people) == pytest.approx(expected)
    assert label_quality(labels, np.full(8, -1)) == {}
