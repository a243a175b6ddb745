"""Same person or not: a similarity threshold from labelled pairs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, check_range


class Threshold(NamedTuple):
    """Pairs whose similarity is above ``value`` count as one person."""

    value: float
    false_match_rate: float  #: The share of different-person pairs above it.
    true_match_rate: float  #: The share of same-person pairs above it.


def match_threshold(similarities: ArrayLike, same: ArrayLike, false_match_rate: float) -> Threshold:
    """The lowest threshold at which at most ``false_match_rate`` of the different pairs match.

    Args:
        similarities: (N,) one for each pair.
        same: (N,) whether each pair shows one person.
        false_match_rate: A share, such as 0.01. It takes at least its inverse in different pairs.
    """
    rate = check_range('The false-match rate', false_match_rate, 1e-12, 0.999)
    scores, matching = np.asarray(similarities), np.asarray(same, bool)
    impostors, genuine = np.sort(scores[~matching])[::-1], scores[matching]
    allowed = math.floor(rate * len(impostors) + 1e-9)
    if not allowed or not len(genuine):
        raise InputError(
            f'A false-match rate of {rate} needs at least {math.ceil(1 / rate):,} pairs of '
            f'different people and one of the same. There are {len(impostors):,} and '
            f'{len(genuine):,}.'
        )
    value = impostors[allowed]
    return Threshold(
        float(value), float((impostors > value).mean()), float((genuine > value).mean())
    )
