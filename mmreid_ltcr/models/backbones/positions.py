"""A ViT's position embedding, carried from one grid of patches to another."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ...errors import InputError
from ...weights.transformers import INPUTS


def patch_grid(size: Sequence[int], stride: int) -> tuple[int, int]:
    """The rows and columns of 16 x 16 patches."""
    return (size[0] - 16) // stride + 1, (size[1] - 16) // stride + 1


def source_grid(patches: int, grid: Sequence[int]) -> tuple[int, int]:
    """The grid that stored positions were learnt on: a square, ``grid``, or a person model's."""
    side, width = math.isqrt(patches), math.isqrt(patches // 2)
    published = [patch_grid(*known) for known in INPUTS.values()]
    for rows, columns in ((side, side), grid, (2 * width, width), *published):
        if rows * columns == patches:
            return rows, columns
    raise InputError(
        f'The weights have {patches} patch positions, which is neither a square grid nor one '
        'twice as tall as wide. Set img_size to the size that they were trained at.'
    )


def resample_positions(
    positions: Tensor, old: Sequence[int], new: Sequence[int], leading: int = 1
) -> Tensor:
    """Resize a (1, leading + rows x columns, D) position embedding from one grid to another."""
    if tuple(old) == tuple(new):
        return positions
    grid = positions[:, leading:].float().unflatten(1, tuple(old)).permute(0, 3, 1, 2)
    grid = torch.nn.functional.interpolate(grid, tuple(new), mode='bicubic', antialias=True)
    return torch.cat([positions[:, :leading].float(), grid.flatten(2).transpose(1, 2)], dim=1)
