"""The bank of cluster centroids that contrastive losses compare against."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..clustering.arrays import label_sums
from ..errors import InputError, check_choice, check_range


def weighted_centroids(features: Tensor, labels: Tensor, weights: Tensor | None = None) -> Tensor:
    """LTCR's Eq. 11: (C, D) unit centroids of (N, D) features. Label -1 is left out.

    A cluster whose (N,) ``weights`` are all 0 gets its plain mean.
    """
    slots = labels + 1
    if weights is not None:
        totals = label_sums(weights, slots)
        features = features * torch.where(totals[slots] > 0, weights, 1)[:, None]
    return normalize(label_sums(features, slots)[1:])


class MemoryBank(nn.Module):
    """Unit centroids that follow the features with momentum.

    A bank is rebuilt each epoch and changes size, so it is not part of the model's state.

    Args:
        momentum: The share of a centroid that an update keeps.
        update: What a centroid moves towards: the ``'mean'`` of its samples in the batch (LTCR),
            ``'each'`` of them in turn, or the ``'hardest'`` one (both Cluster Contrast).
    """

    def __init__(self, momentum: float = 0.1, update: str = 'mean') -> None:
        super().__init__()
        self.momentum = check_range('momentum', momentum, 0, 1)
        self.rule = check_choice('update', update, ('mean', 'each', 'hardest'))
        self._rows: Tensor | None = None
        #: The most samples of one label in a batch, if known. Counting them waits for the device.
        self.turns: int | None = None

    def reset(self, centroids: Tensor) -> None:
        """Hold these (C, D) centroids."""
        # A spare last row takes the updates of label -1, which a mask would have to wait for.
        self._rows = nn.functional.pad(centroids, (0, 0, 0, 1))

    @property
    def rows(self) -> Tensor:
        if self._rows is None:
            raise InputError(
                'The memory bank is empty. Add a ReclusterHook and a MemoryUpdateHook to fill it.'
            )
        return self._rows

    @property
    def centroids(self) -> Tensor:
        return self.rows[:-1]

    @torch.no_grad()
    def update(self, features: Tensor, labels: Tensor) -> None:
        """Move the centroids of (B,) ``labels`` towards the (B, D) unit ``features``."""
        labels = torch.where(features.isfinite().all(dim=1), labels, -1)
        features = features.nan_to_num(0, 0, 0)
        same = labels[:, None] == labels
        turn = same.tril().sum(dim=1) - 1
        if self.rule == 'each':
            for now in range(self.turns or int((turn * (labels >= 0)).max()) + 1):
                self._move(features, torch.where(turn == now, labels, -1))
        elif self.rule == 'hardest':
            similarity = (features * self.rows[labels]).sum(dim=1)
            hardest = torch.where(same, similarity, torch.inf).argmin(dim=1)
            self._move(features[hardest], torch.where(turn == 0, labels, -1))
        else:
            means = same.to(features.dtype) @ features / same.sum(dim=1, keepdim=True)
            self._move(means, torch.where(turn == 0, labels, -1))

    def _move(self, goals: Tensor, labels: Tensor) -> None:
        """LTCR's Eq. 10: c = normalise(m c + (1 - m) goal), for labels that differ or are -1."""
        self.rows[labels] = normalize(goals.lerp(self.rows[labels], self.momentum))
