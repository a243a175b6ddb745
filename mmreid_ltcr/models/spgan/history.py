"""The history of translations that a discriminator also sees (Shrivastava et al., 2017)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class ImageHistory(nn.Module):
    """Once full, swaps about half of the new images for stored ones.

    Each process has its own. The images are saved with the model, but are not a buffer, which
    would be averaged over the processes.
    """

    seen: Tensor

    def __init__(self, capacity: int, size: Sequence[int]) -> None:
        super().__init__()
        self.images = torch.zeros(capacity, 3, *size)
        self.register_buffer('seen', torch.tensor(0))

    def get_extra_state(self) -> Tensor:
        return self.images

    def set_extra_state(self, state: Tensor) -> None:
        self.images = state.clone()

    def forward(self, images: Tensor, draws: Tensor) -> Tensor:
        """As many (B, 3, H, W) images as were given, chosen by (B,) uniform ``draws``."""
        self.images = self.images.to(images.device, images.dtype)
        new, rest = images[: len(self.images)], images[len(self.images) :]
        turns = self.seen + torch.arange(len(new), device=new.device)
        slots = turns % max(len(self.images), 1)
        filling = (turns < len(self.images)).view(-1, 1, 1, 1)
        swapped = (draws[: len(new)] < 0.5).view(-1, 1, 1, 1) & ~filling
        old = self.images[slots]
        self.images[slots] = torch.where(filling | swapped, new, old)
        self.seen += len(new)
        return torch.cat([torch.where(swapped, old, new), rest])
