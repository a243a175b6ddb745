"""Frames of one video track, which would otherwise fill each other's neighbour lists."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from .arrays import Features, members_of, unit_rows
from .correction import Correction
from .neighbours import listed_distances, nearest_neighbours
from .pseudo_labels import PseudoLabels


def near_duplicate_groups(features: Features, max_distance: float) -> np.ndarray:
    """(N,) groups of samples that chains of steps, each of d <= ``max_distance``, connect."""
    rows = unit_rows(features)
    lists = nearest_neighbours(rows, 16)
    own, places = np.nonzero(listed_distances(rows.numpy(), rows.numpy(), lists) <= max_distance)
    links = csr_matrix((np.ones(len(own), bool), (own, lists[own, places])), (len(rows), len(rows)))
    return connected_components(links, directed=False)[1]


def spread_frames(tracks: np.ndarray) -> np.ndarray:
    """The ascending indexes of the frames worth keeping: sqrt(n), evenly spaced, of a track's n."""
    kept = []
    for frames in members_of(tracks):
        count = int(np.ceil(np.sqrt(len(frames))))
        kept.append(frames[(2 * np.arange(count) + 1) * len(frames) // max(2 * count, 1)])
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
    alone = tracks.max() + 1 + np.arange(len(tracks))
    _, first, track_of = np.unique(
        np.where(tracks < 0, alone, tracks), return_index=True, return_inverse=True
    )
    means = features.new_zeros(len(first), features.shape[1])
    means.index_add_(0, torch.tensor(track_of, device=features.device), features)
    if correction:
        correction.check_count(len(tracks))
    return labeler(means, cameras[first], correction and correction.take(first)).take(track_of)
