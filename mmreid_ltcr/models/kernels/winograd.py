"""3 x 3 convolutions by Winograd's minimal filtering (Lavin and Gray, 2016), for float32 CPUs.

Tiles of the input and the filters are transformed, multiplied place by place, and transformed
back. For each pair of channels, 4 x 4 outputs then take 36 products instead of 144.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn

from ...hardware import kernel
from .threads import runs_on_cpu, shares_threads, torch_threads

#: By the side of a tile of outputs: where its polynomials are evaluated, beside infinity.
_POINTS = {2: (0, 1, -1), 4: (0, 1, -1, 0.5, -2)}
#: The side of the largest transform.
_SIDE = 6
#: With fewer channels, or fewer pixels in a batch, the transforms cost more than they save.
_MIN_CHANNELS, _MIN_PIXELS = 64, 256
#: Runs of numbers in a flat array: the array, the first run's start, the distance to the next run
#: of a group, and that to the next group.
Runs = tuple[np.ndarray, int, int, int]


class _Tiling(NamedTuple):
    """Takes each overlapping patch P of zero-padded maps to the tile ``down @ P @ across.T``."""

    down: np.ndarray
    across: np.ndarray
    size: tuple[int, int]  #: Of the maps.
    step: tuple[int, int]
    grid: tuple[int, int]  #: The rows and columns of patches.
    padding: int


def _matrices(side: int) -> list[np.ndarray]:
    """The transforms of an input, a filter and (transposed) an output, along one axis."""

    def powers(count: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS[side], count, increasing=True), np.eye(count)[-1]])

    matrices = np.linalg.inv(powers(side + 2)).T, powers(3), powers(side)
    return [np.ascontiguousarray(matrix, np.float32) for matrix in matrices]


@cache
def _tilings(height: int, width: int) -> list[_Tiling]:
    """The tilings of the input, the filters and the output."""
    step = 4, 4 if width > 2 else 2
    maps = (height, width), step, (-(-height // step[0]), -(-width // step[1]))
    layouts = (*maps, 1), ((3, 3), step, (1, 1), 0), (*maps, 0)
    axes = zip(_matrices(step[0]), _matrices(step[1]), layouts)
    return [_Tiling(down, across, *layout) for down, across, layout in axes]


@kernel(fastmath={'contract'})
def _mix(
    matrix: np.ndarray, source: Runs, target: Runs, groups: int, length: int, back: bool
) -> None:
    """In each group, target = matrix @ source. Or, going back, source += matrix.T @ target."""
    values, start, stride, leap = target if back else source
    sums, sums_start, sums_stride, sums_leap = source if back else target
    rows, terms = (matrix.shape[1], matrix.shape[0]) if back else matrix.shape

    # Always _SIDE terms, the spare ones at weight 0, so that the loop over them is unrolled.
    def weight(row: int, k: int) -> np.float32:
        return np.float32(0) if k >= terms else matrix[k, row] if back else matrix[row, k]

    for group in range(groups):
        for r in range(rows):
            weights = (
                weight(r, 0), weight(r, 1), weight(r, 2), weight(r, 3), weight(r, 4), weight(r, 5)
            )  # fmt: skip
            at, to = start + group * leap, sums_start + group * sums_leap + r * sums_stride
            for c in range(length):
                total = sums[np.uint64(to + c)] if back else np.float32(0)
                for k in range(_SIDE):
                    total += weights[k] * values[np.uint64(at + min(k, terms - 1) * stride + c)]
                sums[np.uint64(to + c)] = total


@kernel()
def _transform(
    maps: np.ndarray, tiles: np.ndarray, tiling: _Tiling, back: bool, part: int, parts: int
) -> None:
    """Take one part of (B, H, W, C) maps to (places, B * tiles, C) tiles, or add those back."""
    down, across, (height, width), step, (rows, columns), padding = tiling
    count, depth, plane = len(maps), maps.shape[3], tiles.shape[1] * tiles.shape[2]
    pixels, places = maps.reshape(maps.size), tiles.reshape(tiles.size)
    run, line = width * depth, (columns * step[1] + 2) * depth
    padded = np.zeros((rows * step[0] + 2) * line, np.float32)
    mixed = np.zeros(rows * len(down) * line, np.float32)
    bands, lines = (padded, 0, line, step[0] * line), (mixed, 0, line, len(down) * line)
    for image in range(count * part // parts, count * (part + 1) // parts):
        if back:
            padded.fill(0)
            mixed.fill(0)
        else:
            for y in range(height):
                at, to = (image * height + y) * run, (y + padding) * line + padding * depth
                _copy(pixels[at : at + run], padded[to : to + run])
            _mix(down, bands, lines, rows, line, back)
        for index in range(rows * len(down)):
            row, a = divmod(index, len(down))
            to = a * len(across) * plane + (image * rows + row) * columns * depth
            patches = mixed, index * line, depth, step[1] * depth
            _mix(across, patches, (places, to, plane, depth), columns, depth, back)
        if back:
            _mix(down, bands, lines, rows, line, back)
            for y in range(height):
                at, to = (image * height + y) * run, (y + padding) * line + padding * depth
                _copy(padded[to : to + run], pixels[at : at + run])


@kernel()
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Numba's own slice assignment is slow to compile and to run."""
    for index in range(len(source)):
        target[index] = source[index]


@kernel(parallel=True)
def _in_parallel(
    maps: np.ndarray, tiles: np.ndarray, tiling: _Tiling, back: bool, parts: int
) -> None:
    down, across, size, step, grid, padding = tiling  # A parallel loop takes no nested tuples.
    for part in prange(parts):
        whole = _Tiling(down, across, size, step, grid, padding)
        signed: Any = np.int64(part)
        _transform(maps, tiles, whole, back, signed, parts)


def _run(maps: np.ndarray, tiles: np.ndarray, tiling: _Tiling, back: bool) -> None:
    """``_transform`` on torch's threads."""
    if (threads := torch.get_num_threads()) == 1 or not shares_threads():
        _transform(maps, tiles, tiling, back, 0, 1)
        return
    with torch_threads():
        _in_parallel(maps, tiles, tiling, back, threads)


class _Transform(torch.autograd.Function):
    """(B, H, W, C) maps to (places, B * tiles, C) tiles, or back. Each is the other's gradient."""

    @staticmethod
    def forward(ctx: Any, given: Tensor, tiling: _Tiling) -> Tensor:
        ctx.tiling, given, back = tiling, given.detach().contiguous(), given.ndim == 3
        each, depth = tiling.grid[0] * tiling.grid[1], given.shape[-1]
        if back:
            maps, tiles = given.new_empty(given.shape[1] // each, *tiling.size, depth), given
        else:
            places = len(tiling.down) * len(tiling.across)
            maps, tiles = given, given.new_empty(places, len(given) * each, depth)
        _run(maps.numpy(), tiles.numpy(), tiling, back)
        return maps if back else tiles

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Transform.apply(gradient, ctx.tiling), None


class _Product(torch.autograd.Function):
    """``tiles @ weights.mT``. Torch's own would leave the weights' gradient transposed."""

    @staticmethod
    def forward(ctx: Any, tiles: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(tiles, weights)
        return tiles @ weights.mT

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        tiles, weights = ctx.saved_tensors
        return gradient @ weights, gradient.mT @ tiles


def winograd_conv(maps: Tensor, filters: Tensor) -> Tensor:
    """``conv2d(maps, filters, padding=1)`` for (B, C, H, W) maps and (K, C, 3, 3) filters."""
    of_input, of_filters, of_output = _tilings(*maps.shape[2:])
    tiles = _Transform.apply(maps.permute(0, 2, 3, 1), of_input)
    weights = _Transform.apply(filters.permute(0, 2, 3, 1), of_filters)
    return _Transform.apply(_Product.apply(tiles, weights), of_output).permute(0, 3, 1, 2)


class WinogradConv2d(nn.Conv2d):
    """An ``nn.Conv2d`` that takes Winograd's way where that is the faster one."""

    def forward(self, maps: Tensor) -> Tensor:
        if (
            not runs_on_cpu(maps)
            or maps.dtype != torch.float32
            or torch.is_autocast_enabled('cpu')
            or maps.numel() < _MIN_PIXELS * self.in_channels
            or (torch.get_num_threads() > 1 and not shares_threads())
        ):
            return super().forward(maps)
        return winograd_conv(maps, self.weight)


def use_winograd(module: nn.Module) -> None:
    """Make each wide, plain 3 x 3 convolution below ``module`` a ``WinogradConv2d``."""
    for conv in module.modules():
        if type(conv) is nn.Conv2d and conv.bias is None and conv.padding_mode == 'zeros':
            plain = conv.stride == conv.padding == conv.dilation == (1, 1) and conv.groups == 1
            if plain and conv.kernel_size == (3, 3) and min(conv.weight.shape[:2]) >= _MIN_CHANNELS:
                conv.__class__ = WinogradConv2d
