"""Frames of one video track, which would otherwise fill each other's neighbour lists."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from .arrays import label_sums, members_of, renumber
from .correction import Correction
from .pseudo_labels import PseudoLabels


def units_of(tracks: np.ndarray) -> np.ndarray:
    """(N,) numbers from 0: one for each track, and one for each sample whose track is -1."""
    return renumber(np.where(tracks < 0, tracks.max() + 1 + np.arange(len(tracks)), tracks))


def spread_frames(tracks: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The ascending indexes of the frames worth keeping: about sqrt(n) of a track's n.

    They are evenly spaced from its first moment to its last, and at least four. Where times are
    known, two a second stay, up to 32, so that a change of person shows.
    """
    kept = []
    for frames in members_of(units_of(tracks)):
        timely = min(2 * np.nan_to_num(np.ptp(times[frames])) + 1, 32)
        count = min(int(np.ceil(max(np.sqrt(len(frames)), timely, 4))), len(frames))
        in_order = frames[np.argsort(times[frames], kind='stable')]
        kept.append(in_order[np.linspace(0, len(frames) - 1, count).round().astype(int)])
    return np.sort(np.concatenate(kept))


def label_tracks(
    labeler: Callable[..., PseudoLabels],
    features: Tensor,
    cameras: np.ndarray,
    correction: Correction | None,
    tracks: np.ndarray,
) -> PseudoLabels:
    """Label each track's mean feature, and give all its frames that label.

    ``tracks`` is (N,), and -1 for a sample that is in none.
    """
    track_of = units_of(tracks)
    first = np.unique(track_of, return_index=True)[1]
    means = label_sums(features, torch.tensor(track_of, device=features.device))
    if correction:
        correction.check_count(len(tracks))
    return labeler(means, cameras[first], correction and correction.take(first)).take(track_of)
