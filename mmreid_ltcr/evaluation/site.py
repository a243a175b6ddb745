"""What a site's unlabelled crops tell of how to use a model there."""

import numpy as np
import torch

from ..clustering.arrays import members_of, unit_rows
from ..clustering.matching.centring import shared_offset

#: The false-match rates for which a checkpoint keeps a threshold.
RATES = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def stranger_thresholds(
    rows: np.ndarray, held: np.ndarray, people: np.ndarray
) -> dict[float, float]:
    """For each of ``RATES`` that has pairs enough, the cosine that so few strangers reach.

    Args:
        rows: (N, D) unit embeddings.
        held: (N,) whether a row was held out of training.
        people: (N,) pseudo-labels, in which an outlier has its own.
    """
    others = np.random.default_rng(0).permutation(len(rows))[:4000]
    cosines = (rows[held] @ rows[others].T)[people[held][:, None] != people[others]]
    # The clusters have swallowed the strangers that look most alike, so aim at half the rate.
    return {r: float(np.quantile(cosines, 1 - r / 2)) for r in RATES if r * len(cosines) >= 30}


def camera_offsets(rows: np.ndarray, cameras: np.ndarray) -> np.ndarray:
    """(C, D) what each camera 0..max adds to the (N, D) unit embeddings of everyone it sees."""
    points = unit_rows(rows)
    overall = shared_offset(points)
    rest = torch.nn.functional.normalize(points - overall)
    scale = (points - overall).norm(dim=1).mean()
    looks = [
        scale * shared_offset(rest[own]) * len(own) / (len(own) + 30) for own in members_of(cameras)
    ]
    return torch.stack(looks).numpy()
