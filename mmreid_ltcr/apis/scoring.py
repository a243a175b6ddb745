"""Scores and thresholds from a few labelled images."""

import numpy as np

from ..evaluation.protocol import score_samples
from ..evaluation.verification import Threshold, match_threshold
from ..samples import Samples
from ..storage.atomic import StrPath
from ..tables.crops import list_crops
from ..tables.pairs import read_pairs
from .embedding_files import embed_samples
from .inferencer import ReIDInferencer


def score_images(
    model: ReIDInferencer, table: StrPath, cameras: str | None = None, rerank: bool = False
) -> dict[str, float]:
    """Retrieval scores on a CSV file with a ``person`` column. See ``ReIDMetric``."""
    samples, people, is_query = list_crops(table, cameras, 'test')
    vectors = embed_samples(model, samples)
    return score_samples(vectors, people, samples.camera_ids(), is_query, rerank)


def threshold_from_pairs(
    model: ReIDInferencer, table: StrPath, false_match_rate: float
) -> Threshold:
    """``match_threshold`` for a CSV file with the columns ``first``, ``second`` and ``same``."""
    paths, places, same = read_pairs(table)
    vectors = embed_samples(model, Samples(path=paths))
    similarities = np.array([vectors[one] @ vectors[other] for one, other in places])
    return match_threshold(similarities, same, false_match_rate, places)
