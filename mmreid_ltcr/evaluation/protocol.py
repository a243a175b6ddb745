"""From one labelled set to its queries and its gallery."""

import numpy as np

from ..errors import InputError
from .retrieval import evaluate_retrieval


def score_samples(
    features: np.ndarray,
    people: np.ndarray,
    cameras: np.ndarray,
    is_query: np.ndarray,
    rerank: bool = False,
) -> dict[str, float]:
    """The scores and counts of ``evaluate_retrieval``, for (N,) columns.

    Person -1 is a stranger to everyone. Without a query, each image is one, among all the others.
    """
    if is_query.all():
        raise InputError('Every image is a query, which leaves no gallery. Mark fewer, or none.')
    people = np.where(people < 0, -2 - np.arange(len(people)), people)
    queries, places = (is_query, None) if is_query.any() else (~is_query, np.arange(len(people)))
    sides = [
        values[side] for values in (features, people, cameras) for side in (queries, ~is_query)
    ]
    scores = evaluate_retrieval(*sides, rerank=rerank, places=places)  # type: ignore[misc]
    return {**scores, **scores.counts}
