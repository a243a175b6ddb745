"""Any timm model as a backbone, with weights that must match."""

from typing import Any

from torch import Tensor, nn

from ...errors import InputError
from ...registry import MODELS
from .base import Backbone, Stage
from .positions import resample_positions, source_grid


@MODELS.register_module()
class TimmBackbone(Backbone):
    """A timm model without its classifier. It gives (B, D, H, W) maps, or a ViT's (B, D) token.

    Args:
        model_name: An architecture from ``timm.list_models()``, such as ``'convnext_tiny'``.
        weights: See ``Backbone``.
        **kwargs: Passed to the timm model, such as ``img_size`` or ``drop_path_rate``.
    """

    def __init__(self, model_name: str, weights: str | None, **kwargs: Any) -> None:
        import timm  # It takes most of a second, which other backbones need not pay.

        if '.' in model_name or not timm.is_model(model_name):
            raise InputError(
                f'timm has no architecture {model_name!r}. Give a name from timm.list_models(), '
                "and the weights apart from it, as weights='hf-hub:timm/<name>.<tag>'."
            )
        net = timm.models.model_entrypoint(model_name)(False, num_classes=0, **kwargs)
        super().__init__(net, weights, net.num_features)
        self._gives_tokens = hasattr(self.net, 'num_prefix_tokens')
        patches: Any = getattr(net, 'patch_embed', None)
        self._size = patches.img_size if getattr(patches, 'strict_img_size', False) else None
        for name in () if self._gives_tokens else ('head', 'conv_head', 'norm_head'):
            self._drop_unused(name)

    def _drop_unused(self, name: str) -> None:
        """Freeze layers past the feature map: a distributed step would wait for their gradients."""
        if name == 'head' or getattr(self.net, 'head_hidden_size', 0) != self.out_channels:
            getattr(self.net, name, nn.Identity()).requires_grad_(False)

    def forward(self, images: Tensor) -> tuple[Tensor]:
        if self._size and self._size != images.shape[2:]:
            raise InputError(
                f'The images are {tuple(images.shape[2:])} and the backbone expects {self._size}. '
                "Make its img_size equal to the data sets' size."
            )
        features = self.net.forward_features(images)
        if features.ndim == 3:
            return (self.net.forward_head(features, pre_logits=True),)
        channels_last = getattr(self.net, 'output_fmt', 'NCHW') == 'NHWC'
        return (features.permute(0, 3, 1, 2) if channels_last else features,)

    def split(self) -> tuple[Stage, Stage]:
        """A ViT's last stage is its last two blocks. Its maps are (B, D, tokens, 1)."""
        net = self.net
        if type(net).__name__ != 'VisionTransformer':
            return super().split()

        def trunk(images: Tensor) -> Tensor:
            tokens = net.norm_pre(net._pos_embed(net.patch_embed(images)))
            return net.blocks[:-2](tokens).mT[..., None]

        def last_stage(maps: Tensor) -> Tensor:
            return net.forward_head(net.norm(net.blocks[-2:](maps[..., 0].mT)), pre_logits=True)

        return trunk, last_stage

    def last_layers(self) -> list[nn.Module]:
        return [self.net.blocks[-2:], self.net.norm, self.net.fc_norm]

    def _adapt(self, found: dict[str, Tensor]) -> dict[str, Tensor]:
        """Resample a position embedding that was learnt at another input size."""
        own, stored = getattr(self.net, 'pos_embed', None), found.get('pos_embed')
        if not self._gives_tokens or own is None or stored is None or stored.ndim != 3:
            return found
        grid = self.net.patch_embed.grid_size
        leading = own.shape[1] - grid[0] * grid[1]
        old = source_grid(stored.shape[1] - leading, grid)
        return found | {'pos_embed': resample_positions(stored, old, grid, leading)}
