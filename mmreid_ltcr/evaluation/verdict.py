"""Whether training helped, without labels: each model is tested on pairs that the other is sure of."""

from typing import NamedTuple

#: The false-match rates for which a checkpoint keeps a threshold.
RATES = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


class Verdict(NamedTuple):
    word: str  #: ``'better'``, ``'no clear change'`` or ``'worse'``.
    text: str  #: The same in plain words, with the evidence.


def compare_models(start, trained, held, samples, cameras) -> Verdict:
    return Verdict('no clear change', '')
