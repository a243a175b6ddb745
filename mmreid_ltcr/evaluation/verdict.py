"""Whether training helped, without labels.

Two models and the clothes' histograms together say who is who. That favours neither model, and is
more often right than either. Each model is then scored against it on the held-out crops.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..clustering import MatchingLabeler
from ..clustering.arrays import camera_numbers, unit_rows
from ..clustering.matching.centring import centred
from ..clustering.tracks import units_of

#: In points of mAP. Held-out crops show people whom training saw, which flatters it a little.
_LEAST_GAIN = 4
#: Training on fewer people than this costs accuracy on all others, which no crop here can show.
_FEW_PEOPLE = 30
_MOST_QUERIES = 1000


class Verdict(NamedTuple):
    word: str  #: ``'better'``, ``'no clear change'`` or ``'worse'``.
    text: str  #: The same in plain words, with the evidence.


class Jury(NamedTuple):
    """(N,) each: what the models are scored against."""

    people: np.ndarray  #: Clusters, and -1 for a crop in none.
    cameras: np.ndarray
    units: np.ndarray  #: A crop's track, or the crop itself.


def jury_of(opinions: Iterable[np.ndarray], cameras: np.ndarray, tracks: np.ndarray) -> Jury:
    """Cluster by several (N, any) descriptions of the crops, which have equal weights."""
    cameras = camera_numbers(cameras, len(tracks))
    rows = np.hstack([centred(unit_rows(opinion), cameras).numpy() for opinion in opinions])
    return Jury(MatchingLabeler()(rows, cameras, tracks=tracks).labels, cameras, units_of(tracks))


def _precisions(
    rows: np.ndarray, queries: np.ndarray, people: np.ndarray, views: np.ndarray
) -> np.ndarray:
    """(Q,) average precisions, in percent, for matches from other ``views``. NaN without one."""
    found = np.full(len(queries), np.nan)
    for place, query in enumerate(queries):
        same = people == people[query]
        if (wanted := same & (views != views[query])).any():
            scores = rows @ rows[query]
            right, wrong = np.sort(-scores[wanted]), np.sort(-scores[~same])
            ranks = np.arange(1, len(right) + 1)
            found[place] = 100 * (ranks / (ranks + wrong.searchsorted(right, 'right'))).mean()
    return found


def _scores(models: Iterable[np.ndarray], held: np.ndarray, jury: Jury) -> np.ndarray:
    """(2, K) each model's score on each held-out track or crop that has a match."""
    queries, people = np.flatnonzero(held), units_of(jury.people)
    queries = queries[:: -(-len(queries) // _MOST_QUERIES) or 1]
    for views in (units_of(jury.cameras), jury.units):  # Across cameras, where people cross.
        scores = np.array([_precisions(rows, queries, people, views) for rows in models])
        if (scored := np.isfinite(scores[0])).sum() >= min(10, len(queries) / 2):
            break
    units = np.unique(jury.units[queries[scored]], return_inverse=True)[1]
    return np.array([np.bincount(units, own[scored]) / np.bincount(units) for own in scores])


def compare_models(start: np.ndarray, trained: np.ndarray, held: np.ndarray, jury: Jury) -> Verdict:
    """Judge by two models' (N, any) unit embeddings. ``held`` marks what training never saw."""
    before, after = _scores((start, trained), held, jury)
    gain, error, evidence = 0.0, np.inf, 'Too few held-out crops have a match to score them.'
    if len(before) > 1:
        gain, error = (after - before).mean(), (after - before).std(ddof=1) / len(before) ** 0.5
        evidence = (
            f'On {len(before):,} held-out crops or tracks, its estimated mAP is {after.mean():.0f} '
            f"against the start's {before.mean():.0f}: {gain:+.1f}, give or take {2 * error:.1f}."
        )
    word = 'better' if gain > max(2 * error, _LEAST_GAIN) else 'no clear change'
    if gain < -max(error, 1):
        word = 'worse'
    elif gain < _LEAST_GAIN and (people := jury.people.max() + 1) < _FEW_PEOPLE:
        word = 'worse'
        evidence += (
            f' That is no clear gain, and with only about {people} people it counts as a loss: '
            'training on so few makes a model forget all others.'
        )
    told = {
        'better': 'The trained model is better than its start.',
        'no clear change': 'Training made no clear change.',
        'worse': 'The trained model is worse than its start, so the work dir stands for the start.',
    }
    return Verdict(word, f'Verdict: {word}. {told[word]} {evidence}')
