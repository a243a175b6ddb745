"""Taking out of the features what strangers share: the model's offset, and each camera's look."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..arrays import members_of
from .graph import chance_cosine

#: How many rows stand for a large set.
_PROBES = 512


def _is_noise(rows: Tensor, probes: Tensor) -> bool:
    """Whether the rows scatter around their mean so evenly that none has a partner."""
    mean = rows.mean(dim=0)
    own = normalize(probes[:64] - mean)
    cosines = torch.cat([normalize(part - mean) @ own.T for part in rows.split(8192)])
    nearest = cosines.topk(2, dim=0).values[1]  # The first is the probe itself.
    return bool(nearest.quantile(0.75) < 1.3 * chance_cosine(len(rows), rows.shape[1]))


def shared_offset(rows: Tensor) -> Tensor:
    """(D,) the vector without which different people's (N, D) unit rows have a mean product of 0.

    The plain mean would not do: of a few people, or mostly one, it is those people themselves.
    """
    probes = rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))[:_PROBES]]
    cosines = probes @ probes.T
    low, far = (float(value) for value in cosines.flatten().quantile(rows.new_tensor([0.01, 0.1])))
    near = (1 + far) / 2
    # Each person counts once, however many rows are near theirs.
    company = torch.cat([(part @ probes.T > near).sum(dim=1) for part in rows.split(8192)])
    weights = 1 / (company * len(rows) / len(probes)).clamp_min(1)
    apart = cosines <= near
    if (
        not apart.any()
        or (low >= 0.5 and _is_noise(rows, probes))
        or (low >= 0.6 and weights.sum() <= 8)
    ):
        return torch.zeros_like(rows[0])  # All may be one person.
    mean, own = weights @ rows / weights.sum(), 1 / (~apart).sum(dim=1).clamp_min(1)
    pairs = own[:, None] * own * apart
    between = (cosines * pairs).sum() / pairs.sum()
    return mean * (1 - (1 - between / (mean @ mean + 1e-12)).clamp(0, 1).sqrt())


def centred(rows: Tensor, cameras: np.ndarray) -> Tensor:
    """Take the whole set's offset, then each known camera's, out of (N, D) unit rows, in place."""
    normalize(rows.sub_(shared_offset(rows)), out=rows)
    for members in members_of(cameras) if cameras.max() > 0 else ():
        if len(members) >= 10:
            rows[members] = normalize((own := rows[members]) - shared_offset(own))
    return rows
