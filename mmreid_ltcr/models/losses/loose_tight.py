"""LTCR's loss, of which Cluster Contrast's is a special case."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from ...clustering import PseudoLabels
from ...errors import check_range
from ...registry import MODELS
from ..batch import Targets
from ..memory import MemoryBank, weighted_centroids
from .base import MemoryLoss


@MODELS.register_module()
class LooseTightContrastiveLoss(MemoryLoss):
    """Eq. 9: beta * mean(s * CE_loose + (1 - s) * CE_tight), where s is the silhouette.

    A sample in no tight cluster gets CE_loose at weight 1.

    Args:
        beta: Scales the loss.
        temperature: Divides the cosines.
        regularise: Whether to use the tight clusters. Without them the loss is beta * CE_loose.
        weighted_centroids: Whether banks start from silhouette-weighted means, or plain ones.
        momentum: See ``MemoryBank``.
        update: See ``MemoryBank``.
    """

    def __init__(
        self,
        beta: float = 4.0,
        temperature: float = 0.05,
        regularise: bool = True,
        weighted_centroids: bool = True,
        momentum: float = 0.1,
        update: str = 'mean',
    ) -> None:
        super().__init__()
        self.beta = check_range('beta', beta, 0)
        self.temperature = check_range('temperature', temperature, 1e-4)
        self.regularise, self.weighted_centroids = regularise, weighted_centroids
        self.loose, self.tight = MemoryBank(momentum, update), MemoryBank(momentum, update)
        self._has_tight = False

    def rebuild(self, features: Tensor, pseudo: PseudoLabels, cameras: np.ndarray) -> None:
        arrays = {n: torch.tensor(a, device=features.device) for n, a in pseudo.arrays().items()}
        weights = arrays.get('silhouette') if self.weighted_centroids else None
        self.loose.reset(weighted_centroids(features, arrays['labels'], weights))
        tight_labels = arrays.get('tight_labels') if self.regularise else None
        self._has_tight = tight_labels is not None and bool(tight_labels.max() >= 0)
        if tight_labels is not None:
            self.tight.reset(weighted_centroids(features, tight_labels, weights))

    def update(self, features: Tensor, targets: Targets) -> None:
        self.loose.update(features, targets['gt_label'])
        if self._has_tight:
            self.tight.update(features, targets['tight_label'])

    def _contrast(self, features: Tensor, bank: MemoryBank, labels: Tensor) -> Tensor:
        """(B,) cross-entropy of each feature against the bank; 0 for label -1."""
        logits = features @ bank.centroids.T / self.temperature
        return cross_entropy(logits, labels, reduction='none', ignore_index=-1)

    def forward(self, features: Tensor, targets: Targets) -> Tensor:
        features = normalize(features)
        losses = self._contrast(features, self.loose, targets['gt_label'])
        if self._has_tight:
            s = torch.where(targets['tight_label'] >= 0, targets['silhouette'], 1)
            tight = self._contrast(features, self.tight, targets['tight_label'])
            losses = s * losses + (1 - s) * tight
        return self.beta * losses.mean()
