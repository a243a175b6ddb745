"""Searching a gallery, and deciding whether its best hit is good enough to name anyone."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from .errors import InputError
from .hardware import inner_products

#: The share of strangers that may be taken for someone known.
_MISTAKEN = 0.05
#: How many images stand in for strangers, and how many similarities are held at once.
_PROBES, _BLOCK = 200, 1 << 24


def _similarities(queries: Tensor, gallery: Tensor) -> Iterator[Tensor]:
    """Blocks of rows. For a few queries, packing the gallery would take longer than reading it."""
    for block in queries.split(max(_BLOCK // len(gallery), 16)):
        if len(block) < 8:
            yield torch.from_numpy(block.numpy() @ gallery.numpy().T)
        else:
            yield inner_products(block, gallery, gallery.new_zeros(len(gallery)))


def most_similar(
    queries: np.ndarray,
    gallery: Tensor,
    top: int,
    wanted: np.ndarray | None = None,
    left_out: Sequence[Sequence[int]] = (),
) -> Iterator[tuple[list[int], list[float]]]:
    """For each query, the ``top`` places among the ``wanted`` that are not its ``left_out``."""
    if not len(gallery) or not len(queries):
        yield from [([], [])] * len(queries)
        return
    own = iter(left_out)
    for scores in _similarities(torch.from_numpy(queries), gallery):
        if wanted is not None:
            scores.masked_fill_(torch.from_numpy(~wanted), -np.inf)
        for row, skipped in zip(scores.numpy(), own):
            row[list(skipped)] = -np.inf
        for values, places in zip(*(part.numpy() for part in scores.topk(min(top, len(gallery))))):
            yield places[values > -np.inf].tolist(), values[values > -np.inf].tolist()


def known_threshold(gallery: Tensor, people: np.ndarray, pairwise: Mapping[float, float]) -> float:
    """The similarity that few strangers reach with anyone in the gallery.

    Each of the gallery's people is a stranger to the others, so their images stand in for
    strangers. A few people tell little, and then the model's ``pairwise`` thresholds by
    false-match rate count, and a point two fifths of the way from the usual stranger to a copy.

    Args:
        gallery: (N, D) unit rows.
        people: (N,) numbers, and -1 for an image without a name.
    """
    named, count = np.flatnonzero(people >= 0), people.max() + 1
    bars = []
    if pairwise:
        rates = [rate for rate in pairwise if rate <= _MISTAKEN / count / 4]
        bars.append(pairwise[max(rates) if rates else min(pairwise)])
    if count > 1:
        probes = np.random.default_rng(0).permutation(named)[:_PROBES]
        best, usual = torch.full([len(probes)], -1.0), []
        for part, own in zip(
            gallery.split(_BLOCK // _PROBES), torch.tensor(people).split(_BLOCK // _PROBES)
        ):
            scores = inner_products(gallery[probes], part, part.new_zeros(len(part)))
            others = (own != torch.tensor(people[probes, None])) & (own >= 0)
            some = slice(None, None, len(part) // 256 + 1)
            usual.append(scores[:, some][others[:, some]])
            best = best.maximum(scores.masked_fill_(~others, -1).amax(dim=1))
        bars += [
            np.quantile(best.numpy(), 1 - _MISTAKEN / 1.5),
            0.4 + 0.6 * torch.cat(usual).mean().nan_to_num().item(),
        ]
    if not bars:
        raise InputError(
            'One person does not show how similar strangers are under this model. Add a second, '
            'or give a threshold.'
        )
    return float(max(bars))
