"""Samplers that hold the global batch, so that any number of processes sees the same batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from mmengine.dist import get_dist_info, sync_random_seed
from torch.utils.data import BatchSampler, Sampler

from ..clustering.arrays import members_of, renumber
from ..errors import InputError, check_count
from ..registry import DATA_SAMPLERS
from .base import column


class GlobalSampler(Sampler[int], ABC):
    """Draws ``iterations`` global batches each epoch, and yields this process's slice of each."""

    def __init__(self, global_batch: int, iterations: int, seed: int | None) -> None:
        self.global_batch, self.iterations = global_batch, check_count('iterations', iterations)
        self.rank, self.world_size = get_dist_info()
        self.local_batch = max(global_batch // self.world_size, 1)
        self.seed = sync_random_seed() if seed is None else seed
        self.epoch = 0

    @abstractmethod
    def batches(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """One epoch's global batches, as indexes into the data set."""

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.iterations * self.local_batch

    def __iter__(self) -> Iterator[int]:
        self.check_processes()
        for batch in self.batches(np.random.default_rng([self.seed, self.epoch])):
            yield from batch.reshape(self.world_size, -1)[self.rank].tolist()

    def check_processes(self, group_size: int = 1) -> None:
        """Refuse a process count that does not leave whole groups of ``group_size`` on each."""
        groups, left = divmod(self.global_batch, group_size)
        if left:
            raise InputError(
                f'A batch of {self.global_batch} images does not divide into BatchNorm groups of '
                f"{group_size}. Change the model's bn_group_size."
            )
        if groups % self.world_size:
            counts = [str(count) for count in range(1, groups + 1) if groups % count == 0]
            raise InputError(
                f'{self.world_size} processes cannot share a batch of {self.global_batch} images '
                f'in whole groups of {group_size}. These counts work: {", ".join(counts)}.'
            )


@DATA_SAMPLERS.register_module()
class PKSampler(GlobalSampler):
    """Batches of P identities with K images each.

    Labels are read at the start of each epoch, and label -1 is never drawn. With fewer labels
    than ``identities``, some appear more than once in a batch.

    Args:
        dataset: Any mmengine data set with ``gt_label``.
        identities: P, over all processes together.
        instances: K.
        iterations: Batches in an epoch. By default, enough for one pass over the set.
        across_cameras: Whether an identity's first image is joined by images from other cameras.
        seed: The Runner passes its own.
    """

    def __init__(
        self,
        dataset: Any,
        identities: int = 16,
        instances: int = 4,
        iterations: int | None = None,
        across_cameras: bool = True,
        seed: int | None = None,
    ) -> None:
        if identities == 1:
            raise InputError(
                'With identities=1 a batch shows one person: a triplet has no negative, and '
                "BatchNorm erases what sets the person apart. Raise the sampler's identities."
            )
        self.dataset, self.across_cameras = dataset, across_cameras
        self.identities = check_count('identities', identities, 2)
        self.instances = check_count('instances', instances)
        batch = identities * instances
        one_pass = max(len(dataset) // batch, 1)
        super().__init__(batch, one_pass if iterations is None else iterations, seed)

    def batches(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        people = members_of(renumber(column(self.dataset, 'gt_label')))
        if len(people) < 2:
            raise InputError(
                f'PKSampler needs at least two identities, and the set has {len(people)}. '
                'For unlabelled images, wrap it in CredibleSampleDataset and add a ReclusterHook.'
            )
        cameras = column(self.dataset, 'camera_id')
        cameras = cameras if (cameras != -1).any() else np.zeros_like(cameras)
        waiting = np.empty(0, np.int64)
        for _ in range(self.iterations):
            if len(waiting) < self.identities:
                waiting = np.resize(rng.permutation(len(people)), max(len(people), self.identities))
            chosen, waiting = np.split(waiting, [self.identities])
            yield np.concatenate([self._draw(people[person], cameras, rng) for person in chosen])

    def _draw(
        self, members: np.ndarray, cameras: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """K of one identity's images. None repeats before all candidates are used."""
        order = rng.permutation(members)
        rest = order[1:]
        others = rest[(cameras[rest] != cameras[order[0]]) | (cameras[rest] == -1)]
        if self.across_cameras and len(others):
            return np.append(order[0], others[np.arange(self.instances - 1) % len(others)])
        return order[np.arange(self.instances) % len(order)]


@DATA_SAMPLERS.register_module()
class LocalBatchSampler(BatchSampler):
    """Cuts a ``PKSampler`` into this process's batches, for a loader with ``batch_size=None``."""

    def __init__(self, sampler: GlobalSampler, batch_size: int | None = None) -> None:
        if not isinstance(sampler, GlobalSampler):
            raise InputError(
                f'LocalBatchSampler cannot take its batch size from a {type(sampler).__name__}. '
                'Set batch_sampler=None and give a batch_size.'
            )
        super().__init__(sampler, batch_size or sampler.local_batch, drop_last=True)
