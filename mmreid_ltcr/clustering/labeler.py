"""What every labeler does before and after its own work."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from .arrays import Features, camera_numbers, places_in_group, unit_rows
from .correction import Correction
from .pseudo_labels import PseudoLabels


def representatives(features: np.ndarray, limit: int) -> np.ndarray:
    """(N,) the row that stands for each row: itself, or past ``limit`` copies the first copy."""
    digests = np.fromiter((hash(row.tobytes()) for row in features), np.int64, len(features))
    _, first, groups = np.unique(digests, return_index=True, return_inverse=True)
    return np.where(places_in_group(groups) < limit, np.arange(len(groups)), first[groups])


class Labeler(ABC):
    """A pure function from features to ``PseudoLabels``. Subclasses implement ``label``."""

    #: Copies of a row beyond this many take the first copy's label without being clustered.
    #: Every pair of them would otherwise be an edge of the graph.
    max_copies = 30

    def __call__(
        self,
        features: Features,
        camera_ids: Tensor | ArrayLike | None = None,
        correction: Correction | None = None,
    ) -> PseudoLabels:
        """Label the samples.

        Args:
            features: (N, D) array or tensor of any float type. It is normalised here.
            camera_ids: (N,) numbers or names; -1 or empty text where unknown.
            correction: The previous round's ``PseudoLabels.correction``.
        """
        rows = unit_rows(features)
        cameras = camera_numbers(camera_ids, len(rows))
        cameras = cameras if cameras.max() >= 0 else np.zeros_like(cameras)
        if correction:
            correction.check_count(len(rows))
        kept, source = np.unique(
            representatives(rows.cpu().numpy(), self.max_copies), return_inverse=True
        )
        if len(kept) == len(rows):
            return self.label(rows, cameras, correction)
        pseudo = self.label(rows[kept], cameras[kept], correction and correction.take(kept))
        return pseudo.take(source)

    @abstractmethod
    def label(
        self, features: Tensor, cameras: np.ndarray, correction: Correction | None
    ) -> PseudoLabels:
        """Label (N, D) float32 unit rows. ``cameras`` is -1 where unknown, or all 0 if all are."""
