"""Keeping a camera's look out of the clusters."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor

from .arrays import cluster_sizes, members_of, renumber
from .encoding import mean_of_rows, softmax_encoding
from .jaccard import Jaccard
from .neighbours import nearest_neighbours, places_in_return, search
from .tracks import units_of

#: A camera with fewer images tells nothing reliable about its look.
MIN_IMAGES = 30


def cameras_help(cameras: np.ndarray, part: str) -> bool:
    """Whether two cameras have enough images. If not, warn that ``part`` steps aside."""
    if np.count_nonzero(cluster_sizes(cameras) >= MIN_IMAGES) >= 2:
        return True
    warnings.warn(
        f'{part} steps aside: it needs two cameras with at least {MIN_IMAGES} images each.',
        stacklevel=2,
    )
    return False


def standardise(features: Tensor, cameras: np.ndarray) -> Tensor:
    """Unit rows, after all cameras have been given mean 0 and one spread in every dimension.

    That is their average spread, so dimensions keep their weights. An unknown camera, or one
    with few images, is taken to have the whole set's mean and spread.
    """
    result, overall = torch.empty_like(features), torch.std_mean(features, dim=0)
    average = torch.zeros_like(features[0])
    for camera, members in enumerate(members_of(cameras + 1), -1):
        rows, own = features[members], camera >= 0 and len(members) >= MIN_IMAGES
        spread, mean = torch.std_mean(rows, dim=0) if own else overall
        result[members] = (rows - mean) / (spread + 1e-6)
        average += spread * len(members) / len(features)
    return torch.nn.functional.normalize(result * average)


def without_one_camera_clusters(
    labels: np.ndarray, cameras: np.ndarray, least: float = 0.5
) -> np.ndarray:
    """Make outliers of the clusters that one camera saw, if the others hold ``least`` of all."""
    cameras = units_of(cameras)  # An unknown camera may be any.
    clustered, count = labels >= 0, cameras.max() + 1
    views = np.bincount(np.unique(labels[clustered] * count + cameras[clustered]) // count)
    sizes = cluster_sizes(labels)
    if sizes[views > 1].sum() <= least * sizes.sum() or np.count_nonzero(views > 1) < 2:
        return labels
    return renumber(np.where(np.append(views > 1, False)[labels], labels, -1))


def _lists_by_camera(
    features: Tensor, cameras: np.ndarray, within: int, across: int
) -> list[np.ndarray]:
    """Each sample's nearest in its own camera and in the others. Short lists end in itself."""
    own = np.arange(len(features), dtype=np.int32)[:, None]
    same, other = np.repeat(own, within, axis=1), np.repeat(own, across, axis=1)
    if len(unknown := np.flatnonzero(cameras < 0)):
        found = search(features[unknown], features, min(across + 1, len(own)))[:, 1:]
        other[unknown, : found.shape[1]] = found
    for members in members_of(renumber(cameras)):
        rest = np.setdiff1d(own, members)
        same[members, : len(members)] = members[nearest_neighbours(features[members], within)]
        found = search(features[members], features[rest], min(across, len(rest)))
        other[members, : len(rest)] = rest[found]
    return [same, other]


def camera_aware_encoding(
    features: Tensor, cameras: np.ndarray, within: int = 6, across: int = 21
) -> csr_matrix:
    """The encoding of CA-Jaccard (Chen et al., CVPR 2024), for ``Jaccard``.

    Reciprocal sets are found separately within and across cameras, and are not expanded. Rows are
    averaged over the 2 nearest in the same camera and the 4 nearest in others.
    """
    same, other = _lists_by_camera(features, cameras, within, across)
    reciprocal = np.hstack([places_in_return(x, x.shape[1]) < x.shape[1] for x in (same, other)])
    rows, places = np.nonzero(reciprocal)
    pairs = rows, np.hstack([same, other])[rows, places]
    sets = csr_matrix((np.ones(len(rows), bool), pairs), (len(features), len(features)))
    encoding = softmax_encoding(features.cpu().numpy(), sets)
    return mean_of_rows(encoding, np.hstack([same[:, :2], other[:, :4]]))


@dataclass(frozen=True)
class CameraHandling:
    """What a labeler does with camera ids. All of it steps aside without two usable cameras."""

    standardise: bool = False  #: Standardise the features per camera before clustering.
    aware_jaccard: bool = False  #: Cluster on camera-aware Jaccard distances.
    drop_one_camera_clusters: bool = False  #: See ``without_one_camera_clusters``.

    def for_cameras(self, cameras: np.ndarray) -> CameraHandling:
        """What can be done with these cameras: all that was asked for, or nothing."""
        nothing = CameraHandling()
        return self if self == nothing or cameras_help(cameras, 'Camera handling') else nothing

    def features(self, features: Tensor, cameras: np.ndarray) -> Tensor:
        """The features to cluster."""
        return standardise(features, cameras) if self.standardise else features

    def jaccard(self, features: Tensor, cameras: np.ndarray) -> Jaccard | None:
        """The distances to use in the place of the plain Jaccard ones, if any."""
        return Jaccard(camera_aware_encoding(features, cameras)) if self.aware_jaccard else None

    def labels(self, labels: np.ndarray, cameras: np.ndarray) -> np.ndarray:
        """The clusters to keep."""
        dropping = self.drop_one_camera_clusters
        return without_one_camera_clusters(labels, cameras) if dropping else labels
