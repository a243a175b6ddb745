"""Checks and small conversions for the arrays that clustering and evaluation take."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..errors import InputError

Features = Tensor | ArrayLike


def unit_rows(features: Features, name: str = 'features') -> Tensor:
    """A float32 copy of the (N, D) ``features`` with rows of length 1, on their own device."""
    if isinstance(features, Tensor):
        rows = features.detach().to(torch.float32, copy=True).contiguous()
    else:
        rows = torch.from_numpy(np.array(features, dtype=np.float32, order='C'))
    if rows.ndim != 2 or 0 in rows.shape:
        raise InputError(f'{name} must be a non-empty (N, D) array, not {tuple(rows.shape)}.')
    peak = torch.maximum(rows.amax(dim=1), -rows.amin(dim=1))
    broken = (~peak.isfinite()).nonzero().flatten()
    if len(broken):
        raise InputError(
            f'{name} hold NaN or infinity in {len(broken)} of {len(rows)} rows, first in row '
            f'{int(broken[0])}. If a model made them, check its weights, lower its learning rate '
            "or run it with precision='float32'."
        )
    # Dividing by the peak first keeps the squares of huge and tiny values within float32.
    rows /= peak.clamp_min(torch.finfo().tiny)[:, None]
    return rows.div_(rows.norm(dim=1, keepdim=True).clamp_min(1e-12))


def per_sample(values: Tensor | ArrayLike, count: int, name: str) -> np.ndarray:
    """``values`` as an array of one entry for each of ``count`` samples."""
    array = values.cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)
    if array.shape != (count,):
        raise InputError(f'{name} must have shape ({count},), one per sample, not {array.shape}.')
    return array


def camera_numbers(camera_ids: Tensor | ArrayLike | None, count: int) -> np.ndarray:
    """(N,) cameras counted from 0, from numbers or names. Unknown ones, -1 or empty, are -1."""
    if camera_ids is None:
        return np.full(count, -1)
    given = per_sample(camera_ids, count, 'camera_ids')
    names, numbers = np.unique(
        given.astype(str) if given.dtype == object else given, return_inverse=True
    )
    unknown = np.isin(names.astype(str), ('-1', '-1.0', '', 'nan', 'None'))
    return renumber(np.where(unknown[numbers], -1, numbers))


def label_sums(rows: Tensor, labels: Tensor) -> Tensor:
    """The sum of the ``rows`` of each label 0..max."""
    return rows.new_zeros(int(labels.max()) + 1, *rows.shape[1:]).index_add_(0, labels, rows)


def group_sums(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """``label_sums`` for arrays."""
    return label_sums(torch.from_numpy(rows), torch.tensor(groups, dtype=torch.int64)).numpy()


def renumber(labels: np.ndarray) -> np.ndarray:
    """Labels 0..C-1 in the same order, without gaps. Negative labels become -1."""
    result = np.full(len(labels), -1, dtype=np.int64)
    result[labels >= 0] = np.unique(labels[labels >= 0], return_inverse=True)[1]
    return result


def members_of(labels: np.ndarray) -> list[np.ndarray]:
    """The ascending sample indexes of each label 0..max. Label -1 is left out."""
    order = np.argsort(labels, kind='stable')
    return np.split(order, np.cumsum(np.bincount(labels + 1))[:-1])[1:]


def cluster_sizes(labels: np.ndarray) -> np.ndarray:
    """How many samples carry each label 0..max."""
    return np.bincount(labels[labels >= 0])


def places_in_group(groups: np.ndarray, keys: np.ndarray | None = None) -> np.ndarray:
    """(N,) each sample's place, from 0, in its group: by ``keys``, then in the given order."""
    order = np.lexsort((groups,) if keys is None else (keys, groups))
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places
