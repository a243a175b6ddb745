"""The Vision Transformer as Re-ID uses it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ...errors import InputError, check_choice, check_count
from ...registry import MODELS
from .ibn import IBN
from .positions import patch_grid
from .timm_backbone import TimmBackbone


class ICSStem(nn.Module):
    """The IBN convolution stem of TransReID-SSL (Luo et al., 2021), under its weight names."""

    def __init__(self, embed_dim: int, grid_size: tuple[int, int]) -> None:
        super().__init__()
        self.grid_size = grid_size
        self.conv = nn.Sequential(
            *(nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False), IBN(64), nn.ReLU(True)),
            *(nn.Conv2d(64, 64, 3, padding=1, bias=False), IBN(64), nn.ReLU(True)),
            *(nn.Conv2d(64, 64, 3, padding=1, bias=False), nn.BatchNorm2d(64), nn.ReLU(True)),
        )
        self.proj = nn.Conv2d(64, embed_dim, 8, stride=8)

    def forward(self, images: Tensor) -> Tensor:
        return self.proj(self.conv(images)).flatten(2).transpose(1, 2)


@MODELS.register_module()
class ReIDViT(TimmBackbone):
    """A ViT with 16 x 16 patches, which gives its class token.

    Args:
        arch: ``'small'`` or ``'base'``.
        weights: See ``Backbone``.
        img_size: The input's (height, width). The position embedding is resampled to it.
        ics: Whether to use the ICS stem, which needs weights that were trained with it.
        stride: The distance between patches. Under 16 they overlap, as in TransReID.
        clip: Whether to use the layers of OpenAI's CLIP.
        **kwargs: Passed to timm's ``VisionTransformer``, such as ``drop_path_rate``.
    """

    def __init__(
        self,
        arch: str,
        weights: str | None,
        img_size: Sequence[int] = (256, 128),
        ics: bool = False,
        stride: int = 16,
        clip: bool = False,
        **kwargs: Any,
    ) -> None:
        name = f'vit_{check_choice("arch", arch, ("small", "base"))}_patch16_224'
        if clip:
            norm = partial(nn.LayerNorm, eps=1e-5)
            kwargs |= {'pre_norm': True, 'act_layer': 'quick_gelu', 'norm_layer': norm}
        super().__init__(name, weights, img_size=tuple(img_size), **kwargs)
        if check_count('stride', stride) != 16:
            if ics:
                raise InputError(f'The ICS stem has a stride of 16, not {stride}.')
            patches = self.net.patch_embed
            patches.proj.stride, patches.grid_size = (stride, stride), patch_grid(img_size, stride)
            count = self.net.num_prefix_tokens + patches.grid_size[0] * patches.grid_size[1]
            self.net.pos_embed = nn.Parameter(0.02 * torch.randn(1, count, self.out_channels))
        if ics:
            self.net.patch_embed = ICSStem(self.out_channels, self.net.patch_embed.grid_size)
