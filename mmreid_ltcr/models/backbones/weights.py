"""Pretrained weights, from the Hugging Face hub or a file, under timm's names."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor

from ...errors import InputError
from ...storage.checkpoint import existing_file, read_tensor_file

HUB_PREFIX = 'hf-hub:'
_WRAPPERS = re.compile(r'^((module|backbone|base)\.)*(net\.)?')


def _download(repository: str) -> str:
    try:
        return hf_hub_download(repository, 'model.safetensors')
    except Exception as error:  # The hub client passes on the errors of its HTTP library.
        raise InputError(
            f'The weights {repository} could not be fetched from huggingface.co '
            f'({type(error).__name__}). Check the name and the network, or download '
            'model.safetensors elsewhere and pass the file with --weights.'
        ) from error


def locate_weights(source: str) -> Path:
    """The file of ``'hf-hub:<repository>'``, fetched if need be, or of a path."""
    if source.startswith(HUB_PREFIX):
        return Path(_download(source.removeprefix(HUB_PREFIX)))
    return existing_file(source)


def read_weights(source: str) -> dict[str, Tensor]:
    """The tensors of ``source``, without the wrappers' prefixes."""
    content = read_tensor_file(locate_weights(source))
    for key in ('teacher', 'model', 'state_dict'):
        if isinstance(content.get(key), dict):
            content = content[key]
    return {_WRAPPERS.sub('', k): v for k, v in content.items() if isinstance(v, Tensor)}


def source_grid(patches: int, grid: Sequence[int]) -> tuple[int, int]:
    """The grid that stored positions were learnt on: ``grid``, a square, or twice as tall."""
    side, width = math.isqrt(patches), math.isqrt(patches // 2)
    for rows, columns in ((side, side), grid, (2 * width, width)):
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
