"""A depthwise convolution, BatchNorm, a residual and ReLU as one training step on a CPU.

These layers do little arithmetic, so their time is that of moving the maps through memory. Fused,
the maps move twice in each direction. Kernels see (B, H, W * C) arrays, and repeat each channel's
numbers along such a line so that the inner loops are long. An absent array is an empty one.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn

from ...hardware import kernel
from ..layers import count_batch
from .bfloat16 import stored_like, widened
from .threads import torch_threads

FUSED_TYPES = (torch.float32, torch.bfloat16)
_FAST: Any = {'fastmath': {'contract'}, 'error_model': 'numpy'}
_ZERO = np.float32(0)


@kernel(**_FAST)
def _along_line(values: np.ndarray, length: int) -> np.ndarray:
    """(n, length) from (n, C): each row repeated."""
    lines = np.empty((len(values), length), np.float32)
    for row in range(len(values)):
        for start in range(0, length, values.shape[1]):
            for channel in range(values.shape[1]):
                lines[row, np.uint64(start + channel)] = widened(values[row, channel])
    return lines


@kernel(**_FAST)
def _add_by_channel(lines: np.ndarray, sums: np.ndarray) -> None:
    """Add (n, W * C) ``lines`` to (n, C) ``sums``."""
    for row in range(len(sums)):
        for start in range(0, lines.shape[1], sums.shape[1]):
            for channel in range(sums.shape[1]):
                sums[row, channel] += lines[row, np.uint64(start + channel)]


@kernel(**_FAST)
def _filter_line(padded: np.ndarray, y: int, taps: np.ndarray, depth: int, out: np.ndarray) -> None:
    """Line ``y`` of a 3 x 3 depthwise convolution with (9, W * C) ``taps``."""
    for x in range(len(out)):
        total = _ZERO
        for tap in range(9):
            total += taps[tap, x] * padded[np.uint64(y + tap // 3), np.uint64(x + tap % 3 * depth)]
        out[x] = stored_like(out[x], total)


@kernel(**_FAST)
def _measure(maps: np.ndarray, taps: np.ndarray, raw: np.ndarray, sums: np.ndarray) -> None:
    """Filter one image into ``raw``, and sum its values and their squares by channel."""
    (height, length), depth = maps.shape, sums.shape[1]
    if taps.size:
        padded = _border(height, length, depth)
        for y in range(height):
            for x in range(length):
                padded[y + 1, np.uint64(x + depth)] = widened(maps[y, x])
        for y in range(height):
            _filter_line(padded, y, taps, depth, raw[y])
    # Measured from the first pixel, a large mean does not drown a small variance.
    origin = _along_line(raw[:1, :depth].copy(), length)[0]
    lines = np.zeros((2, length), np.float32)
    for y in range(height):
        for x in range(length):
            value = widened(raw[y, x]) - origin[x]
            lines[0, x] += value
            lines[1, x] += value * value
    _add_by_channel(lines, sums)
    for channel in range(depth):
        first, pixels = np.float64(origin[channel]), maps.size // depth
        sums[1, channel] += first * (2 * sums[0, channel] + pixels * first)
        sums[0, channel] += pixels * first


@kernel(**_FAST)
def _scale(
    raw: np.ndarray, factors: np.ndarray, residual: np.ndarray, floor: np.float32, out: np.ndarray
) -> None:
    """out = max(raw * factors[0] + factors[1] + residual, floor), for one image."""
    lines = _along_line(factors, raw.shape[1])
    for y in range(len(raw)):
        for x in range(raw.shape[1]):
            value = widened(raw[y, x]) * lines[0, x] + lines[1, x]
            if residual.size:
                value += widened(residual[y, x])
            out[y, x] = stored_like(out[y, x], floor if value < floor else value)


@kernel(inline='always')
def _passed(slope: Any, out: Any, floor: np.float32) -> np.float32:
    """The gradient before the ReLU."""
    return widened(slope) * np.float32(widened(out) > floor)


@kernel(**_FAST)
def _measure_back(
    slope: np.ndarray,
    raw: np.ndarray,
    out: np.ndarray,
    floor: np.float32,
    mean: np.ndarray,
    sums: np.ndarray,
) -> None:
    """By channel, sum the gradient that passes the ReLU, and its product with ``raw - mean``."""
    centre, lines = _along_line(mean, raw.shape[1])[0], np.zeros((2, raw.shape[1]), np.float32)
    for y in range(len(raw)):
        for x in range(raw.shape[1]):
            passed = _passed(slope[y, x], out[y, x], floor)
            lines[0, x] += passed
            lines[1, x] += passed * (widened(raw[y, x]) - centre[x])
    _add_by_channel(lines, sums)


@kernel(**_FAST)
def _scale_back(
    slope: np.ndarray,
    raw: np.ndarray,
    out: np.ndarray,
    floor: np.float32,
    factors: np.ndarray,
    to_raw: np.ndarray,
    to_residual: np.ndarray,
) -> None:
    """One image's gradients before the BatchNorm. A larger ``to_raw`` keeps its border."""
    lines = _along_line(factors, raw.shape[1])
    top, left = (len(to_raw) - len(raw)) // 2, (to_raw.shape[1] - raw.shape[1]) // 2
    for y in range(len(raw)):
        target = to_raw[y + top]
        for x in range(raw.shape[1]):
            passed = _passed(slope[y, x], out[y, x], floor)
            value = passed * lines[0, x] + widened(raw[y, x]) * lines[1, x] + lines[2, x]
            target[np.uint64(x + left)] = stored_like(target[0], value)
        if to_residual.size:
            for x in range(raw.shape[1]):
                to_residual[y, x] = stored_like(out[y, x], _passed(slope[y, x], out[y, x], floor))


@kernel(**_FAST)
def _filter_back(
    padded: np.ndarray, maps: np.ndarray, turned: np.ndarray, to_maps: np.ndarray, sums: np.ndarray
) -> None:
    """One image's gradients through the convolution, whose taps are ``turned`` by a half."""
    depth, lines = sums.shape[1], np.zeros(turned.shape, np.float32)
    for y in range(len(maps)):
        _filter_line(padded, y, turned, depth, to_maps[y])
        for tap in range(9):
            row, shift, line = padded[y + tap // 3], tap % 3 * depth, lines[8 - tap]
            for x in range(maps.shape[1]):
                line[x] += widened(maps[y, x]) * row[np.uint64(x + shift)]
    _add_by_channel(lines, sums)


@kernel(parallel=True, **_FAST)
def _measure_all(maps: np.ndarray, taps: np.ndarray, raw: np.ndarray, sums: np.ndarray) -> None:
    lines = _along_line(taps, maps.shape[2])
    for image in prange(len(maps)):
        _measure(maps[image], lines, raw[image], sums[image])


@kernel(parallel=True, **_FAST)
def _scale_all(
    raw: np.ndarray, factors: np.ndarray, residual: np.ndarray, floor: np.float32, out: np.ndarray
) -> None:
    for image in prange(len(raw)):
        _scale(raw[image], factors[image], residual[image], floor, out[image])


@kernel(parallel=True, **_FAST)
def _measure_all_back(
    slope: np.ndarray,
    raw: np.ndarray,
    out: np.ndarray,
    floor: np.float32,
    means: np.ndarray,
    sums: np.ndarray,
) -> None:
    for image in prange(len(raw)):
        _measure_back(slope[image], raw[image], out[image], floor, means[image], sums[image])


@kernel(parallel=True, **_FAST)
def _scale_all_back(
    slope: np.ndarray,
    raw: np.ndarray,
    out: np.ndarray,
    floor: np.float32,
    factors: np.ndarray,
    maps: np.ndarray,
    turned: np.ndarray,
    to_maps: np.ndarray,
    to_residual: np.ndarray,
    to_taps: np.ndarray,
) -> None:
    (_, height, length), depth = raw.shape, factors.shape[2]
    lines = _along_line(turned, length)
    for i in prange(len(raw)):
        if turned.size:
            to_raw = _border(height, length, depth)
            _scale_back(slope[i], raw[i], out[i], floor, factors[i], to_raw, to_residual[i])
            _filter_back(to_raw, maps[i], lines, to_maps[i], to_taps[i])
        else:
            _scale_back(slope[i], raw[i], out[i], floor, factors[i], to_maps[i], to_residual[i])


@kernel(**_FAST)
def _border(height: int, length: int, depth: int) -> np.ndarray:
    return np.zeros((height + 2, length + 2 * depth), np.float32)


def _lines(maps: Tensor) -> np.ndarray:
    """(B, H, W * C) from (B, C, H, W), which is a view of channels-last maps."""
    lines = maps.detach().permute(0, 2, 3, 1).contiguous().flatten(2)
    return (lines.view(torch.uint16) if lines.dtype == torch.bfloat16 else lines).numpy()


def _lines_or_none(maps: Tensor | None, like: Tensor) -> np.ndarray:
    return _lines(like[:, :0] if maps is None else maps.to(like.dtype))


def _by_group(sums: np.ndarray, group: int) -> np.ndarray:
    """(2, groups, C) from each image's (B, 2, C) sums."""
    return sums.reshape(-1, group, *sums.shape[1:]).sum(axis=1).swapaxes(0, 1)


def _by_image(group: int, *factors: np.ndarray) -> np.ndarray:
    """(B, n, C) from n arrays of (groups, C)."""
    return np.stack(factors, axis=1, dtype=np.float32).repeat(group, axis=0)


class _FusedNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        maps: Tensor,
        filters: Tensor | None,
        weight: Tensor,
        bias: Tensor,
        residual: Tensor | None,
        norm: Any,
        group: int,
        relu: bool,
    ) -> Tensor:
        count, depth = maps.shape[:2]
        out = torch.empty_like(maps, memory_format=torch.channels_last)
        raw, taps = maps, np.empty((0, depth), np.float32)
        if filters is not None:
            raw, taps = torch.empty_like(out), filters.detach().numpy().reshape(depth, 9).T.copy()
        sums, values = np.zeros((count, 2, depth)), group * maps[0, 0].numel()
        floor = np.float32(0 if relu else -np.inf)
        with torch_threads():
            _measure_all(_lines(maps), taps, _lines(raw), sums)
            mean, square = _by_group(sums, group) / values
            variance = np.maximum(square - mean**2, 0)
            inverse = (variance + norm.eps) ** -0.5
            scale = weight.detach().numpy() * inverse
            factors = _by_image(group, scale, bias.detach().numpy() - mean * scale)
            _scale_all(_lines(raw), factors, _lines_or_none(residual, out), floor, _lines(out))
        unbiased, share = variance * values / max(values - 1, 1), count_batch(norm)
        for kept, seen in ((norm.running_mean.numpy(), mean), (norm.running_var.numpy(), unbiased)):
            kept += share * (seen.mean(axis=0) - kept)
        ctx.save_for_backward(maps, raw, out)
        ctx.facts = taps, mean, inverse, scale, floor, group, values, residual is not None
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        maps, raw, out = ctx.saved_tensors
        taps, mean, inverse, scale, floor, group, values, has_residual = ctx.facts
        count, depth = maps.shape[:2]
        to_maps = torch.empty_like(out)
        to_residual = torch.empty_like(out) if has_residual else None
        sums, to_taps = np.zeros((count, 2, depth)), np.zeros((count, *taps.shape))
        given = _lines(gradient), _lines(raw), _lines(out), floor
        with torch_threads():
            _measure_all_back(*given, _by_image(group, mean), sums)
            to_bias, moment = _by_group(sums, group)
            tilt = -scale * inverse**2 * moment / values
            factors = _by_image(group, scale, tilt, -scale * to_bias / values - tilt * mean)
            wanted = _lines(to_maps), _lines_or_none(to_residual, out), to_taps
            _scale_all_back(*given, factors, _lines(maps), taps[::-1].copy(), *wanted)

        def total(parts: np.ndarray) -> Tensor:
            return torch.from_numpy(parts.sum(axis=0).T.astype(np.float32, order='C'))

        to_filters = total(to_taps).view(depth, 1, 3, 3) if taps.size else None
        to_norm = total(moment * inverse), total(to_bias)
        return to_maps, to_filters, *to_norm, to_residual, None, None, None


def fused_norm(
    maps: Tensor,
    norm: nn.Module,
    group: int,
    filters: Tensor | None = None,
    residual: Tensor | None = None,
    relu: bool = True,
) -> Tensor:
    """``relu(norm(depthwise(maps)) + residual)`` in training, with ``norm``'s statistics updated.

    Args:
        maps: (B, C, H, W) float32 or bfloat16 on a CPU, fastest with the channels last.
        norm: An affine BatchNorm.
        group: How many consecutive samples are normalised together. It divides B.
        filters: The (C, 1, 3, 3) weights of a depthwise convolution with padding 1, if any.
        residual: Maps to add, if any.
        relu: Whether a ReLU ends it.
    """
    return _FusedNorm.apply(maps, filters, norm.weight, norm.bias, residual, norm, group, relu)
