"""The non-local block (Wang et al., 2018) as fast-reid's weights have it: with one channel."""

from torch import Tensor, nn


class NonLocal(nn.Module):
    """x + W(theta(x) * mean(phi(x) * g(x))), which is dot-product attention in one dimension."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.theta, self.phi, self.g = (nn.Conv2d(channels, 1, 1) for _ in range(3))
        norm = nn.BatchNorm2d(channels)
        nn.init.zeros_(norm.weight)
        self.W = nn.Sequential(nn.Conv2d(1, channels, 1), norm)

    def forward(self, maps: Tensor) -> Tensor:
        context = (self.phi(maps) * self.g(maps)).mean(dim=(2, 3), keepdim=True)
        return maps + self.W(self.theta(maps) * context)
