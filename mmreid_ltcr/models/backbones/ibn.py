"""Instance-batch normalisation (Pan et al., 2018)."""

import torch
from torch import Tensor, nn


class IBN(nn.Module):
    """InstanceNorm on the first half of the channels and BatchNorm on the rest."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.halves = [channels // 2, channels - channels // 2]
        self.IN = nn.InstanceNorm2d(self.halves[0], affine=True)
        self.BN = nn.BatchNorm2d(self.halves[1])

    def forward(self, maps: Tensor) -> Tensor:
        first, second = maps.split(self.halves, dim=1)
        return torch.cat([self.IN(first), self.BN(second.contiguous())], dim=1)
