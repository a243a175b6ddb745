"""Softmax cross-entropy over known identities."""

from torch import Tensor, nn

from ...errors import check_count, check_range
from ...registry import MODELS
from ..batch import Targets


@MODELS.register_module()
class IdentityLoss(nn.Module):
    """Cross-entropy of a linear classifier without bias, for labelled training.

    Args:
        in_channels: The features' dimension.
        num_classes: At least the number of identities in the training set.
        label_smoothing: The share of each target that is spread over all classes.
        loss_weight: Scales the loss.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int,
        label_smoothing: float = 0.1,
        loss_weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.num_classes = check_count('num_classes', num_classes, 2)
        self.classifier = nn.Linear(in_channels, num_classes, bias=False)
        nn.init.normal_(self.classifier.weight, std=0.001)
        self.label_smoothing = check_range('label_smoothing', label_smoothing, 0, 1)
        self.loss_weight = check_range('loss_weight', loss_weight, 0)

    def forward(self, features: Tensor, targets: Targets) -> Tensor:
        return self.loss_weight * nn.functional.cross_entropy(
            self.classifier(features), targets['gt_label'], label_smoothing=self.label_smoothing
        )
