"""The inter-camera proxy loss (Wang et al., AAAI 2021)."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...clustering import PseudoLabels
from ...clustering.arrays import renumber
from ...clustering.cameras import cameras_help
from ...errors import check_count, check_range
from ...registry import MODELS
from ..batch import Targets
from ..memory import MemoryBank, weighted_centroids
from .base import MemoryLoss


@MODELS.register_module()
class CameraProxyLoss(MemoryLoss):
    """Pulls a sample to its cluster as every camera sees it.

    A proxy is the centroid of one cluster in one camera. The loss is the mean cross-entropy of the
    own cluster's proxies, among those and the hardest others. Without two usable cameras it is 0.

    Args:
        loss_weight: Scales the loss.
        temperature: Divides the cosines.
        negatives: How many of the other clusters' proxies take part.
        momentum: See ``MemoryBank``.
    """

    def __init__(
        self,
        loss_weight: float = 0.5,
        temperature: float = 0.07,
        negatives: int = 50,
        momentum: float = 0.1,
    ) -> None:
        super().__init__()
        self.loss_weight = check_range('loss_weight', loss_weight, 0)
        self.temperature = check_range('temperature', temperature, 1e-4)
        self.negatives = check_count('negatives', negatives)
        self.bank = MemoryBank(momentum)

    def rebuild(self, features: Tensor, pseudo: PseudoLabels, cameras: np.ndarray) -> None:
        self._active = cameras_help(cameras, type(self).__name__)
        self._cameras = (
            int(cameras.max()) + 2
        )  # A cluster's images of no known camera share one more.
        keys = np.where(pseudo.labels >= 0, pseudo.labels * self._cameras + cameras + 1, -1)
        self._keys = torch.tensor(np.unique(keys[keys >= 0]), device=features.device)
        proxies = torch.tensor(renumber(keys), device=features.device)
        self.bank.reset(weighted_centroids(features, proxies))

    def update(self, features: Tensor, targets: Targets) -> None:
        keys = targets['gt_label'] * self._cameras + targets['camera_index'] + 1
        self.bank.update(features, torch.searchsorted(self._keys, keys))

    def forward(self, features: Tensor, targets: Targets) -> Tensor:
        logits = normalize(features) @ self.bank.centroids.T / self.temperature
        own = self._keys // self._cameras == targets['gt_label'][:, None]
        hardest = logits.where(~own, -torch.inf).topk(min(self.negatives, logits.shape[1])).values
        total = torch.cat([logits.where(own, -torch.inf), hardest], dim=1).logsumexp(dim=1)
        losses = total - (logits * own).sum(dim=1) / own.sum(dim=1)
        return self.loss_weight * self._active * losses.mean()
