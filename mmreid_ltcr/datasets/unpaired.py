"""Random pairs of a source and a target image, for SPGAN."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch

from ..errors import check_count
from ..registry import DATA_SAMPLERS, DATASETS
from .samplers import GlobalSampler


@DATASETS.register_module()
class UnpairedDataset:
    """Every pairing of a source image with a target image, without labels.

    Args:
        source: The config of the labelled set.
        target: The config of the unlabelled set, with images of the same size.
    """

    metainfo: ClassVar[dict] = {}

    def __init__(self, source: dict, target: dict) -> None:
        self.source, self.target = DATASETS.build(source), DATASETS.build(target)

    def __len__(self) -> int:
        return len(self.source) * len(self.target)

    def __getitem__(self, index: int) -> dict:
        source, target = divmod(index, len(self.target))
        return {
            'inputs': torch.stack([self.source[source]['inputs'], self.target[target]['inputs']])
        }


@DATA_SAMPLERS.register_module()
class PairSampler(GlobalSampler):
    """Shuffles both sides of an ``UnpairedDataset``.

    Args:
        dataset: The pairings.
        pairs: Pairs in a batch, over all processes together.
        iterations: Batches in an epoch. By default, enough for one pass over the larger side.
        seed: The Runner passes its own.
    """

    def __init__(
        self,
        dataset: UnpairedDataset,
        pairs: int = 1,
        iterations: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._sides = len(dataset.source), len(dataset.target)
        one_pass = max(max(self._sides) // check_count('pairs', pairs), 1)
        super().__init__(pairs, one_pass if iterations is None else iterations, seed)

    def batches(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        shape = self.iterations, self.global_batch
        source, target = (np.resize(rng.permutation(side), shape) for side in self._sides)
        return iter(source * self._sides[1] + target)
