"""Stages that bring in what the pixels tell without any training."""

from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import normalize

from ..clustering.appearance import (
    describe_background,
    describe_clothes,
    group_scenes,
    principal_rows,
)
from ..errors import check_count, check_range
from ..samples import Samples
from .pipeline import Describe, Round, Stage


class ClothesPrior(Stage):
    """Lets the clothes' histograms share in the similarity that the labeler sees.

    Args:
        start: Their share in the first epoch, from 0 to 1.
        end: The share that they reach in even steps, and then keep.
        epochs: The epoch, counted from 1, that reaches it.
    """

    def __init__(self, start: float = 0.8, end: float = 0.0, epochs: int = 10) -> None:
        ends = check_range('start', start, 0, 1), check_range('end', end, 0, 1)
        self.shares = np.linspace(*ends, check_count('epochs', epochs, 2)).tolist()

    def prepare(self, samples: Samples, describe: Describe) -> None:
        #: (N, 128) the histograms' main axes.
        self.rows = principal_rows(describe(describe_clothes), 128, 0.5)

    def __call__(self, round: Round) -> Round:
        if not (share := self.shares[min(round.epoch, len(self.shares) - 1)]):
            return round
        # Untrained features all point one way, which would leave their differences no weight.
        centred = normalize(round.points - round.points.mean(dim=0))
        parts = [centred * (1 - share) ** 0.5, self.rows.to(centred) * share**0.5]
        return replace(round, points=torch.cat(parts, 1))


class Scenes(Stage):
    """Where no camera is known, at most ``most`` groups of like backgrounds stand in for them."""

    def __init__(self, most: int = 8) -> None:
        self.most = check_count('scenes', most)
        self.scenes: np.ndarray | None = None

    def prepare(self, samples: Samples, describe: Describe) -> None:
        if samples.camera_ids().max() < 0:
            self.scenes = group_scenes(describe(describe_background), self.most)

    def __call__(self, round: Round) -> Round:
        return round if self.scenes is None else replace(round, cameras=self.scenes)
