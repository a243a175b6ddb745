"""Scores and thresholds from a few labelled images."""

import numpy as np

from ..errors import InputError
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
    """Retrieval scores on a CSV file with a ``person`` column. See ``ReIDMetric``.

    Where the model knows the file's cameras, ``mAP_with_cameras`` and ``rank1_with_cameras`` are
    added. The standard protocol's scores never use them.
    """
    samples, people, is_query, _ = list_crops(table, cameras, 'test')
    vectors = embed_samples(model, samples.replace(camera=None))
    protocol = people, samples.camera_ids(), is_query, rerank
    scores = score_samples(vectors, *protocol)
    if model.site.cameras and any(samples.camera):
        adjusted = score_samples(model.without_cameras(vectors, samples.camera.tolist()), *protocol)
        scores |= {f'{name}_with_cameras': adjusted[name] for name in ('mAP', 'rank1')}
    return scores


def stored_threshold(model: ReIDInferencer, false_match_rate: float) -> tuple[float, float]:
    """The threshold that training found without labels, and the rate that it aims at."""
    if not (rates := [rate for rate in model.site.thresholds if rate <= false_match_rate]):
        raise InputError(
            f'This model has no threshold for a rate of {false_match_rate}. Only the last '
            'checkpoint of `train --images` keeps some. Give labelled --pairs.'
        )
    return model.site.thresholds[max(rates)], max(rates)


def threshold_from_pairs(
    model: ReIDInferencer, table: StrPath, false_match_rate: float
) -> Threshold:
    """``match_threshold`` for a CSV file with the columns ``first``, ``second`` and ``same``."""
    paths, places, same = read_pairs(table)
    vectors = embed_samples(model, Samples(path=paths))
    similarities = np.array([vectors[one] @ vectors[other] for one, other in places])
    return match_threshold(similarities, same, false_match_rate, places)
