"""CURE (Guha et al., 1998), for SMCC's comparison of algorithms. No maintained library has it."""

import numpy as np
import torch
from torch import Tensor


def _representatives(points: Tensor, count: int, shrink: float) -> Tensor:
    """Up to ``count`` well-scattered points, each moved by ``shrink`` towards the mean."""
    mean = points.mean(dim=0)
    chosen = [int((points - mean).norm(dim=1).argmax())]
    while len(chosen) < min(count, len(points)):
        chosen.append(int(torch.cdist(points, points[chosen]).amin(dim=1).argmax()))
    return points[chosen].lerp(mean, shrink)


def cure(
    features: Tensor, clusters: int, representatives: int = 5, shrink: float = 0.3
) -> np.ndarray:
    """(N,) labels. A sample is merged bottom-up, then every row joins its nearest representative.

    The sample has six rows for each cluster and at least 2,000. Memory is its square.
    """
    picked = np.random.default_rng(0).permutation(len(features))[: max(6 * clusters, 2000)]
    points = features[picked].cpu()
    # A cluster keeps its representatives in its first members' slots. Other slots have owner -1.
    slots, owner = points.clone(), torch.arange(len(points))
    members = {index: [index] for index in range(len(points))}
    distances = torch.cdist(points, points).fill_diagonal_(torch.inf)
    gap, nearest = distances.min(dim=1)
    while len(members) > clusters:
        kept = int(gap.argmin())
        merged = int(nearest[kept])
        rows = members[kept] = members[kept] + members.pop(merged)
        scattered = _representatives(points[rows], representatives, shrink)
        owner[rows] = -1
        to_slots = torch.cdist(scattered, slots, compute_mode='use_mm_for_euclid_dist').amin(dim=0)
        row = torch.full((len(points) + 1,), torch.inf).scatter_reduce(
            0, owner + 1, to_slots, 'amin'
        )[1:]
        slots[rows[: len(scattered)]], owner[rows[: len(scattered)]] = scattered, kept
        distances[kept] = distances[:, kept] = row
        distances[merged] = distances[:, merged] = torch.inf
        stale = (nearest == kept) | (nearest == merged) | (row < gap)
        stale[[kept, merged]] = True
        gap[stale], nearest[stale] = distances[stale].min(dim=1)
    slots, owner = slots[owner >= 0], owner[owner >= 0]
    labels = torch.empty(len(features), dtype=owner.dtype)
    for block, found in zip(features.split(4096), labels.split(4096)):
        found.copy_(owner[torch.cdist(block.cpu(), slots).argmin(dim=1)])
    return labels.numpy()
