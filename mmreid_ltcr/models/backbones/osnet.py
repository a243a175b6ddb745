"""OSNet (Zhou et al., ICCV 2019) and OSNet-AIN (Zhou et al., TPAMI 2021).

Layers carry the names of the published weights.
"""

from collections import OrderedDict
from functools import reduce
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from ...errors import InputError, check_choice
from ...registry import MODELS
from ..kernels.fused_norm import FUSED_TYPES, fused_norm
from ..kernels.threads import runs_on_cpu, shares_threads
from .base import Backbone, Stage

#: The channels of the stem and the three stages, at width 1.
_CHANNELS = (64, 256, 384, 512)
#: Where each of the six blocks has an InstanceNorm: around its sum, or inside its branch.
_INSTANCE_NORMS = {
    'plain': ('', '', '', '', '', ''),
    'ibn': ('around', 'around', '', '', '', ''),
    'ain': ('inside', 'inside', '', 'inside', 'inside', ''),
}


def _finish(
    maps: Tensor,
    norm: Any,
    depthwise: nn.Conv2d | None = None,
    residual: Tensor | None = None,
    relu: bool = True,
) -> Tensor:
    """``relu(norm(depthwise(maps)) + residual)``, fused where that is faster."""
    if norm.training and isinstance(norm, _BatchNorm) and runs_on_cpu(maps):
        group = min(getattr(norm, 'group_size', len(maps)), len(maps))
        if maps.dtype in FUSED_TYPES and len(maps) % group == 0 and shares_threads():
            filters = None if depthwise is None else depthwise.weight
            return fused_norm(maps, norm, group, filters, residual, relu)
    maps = norm(maps if depthwise is None else depthwise(maps))
    maps = maps if residual is None else maps + residual
    return torch.relu(maps) if relu else maps


class ConvNorm(nn.Module):
    """A convolution, 1 x 1 unless ``shape`` says otherwise, and its normalisation."""

    def __init__(self, inputs: int, outputs: int, instance: bool = False, **shape: Any) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, bias=False, **{'kernel_size': 1, **shape})
        self.bn = nn.InstanceNorm2d(outputs, affine=True) if instance else nn.BatchNorm2d(outputs)

    def forward(self, maps: Tensor, residual: Tensor | None = None, relu: bool = True) -> Tensor:
        return _finish(self.conv(maps), self.bn, None, residual, relu)


class Lite3x3(nn.Module):
    """A pointwise convolution, then a depthwise one."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 1, bias=False)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False)
        self.bn = nn.BatchNorm2d(channels)

    def forward(self, maps: Tensor) -> Tensor:
        return _finish(self.conv1(maps), self.bn, self.conv2)


class AggregationGate(nn.Module):
    """Sums streams, each with a weight for every channel that it sets from its own content."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.fc1 = nn.Conv2d(channels, max(channels // 16, 1), 1)
        self.fc2 = nn.Conv2d(max(channels // 16, 1), channels, 1)

    def _weights(self, maps: Tensor) -> Tensor:
        if self.training:  # The gradient of a sum is a view, and that of a mean a new map.
            means = maps.sum(dim=(2, 3), keepdim=True) / maps[0, 0].numel()
        else:
            means = maps.mean(dim=(2, 3), keepdim=True)
        return torch.sigmoid(self.fc2(torch.relu(self.fc1(means))))

    def forward(self, streams: list[Tensor]) -> Tensor:
        return reduce(torch.add, (maps * self._weights(maps) for maps in streams))


class OmniScaleBlock(nn.Module):
    """A residual bottleneck with four streams, of one to four ``Lite3x3`` layers."""

    def __init__(self, inputs: int, outputs: int, instance_norm: str) -> None:
        super().__init__()
        narrow = outputs // 4
        self.conv1 = ConvNorm(inputs, narrow)
        self.streams = nn.ModuleList(
            nn.Sequential(*(Lite3x3(narrow) for _ in range(depth))) for depth in range(1, 5)
        )
        self.gate = AggregationGate(narrow)
        self.conv3 = ConvNorm(narrow, outputs, instance=instance_norm == 'inside')
        self.downsample = ConvNorm(inputs, outputs) if inputs != outputs else None
        self.IN = nn.InstanceNorm2d(outputs, affine=True) if instance_norm == 'around' else None

    def forward(self, maps: Tensor) -> Tensor:
        narrow = self.conv1(maps)
        mixed = self.gate([stream(narrow) for stream in self.streams])
        shortcut = maps if self.downsample is None else self.downsample(maps, relu=False)
        maps = self.conv3(mixed, shortcut, relu=self.IN is None)
        return maps if self.IN is None else torch.relu(self.IN(maps))


@MODELS.register_module()
class OSNet(Backbone):
    """The omni-scale network. It gives (B, 512 x width, H / 16, W / 16) maps.

    Its last linear layer is the neck's: ``BNNeck(projection=512)``.

    Args:
        width: Scales all channels. Published weights have 0.25, 0.5, 0.75 or 1.
        weights: See ``Backbone``.
        norm: ``'plain'``, or ``'ibn'`` or ``'ain'`` for the variants with InstanceNorm.
    """

    slow_in_torch = True

    def __init__(self, width: float, weights: str | None, norm: str = 'plain') -> None:
        if width not in (0.25, 0.5, 0.75, 1):
            raise InputError(f"OSNet's width must be 0.25, 0.5, 0.75 or 1, not {width!r}.")
        places = _INSTANCE_NORMS[check_choice('norm', norm, _INSTANCE_NORMS)]
        channels = [int(count * width) for count in _CHANNELS]
        layers: dict[str, nn.Module] = {
            'conv1': ConvNorm(3, channels[0], norm != 'plain', kernel_size=7, stride=2, padding=3),
            'maxpool': nn.MaxPool2d(3, stride=2, padding=1),
        }
        for stage, (inputs, outputs) in enumerate(pairwise(channels)):
            layers[f'conv{stage + 2}'] = nn.Sequential(
                OmniScaleBlock(inputs, outputs, places[2 * stage]),
                OmniScaleBlock(outputs, outputs, places[2 * stage + 1]),
            )
            if stage < 2:
                transition = ConvNorm(outputs, outputs), nn.AvgPool2d(2)
                layers[f'pool{stage + 2}'] = nn.Sequential(*transition)
        layers['conv5'] = ConvNorm(channels[3], channels[3])
        super().__init__(nn.Sequential(OrderedDict(layers)), weights, channels[3])

    def forward(self, images: Tensor) -> tuple[Tensor]:
        return (self.net(images),)

    def split(self) -> tuple[Stage, Stage]:
        return self.net[:-2], self.net[-2:]

    def last_layers(self) -> list[nn.Module]:
        return list(self.net[-2:])
