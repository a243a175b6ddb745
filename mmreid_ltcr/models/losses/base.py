"""What ``MemoryUpdateHook`` asks of a loss that keeps memory banks."""

from abc import ABC, abstractmethod

import numpy as np
from torch import Tensor, nn

from ...clustering import PseudoLabels
from ..batch import Targets


class MemoryLoss(nn.Module, ABC):
    """A loss whose banks are rebuilt before each epoch and updated after each step."""

    @abstractmethod
    def rebuild(self, features: Tensor, pseudo: PseudoLabels, cameras: np.ndarray) -> None:
        """Start from the training set's (N, D) unit features, labels and (N,) camera indexes."""

    @abstractmethod
    def update(self, features: Tensor, targets: Targets) -> None:
        """Follow the global batch's (B, D) unit features."""
