"""ResNet as Re-ID uses it."""

from collections.abc import Sequence
from typing import Any

from mmengine.logging import print_log
from torch import Tensor, nn

from ...errors import InputError
from ...registry import MODELS
from .base import Stage
from .ibn import IBN
from .non_local import NonLocal
from .timm_backbone import TimmBackbone


@MODELS.register_module()
class ReIDResNet(TimmBackbone):
    """A ResNet with torchvision's and timm's weight names.

    Args:
        depth: 18, 34, 50 or 101.
        weights: See ``Backbone``.
        last_stride: 1 doubles the height and width of the last stage.
        ibn: Whether the first three stages use IBN-a. Weights of a plain ResNet then have each
            affected BatchNorm shared out between IBN's two halves.
        non_local: How many of each stage's last blocks end in a ``NonLocal`` block.
        padded_pool: Whether the stem pools with padding. fast-reid's does not.
        **kwargs: Passed to timm's ``ResNet``.
    """

    def __init__(
        self,
        depth: int,
        weights: str | None,
        last_stride: int = 1,
        ibn: bool = False,
        non_local: Sequence[int] = (),
        padded_pool: bool = True,
        **kwargs: Any,
    ) -> None:
        if depth not in (18, 34, 50, 101) or last_stride not in (1, 2):
            raise InputError(
                f'depth must be 18, 34, 50 or 101 and last_stride 1 or 2, not {depth!r} and '
                f'{last_stride!r}.'
            )
        super().__init__(f'resnet{depth}', weights, **kwargs)
        for layer in self.net.layer4[0].modules():
            if isinstance(layer, nn.Conv2d) and layer.stride == (2, 2):
                layer.stride = (last_stride, last_stride)
        for block in (*self.net.layer1, *self.net.layer2, *self.net.layer3) if ibn else ():
            block.bn1 = IBN(block.bn1.num_features)
        for stage, count in enumerate(non_local, 1):
            for block in getattr(self.net, f'layer{stage}')[::-1][:count]:
                block.non_local = NonLocal(getattr(block, 'bn3', block.bn2).num_features)
                block.register_forward_hook(lambda block, _, maps: block.non_local(maps))
        if not padded_pool:
            self.net.maxpool = nn.MaxPool2d(3, stride=2, ceil_mode=True)

    def split(self) -> tuple[Stage, Stage]:
        names = ('conv1', 'bn1', 'act1', 'maxpool', 'layer1', 'layer2', 'layer3')
        return nn.Sequential(*map(self.net.get_submodule, names)), self.net.layer4

    def last_layers(self) -> list[nn.Module]:
        return [self.net.layer4]

    def _adapt(self, found: dict[str, Tensor]) -> dict[str, Tensor]:
        plain = {
            name: layer
            for name, layer in self.net.named_modules()
            if isinstance(layer, IBN) and f'{name}.weight' in found
        }
        if plain:
            print_log(
                f'Sharing out {len(plain)} plain BatchNorms between the halves of IBN', 'current'
            )
        adapted = {}
        for key, tensor in found.items():
            name, _, field = key.rpartition('.')
            if name not in plain:
                adapted[key] = tensor
            elif tensor.ndim:
                half = plain[name].halves[0]
                adapted[f'{name}.BN.{field}'] = tensor[half:]
                if field in ('weight', 'bias'):
                    adapted[f'{name}.IN.{field}'] = tensor[:half]
        return adapted
