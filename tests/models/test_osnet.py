from copy import deepcopy

import pytest
import torch
from torch import nn

from mmreid_ltcr.models import OSNet, ReIDModel
from mmreid_ltcr.models.kernels.fused_norm import fused_norm
from mmreid_ltcr.models.runtime import Runtime
from tests.helpers import shaken


def model_of(norm='plain', pooling='avg', **arguments):
    backbone = {'type': 'OSNet', 'width': 0.25, 'norm': norm, 'weights': None}
    neck = {'type': 'BNNeck', 'projection': 64, 'whiten': True, 'pooling': pooling}
    return shaken(ReIDModel(backbone, neck, precision='float32', **arguments))


@pytest.mark.parametrize(('width', 'millions'), [(0.25, 0.2), (0.5, 0.6), (0.75, 1.3), (1, 2.2)])
def test_each_width_has_the_papers_size(width, millions):
    backbone = OSNet(width, None)
    count = sum(p.numel() for p in backbone.parameters()) + 512 * (backbone.out_channels + 3)
    assert round(count / 1e6, 1) == millions


@pytest.mark.parametrize('dtype', [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ('filtered', 'added', 'relu', 'group'),
    [(True, False, True, 3), (False, True, True, 6), (False, False, False, 2)],
)
def test_the_fused_step_equals_torchs_layers(dtype, filtered, added, relu, group):
    maps, residual, slope = (torch.randn(6, 5, 7, 3).to(dtype) for _ in range(3))
    filters, norm = torch.randn(5, 1, 3, 3), shaken(nn.BatchNorm2d(5)).train()

    def plain(maps, norm, group, filters, residual, relu):
        raw = maps if filters is None else nn.functional.conv2d(maps, filters, None, 1, 1, 1, 5)
        out = torch.cat([norm(part) for part in raw.split(group)])
        out = out if residual is None else out + residual
        return out.relu() if relu else out

    results = []
    for step, kind in ((plain, torch.float32), (fused_norm, dtype)):
        own = deepcopy(norm)
        x, extra = (value.to(kind, copy=True).requires_grad_() for value in (maps, residual))
        taps = filters.clone().requires_grad_()
        out = step(x, own, group, taps if filtered else None, extra if added else None, relu)
        out.backward(slope.to(kind))
        leaves = [x, own.weight, own.bias] + [taps] * filtered + [extra] * added
        results.append([out, *(leaf.grad for leaf in leaves)] + [own.running_var] * (group == 6))
    for expected, found in zip(*results):
        error = (found.float() - expected).norm() / expected.norm()
        assert error < (1e-5 if dtype == torch.float32 else 0.05)


@pytest.mark.parametrize('group', [2, 4])
def test_torchs_update_bn_gives_the_mean_over_all_batches(group):
    model, batches = model_of(bn_group_size=group), torch.randn(3, 4, 3, 64, 32)
    convolution, fused = model.backbone.net.conv1.children()
    torch.optim.swa_utils.update_bn(batches, model.backbone)
    expected = convolution(batches.flatten(0, 1)).mean(dim=(0, 2, 3))
    torch.testing.assert_close(fused.running_mean, expected)

    rows = torch.randn(3, 4, 64)
    torch.optim.swa_utils.update_bn(rows, model.neck.bn)
    torch.testing.assert_close(model.neck.bn.running_mean, rows.mean(dim=(0, 1)))


@pytest.mark.parametrize(('norm', 'pooling'), [('plain', 'avg'), ('ibn', 'gem'), ('ain', 'avg')])
def test_the_runtime_equals_torch_and_follows_new_weights(norm, pooling):
    model = model_of(norm, pooling, flip_average=True)
    pixels = torch.randint(256, (5, 3, 64, 32), dtype=torch.uint8)
    assert isinstance(model.in_runtime(model, pixels.float()), Runtime)
    for _ in range(2):
        expected = model(model.data_preprocessor.normalise(pixels))
        torch.testing.assert_close(model.embed_pixels(pixels), expected, atol=1e-4, rtol=0)
        shaken(model)


def test_a_frozen_trunk_stays_and_its_maps_give_the_images_embedding():
    model, images = model_of(frozen_trunk=True), torch.randn(4, 3, 64, 32)
    torch.testing.assert_close(model(model.backbone.split()[0](images)), model(images))
    before = deepcopy(model.state_dict())
    model.train()(images)[:, 0].sum().backward()
    torch.optim.SGD(model.parameters(), 1).step()
    changed = {
        k.split('.')[2]
        for k, v in model.state_dict().items()
        if not v.equal(before[k]) and 'net' in k
    }
    assert changed == {'conv4', 'conv5'}
