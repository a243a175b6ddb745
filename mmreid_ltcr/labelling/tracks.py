"""What a tracker's output says: a track is one person, and two at one moment are two."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..clustering.arrays import unit_rows
from ..clustering.matching.centring import centred
from ..clustering.matching.labeler import Draft, Evidence
from ..errors import check_range
from ..hardware import kernel
from ..samples import Samples
from .pipeline import Round, Stage, Step

#: How many of the tracks that overlap a track and start after it are kept apart from it.
_MOST_AT_ONCE = 64


@kernel(fastmath={'reassoc', 'contract'})
def _clearest_cut(rows: np.ndarray, frames: np.ndarray) -> tuple[int, float]:
    """Where to cut, and how well the sides agree, as a share of how each agrees with itself."""
    count, total = len(frames), np.zeros(rows.shape[1], np.float32)
    for frame in frames:
        total += rows[frame]
    left, place, best, share = np.zeros_like(total), 0, -np.inf, np.inf
    for size in range(1, count - 1):
        rest, lefts, across, rights = count - size, np.float32(0), np.float32(0), np.float32(0)
        for axis in range(len(left)):
            left[axis] += rows[frames[size - 1], axis]
            right = total[axis] - left[axis]
            lefts, across = lefts + left[axis] ** 2, across + left[axis] * right
            rights += right**2
        if size > 1 and lefts / size + rights / rest > best:
            place, best = size, float(lefts / size + rights / rest)
            own = min((lefts - size) / (size**2 - size), (rights - rest) / (rest**2 - rest))
            share = float(across / (size * rest) / own) if own > 0.3 else np.inf
    return place, share


@kernel()
def _cut(rows: np.ndarray, order: np.ndarray, starts: np.ndarray, limit: float) -> np.ndarray:
    """(N,) new track numbers. ``order`` lists each track's frames in turn, from its ``starts``."""
    tracks, count = np.full(len(rows), -1), 0
    waiting = [(starts[track], starts[track + 1]) for track in range(len(starts) - 1)]
    while waiting:
        start, stop = waiting.pop()
        place, share = _clearest_cut(rows, order[start:stop])
        if share < limit:
            waiting.append((start, start + place))
            waiting.append((start + place, stop))
        else:
            tracks[order[start:stop]] = count
            count += 1
    return tracks


class CutTracks(Stage):
    """Cuts a track where it clearly changes person.

    Args:
        limit: A cut is made where the frames before and after it agree less than this share of
            how each side agrees with itself.
    """

    def __init__(self, limit: float = 0.45) -> None:
        self.limit = check_range('limit', limit, 0, 1)

    def __call__(self, round: Round) -> Round:
        tracks = round.samples.track
        if tracks.max() < 0:
            return round
        order = np.lexsort((round.samples.time, tracks))[np.count_nonzero(tracks < 0) :]
        starts = np.append(np.unique(tracks[order], return_index=True)[1], len(order))
        rows = centred(unit_rows(round.points), np.full(len(tracks), -1))
        cut = _cut(rows.cpu().numpy(), order, starts, self.limit)
        return replace(round, samples=round.samples.replace(track=cut))


def _simultaneous(samples: Samples, units: np.ndarray) -> np.ndarray:
    """(2, P) the units of tracks that one camera saw at the same moment."""
    cameras, count = samples.camera_ids(), units.max() + 1
    known = (samples.track >= 0) & (cameras >= 0) & np.isfinite(samples.time)
    starts, ends, homes = np.full(count, np.inf), np.full(count, -np.inf), np.full(count, -1)
    np.minimum.at(starts, units[known], samples.time[known])
    np.maximum.at(ends, units[known], samples.time[known])
    homes[units[known]] = cameras[known]
    order = np.lexsort((starts, homes))[np.count_nonzero(homes < 0) :]
    pairs = [np.empty((2, 0), np.int64)]
    for step in range(1, min(_MOST_AT_ONCE, len(order))):
        early, late = order[:-step], order[step:]
        # One track may end in the tick of the clock in which the next begins.
        meet = (starts[late] < ends[early]) | (starts[late] == starts[early])
        if not (meet := meet & (homes[early] == homes[late])).any():
            break
        pairs.append(np.stack([early[meet], late[meet]]))
    return np.hstack(pairs)


def _kept_apart(samples: Samples, draft: Draft) -> Evidence:
    apart = _simultaneous(samples, draft.units)
    # Wrong times would forbid a camera's look-alike tracks as often as any two of its tracks.
    homes = np.zeros(len(draft.groups), np.int64)
    homes[draft.units] = samples.camera_ids() + 1

    def pairs_within(keys: np.ndarray) -> float:
        sizes = np.unique(keys[homes > 0], return_counts=True)[1]
        return float((sizes * (sizes - 1.0)).sum() / 2)

    alike = np.count_nonzero(draft.groups[apart[0]] == draft.groups[apart[1]])
    by_chance = apart.shape[1] / max(pairs_within(homes), 1)
    pairs_alike = pairs_within(draft.groups * (homes.max() + 1) + homes)
    wrong = alike >= 20 and alike > 0.7 * by_chance * pairs_alike and alike > 0.25 * pairs_alike
    return Evidence(apart=None if wrong else apart)


def _is_constant(times: np.ndarray) -> bool:
    return len(np.unique(times[np.isfinite(times)])) < 2


class SameMoment(Stage):
    """Two tracks that one camera sees at the same moment are two people."""

    step = Step.EDIT

    def __call__(self, round: Round) -> Round:
        if round.samples.track.max() < 0 or _is_constant(round.samples.time):
            return round
        return replace(round, edits=(*round.edits, partial(_kept_apart, round.samples)))
