"""From a backbone's output to one vector for each image."""

import torch
from torch import Tensor, nn

from ..clustering.arrays import label_sums
from ..errors import InputError, check_choice, check_count
from ..hardware import principal_axes
from ..registry import MODELS
from ..storage.checkpoint import check_match


class GeM(nn.Module):
    """Generalised mean over height and width, with a learnt power (Radenovic et al., 2018)."""

    def __init__(self, power: float = 3.0) -> None:
        super().__init__()
        self.power = nn.Parameter(torch.tensor([power]))

    def forward(self, maps: Tensor) -> Tensor:
        logs = maps.clamp_min(1e-6).log()  # Much faster than pow with a tensor exponent.
        return (logs * self.power).exp().mean(dim=(2, 3)).pow(1 / self.power)


class Whitening(nn.Module):
    """Outside training, shrinks the directions in which one person's images differ.

    This is within-class covariance normalisation (Hatch et al., 2006), with clusters for classes.
    """

    matrix: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer('matrix', torch.eye(channels))

    def forward(self, features: Tensor) -> Tensor:
        return features if self.training else features @ self.matrix

    def reset(self) -> None:
        """Let features pass unchanged."""
        nn.init.eye_(self.matrix)

    def fit(self, features: Tensor, labels: Tensor) -> None:
        """Take (N, D) features that passed unchanged, and their (N,) clusters. Outliers are -1."""
        members, labels = features[labels >= 0], labels[labels >= 0]
        centres = label_sums(members, labels) / labels.bincount()[:, None]
        members -= centres[labels]
        variances, axes = principal_axes(members)
        # The fewer samples there are for each dimension, the less their spread is believed.
        floor = (variances.mean() + 1e-6) * (1 + 4 * len(axes) / len(members))
        self.matrix.copy_(axes * (1 + variances.clamp_min(0) / floor).rsqrt() @ axes.T)


@MODELS.register_module()
class BNNeck(nn.Module):
    """Pooling, then BatchNorm with a frozen bias (Luo et al., 2019), always in full precision.

    It returns the (B, D) features before and after the BatchNorm.

    Args:
        in_channels: D. ``ReIDModel`` fills it in for backbones that state it.
        pooling: ``'avg'`` or ``'gem'``, for backbones that give (B, D, H, W) maps.
        whiten: Whether a ``Whitening`` follows the BatchNorm. ``ReclusterHook`` fits it.
        projection: The width of a linear layer between the pooling and the BatchNorm, if any.
        relu: Whether a ReLU follows the BatchNorm, as in torchreid's models.
    """

    def __init__(
        self,
        in_channels: int | None = None,
        pooling: str = 'avg',
        whiten: bool = False,
        projection: int | None = None,
        relu: bool = False,
    ) -> None:
        super().__init__()
        self.gem = GeM() if check_choice('pooling', pooling, ('avg', 'gem')) == 'gem' else None
        self.in_channels, self.relu = check_count("BNNeck's in_channels", in_channels), relu
        width = self.in_channels if projection is None else check_count('projection', projection)
        self.projection = nn.Linear(self.in_channels, width) if projection else None
        self.bn = nn.BatchNorm1d(width)
        self.bn.bias.requires_grad_(False)
        self.whitening = Whitening(self.bn.num_features) if whiten else nn.Identity()

    def load_trained(self, found: dict[str, Tensor], source: str) -> None:
        """Start from the neck that ``source`` was trained with, as far as this has its layers."""
        own = self.state_dict()
        if ('projection.weight' in found) != ('projection.weight' in own):
            found = {name: value for name, value in found.items() if name.startswith('gem.')}
        found = {name: value for name, value in found.items() if name in own}
        layers = tuple({name.partition('.')[0] for name in found})
        expected = {name: value for name, value in own.items() if name.startswith(layers)}
        check_match(expected, found, f"Check that {source} was made for this neck's sizes.")
        self.load_state_dict(own | found)

    def forward(self, inputs: Tensor | tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        features = (inputs if isinstance(inputs, Tensor) else inputs[-1]).to(self.bn.weight.dtype)
        if features.shape[1] != self.in_channels or (self.gem and features.ndim != 4):
            raise InputError(
                f"The backbone gives {tuple(features.shape)}. Set BNNeck's in_channels to "
                f"{features.shape[1]}, and use pooling='gem' only on (B, D, H, W) maps."
            )
        with torch.autocast(features.device.type, enabled=False):
            if features.ndim == 4:
                features = self.gem(features) if self.gem else features.mean(dim=(2, 3))
            features = self.projection(features) if self.projection else features
            normal = self.bn(features)
            return features, self.whitening(torch.relu(normal) if self.relu else normal)
