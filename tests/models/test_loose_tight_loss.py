import math

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from mmreid_ltcr import InputError
from mmreid_ltcr.clustering import PseudoLabels
from mmreid_ltcr.models import LooseTightContrastiveLoss, MemoryBank
from mmreid_ltcr.models.memory import weighted_centroids


@pytest.mark.parametrize('regularise', [True, False])
def test_equation_9_worked_on_paper(regularise):
    loss = LooseTightContrastiveLoss(beta=4, temperature=0.5, regularise=regularise)
    # Loose centroids: (1, 1, 0) / sqrt 2 and (0, 0, 1). Tight centroids: the first two axes.
    loss.rebuild(torch.eye(3), PseudoLabels([0, 0, 1], [0, 1, -1], [0.25, 0.25, 0.5]), np.zeros(3))
    targets = {
        'gt_label': torch.tensor([0, 1]),
        'tight_label': torch.tensor([0, -1]),
        'silhouette': torch.tensor([0.25, 0.5]),
    }
    loose, sharp = math.log(1 + math.exp(-math.sqrt(2))), math.log(1 + math.exp(-2))
    first = 0.25 * loose + 0.75 * sharp if regularise else loose
    assert float(loss(7 * torch.eye(3)[[0, 2]], targets)) == pytest.approx(4 * (first + sharp) / 2)


def test_equation_11_worked_on_paper():
    labels, weights = torch.tensor([0, 0, 1, 1, -1]), torch.tensor([0.3, 0.4, 0, 0, 1])
    expected = torch.tensor([[0.6, 0.8, 0, 0, 0], [0, 0, 0.5**0.5, 0.5**0.5, 0]])
    torch.testing.assert_close(weighted_centroids(torch.eye(5), labels, weights), expected)


@pytest.mark.parametrize('rule', ['mean', 'each', 'hardest'])
def test_updates_equal_a_loop_over_samples(rule):
    generator = torch.Generator().manual_seed(0)
    expected, features = (normalize(torch.randn(n, 6, generator=generator)) for n in (7, 24))
    labels = torch.randint(-1, 6, (24,), generator=generator)
    features[5, 2] = torch.nan
    bank = MemoryBank(0.1, rule)
    bank.reset(expected)
    bank.update(features, labels)
    for cluster in range(7):
        own = features[(labels == cluster) & features.isfinite().all(dim=1)]
        if len(own) and rule != 'each':
            own = (own.mean(dim=0) if rule == 'mean' else own[(own @ expected[cluster]).argmin()])[
                None
            ]
        for goal in own:
            expected[cluster] = normalize(0.1 * expected[cluster] + 0.9 * goal, dim=0)
    torch.testing.assert_close(bank.centroids, expected)


def test_no_tight_cluster_at_all_gives_the_loose_loss():
    loss = LooseTightContrastiveLoss(beta=1, temperature=1)
    loss.rebuild(torch.eye(2), PseudoLabels([0, 1], [-1, -1], [0, 0]), np.zeros(2))
    value = loss(torch.eye(2), {'gt_label': torch.arange(2)})
    assert float(value) == pytest.approx(math.log(1 + math.exp(-1)))
    assert not loss.state_dict()


def test_an_empty_bank_names_the_hooks():
    with pytest.raises(InputError, match='MemoryUpdateHook'):
        LooseTightContrastiveLoss()(torch.eye(2), {'gt_label': torch.arange(2)})


@pytest.mark.parametrize(('weighted', 'centroid'), [(True, [0.6, 0.8]), (False, [0.5**0.5] * 2)])
def test_both_banks_start_from_silhouettes_and_follow_the_batch(weighted, centroid):
    loss = LooseTightContrastiveLoss(weighted_centroids=weighted, momentum=0)
    loss.rebuild(torch.eye(2), PseudoLabels([0, 0], [0, 0], [0.3, 0.4]), np.zeros(2))
    banks = loss.loose, loss.tight
    assert [bank.centroids[0].tolist() for bank in banks] == [pytest.approx(centroid)] * 2
    loss.update(torch.eye(2)[:1], dict.fromkeys(('gt_label', 'tight_label'), torch.tensor([0])))
    assert [bank.centroids[0].tolist() for bank in banks] == [[1, 0]] * 2
