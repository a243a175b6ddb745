"""Rough candidates for each query's nearest rows, from torch or from faiss. Rows have length 1."""

import math
import warnings
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..hardware import inner_products

#: Scores held at once: what a CPU's cache holds, or what keeps a GPU busy.
_BLOCK_SCORES = {'cpu': 1 << 22, 'cuda': 1 << 28}
#: Columns whose maximum stands for them in the first step of ``_top``.
_GROUP = 16


def _top(scores: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """``scores.topk(width)``, sooner: the best scores lie in the groups with the best maxima."""
    groups = scores.shape[1] // _GROUP
    if groups < 4 * width:
        return scores.topk(width)
    grouped = scores.unflatten(1, (_GROUP, groups))
    best = grouped.amax(dim=1).float().topk(width, sorted=False).indices
    values, places = (
        grouped.gather(2, best[:, None].expand(-1, _GROUP, -1)).flatten(1).float().topk(width)
    )
    return values, places // width * groups + best.gather(1, places % width)


def by_torch(
    queries: Tensor, base: Tensor, width: int, dtype: torch.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's ``width`` best scores and their indexes, best first, multiplied in ``dtype``.

    A score is -d / 2 plus a constant of the query. Both sides are centred first, because raw
    embeddings share a large mean that would use up bfloat16's eight bits.
    """
    query_mean, base_mean = queries.mean(dim=0), base.mean(dim=0)
    padded = base.new_zeros(math.ceil(len(base) / _GROUP) * _GROUP, base.shape[1], dtype=dtype)
    torch.sub(base, base_mean, out=padded[: len(base)])
    offsets = base @ query_mean
    offsets = torch.nn.functional.pad(
        offsets - offsets.mean(), (0, len(padded) - len(base)), value=-9
    ).to(dtype)
    # Results kept in pieces would pin each freed block of scores in the heap, N x N in all.
    scores = queries.new_empty(len(queries), width)
    lists = torch.empty_like(scores, dtype=torch.int32)
    step = max(_BLOCK_SCORES.get(base.device.type, _BLOCK_SCORES['cpu']) // len(base), 256)
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        centred = (queries[rows] - query_mean).to(dtype)
        scores[rows], lists[rows] = _top(inner_products(centred, padded, offsets), width)
    return scores.cpu().numpy(), lists.cpu().numpy()


@cache
def find_faiss() -> Any:
    """The faiss module, or ``None`` where it is missing, does not load, or is too old."""
    try:
        faiss = import_module('faiss')
    except ImportError:
        return None
    return faiss if hasattr(faiss, 'IndexIVFPQFastScan') else None


@cache
def has_faiss_gpu() -> bool:
    if not hasattr(find_faiss(), 'StandardGpuResources'):
        return False
    try:
        by_faiss_gpu(probe := np.ones((1, 8), np.float32), probe, 1, torch.cuda.current_device())
    except RuntimeError as error:
        cause = str(error).partition('\n')[0]
        warnings.warn(f'faiss-gpu does not work here, so torch searches: {cause}', stacklevel=1)
        return False
    return True


def by_faiss_gpu(queries: np.ndarray, base: np.ndarray, width: int, device: int) -> np.ndarray:
    """(Q, width) indexes from faiss's exhaustive search on a GPU, which takes up to 2,048."""
    faiss = find_faiss()
    found = faiss.knn_gpu(faiss.StandardGpuResources(), queries, base, width, device=device)[1]
    return found.astype(np.int32)


def by_inverted_lists(features: np.ndarray, width: int, probes: int = 64) -> np.ndarray:
    """(N, width) indexes of rows near each row, from 4-bit codes in the ``probes`` nearest cells.

    Where those cells hold too few rows, a list is filled up with the row's own index.
    """
    faiss = find_faiss()
    count, dim = features.shape
    cells = min(4 * math.isqrt(count), count // 40)
    per_code = 1 if dim <= 192 else 2  # Few dimensions need finer codes to tell neighbours apart.
    padded = dim + dim % per_code
    recipe = f'Pad{padded},' * (padded > dim) + f'IVF{cells},PQ{padded // per_code}x4fs'
    index = faiss.index_factory(dim, recipe)
    inverted = faiss.extract_index_ivf(index)
    inverted.nprobe, inverted.cp.niter = probes, 5
    index.train(features[np.random.default_rng(0).permutation(count)[: 40 * cells]])
    index.add(features)
    lists = np.empty((count, width), np.int32)
    for rows in np.array_split(np.arange(count), math.ceil(count / 16384)):
        found = index.search(features[rows], width)[1]
        lists[rows] = np.where(found < 0, rows[:, None], found)
    return lists
