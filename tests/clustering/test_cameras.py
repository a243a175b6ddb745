import math

import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

from mmreid_ltcr.apis import load_config
from mmreid_ltcr.clustering import LooseTightLabeler, PseudoLabels, StableMedianLabeler
from mmreid_ltcr.clustering.arrays import unit_rows
from mmreid_ltcr.clustering.cameras import camera_aware_encoding, without_one_camera_clusters
from mmreid_ltcr.labelling import ClothesPrior, HoldOut, Labelling
from mmreid_ltcr.models import CameraProxyLoss
from mmreid_ltcr.registry import HOOKS
from mmreid_ltcr.samples import Samples
from tests.helpers import blobs
from tests.reference import dense as reference

EVERYTHING = dict.fromkeys(('standardise', 'aware_jaccard', 'drop_one_camera_clusters'), True)


@pytest.mark.parametrize('option', ['standardise', 'aware_jaccard'])
@pytest.mark.parametrize('kind', [LooseTightLabeler, StableMedianLabeler])
def test_people_are_found_through_a_strong_camera_look(kind, option):
    features, people = blobs(0, clusters=20, size=24, noise=0.4, dim=48)
    cameras = np.arange(len(people)) % 3
    features += 1.3 * np.random.default_rng(1).normal(size=(3, 48))[cameras]
    names = np.array(['lobby', 'gate-2', 'c115'])[cameras]
    plain = kind()(features, names)
    handled = kind(cameras={option: True})(features, names)
    assert adjusted_rand_score(plain.labels, people) < 0.6
    assert adjusted_rand_score(handled.labels, people) > 0.9


@pytest.mark.parametrize('cameras', [None, [3] * 96, [0] * 90 + [1] * 6, list(range(96))])
def test_it_steps_aside_and_says_so_without_two_usable_cameras(cameras):
    features, _ = blobs(0)
    with pytest.warns(UserWarning, match='steps aside'):
        found = LooseTightLabeler(cameras=EVERYTHING)(features, cameras)
    np.testing.assert_equal(found.arrays(), LooseTightLabeler()(features).arrays())


def test_one_camera_clusters_are_dropped_only_while_they_are_the_exception():
    labels = np.array([0, 0, 1, 1, 2, 2, -1])
    assert without_one_camera_clusters(labels, np.array([0, 0, 0, 1, 0, 1, 1])).tolist() == [
        -1,
        -1,
        0,
        0,
        1,
        1,
        -1,
    ]
    assert (
        without_one_camera_clusters(labels, np.array([0, 0, 1, 1, 0, 1, 1])).tolist()
        == labels.tolist()
    )


def test_the_default_recipe_keeps_people_who_pass_only_one_camera():
    features, people = blobs(0, clusters=40, size=15, noise=0.5, dim=48)
    hook = HOOKS.build(load_config('ltcr_plus/own_images_cpu.py').default_hooks.recluster)
    stages = [
        stage for stage in hook.labelling.stages if not isinstance(stage, ClothesPrior | HoldOut)
    ]
    labels = Labelling(stages)(features, Samples(camera=(people % 4).astype(str))).pseudo.labels
    assert adjusted_rand_score(labels, people) > 0.95


def test_the_camera_aware_encoding_equals_the_dense_one():
    features, _ = blobs(0)
    cameras = np.minimum(np.arange(96) // 31, 3)  # The last camera has three images.
    distances = reference.squared_distances(features)
    order = reference.neighbour_lists(distances)
    same, other = (
        [[j for j in row if (cameras[j] == cameras[row[0]]) == own][:k] for row in order]
        for own, k in ((True, 6), (False, 21))
    )
    rows = np.zeros_like(distances)
    for i in range(96):
        members = [j for lists in (same, other) for j in lists[i] if i in lists[j]]
        rows[i, members] = np.exp(-distances[i, members]) / np.exp(-distances[i, members]).sum()
    expected = [rows[same[i][:2] + other[i][:4]].mean(axis=0) for i in range(96)]
    np.testing.assert_allclose(
        camera_aware_encoding(unit_rows(features), cameras).toarray(), expected, atol=1e-6
    )


def test_the_proxy_loss_worked_on_paper():
    """Four proxies on the axes: cluster 0 in cameras 0 and 1, then cluster 1 in both."""
    proxy = np.arange(120) % 4
    loss = CameraProxyLoss(loss_weight=0.5, temperature=1, negatives=1, momentum=0)
    loss.rebuild(torch.eye(4)[proxy], PseudoLabels(proxy // 2), proxy % 2)
    feature = torch.tensor([[0.8, 0, 0, 0.6]])
    targets = {'gt_label': torch.tensor([0]), 'camera_index': torch.tensor([1])}
    expected = math.log(math.exp(0.8) + math.exp(0) + math.exp(0.6)) - (0.8 + 0) / 2
    assert float(loss(feature, targets)) == pytest.approx(0.5 * expected)
    loss.update(feature, targets)
    torch.testing.assert_close(
        loss.bank.centroids, torch.eye(4).index_put((torch.tensor([1]),), feature)
    )

    with pytest.warns(UserWarning, match='CameraProxyLoss steps aside'):
        loss.rebuild(torch.eye(4)[proxy], PseudoLabels(proxy // 2), 0 * proxy)
    assert loss(feature, targets) == 0
