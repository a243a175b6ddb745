"""A trained model behind the input that another program prepares."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from ..registry import MODELS
from ..weights import read_model
from ..weights.stored import IMAGENET, Scaling
from .description import input_size, rebuild
from .reid_model import ReIDModel


class Adapter(nn.Module):
    """From float (B, 3, H, W) RGB crops to unit embeddings.

    Args:
        model: What embeds them.
        size: The (height, width) that it takes.
        scaling: The mean and std that the crops come normalised with.
        margins: The rows and columns to cut off each side first.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        model: ReIDModel,
        size: Sequence[int],
        scaling: Scaling,
        margins: Sequence[int] = (0, 0),
    ) -> None:
        super().__init__()
        self.model, self.size, self.margins = model, tuple(size), margins
        for name, values in scaling._asdict().items():
            self.register_buffer(name, torch.tensor(values).float().view(3, 1, 1), persistent=False)

    def forward(self, crops: Tensor) -> Tensor:
        if any(self.margins):
            rows, columns = (slice(margin, -margin or None) for margin in self.margins)
            crops = crops[:, :, rows, columns]
        if crops.shape[2:] != self.size:
            crops = nn.functional.interpolate(crops, self.size, mode='bilinear')
        return self.model(self.model.data_preprocessor.normalise(crops * self.std + self.mean))


@MODELS.register_module()
class TrackerReID(Adapter):
    """The ``reid`` of mmdetection's DeepSORT and StrongSORT. It never trains.

    Args:
        checkpoint: See ``ReIDInferencer``.
        mean: Of the tracker's data preprocessor, in RGB.
        std: Likewise.
    """

    def __init__(
        self,
        checkpoint: str,
        mean: Sequence[float] = IMAGENET.mean,
        std: Sequence[float] = IMAGENET.std,
    ) -> None:
        weights = read_model(checkpoint)
        model = rebuild(weights, checkpoint).requires_grad_(False).eval()
        super().__init__(model, input_size(weights.description or {}), Scaling(mean, std))
        self.head = SimpleNamespace(out_channels=self(torch.zeros(1, 3, *self.size)).shape[1])

    def train(self, mode: bool = True) -> TrackerReID:
        return super().train(False)

    def forward(self, crops: Tensor, data_samples: Any = None, mode: str = 'tensor') -> Tensor:
        return super().forward(crops) if len(crops) else crops.new_empty(0, self.head.out_channels)
