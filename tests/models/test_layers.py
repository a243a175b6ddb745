from copy import deepcopy

import pytest
import torch
from mmengine.logging import MessageHub
from timm.layers import BatchNormAct2d
from torch import nn

from mmreid_ltcr.models import (
    BatchColour,
    BatchCrop,
    BatchErase,
    BatchFlip,
    ReIDDataPreprocessor,
    ReIDModel,
    batch,
    precision,
)
from mmreid_ltcr.models.layers import KeyedDropPath, group_batch_norms
from mmreid_ltcr.models.neck import GeM
from tests.helpers import shaken


@pytest.mark.parametrize('layout', [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize('kind', [nn.BatchNorm2d, BatchNormAct2d])
def test_groups_equal_separate_devices(kind, layout):
    torch.manual_seed(0)
    grouped = nn.Sequential(kind(3)).double()
    nn.init.normal_(grouped[0].weight)
    devices = [deepcopy(grouped) for _ in range(3)]
    group_batch_norms(grouped, 4)
    inputs = torch.randn(12, 3, 5, 2).double().contiguous(memory_format=layout).requires_grad_()
    direction = torch.randn_like(inputs)
    found, expected = grouped(inputs), torch.cat([d(x) for d, x in zip(devices, inputs.split(4))])
    torch.testing.assert_close(found, expected)
    ours = torch.autograd.grad(found, [inputs, *grouped.parameters()], direction)
    theirs = torch.autograd.grad(
        expected, [inputs, *(p for d in devices for p in d.parameters())], direction
    )
    torch.testing.assert_close(ours, (theirs[0], sum(theirs[1::2]), sum(theirs[2::2])))
    for name in ('0.running_mean', '0.running_var'):
        mean = sum(device.state_dict()[name] for device in devices) / 3
        torch.testing.assert_close(grouped.state_dict()[name], mean)


def test_drop_path_follows_its_draws():
    layer = KeyedDropPath(0.75)
    layer.draws = torch.tensor([0.1, 0.9])
    assert layer(torch.ones(2, 1)).tolist() == [[0], [4]]
    assert layer.eval()(torch.ones(2, 1)).tolist() == [[1], [1]]


def test_draws_depend_on_seed_step_and_position_only(monkeypatch):
    hub = MessageHub('draws', runtime_info={'loop_stage': 'train', 'seed': 0, 'iter': 5})
    monkeypatch.setattr(MessageHub, 'get_current_instance', lambda: hub)

    def draw(rank, world_size):
        monkeypatch.setattr(batch, 'get_dist_info', lambda: (rank, world_size))
        return batch.uniform_draws(batch.Stream.AUGMENT, 8 // world_size, 3, torch.device('cpu'))

    whole = draw(0, 1)
    assert torch.equal(torch.cat([draw(rank, 4) for rank in range(4)]), whole)
    hub.update_info('iter', 6)
    assert not torch.equal(draw(0, 1), whole)


@pytest.mark.parametrize(('hardware', 'dtype'), [(True, torch.bfloat16), (False, torch.float32)])
def test_automatic_precision_follows_the_hardware(monkeypatch, hardware, dtype):
    monkeypatch.setattr(precision, 'has_fast_bfloat16', lambda _: hardware)
    with precision.Precision('auto').autocast(torch.device('cpu')):
        assert (torch.ones(2, 2) @ torch.ones(2, 2)).dtype == dtype


def test_gem_worked_on_paper():
    assert GeM()(torch.tensor([[[[1.0, 2], [2, 0]]]])).item() == pytest.approx((17 / 4) ** (1 / 3))


IMAGES = torch.arange(1.0, 7).view(1, 1, 2, 3).expand(2, 3, 2, 3)


def test_flip_and_crop():
    flipped = BatchFlip()(IMAGES, torch.tensor([[0.1], [0.9]]))
    assert flipped[:, 0, 0].tolist() == [[3, 2, 1], [1, 2, 3]]
    cropped = BatchCrop(1)(IMAGES, torch.tensor([[0, 0.5], [0.5, 0.99]]))
    assert cropped[:, 0].tolist() == [[[0, 0, 0], [1, 2, 3]], [[2, 3, 0], [5, 6, 0]]]


def test_erasing_paints_one_box_on_about_half_of_the_images():
    torch.manual_seed(0)
    painted = BatchErase()(torch.zeros(400, 3, 64, 32), torch.rand(400, 5))[:, 0] > 0
    areas = painted.sum(dim=(1, 2))
    assert torch.equal(areas, painted.any(dim=1).sum(dim=1) * painted.any(dim=2).sum(dim=1))
    assert 160 < (areas > 0).sum() < 240
    assert 0.015 < areas[areas > 0].min() / 2048 < 0.04
    assert 0.35 < areas.max() / 2048 < 0.43


def test_colour_worked_on_paper():
    draws = torch.tensor([[0.5] * 6, [1, 0.5, 0.5, 0, 0.5, 0.5]])
    changed = BatchColour(brightness=0.2, cast=0.5)(IMAGES / 10, draws)
    torch.testing.assert_close(changed[0], IMAGES[0] / 10)
    torch.testing.assert_close(changed[1, :, 0, 0], torch.tensor([0.06, 0.12, 0.12]))


def test_the_preprocessor_augments_only_in_training_and_leaves_its_input_alone():
    preprocessor = ReIDDataPreprocessor([1] * 3, [2] * 3, [{'type': 'BatchFlip', 'prob': 1}])
    data = {'inputs': IMAGES.clone()}
    torch.testing.assert_close(preprocessor(data)['inputs'], (IMAGES - 1) / 2)
    torch.testing.assert_close(preprocessor(data, True)['inputs'], (IMAGES.flip(3) - 1) / 2)


def test_groups_at_once_equal_groups_in_turn():
    group_batch_norms(layers := nn.Sequential(nn.BatchNorm2d(3)), 4)
    nn.init.normal_(layers[0].weight)
    nn.init.normal_(layers[0].bias)
    inputs = torch.randn(12, 3, 5, 2)
    torch.testing.assert_close(layers[0]._at_once(inputs), layers[0]._in_turn(inputs))


def test_flip_averaging_embeds_an_image_and_its_mirror_image_alike():
    backbone = {'type': 'OSNet', 'width': 0.25, 'weights': None}
    model = shaken(ReIDModel(backbone, {'type': 'BNNeck'}, flip_average=True))
    images = torch.randn(2, 3, 64, 32)
    both = sum(model.extract_feat(side)[-1] for side in (images, images.flip(3)))
    torch.testing.assert_close(model(images), nn.functional.normalize(both), atol=1e-6, rtol=0)
    model.flip_average = False
    assert not torch.allclose(model(images), nn.functional.normalize(both), atol=1e-6, rtol=0)
