"""The value that passes through the stages, and the stage that clusters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from torch import Tensor

from ..clustering import Correction, MatchingLabeler, PseudoLabels
from ..clustering.arrays import Features, unit_rows
from ..clustering.matching.labeler import Edit
from ..clustering.tracks import label_tracks
from ..errors import InputError
from ..samples import Samples

#: Applies a function of (B, 3, H, W) pixels to every sample, and gives the (N, D) results.
Describe = Callable[[Callable[[Tensor], Tensor]], Tensor]


@dataclass(frozen=True, eq=False)
class Round:
    """One round of labelling. Each stage returns it with a field or two replaced."""

    features: Tensor  #: (N, D) unit embeddings, as the model gave them.
    samples: Samples
    points: Tensor  #: (N, any) what the clusterer sees.
    cameras: np.ndarray  #: (N,) cameras or scenes from 0; -1 where unknown, unless all are.
    epoch: int = 0
    correction: Correction | None = None  #: The previous round's.
    edits: tuple[Edit, ...] = ()  #: What else is known of pairs, for a ``MatchingLabeler``.
    pseudo: PseudoLabels = PseudoLabels(np.empty(0))  # noqa: RUF009  (It is immutable.)


class Step(IntEnum):
    """The kinds of stage, in the order that they run."""

    TRANSFORM, EDIT, CLUSTER, FILTER = range(4)


class Stage:
    """A pure function of a ``Round``. Subclasses set their ``step``."""

    step = Step.TRANSFORM

    def prepare(self, samples: Samples, describe: Describe) -> None:
        """Look at the pixels, once before the first round."""

    def __call__(self, round: Round) -> Round:
        raise NotImplementedError


class Cluster(Stage):
    """Calls ``labeler(features, camera_ids, correction)``. A track goes to it as one sample."""

    step = Step.CLUSTER

    def __init__(self, labeler: Any) -> None:
        self.labeler = labeler

    def __call__(self, round: Round) -> Round:
        given, tracks = (round.points, round.cameras, round.correction), round.samples.track
        if isinstance(self.labeler, MatchingLabeler):
            pseudo = self.labeler(*given, tracks, round.edits)
        elif tracks.max() >= 0:
            pseudo = label_tracks(self.labeler, *given, tracks)
        else:
            pseudo = self.labeler(*given)
        if not isinstance(pseudo, PseudoLabels) or len(pseudo.labels) != len(tracks):
            raise InputError(f'A labeler must return PseudoLabels for all {len(tracks)} samples.')
        return replace(round, pseudo=pseudo)


class Labelling:
    """Runs ``stages``, of which one is a ``Cluster``, in the order of their steps."""

    def __init__(self, stages: Iterable[Stage]) -> None:
        self.stages = sorted(stages, key=lambda stage: stage.step)

    def prepare(self, samples: Samples, describe: Describe) -> None:
        for stage in self.stages:
            stage.prepare(samples, describe)

    def __call__(
        self,
        features: Features,
        samples: Samples,
        epoch: int = 0,
        correction: Correction | None = None,
    ) -> Round:
        """Label (N, D) ``features`` of the N ``samples``."""
        rows = features if isinstance(features, Tensor) else unit_rows(features)
        if len(rows) != len(samples):
            raise InputError(f'There are {len(rows)} features for {len(samples)} samples.')
        cameras = samples.camera_ids()
        known = cameras if cameras.max() >= 0 else np.zeros_like(cameras)
        round = Round(rows, samples, rows, known, epoch, correction)
        for stage in self.stages:
            round = stage(round)
        return round
