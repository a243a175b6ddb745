"""Matching tracks and groups within each camera, then across the cameras."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from ...errors import check_count, check_range
from ..arrays import Features, camera_numbers, group_sums, per_sample, renumber, unit_rows
from ..correction import Correction
from ..neighbours import listed_distances, nearest_neighbours
from ..pseudo_labels import PseudoLabels
from ..tracks import units_of
from .centring import centred
from .graph import cautious_level, chance_cosine, lookalike_cosines, shared_neighbours, track_bars
from .linkage import Edges, joined, link, listed_pairs

#: The length of the neighbour lists, and how many of each propose merges by themselves.
_LISTED, _PROPOSING = 64, 10
#: What sharing a camera adds to the cosine of two strangers.
_SAME_CAMERA = 0.1
#: The cosine of frames that are all but copies.
_COPIES = 0.98
#: Where even this place in the lists is far nearer than strangers come, frames fill them.
_DEPTH = 40
#: What the bar rises by where shared neighbours add to the cosines.
_SHARED_BAR = 0.24
_MARGIN = 0.15


class Draft(NamedTuple):
    """What an ``Edit`` may learn from. A unit is a track, a run of like frames, or one sample."""

    units: np.ndarray  #: (N,) each sample's unit.
    lists: np.ndarray  #: (U, k) each unit's nearest, itself first.
    groups: np.ndarray  #: (U,) a cautious clustering, by appearance alone.


class Evidence(NamedTuple):
    """What is known of pairs of units beside their looks."""

    hints: np.ndarray | None = None  #: (U, k) added to each listed pair's cosine.
    apart: np.ndarray | None = None  #: (2, P) pairs that are two people.
    #: (2, P) pairs that likely are one, and (P,) what each adds to the cosine of their groups.
    linked: tuple[np.ndarray, np.ndarray] | None = None


Edit = Callable[[Draft], Evidence]


class _Units:
    """Samples that count as one, with their mean directions and neighbour lists."""

    def __init__(self, points: Tensor, cameras: np.ndarray, of_sample: np.ndarray) -> None:
        self.of_sample = of_sample
        first = np.unique(of_sample, return_index=True)[1]
        self.cameras = cameras[first]
        means = unit_rows(group_sums(points.cpu().numpy(), of_sample))
        self.rows = means.numpy()
        self.lists = nearest_neighbours(means.to(points.device), _LISTED)
        self.cosines = 1 - listed_distances(self.rows, self.rows, self.lists) / 2
        self.level = cautious_level(self.rows)

    def having(self, wanted: np.ndarray) -> np.ndarray:
        """(U,) whether a unit holds one of the ``wanted`` samples."""
        return np.bincount(self.of_sample, wanted) > 0

    def _frames_fill_the_lists(self, depth: float) -> bool:
        """Whether ``depth``, the usual cosine at place ``_DEPTH``, is of frames, not lookalikes.

        Lookalikes come nearer as a set grows, are of any camera, and lie well behind one's own.
        """
        strangers = self.level + 0.15 + 0.035 * max(np.log2(len(self.rows) / 5000), 0)
        at_home = (self.cameras[self.lists[:, :_DEPTH]] == self.cameras[:, None]).mean()
        near = float(np.median(self.cosines[:, 5]))
        return bool(depth > strangers and at_home > 0.6 and 1 - depth < 1.8 * (1 - near))

    def frames(self, free: np.ndarray) -> np.ndarray | None:
        """(U,) runs of like frames among the ``free`` units, if those fill each other's lists."""
        first, second = listed_pairs(self.lists[:, :_PROPOSING])
        allowed = (self.cameras[first] == self.cameras[second]) & free[first] & free[second]
        copies = allowed & (self.cosines[:, :_PROPOSING].ravel() >= _COPIES)
        links = coo_matrix((copies[copies], (first[copies], second[copies])), [len(free)] * 2)
        runs = connected_components(links, directed=False)[1]
        if runs.max() >= 0.9 * len(runs) and len(runs) > _LISTED:
            depth = float(np.median(self.cosines[:, _DEPTH]))
            if self._frames_fill_the_lists(depth):
                runs = link(self.rows, Edges.of(first[allowed], second[allowed]), depth, more=False)
        return runs if runs.max() < 0.9 * len(runs) - 1 else None


class MatchingLabeler:
    """Clusters of any size, from two samples to thousands. Memory is O(N).

    It is average linkage on a sparse graph. Two groups merge while their mean cosine is
    ``margin`` above what lookalikes reach around them. Where people have many samples, the
    neighbours that two groups share count too.

    Args:
        margin: Raise it to join fewer, and lower it to join more.
        min_samples: A smaller cluster becomes outliers.
    """

    def __init__(self, margin: float = _MARGIN, min_samples: int = 2) -> None:
        self.margin = check_range('margin', margin, -1, 1)
        self.min_samples = check_count('min_samples', min_samples)

    def __call__(
        self,
        features: Features,
        camera_ids: Tensor | ArrayLike | None = None,
        correction: Correction | None = None,
        tracks: ArrayLike | None = None,
        edits: Sequence[Edit] = (),
    ) -> PseudoLabels:
        """Label the samples.

        Args:
            features: (N, D) array or tensor of any float type. It is normalised here.
            camera_ids: (N,) numbers or names; -1 or empty text where unknown.
            correction: Unused. Every labeler is offered one.
            tracks: (N,) numbers that a track's frames share, and -1 for a sample in none.
            edits: Each tells what else is known; see ``labelling``.
        """
        rows = unit_rows(features)
        cameras = camera_numbers(camera_ids, len(rows))
        cameras = cameras if cameras.max() > 0 else np.full(len(rows), -1)
        given = (
            np.full(len(rows), -1) if tracks is None else per_sample(tracks, len(rows), 'tracks')
        )
        rows = centred(rows, cameras)
        units = _Units(rows, cameras, units_of(given))
        while (runs := units.frames(~units.having(given >= 0))) is not None:
            units = _Units(rows, cameras, runs[units.of_sample])
        del rows  # The units' means are all that matching needs.
        people = self._match(units, units.having(given >= 0), edits)
        labels = people[units.of_sample]
        return PseudoLabels(
            renumber(np.where(np.bincount(labels)[labels] >= self.min_samples, labels, -1)),
            silhouette=_silhouettes(units, people)[units.of_sample],
            advice='Add images of more people, or of the same people at other moments.',
        )

    def _match(self, units: _Units, tracked: np.ndarray, edits: Sequence[Edit]) -> np.ndarray:
        """(U,) each unit's person."""
        rows, lists, cameras, level = units.rows, units.lists, units.cameras, units.level
        looks = (cameras[:, None] == np.arange(cameras.max() + 1)) * np.float32(_SAME_CAMERA**0.5)
        chance = min(0.85 * chance_cosine(len(rows) ** 2 / 2, rows.shape[1]), 0.75)
        groups = link(
            rows, Edges.of(*listed_pairs(lists[:, :_PROPOSING])), max(level, chance), looks
        )
        lookalikes = lookalike_cosines(rows, units.cosines, groups).clip(level - 0.2, 0.6)
        known = [edit(Draft(units.of_sample, lists, groups)) for edit in edits]
        ranks, hints = units.cosines - lookalikes[lists] / 2, np.zeros(lists.shape, np.float32)
        for evidence in known:
            hints += 0 if evidence.hints is None else evidence.hints
        ranks[:, 0] = np.inf
        order = np.argsort(-(ranks + hints), axis=1, kind='stable')
        lists, hints = (np.take_along_axis(values, order, 1) for values in (lists, hints))
        width = 3 * _PROPOSING if hints.any() else _PROPOSING
        edges = [Edges.of(*listed_pairs(lists[:, :width]), hint=hints[:, :width].ravel(), hinted=1)]
        edges += [Edges.of(*e.apart, forbidden=1) for e in known if e.apart is not None]
        edges += [Edges.of(*e.linked[0], link=e.linked[1]) for e in known if e.linked]
        bars = lookalikes + self.margin
        needed = track_bars(units.lists, units.cosines, cameras) + self.margin - _MARGIN
        bars[tracked] = np.maximum(bars, needed)[tracked]
        # With under four units a person, the neighbours that two share are strangers to both.
        # That is so of most tracks too.
        plenty = np.clip((np.median(np.bincount(groups)[groups]) - 3) / 4, 0, 1)
        if weight := float(plenty * (1 - 0.75 * tracked.mean())):
            edges.append(shared_neighbours(rows, lists, cameras, weight))
        bars = np.maximum(bars + _SHARED_BAR * weight, chance)
        return link(rows, joined(*edges), bars, looks)


def _silhouettes(units: _Units, people: np.ndarray) -> np.ndarray:
    """(U,) from 0 to 1: how much nearer a unit is to its own person than to the next one."""
    centres = unit_rows(group_sums(units.rows, people)).numpy()
    near = people[units.lists]
    rival = np.take_along_axis(near, (near != people[:, None]).argmax(axis=1)[:, None], 1)
    own, other = listed_distances(units.rows, centres, np.hstack([people[:, None], rival])).T
    return (1 - own / np.where(rival[:, 0] == people, 2, other + 1e-9)).clip(0, 1)
