"""How long people take from one camera to another, learnt from the pseudo-labels."""

from dataclasses import replace

import numpy as np

from ..clustering.matching.labeler import Draft, Evidence
from ..errors import check_range
from ..samples import Samples
from .pipeline import Round, Stage, Step

#: Bins on each side of a pair of cameras' median delay. They widen from seconds to days.
_SIDE = 16
_BINS = 2 * _SIDE + 1
#: The most units whose lists are learnt from, and the most cameras.
_LEARNT_FROM, _MOST_CAMERAS = 20_000, 500
#: How many people's worth of belief a pair of cameras takes from all pairs together.
_BORROWED = 10


def _bins(delays: np.ndarray) -> np.ndarray:
    return (np.arcsinh(delays / 4) * 1.4).round().clip(-_SIDE, _SIDE).astype(np.int32) + _SIDE


class _Delays:
    """For each ordered pair of cameras: how much likelier each delay is for one person than two.

    Each is measured from the pair's median, so the cameras' clocks need not agree.

    Args:
        routes: (P,) the pair of cameras, as one number under ``count``.
        delays: (P,) in seconds.
        people: (P,) the group that both ends share, or -1 for a pair of lookalikes.
    """

    def __init__(
        self, routes: np.ndarray, delays: np.ndarray, people: np.ndarray, count: int
    ) -> None:
        same = people >= 0
        order = np.lexsort((delays[same], routes[same]))
        seen, first, sizes = np.unique(routes[same][order], return_index=True, return_counts=True)
        self.medians = np.zeros(count)
        self.medians[seen] = delays[same][order][first + sizes // 2]
        cells = routes * _BINS + _bins(delays - self.medians[routes])
        # A person counts once on each route, however many images they left there.
        _, trip, pairs = np.unique(people[same] * count + routes[same], False, True, True)
        ours = np.bincount(cells[same], 1 / pairs[trip], count * _BINS).reshape(count, _BINS)
        others = np.bincount(cells[~same], None, count * _BINS).reshape(count, _BINS) + 0.5
        others /= others.sum(axis=1, keepdims=True)
        expected = others * ours.sum(axis=1, keepdims=True)
        overall = (ours.sum(axis=0) + _BORROWED) / (expected.sum(axis=0) + _BORROWED)
        prior = others * overall / (others * overall).sum(axis=1, keepdims=True)
        believed = (ours + _BORROWED * prior) / (ours.sum(axis=1, keepdims=True) + _BORROWED)
        self.odds = np.log(believed / others).clip(-2, 2).astype(np.float32)
        self.odds[np.setdiff1d(np.arange(count), seen)] = 0

    def log_odds(self, routes: np.ndarray, delays: np.ndarray) -> np.ndarray:
        return self.odds[routes, _bins(delays - self.medians[routes])]


class TravelTimes(Stage):
    """Favours pairs whose delay is usual between their cameras.

    Each half of the people is judged by the delays of the other half. Times that do not help
    there, as shuffled or constant ones do not, are ignored.

    Args:
        weight: What a factor of e in the odds adds to a cosine.
    """

    step = Step.EDIT

    def __init__(self, weight: float = 0.08) -> None:
        self.weight = check_range('weight', weight, 0, 1)

    def __call__(self, round: Round) -> Round:
        if not np.isfinite(round.samples.time).any():
            return round
        return replace(round, edits=(*round.edits, lambda draft: self._hints(round.samples, draft)))

    def _hints(self, samples: Samples, draft: Draft) -> Evidence:
        units, lists, groups = draft
        known, cameras = np.isfinite(samples.time), np.zeros(len(lists), np.int32)
        cameras[units] = samples.camera_ids() + 1
        if (count := int(cameras.max()) + 1) > _MOST_CAMERAS:
            return Evidence()
        with np.errstate(invalid='ignore'):
            times = np.bincount(units, np.where(known, samples.time, 0)) / np.bincount(units, known)
        delays, routes = times[lists] - times[:, None], cameras[:, None] * count + cameras[lists]
        people = np.where(groups[lists] == groups[:, None], groups[:, None], -1).astype(np.int64)
        usable = np.isfinite(delays)
        usable[:, 0] = False
        odds = np.zeros(lists.shape, np.float32)
        for half in (groups % 2 == 0, groups % 2 == 1):
            teachers = ~half & (groups < groups.max() * _LEARNT_FROM / len(groups) + 1)
            taught, judged = usable & teachers[:, None], usable & half[:, None]
            model = _Delays(routes[taught], delays[taught], people[taught], count**2)
            odds[judged] = model.log_odds(routes[judged], delays[judged])
        same = usable & (people >= 0)
        pairs = np.bincount(people[same])
        gains = np.bincount(people[same], odds[same])[pairs > 0] / pairs[pairs > 0]
        helps = len(gains) > 5 and gains.mean() > max(0.1, 3 * gains.std() / len(gains) ** 0.5)
        return Evidence(hints=self.weight * odds if helps else None)
