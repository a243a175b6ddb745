"""Same person or not: a similarity threshold from labelled pairs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtr

from ..errors import InputError, check_range

#: How often a threshold may miss the rate that it promises.
RISK = 0.05


class Threshold(NamedTuple):
    """Pairs whose similarity is above ``value`` count as one person."""

    value: float
    false_match_rate: float  #: The share of the given different-person pairs above it.
    true_match_rate: float  #: The share of the given same-person pairs above it.


def _redundancy(impostors: np.ndarray, people: np.ndarray, rate: float) -> float:
    """How many of these pairs tell as much as one independent pair, given their (P, 2) people.

    Someone who resembles others does so in all their pairs. This is the variance of the count of
    high scores, summed by person (Aronow et al., 2015), over that of independent pairs.
    """
    high = impostors > np.quantile(impostors, 1 - min(max(rate, 10 / len(impostors)), 0.5))
    surplus = high - high.mean()
    couples = np.unique(np.sort(people), axis=0, return_inverse=True)[1].ravel()
    by_person = np.bincount(people.ravel(), surplus.repeat(2))
    variance = (by_person**2).sum() - (np.bincount(couples, surplus) ** 2).sum()
    return max(variance / max((surplus**2).sum(), 1e-9), 1)


def match_threshold(
    similarities: ArrayLike,
    same: ArrayLike,
    false_match_rate: float,
    images: np.ndarray | None = None,
) -> Threshold:
    """The lowest threshold that keeps ``false_match_rate`` on new pairs, with 95% confidence.

    Args:
        similarities: (P,) one for each pair.
        same: (P,) whether each pair shows one person.
        false_match_rate: A share. For 0.01 it takes 299 independent pairs of different people.
        images: (P, 2) numbers for each pair's images. Pairs that share people then count less.
    """
    rate = check_range('The false-match rate', false_match_rate, 1e-12, 0.999)
    scores, matching = np.asarray(similarities, float), np.asarray(same, bool)
    if scores.shape != matching.shape or not np.isfinite(scores).all():
        raise InputError('Give one finite similarity and one truth for each pair.')
    impostors, genuine = scores[~matching], scores[matching]
    worth, needed = len(impostors), math.ceil(math.log(RISK) / math.log1p(-rate))
    if images is not None and worth:
        links = coo_matrix((np.ones(len(genuine)), images[matching].T), [images.max() + 1] * 2)
        people = connected_components(links, directed=False)[1][images[~matching]]
        worth = int(worth / _redundancy(impostors, people, rate))
    worth = worth if len(distinct := np.unique(impostors)) >= needed else min(worth, len(distinct))
    if worth < needed or not len(genuine):
        fewer = f' They repeat people, so the former count as {worth:,}.' * (worth < len(impostors))
        raise InputError(
            f'A false-match rate of {rate} needs at least {needed:,} pairs of different people and '
            f'one of the same. There are {len(impostors):,} and {len(genuine):,}.{fewer}'
        )
    # A threshold with too high a true rate lets so few pairs through with a chance under RISK.
    allowed = np.count_nonzero(bdtr(np.arange(int(rate * worth) + 1), worth, rate) <= RISK) - 1
    value = np.sort(impostors)[::-1][allowed * len(impostors) // worth]
    return Threshold(
        float(value), float((impostors > value).mean()), float((genuine > value).mean())
    )
