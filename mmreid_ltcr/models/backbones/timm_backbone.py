"""Any timm model as a backbone, with weights that must match."""

from typing import Any

from mmengine.logging import print_log
from torch import Tensor, nn

from ...errors import InputError
from ...registry import MODELS
from ...storage.checkpoint import check_match
from .weights import read_weights, resample_positions, source_grid

#: What classification, self-supervised and Re-ID training put on top of a backbone.
_TOPS = ('head.', 'head_dist.', 'fc.', 'classifier', 'bottleneck.', 'neck.', 'mask_token')


@MODELS.register_module()
class TimmBackbone(nn.Module):
    """A timm model without its classifier. It gives (B, D, H, W) maps, or a ViT's (B, D) token.

    Args:
        model_name: An architecture from ``timm.list_models()``, such as ``'convnext_tiny'``.
        weights: ``'hf-hub:timm/<name>'``, a ``.pth`` or ``.safetensors`` file, or ``None`` for
            random weights. There is no default, so that random weights are always a choice.
        **kwargs: Passed to the timm model, such as ``img_size`` or ``drop_path_rate``.
    """

    def __init__(self, model_name: str, weights: str | None, **kwargs: Any) -> None:
        import timm  # It takes most of a second, which other backbones need not pay.

        super().__init__()
        if '.' in model_name or not timm.is_model(model_name):
            raise InputError(
                f'timm has no architecture {model_name!r}. Give a name from timm.list_models(), '
                "and the weights apart from it, as weights='hf-hub:timm/<name>.<tag>'."
            )
        self.weights = weights
        self.net: Any = timm.models.model_entrypoint(model_name)(False, num_classes=0, **kwargs)
        self.out_channels: int = self.net.num_features
        self._gives_tokens = hasattr(self.net, 'num_prefix_tokens')
        for name in () if self._gives_tokens else ('head', 'conv_head'):
            self._drop_unused(name)

    def _drop_unused(self, name: str) -> None:
        """Freeze layers past the feature map: a distributed step would wait for their gradients."""
        if name == 'head' or getattr(self.net, 'head_hidden_size', 0) != self.out_channels:
            getattr(self.net, name, nn.Identity()).requires_grad_(False)

    def forward(self, images: Tensor) -> tuple[Tensor]:
        features = self.net.forward_features(images)
        if features.ndim == 3:
            return (self.net.forward_head(features, pre_logits=True),)
        channels_last = getattr(self.net, 'output_fmt', 'NCHW') == 'NHWC'
        return (features.permute(0, 3, 1, 2) if channels_last else features,)

    def init_weights(self) -> None:
        if self.weights is not None:
            self.load_weights(self.weights)

    def load_weights(self, source: str) -> None:
        """Load every tensor of the backbone from ``source``, or refuse."""
        expected = self.net.state_dict()
        found = read_weights(source)
        found = self._adapt(
            {k: v for k, v in found.items() if k in expected or not k.startswith(_TOPS)}
        )
        check_match(expected, found, f'Check that {source} was made for this backbone and stem.')
        self.net.load_state_dict(expected | found)
        print_log(f'Loaded {len(found)} backbone tensors from {source}', 'current')

    def _adapt(self, found: dict[str, Tensor]) -> dict[str, Tensor]:
        """Resample a position embedding that was learnt at another input size."""
        own, stored = getattr(self.net, 'pos_embed', None), found.get('pos_embed')
        if not self._gives_tokens or own is None or stored is None or stored.ndim != 3:
            return found
        grid = self.net.patch_embed.grid_size
        leading = own.shape[1] - grid[0] * grid[1]
        old = source_grid(stored.shape[1] - leading, grid)
        return found | {'pos_embed': resample_positions(stored, old, grid, leading)}
