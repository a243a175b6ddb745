"""ResNet as Re-ID uses it."""

from typing import Any

from mmengine.logging import print_log
from torch import Tensor, nn

from ...errors import InputError
from ...registry import MODELS
from .ibn import IBN
from .timm_backbone import TimmBackbone


@MODELS.register_module()
class ReIDResNet(TimmBackbone):
    """A ResNet with torchvision's and timm's weight names.

    Args:
        depth: 18, 34, 50 or 101.
        weights: See ``TimmBackbone``.
        last_stride: 1 doubles the height and width of the last stage.
        ibn: Whether the first three stages use IBN-a. Weights of a plain ResNet then have each
            affected BatchNorm shared out between IBN's two halves.
        **kwargs: Passed to timm's ``ResNet``.
    """

    def __init__(
        self,
        depth: int,
        weights: str | None,
        last_stride: int = 1,
        ibn: bool = False,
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
