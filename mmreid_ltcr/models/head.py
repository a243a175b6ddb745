"""The head, which hands features rather than logits to its losses."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from ..errors import InputError
from ..registry import MODELS
from .batch import Targets, targets_of


def full_precision(features: Tensor) -> Tensor:
    """(B, D) features in at least float32."""
    return features.flatten(1).to(torch.promote_types(features.dtype, torch.float32))


def embedding_of(feats: Sequence[Tensor]) -> Tensor:
    """(B, D) unit vectors from the last output of a neck."""
    rows = full_precision(feats[-1])  # OpenCV misreads the graph of torch's own normalize.
    return rows / torch.linalg.vector_norm(rows, dim=1, keepdim=True).clamp_min(1e-12)


@MODELS.register_module()
class ReIDHead(BaseModule):
    """Applies losses when training, and gives embeddings when predicting.

    It fits ``ReIDModel`` and mmpretrain's ``ImageClassifier``.

    Args:
        losses: Loss configs by name, each logged as ``loss_<name>``. ``None`` switches one off.
    """

    def __init__(self, losses: Mapping[str, dict | None] | None = None) -> None:
        super().__init__()
        built = {name: MODELS.build(loss) for name, loss in (losses or {}).items() if loss}
        self.losses = nn.ModuleDict(built)
        #: The last step's embeddings and targets, for ``MemoryUpdateHook``.
        self.kept: tuple[Tensor, Targets] | None = None

    def forward(self, feats: Sequence[Tensor]) -> Tensor:
        return embedding_of(feats)

    def loss(self, feats: Sequence[Tensor], data_samples: Any) -> dict[str, Tensor]:
        if not self.losses:
            raise InputError(
                'ReIDHead has no loss to train with. Give it, for example, '
                "losses=dict(triplet=dict(type='mmreid_ltcr.BatchHardTripletLoss'))."
            )
        targets = targets_of(data_samples, feats[-1].device)
        with torch.autocast(feats[-1].device.type, enabled=False):
            self.kept = embedding_of(feats).detach(), targets
            return {
                f'loss_{name}': loss(full_precision(feats[getattr(loss, 'stage', -1)]), targets)
                for name, loss in self.losses.items()
            }

    def predict(self, feats: Sequence[Tensor], data_samples: Any = None) -> list[dict[str, Any]]:
        """For each image, its ``embedding`` and whatever targets it came with."""
        targets = targets_of(data_samples, torch.device('cpu'))
        columns: dict[str, Any] = {name: values.tolist() for name, values in targets.items()}
        columns['embedding'] = embedding_of(feats)
        return [dict(zip(columns, row)) for row in zip(*columns.values())]
