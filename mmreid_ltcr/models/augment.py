"""Augmentation of whole batches on the device, without a loop over images."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..errors import check_count, check_range
from ..registry import MODELS


class BatchAugment(nn.Module):
    """Maps (B, 3, H, W) RGB from 0 to 1, and (B, ``draws``) uniform numbers, to new images."""

    draws: int


@MODELS.register_module()
class BatchFlip(BatchAugment):
    """Mirrors each image left to right with probability ``prob``."""

    draws = 1

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__()
        self.prob = check_range('prob', prob, 0, 1)

    def forward(self, images: Tensor, draws: Tensor) -> Tensor:
        return torch.where(draws.view(-1, 1, 1, 1) < self.prob, images.flip(3), images)


@MODELS.register_module()
class BatchCrop(BatchAugment):
    """Pads each side with ``padding`` black pixels, and crops back to size at a random place."""

    draws = 2

    def __init__(self, padding: int = 10) -> None:
        super().__init__()
        self.padding = check_count('padding', padding, 0)

    def forward(self, images: Tensor, draws: Tensor) -> Tensor:
        count, _, height, width = images.shape
        top, left = (draws * (2 * self.padding + 1)).long().clamp_max(2 * self.padding).T
        padded = nn.functional.pad(images, [self.padding] * 4)
        windows = padded.unfold(2, height, 1).unfold(3, width, 1)
        return windows[torch.arange(count, device=images.device), :, top, left]


@MODELS.register_module()
class BatchErase(BatchAugment):
    """Random erasing (Zhong et al., 2020): paints a box with ``fill``.

    Args:
        prob: The share of images that get a box.
        area: The range of the box's share of the image. A box is cut to fit.
        max_ratio: The largest ratio of its sides.
        fill: Its RGB colour, from 0 to 1.
    """

    draws = 5
    fill: Tensor

    def __init__(
        self,
        prob: float = 0.5,
        area: Sequence[float] = (0.02, 0.4),
        max_ratio: float = 3.3,
        fill: Sequence[float] = (0.485, 0.456, 0.406),
    ) -> None:
        super().__init__()
        self.prob = check_range('prob', prob, 0, 1)
        self.low, self.high = (check_range('area', share, 0, 1) for share in area)
        self.log_ratio = math.log(check_range('max_ratio', max_ratio, 1))
        self.register_buffer('fill', torch.tensor(fill).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor, draws: Tensor) -> Tensor:
        height, width = images.shape[2:]
        chance, share, shape, down, across = draws.T
        area = (self.low + share * (self.high - self.low)) * height * width * (chance < self.prob)
        ratio = ((2 * shape - 1) * self.log_ratio).exp()
        rows = _span(height, (area * ratio).sqrt(), down)
        columns = _span(width, (area / ratio).sqrt(), across)
        return torch.where(rows[:, None, :, None] & columns[:, None, None, :], self.fill, images)


@MODELS.register_module()
class BatchStripe(BatchAugment):
    """Zeroes a horizontal stripe, of up to ``most`` of the height, in ``prob`` of the maps."""

    draws = 3

    def __init__(self, prob: float = 0.5, most: float = 0.4) -> None:
        super().__init__()
        self.prob, self.most = check_range('prob', prob, 0, 1), check_range('most', most, 0, 1)

    def forward(self, maps: Tensor, draws: Tensor) -> Tensor:
        chance, share, place = draws.T
        rows = _span(maps.shape[2], share * self.most * maps.shape[2] * (chance < self.prob), place)
        return maps * ~rows[:, None, :, None]


@MODELS.register_module()
class BatchColour(BatchAugment):
    """Changes the light as another camera might. Each factor is drawn from 1 +- its argument.

    Args:
        brightness: Scales all channels.
        contrast: Scales the distance from the image's mean grey.
        saturation: Scales each pixel's distance from its own grey.
        cast: Scales each channel on its own.
    """

    draws = 6

    def __init__(
        self,
        brightness: float = 0.2,
        contrast: float = 0.15,
        saturation: float = 0.1,
        cast: float = 0.05,
    ) -> None:
        super().__init__()
        ranges = (brightness, contrast, saturation, cast, cast, cast)
        self.ranges: Tensor
        limits = torch.tensor([check_range('A colour range', limit, 0, 1) for limit in ranges])
        self.register_buffer('ranges', limits, persistent=False)

    def forward(self, images: Tensor, draws: Tensor) -> Tensor:
        factors = (1 + (2 * draws - 1) * self.ranges)[:, :, None, None]
        brightness, contrast, saturation, cast = factors.split([1, 1, 1, 3], dim=1)
        grey = images.mean(dim=1, keepdim=True)
        images = grey.mean(dim=(2, 3), keepdim=True).lerp(grey.lerp(images, saturation), contrast)
        return images.mul_(brightness * cast).clamp_(0, 1)


def _span(size: int, length: Tensor, place: Tensor) -> Tensor:
    """(B, size) masks, each a run of ``length`` that starts at ``place`` of the room left."""
    length = length.round().clamp_max(size - 1)
    offset = (
        torch.arange(size, device=length.device) - (place * (size - length + 1)).floor()[:, None]
    )
    return (offset >= 0) & (offset < length[:, None])
