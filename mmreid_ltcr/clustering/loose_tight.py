"""LTCR's round of clustering."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from torch import Tensor

from ..errors import InputError, check_count, check_range
from .arrays import renumber
from .cameras import CameraHandling
from .correction import Correction
from .credibility import Credibility
from .encoding import reciprocal_encoding
from .jaccard import Jaccard
from .labeler import Labeler
from .neighbours import nearest_neighbours
from .pseudo_labels import PseudoLabels
from .radius import RADII, RadiusSearch, is_degenerate
from .silhouette import separation
from .spectral import spectral_parts


class LooseTightLabeler(Labeler):
    """Loose and tight DBSCAN clusters, their silhouettes, and the next round's correction.

    Memory is O(N k), for the largest k of ``silhouette_ks`` that a cluster needs.

    Args:
        eps: The loose radius. ``'auto'`` tries 0.2 to 0.75 in steps of 0.05 and keeps the one
            with the largest sum of silhouettes.
        tight_eps: The tight radius. By default it is ``eps - tight_gap``, and it never exceeds
            ``eps``.
        tight_gap: See ``tight_eps``.
        min_samples: Neighbours, itself included, that make a sample a core sample.
        k1: The size of the reciprocal neighbourhood.
        k2: How many nearest encodings are averaged.
        silhouette_ks: The values of k1 among which a cluster's size chooses (Eq. 8).
        correct: Whether to make a correction for the next round.
        correction_base: The paper's lambda (Eq. 4 and 6).
        split_parts: How many parts spectral clustering cuts each cluster in.
        credibility: Arguments of ``Credibility``, even none, add SMCC's choice of samples.
        cameras: Arguments of ``CameraHandling``. The paper uses no cameras.
    """

    def __init__(
        self,
        eps: float | Literal['auto'] = 'auto',
        tight_eps: float | None = None,
        tight_gap: float = 0.15,
        min_samples: int = 4,
        k1: int = 30,
        k2: int = 6,
        silhouette_ks: Sequence[int] = (30, 60, 90),
        correct: bool = True,
        correction_base: float = 200,
        split_parts: int = 3,
        credibility: Mapping[str, Any] | None = None,
        cameras: Mapping[str, bool] | None = None,
    ) -> None:
        self.radii = RADII if eps == 'auto' else (check_range("eps, unless 'auto',", eps, 0, 0.99),)
        self.tight_eps = tight_eps and check_range('tight_eps', tight_eps, 0, max(self.radii))
        self.tight_gap = check_range('tight_gap', tight_gap, 0, 1)
        self.min_samples = check_count('min_samples', min_samples)
        self.k1, self.k2 = check_count('k1', k1, 2), check_count('k2', k2)
        self.silhouette_ks = sorted(check_count('silhouette_ks', k, 2) for k in silhouette_ks)
        if not self.silhouette_ks:
            raise InputError('silhouette_ks needs at least one value, such as (30,).')
        self.correct = correct
        self.correction_base = check_range('correction_base', correction_base, 1)
        self.split_parts = check_count('split_parts', split_parts)
        self.credibility = None if credibility is None else Credibility(**credibility)
        self.cameras = CameraHandling(**cameras or {})
        self.max_copies = max(self.k1, self.min_samples)

    @staticmethod
    def sizes_for(count: int, largest: int = 30) -> dict[str, Any]:
        """``k1``, ``k2`` and ``silhouette_ks`` that suit ``count`` samples, however few."""
        k1 = int(np.clip(count // 8, 4, largest))
        return {'k1': k1, 'k2': min(k1 // 3 + 1, 6), 'silhouette_ks': (k1, 2 * k1, 3 * k1)}

    def label(
        self, features: Tensor, cameras: np.ndarray, correction: Correction | None
    ) -> PseudoLabels:
        handling = self.cameras.for_cameras(cameras)
        features = handling.features(features, cameras)
        tested = self.credibility.kcp_k + 1 if self.credibility else 0
        k = max(self.k1, self.k2, tested, *self.silhouette_ks)
        rows, neighbours = features.cpu().numpy(), nearest_neighbours(features, k)

        def encode(k1: int) -> Jaccard:
            return Jaccard(reciprocal_encoding(rows, neighbours, k1, self.k2))

        jaccard = handling.jaccard(features, cameras) or encode(self.k1)
        search = RadiusSearch(jaccard, self.radii, self.min_samples, correction)
        eps = search.best()
        tight_eps = self._tight_radius(eps)
        labels = handling.labels(search.labels(eps), cameras)
        apart = separation(
            lambda k: jaccard if k == self.k1 else encode(k), self.silhouette_ks, labels
        )
        next_correction = None
        if self.correct:
            parts = spectral_parts(jaccard, labels, self.split_parts)
            next_correction = Correction.from_clusters(labels, parts, apart, self.correction_base)
        return PseudoLabels(
            labels,
            tight_labels=renumber(np.where(labels >= 0, search.labels(eps, tight_eps), -1)),
            silhouette=apart.silhouette,
            credible=self.credibility(rows, neighbours, labels) if self.credibility else None,
            correction=next_correction,
            eps=eps,
            tight_eps=tight_eps,
            advice=self._advice(jaccard, correction) if is_degenerate(labels) else '',
        )

    def _tight_radius(self, eps: float) -> float:
        if self.tight_eps is None:
            return round(max(eps - self.tight_gap, 0), 6)
        return min(self.tight_eps, eps)

    def _advice(self, jaccard: Jaccard, correction: Correction | None) -> str:
        if len(self.radii) == 1:
            search = RadiusSearch(jaccard, RADII, self.min_samples, correction)
            if not is_degenerate(search.labels(eps := search.best())):
                return f"Set the labeler's eps to {eps}, or to 'auto'."
        return (
            f'No radius separates these {jaccard.count} samples well. Use more varied images or '
            f"better weights; for a small set, lower the labeler's k1 (now {self.k1})."
        )
