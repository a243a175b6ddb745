"""What each program feeds an exported model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..storage.images import Size
from ..weights.stored import IMAGENET, Scaling


class Consumer(NamedTuple):
    """A program that gives float (B, 3, H, W) RGB crops."""

    scaling: Scaling
    square: bool = False  #: Whether it stretches crops to a square of the graph's height.
    growth: tuple[float, float] = 1, 0  #: It multiplies a box's sides by one and adds the other.

    def size(self, own: Size) -> Size:
        return (own[0], own[0]) if self.square else own

    def margins(self, own: Size, usual: Sequence[float]) -> list[int]:
        """The rows and columns on each side that a box of the ``usual`` size has grown by."""
        kept = np.divide(usual, np.multiply(usual, self.growth[0]) + self.growth[1])
        return (np.array(self.size(own)) * (1 - kept) / 2).round().astype(int).tolist()


CONSUMERS = {
    'boxmot': Consumer(IMAGENET),
    'ultralytics': Consumer(Scaling((0,) * 3, (255,) * 3), square=True, growth=(1.02, 10)),
    'deepstream': Consumer(Scaling((0,) * 3, (1,) * 3)),
}


def deepstream_block(model: Path, size: Size, width: int) -> str:
    """The ``ReID`` section of an NvDCF or NvDeepSORT tracker's config."""
    settings = {
        'reidType': 2,
        'batchSize': 100,
        'workspaceSize': 1000,
        'reidFeatureSize': width,
        'reidHistorySize': 100,
        'inferDims': [3, *size],
        'networkMode': 1,
        'inputOrder': 0,
        'colorFormat': 0,
        'offsets': [0.0, 0.0, 0.0],
        'netScaleFactor': 1.0,
        'keepAspc': 0,
        'addFeatureNormalization': 0,
        'onnxFile': f'"{model.name}"',
    }
    return 'ReID:\n' + ''.join(f'  {name}: {value}\n' for name, value in settings.items())
