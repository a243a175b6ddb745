import copy

import pytest
import torch
from torch import nn

from mmreid_ltcr.models.kernels import winograd
from mmreid_ltcr.models.kernels.winograd import WinogradConv2d, use_winograd, winograd_conv


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


def test_outputs_and_gradients_equal_the_direct_convolution(threads):
    torch.manual_seed(0)
    for _ in range(40):
        count, channels, outputs, height, width = torch.randint(1, 12, (5,)).tolist()
        maps = torch.randn(count, channels, height, width, requires_grad=True)
        filters = torch.randn(outputs, channels, 3, 3, requires_grad=True)
        pull = torch.randn(count, outputs, height, width)
        fast = winograd_conv(maps, filters)
        slow = torch.conv2d(maps.double(), filters.double(), padding=1).float()
        found, expected = (
            (y, *torch.autograd.grad(y, (maps, filters), pull)) for y in (fast, slow)
        )
        torch.testing.assert_close(found, expected, atol=3e-4, rtol=1e-5)
    assert torch.get_num_threads() == threads


def test_only_wide_plain_convolutions_change():
    plain = {'kernel_size': 3, 'padding': 1, 'bias': False}
    changes = [
        {},
        {'stride': 2},
        {'dilation': 2},
        {'groups': 2},
        {'padding': 0},
        {'bias': True},
        {'kernel_size': 1},
        {'padding_mode': 'reflect'},
    ]
    net = nn.ModuleList(nn.Conv2d(128, 64, **plain | change) for change in changes)
    net.append(nn.Conv2d(3, 64, **plain))
    use_winograd(net)
    assert [isinstance(conv, WinogradConv2d) for conv in net] == [True] + [False] * 8


def test_other_precisions_small_batches_and_traces_take_the_direct_way(monkeypatch):
    direct = nn.Conv2d(64, 64, 3, padding=1, bias=False)
    use_winograd(conv := copy.deepcopy(direct))
    maps = torch.randn(4, 64, 8, 8)
    assert 0 < (conv(maps) - direct(maps)).abs().max() < 1e-4
    monkeypatch.delattr(winograd, 'winograd_conv')
    assert torch.equal(conv(maps[:1]), direct(maps[:1]))
    assert torch.equal(torch.export.export(conv, (maps,)).module()(maps), direct(maps))
    with torch.autocast('cpu', torch.bfloat16):
        assert conv(maps).dtype == torch.bfloat16
    assert torch.equal(conv.double()(maps.double()), direct.double()(maps.double()))
