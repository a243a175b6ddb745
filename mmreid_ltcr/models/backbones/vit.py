"""The Vision Transformer as Re-ID uses it."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from ...errors import InputError, check_choice
from ...registry import MODELS
from .ibn import IBN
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
        weights: See ``TimmBackbone``. The LUPerson checkpoints of TransReID-SSL load as they are.
        img_size: The input's (height, width). The position embedding is resampled to it.
        ics: Whether to use the ICS stem, which needs weights that were trained with it.
        **kwargs: Passed to timm's ``VisionTransformer``, such as ``drop_path_rate``.
    """

    def __init__(
        self,
        arch: str,
        weights: str | None,
        img_size: Sequence[int] = (256, 128),
        ics: bool = False,
        **kwargs: Any,
    ) -> None:
        name = f'vit_{check_choice("arch", arch, ("small", "base"))}_patch16_224'
        super().__init__(name, weights, img_size=tuple(img_size), **kwargs)
        self.img_size = tuple(img_size)
        if ics:
            self.net.patch_embed = ICSStem(self.out_channels, self.net.patch_embed.grid_size)

    def forward(self, images: Tensor) -> tuple[Tensor]:
        if images.shape[2:] != self.img_size:
            raise InputError(
                f'The images are {tuple(images.shape[2:])} and the ViT expects {self.img_size}. '
                "Make the backbone's img_size equal to the data sets' size."
            )
        return super().forward(images)
