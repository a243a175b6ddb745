"""The global batch as one process sees it: its targets, its random draws, and gathering it."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
import torch
from mmengine.dist import all_gather, get_dist_info
from mmengine.logging import MessageHub
from torch import Tensor

#: (B,) tensors by name. ``CredibleSampleDataset`` adds the three after ``gt_label``.
Targets = dict[str, Tensor]
_TARGETS = ('gt_label', 'tight_label', 'silhouette', 'camera_index', 'camera_id', 'is_query')


class Stream(IntEnum):
    """Who asks for random draws. Each gets its own."""

    AUGMENT = 1
    DROP_PATH = 2
    HISTORY = 3


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy ``tensor`` to ``device`` without making the host wait for the device."""
    if device.type == 'cuda' and tensor.device.type == 'cpu':
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def targets_of(data_samples: Mapping | Sequence | None, device: torch.device) -> Targets:
    """The targets in collated plain samples, or in a list of mmengine data samples."""
    if not data_samples:
        return {}
    if isinstance(data_samples, Mapping):
        columns = {n: torch.as_tensor(data_samples[n]) for n in _TARGETS if n in data_samples}
    else:
        columns = {
            name: torch.cat([torch.as_tensor(sample.get(name)).view(1) for sample in data_samples])
            for name in _TARGETS
            if name in data_samples[0]
        }
    return {name: send(values, device) for name, values in columns.items()}


def uniform_draws(stream: Stream, count: int, width: int, device: torch.device) -> Tensor:
    """(count, width) draws from [0, 1) for this process's ``count`` samples.

    During a run they depend only on the seed, the step, ``stream`` and the sample's position in
    the global batch: not on the process count, the device or an interruption.
    """
    info = MessageHub.get_current_instance().runtime_info
    if info.get('loop_stage') != 'train':
        return torch.rand(count, width, device=device)
    rank, world_size = get_dist_info()
    rng = np.random.default_rng([info['seed'], info['iter'], stream])
    return send(torch.from_numpy(rng.random((world_size, count, width), np.float32)[rank]), device)


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor) -> Tensor:
        return torch.cat(all_gather(tensor.contiguous()))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        # Every process computes the same global loss, and their gradients are then averaged.
        rank, world_size = get_dist_info()
        return gradient.chunk(world_size)[rank] * world_size


def gather(tensor: Tensor) -> Tensor:
    """The rows of all processes, in the order of the global batch. Gradients flow back."""
    return tensor if get_dist_info()[1] == 1 else _Gather.apply(tensor)
