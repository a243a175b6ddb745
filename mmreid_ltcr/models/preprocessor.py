"""From uint8 batches to the model's input, on the model's device."""

from collections.abc import Sequence
from typing import cast

import torch
from mmengine.model import BaseDataPreprocessor
from torch import Tensor, nn

from ..registry import MODELS
from .augment import BatchAugment
from .batch import Stream, send, uniform_draws


def are_maps(batch: Tensor) -> bool:
    """Whether a batch holds a frozen trunk's maps, which ``TrunkCacheHook`` serves, or images."""
    return batch.shape[1] > 3


def _augmented(batch: Tensor, augments: nn.ModuleList) -> Tensor:
    if widths := [cast(BatchAugment, augment).draws for augment in augments]:
        draws = uniform_draws(Stream.AUGMENT, len(batch), sum(widths), batch.device)
        for augment, own in zip(augments, draws.split(widths, dim=1)):
            batch = augment(batch, own)
    return batch


@MODELS.register_module()
class ReIDDataPreprocessor(BaseDataPreprocessor):
    """Moves a batch to the device, augments it when training, and normalises it.

    Args:
        mean: Of each RGB channel, from 0 to 255, as the backbone's weights expect.
        std: Likewise.
        augments: Configs of ``BatchAugment`` modules, applied in order.
        to_rgb: Set it where a pipeline loads BGR, as mmcv's does.
        map_augments: Take the place of ``augments`` on a frozen trunk's maps.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        mean: Sequence[float] = (123.675, 116.28, 103.53),
        std: Sequence[float] = (58.395, 57.12, 57.375),
        augments: Sequence[dict] = (),
        to_rgb: bool = False,
        map_augments: Sequence[dict] = (),
    ) -> None:
        super().__init__()
        self.to_rgb = to_rgb
        self.augments = nn.ModuleList(MODELS.build(augment) for augment in augments)
        self.map_augments = nn.ModuleList(MODELS.build(augment) for augment in map_augments)
        for name, values in (('mean', mean), ('std', std)):
            self.register_buffer(name, torch.tensor(values).float().view(3, 1, 1), persistent=False)

    def normalise(self, inputs: Tensor | list[Tensor], training: bool = False) -> Tensor:
        """(B, 3, H, W) model input, from images of one size with values from 0 to 255."""
        batch = inputs if isinstance(inputs, Tensor) else torch.stack(inputs)
        batch = batch.flatten(0, -4)  # A sample may be several images.
        if are_maps(batch):
            maps = send(batch, self.mean.device).to(self.mean.dtype)
            return _augmented(maps, self.map_augments) if training else maps
        batch = send(batch.flip(1) if self.to_rgb else batch, self.mean.device)
        images = batch.to(self.mean.dtype) / 255
        images = _augmented(images, self.augments) if training else images
        return images.sub_(self.mean / 255).mul_(255 / self.std)

    def forward(self, data: dict, training: bool = False) -> dict:
        inputs = self.normalise(data['inputs'], training)
        return {'inputs': inputs, 'data_samples': data.get('data_samples')}
