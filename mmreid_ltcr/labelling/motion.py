"""Where a tracker lost someone, and where it found someone a moment later."""

import os
from dataclasses import replace
from functools import partial

import numpy as np

from ..clustering.matching.labeler import Draft, Evidence
from ..errors import check_range
from ..samples import Samples, numbered
from .pipeline import Round, Stage, Step

#: The longest gap that says anything, in seconds, and the most tracks that may start within it.
_GAP, _MOST = 3.0, 64
#: In a person's heights: how far boxes jitter, and how far one walks and runs in a second.
_JITTER, _WALK, _RUN = 0.3, 0.8, 4.0


def _ends(samples: Samples, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last sample of each unit that has times and boxes."""
    rows = np.flatnonzero(
        (samples.track >= 0) & np.isfinite(samples.time) & (samples.box[:, 3] > 0)
    )
    rows = rows[np.lexsort((samples.time[rows], units[rows]))]
    _, first, count = np.unique(units[rows], return_index=True, return_counts=True)
    return rows[first], rows[first + count - 1]


def _successions(
    samples: Samples, first: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(P,) each: one unit's last sample, and the first of one that soon follows in its video."""
    videos = numbered(zip(samples.camera[first], map(os.path.dirname, samples.path[first])))
    shift = videos * (np.ptp(samples.time[np.append(first, last)]) + 2 * _GAP)
    order = np.argsort(starts := samples.time[first] + shift)
    since, until = (
        starts[order].searchsorted(samples.time[last] + shift + gap, 'right') for gap in (0, _GAP)
    )
    early, later = np.nonzero(np.arange(_MOST) < (until - since)[:, None])
    return last[early], first[order[since[early] + later]]


class Continuity(Stage):
    """A track that starts where another has just ended is likely that person, and not if far off.

    Args:
        bonus: What the closest succession adds to a cosine.
    """

    step = Step.EDIT

    def __init__(self, bonus: float = 0.25) -> None:
        self.bonus = check_range('bonus', bonus, 0, 1)

    def __call__(self, round: Round) -> Round:
        return replace(round, edits=(*round.edits, partial(self._evidence, round.samples)))

    def _evidence(self, samples: Samples, draft: Draft) -> Evidence:
        first, last = _ends(samples, draft.units)
        if not len(first):
            return Evidence()
        ends = np.stack(_successions(samples, first, last))
        boxes, gaps = samples.box[ends], np.diff(samples.time[ends], axis=0)[0]
        centres, heights = boxes[..., :2] + boxes[..., 2:] / 2, boxes[..., 3].mean(axis=0)
        moved = np.linalg.norm(centres[1] - centres[0], axis=1) / heights
        closeness = np.exp(-((moved / (_JITTER + _WALK * gaps)) ** 2) / 2 - gaps / _GAP)
        # The two sides of a cut follow each other too, and were cut for being two people.
        names, pairs = samples.track_name[ends], draft.units[ends]
        near = (closeness > 0.1) & (names[0] != names[1])
        too_far = moved > 3 * _JITTER + _RUN * gaps
        return Evidence(
            apart=pairs[:, too_far], linked=(pairs[:, near], self.bonus * closeness[near])
        )
