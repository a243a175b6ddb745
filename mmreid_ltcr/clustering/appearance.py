"""What a crop's pixels tell without any training: the person's clothes, and the scene behind.

Histograms of horizontal stripes tell people apart far better than ImageNet's features do.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, normalize

from ..hardware import principal_axes
from .arrays import renumber

_HEIGHT, _WIDTH = 64, 32
#: How much the edges count beside the colours.
_EDGES = 0.7
#: The fewest images, on average, that make a scene.
_SCENE_SIZE = 100


def _bell(places: Tensor, width: float) -> Tensor:
    return (-((places / width) ** 2) / 2).exp()


def _shares(values: Tensor, bins: int) -> Tensor:
    """(..., bins) each value from 0 to 1, shared between its two nearest bins."""
    centres = torch.arange(bins, device=values.device)
    return (1 - (values.clamp(0, 1)[..., None] * (bins - 1) - centres).abs()).clamp_min(0)


def _histograms(grey: Tensor, first: Tensor, second: Tensor, stripes: int) -> Tensor:
    """(B, D) joint histograms of three (B, H, W, bins) shares, in overlapping stripes.

    They are square-rooted, so that the cosine of two is their Bhattacharyya coefficient.
    """
    by_row = grey.mT @ (first[..., None] * second[..., None, :]).flatten(3)
    rows, centres = (torch.arange(n).to(grey) + 0.5 for n in (_HEIGHT, stripes))
    weights = _bell(rows / _HEIGHT * stripes - centres[:, None], 0.3)
    return normalize((weights @ by_row.flatten(2)).flatten(1).sqrt())


def _describe(images: Tensor, grey: Tensor, weights: Tensor, stripes: int, reach: float) -> Tensor:
    """Colour and edge histograms. Columns count by ``weights``; hues saturate at ``reach``."""
    red, green, blue = images.unbind(1)
    warmth, tint = (red - blue) / 2, green - (red + blue) / 2
    down, across = (slope.tanh() for slope in torch.gradient(images.mean(dim=1), dim=(1, 2)))
    light = _shares(grey, 3) * weights[:, None]
    hues = (_shares(0.5 + hue / (2 * reach), 5) for hue in (warmth, tint))
    edges = _shares(0.5 + 2 * down, 5), _shares(4 * across.abs(), 3)
    colours = _histograms(light, next(hues), next(hues), stripes)
    return torch.cat([colours, _EDGES * _histograms(light, *edges, stripes)], dim=1)


def _logs_and_grey(pixels: Tensor) -> tuple[Tensor, Tensor]:
    images = adaptive_avg_pool2d(pixels.float(), (_HEIGHT, _WIDTH)) / 255
    return (images + 0.05).log(), images.mean(dim=1)


def describe_clothes(pixels: Tensor) -> Tensor:
    """(B, D) histograms of the middle of (B, 3, H, W) crops from 0 to 255.

    Half of each crop's colour cast and exposure is taken out; the rest is the clothes' own.
    """
    logs, grey = _logs_and_grey(pixels)
    logs = logs - logs.mean(dim=(2, 3), keepdim=True) / 2
    grey = grey * (0.4 / (grey.mean(dim=(1, 2), keepdim=True) + 1e-3)).sqrt()
    middle = _bell(torch.linspace(-0.5, 0.5, _WIDTH, device=pixels.device), 0.2)
    return _describe(logs, grey, middle, stripes=8, reach=0.27)


def describe_background(pixels: Tensor) -> Tensor:
    """(B, D) histograms of the left and right borders of (B, 3, H, W) crops from 0 to 255."""
    borders = torch.linspace(-0.5, 0.5, _WIDTH, device=pixels.device).abs() > 0.42
    return _describe(*_logs_and_grey(pixels), borders, stripes=3, reach=0.1)


def principal_rows(rows: Tensor, width: int, whitening: float) -> Tensor:
    """Unit rows along the ``width`` main axes, each divided by its spread to that power."""
    rows = rows - rows.mean(dim=0)
    variances, axes = principal_axes(rows)
    spreads = (variances[-width:] + 1e-4 * variances[-1] + 1e-12).sqrt()
    return normalize(rows @ (axes[:, -width:] / spreads**whitening))


def group_scenes(backgrounds: Tensor, most: int) -> np.ndarray:
    """(N,) groups of crops with like backgrounds, counted from 0. They can stand in for cameras.

    A small set gets fewer than ``most``, so that a scene shows many people.
    """
    from sklearn.cluster import KMeans

    rows = principal_rows(backgrounds, 32, 0.25).cpu().numpy()
    count = min(most, len(np.unique(rows, axis=0)) // _SCENE_SIZE)
    if count < 2:
        return np.zeros(len(rows), np.int64)
    return renumber(KMeans(count, n_init=3, random_state=0).fit_predict(rows))
