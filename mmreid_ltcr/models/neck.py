"""From a backbone's output to one vector for each image."""

import torch
from torch import Tensor, nn

from ..errors import InputError, check_choice, check_count
from ..registry import MODELS


class GeM(nn.Module):
    """Generalised mean over height and width, with a learnt power (Radenovic et al., 2018)."""

    def __init__(self, power: float = 3.0) -> None:
        super().__init__()
        self.power = nn.Parameter(torch.tensor([power]))

    def forward(self, maps: Tensor) -> Tensor:
        logs = maps.clamp_min(1e-6).log()  # Much faster than pow with a tensor exponent.
        return (logs * self.power).exp().mean(dim=(2, 3)).pow(1 / self.power)


@MODELS.register_module()
class BNNeck(nn.Module):
    """Pooling, then BatchNorm with a frozen bias (Luo et al., 2019), always in full precision.

    It returns the (B, D) features before and after the BatchNorm.

    Args:
        in_channels: D. ``ReIDModel`` fills it in for backbones that state it.
        pooling: ``'avg'`` or ``'gem'``, for backbones that give (B, D, H, W) maps.
    """

    def __init__(self, in_channels: int | None = None, pooling: str = 'avg') -> None:
        super().__init__()
        self.gem = GeM() if check_choice('pooling', pooling, ('avg', 'gem')) == 'gem' else None
        self.bn = nn.BatchNorm1d(check_count("BNNeck's in_channels", in_channels))
        self.bn.bias.requires_grad_(False)

    def forward(self, inputs: Tensor | tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        features = (inputs if isinstance(inputs, Tensor) else inputs[-1]).to(self.bn.weight.dtype)
        if features.shape[1] != self.bn.num_features or (self.gem and features.ndim != 4):
            raise InputError(
                f"The backbone gives {tuple(features.shape)}. Set BNNeck's in_channels to "
                f"{features.shape[1]}, and use pooling='gem' only on (B, D, H, W) maps."
            )
        with torch.autocast(features.device.type, enabled=False):
            if features.ndim == 4:
                features = self.gem(features) if self.gem else features.mean(dim=(2, 3))
            return features, self.bn(features)
