"""The batch-hard triplet loss (Hermans et al., 2017)."""

import torch
from torch import Tensor, nn

from ...errors import check_range
from ...registry import MODELS
from ..batch import Targets, gather


def _hardest(features: Tensor, positive: Tensor, negative: Tensor) -> tuple[Tensor, Tensor]:
    """(B,) indexes of each anchor's farthest positive and nearest negative."""
    with torch.no_grad():
        centred = features - features.mean(dim=0)
        distances = torch.cdist(centred, centred)
    return distances.where(positive, -1).argmax(dim=1), distances.where(negative, torch.inf).argmin(
        dim=1
    )


@MODELS.register_module()
class BatchHardTripletLoss(nn.Module):
    """mean(max(0, margin + d(anchor, farthest positive) - d(anchor, nearest negative))).

    Triplets are mined over the global batch. The mean is over the anchors that have both a
    positive and a negative; a batch without any gives 0, with gradients of 0.

    Args:
        margin: In Euclidean distance. ``None`` is the soft margin, log(1 + exp(d_pos - d_neg)).
        normalize: Whether to scale the features to length 1 first.
        before_neck: Whether to use the features before ``BNNeck``'s BatchNorm.
        loss_weight: Scales the loss.
    """

    def __init__(
        self,
        margin: float | None = 0.3,
        normalize: bool = False,
        before_neck: bool = False,
        loss_weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.margin = None if margin is None else check_range('margin', margin, 0)
        self.normalize = normalize
        #: Which of the neck's outputs ``ReIDHead`` passes.
        self.stage = 0 if before_neck else -1
        self.loss_weight = check_range('loss_weight', loss_weight, 0)

    def forward(self, features: Tensor, targets: Targets) -> Tensor:
        features = gather(nn.functional.normalize(features) if self.normalize else features)
        labels = gather(targets['gt_label'])
        labelled = (labels[:, None] >= 0) & (labels >= 0)
        negative = labelled & (labels[:, None] != labels)
        positive = (labelled & ~negative).fill_diagonal_(False)
        # The norm of a difference has gradient 0 for copies, where a square root's is infinite.
        far, near = (
            (features - features.index_select(0, others)).norm(dim=1)
            for others in _hardest(features, positive, negative)
        )
        if self.margin is None:
            losses = nn.functional.softplus(far - near)
        else:
            losses = (self.margin + far - near).relu()
        anchors = positive.any(dim=1) & negative.any(dim=1)
        return self.loss_weight * (losses * anchors).sum() / anchors.sum().clamp_min(1)
