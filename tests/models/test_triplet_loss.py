import math

import pytest
import torch

from mmreid_ltcr.models import BatchHardTripletLoss, ReIDHead

# Farthest positive less nearest negative: 3 - 4, 2 - 3, 3 - 1, 2 - 1, 2 - 3. The last is alone.
LINE = torch.tensor([[0.0], [1], [3], [4], [6], [20]])
TARGETS = {'gt_label': torch.tensor([0, 0, 0, 1, 1, 2])}


def test_hard_margin_worked_on_paper():
    assert float(BatchHardTripletLoss(0.5)(LINE, TARGETS)) == pytest.approx((2.5 + 1.5) / 5)


def test_soft_margin_worked_on_paper():
    expected = sum(math.log(1 + math.exp(gap)) for gap in (-1, -1, 2, 1, -1)) / 5
    assert float(BatchHardTripletLoss(None)(LINE, TARGETS)) == pytest.approx(expected)


@pytest.mark.parametrize('labels', [[0, 0, 0], [0, 1, 2], [-1, -1, 0]])
@pytest.mark.parametrize('margin', [0.3, None])
def test_a_batch_without_a_triplet_gives_zero_and_zero_gradients(labels, margin):
    features = torch.eye(3, requires_grad=True)
    loss = BatchHardTripletLoss(margin)(features, {'gt_label': torch.tensor(labels)})
    loss.backward()
    assert loss == 0
    assert not features.grad.any()


def test_large_identical_half_precision_features_stay_finite():
    features = torch.full((4, 64), 6e4, dtype=torch.float16, requires_grad=True)
    head = ReIDHead({'triplet': {'type': 'BatchHardTripletLoss', 'margin': 0.5}})
    with torch.autocast('cpu', torch.float16):
        loss = head.loss((features,), {'gt_label': [0, 0, 1, 1]})['loss_triplet']
    loss.backward()
    assert loss == 0.5
    assert features.grad.isfinite().all()
    assert head.kept[0].isfinite().all()
