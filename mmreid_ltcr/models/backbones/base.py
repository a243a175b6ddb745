"""What our backbones share: first weights that must match."""

from collections.abc import Callable
from typing import Any

from mmengine.logging import print_log
from torch import Tensor, nn

from ...errors import InputError
from ...storage.checkpoint import check_match
from ...weights import Weights, read_weights

Stage = Callable[[Tensor], Tensor]
#: What classification, self-supervised and Re-ID training put on top of a backbone.
_TOPS = ('head.', 'head_dist.', 'fc.', 'classifier', 'bottleneck.', 'neck.', 'mask')


class Backbone(nn.Module):
    """Wraps a network, and loads its first weights whole or not at all.

    Args:
        net: The layers.
        weights: ``'hf-hub:<repository>'``, a ``.pth`` or ``.safetensors`` file, or ``None`` for
            random weights. There is no default, so that random weights are always a choice.
        out_channels: The D of the (B, D, H, W) maps or (B, D) vectors that it gives.
    """

    #: Whether a CPU spends its time on moving the maps, and not on products. Such a backbone
    #: trains in float32 by fused kernels, and embeds in ONNX Runtime.
    slow_in_torch = False

    def __init__(self, net: nn.Module, weights: str | None, out_channels: int) -> None:
        super().__init__()
        self.net: Any = net
        self.weights, self.out_channels = weights, out_channels
        #: What ``init_weights`` read, until ``ReIDModel`` has taken the neck from it.
        self.loaded: Weights | None = None

    def split(self) -> tuple[Stage, Stage]:
        """The trunk, from images to (B, C, H, W) maps, and the last stage, which takes those."""
        raise InputError(
            'Only an OSNet, a ResNet or a ViT can train its last stage alone. Train all of this '
            'backbone, without --quick.'
        )

    def last_layers(self) -> list[nn.Module]:
        """The layers of the last stage."""
        raise NotImplementedError

    def init_weights(self) -> None:
        if self.weights is not None:
            self.loaded = read_weights(self.weights)
            self.load_tensors(self.loaded.backbone, self.weights)
            count = len(self.loaded.backbone)
            print_log(f'Loaded {count} backbone tensors from {self.weights}', 'current')

    def load_tensors(self, found: dict[str, Tensor], source: str) -> None:
        """Load every tensor of the network from ``found``, or refuse."""
        expected = self.net.state_dict()
        found = self._adapt(
            {k: v for k, v in found.items() if k in expected or not k.startswith(_TOPS)}
        )
        check_match(expected, found, f'Check that {source} was made for this backbone and stem.')
        self.net.load_state_dict(expected | found)

    def _adapt(self, found: dict[str, Tensor]) -> dict[str, Tensor]:
        """Fit weights that were trained in a slightly different network."""
        return found
