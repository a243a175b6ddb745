"""Stages that decide which labelled samples are trained on."""

from dataclasses import replace

import numpy as np

from ..clustering.arrays import cluster_sizes, renumber
from ..clustering.cameras import cameras_help, without_one_camera_clusters
from ..clustering.tracks import units_of
from ..errors import check_count, check_range
from ..samples import Samples
from .pipeline import Round, Stage, Step

_LARGEST_FRAGMENT = 6


class DropOneCameraClusters(Stage):
    """Makes outliers of the clusters that one camera saw, if the others hold half of all samples.

    A tenth is enough where the usual cluster has three samples or fewer: one camera's pairs of
    look-alike images teach little but that camera's look.
    """

    step = Step.FILTER

    def __call__(self, round: Round) -> Round:
        sizes = cluster_sizes(labels := round.pseudo.labels)
        if not len(sizes) or not cameras_help(round.cameras, 'Camera handling'):
            return round
        least = 0.1 if np.median(sizes.repeat(sizes)) <= 3 else 0.5
        labels = without_one_camera_clusters(labels, round.cameras, least)
        return replace(round, pseudo=replace(round.pseudo, labels=labels))


class DropFragments(Stage):
    """Makes outliers of clusters under ``share`` of the usual size. Most are parts of others."""

    step = Step.FILTER

    def __init__(self, share: float = 0.35) -> None:
        self.share = check_range('share', share, 0, 1)

    def __call__(self, round: Round) -> Round:
        labels, units = round.pseudo.labels, units_of(round.samples.track)
        counted = labels[np.unique(units, return_index=True)[1]]  # A track counts once.
        if len(sizes := cluster_sizes(counted)) < 2:
            return round
        enough = min(self.share * np.median(sizes.repeat(sizes)), _LARGEST_FRAGMENT)
        kept = np.append(sizes >= min(enough, np.sort(sizes)[-2]), False)
        labels = np.where(kept[labels], labels, -1)
        labels = renumber(labels)
        return replace(round, pseudo=replace(round.pseudo, labels=labels))


class HoldOut(Stage):
    """Keeps the same few tracks and lone samples out of training, for the verdict to judge by.

    Args:
        share: How many of them.
        most: At most so many.
    """

    step = Step.FILTER

    def __init__(self, share: float = 0.08, most: int = 400) -> None:
        self.share, self.most = check_range('share', share, 0, 0.5), check_count('most', most)

    def chosen(self, samples: Samples) -> np.ndarray:
        """(N,) whether each sample is held out."""
        units = units_of(samples.track)
        order = np.random.default_rng(0).permutation(units.max() + 1)
        return np.isin(units, order[: min(int(self.share * len(order)), self.most)])

    def prepare(self, samples: Samples, describe: object) -> None:
        self.held = self.chosen(samples)

    def __call__(self, round: Round) -> Round:
        credible = (
            round.pseudo.labels >= 0 if round.pseudo.credible is None else round.pseudo.credible
        )
        return replace(round, pseudo=replace(round.pseudo, credible=credible & ~self.held))
