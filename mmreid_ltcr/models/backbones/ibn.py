"""Instance-batch normalisation (Pan et al., 2018)."""

import torch
from torch import Tensor, nn


class IBN(nn.Module):
    """InstanceNorm on the first half of the channels and BatchNorm on the rest."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.halves = [channels // 2, channels - channels // 2]
        # One group for each channel is InstanceNorm, and keeps the channels-last layout.
        self.IN = nn.GroupNorm(self.halves[0], self.halves[0])
        self.BN = nn.BatchNorm2d(self.halves[1])

    def forward(self, maps: Tensor) -> Tensor:
        first, second = (
            half.contiguous(memory_format=torch.channels_last)
            for half in maps.split(self.halves, 1)
        )
        return torch.cat([self.IN(first).to(maps.dtype), self.BN(second)], dim=1)
