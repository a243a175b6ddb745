"""The base of every Re-ID data set, and how to read one field of any mmengine data set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dataset import BaseDataset

from .. import samples
from ..errors import InputError, check_choice, check_count
from ..samples import Samples
from ..storage.image_cache import ImageCache
from ..storage.images import FILTERS

#: What a sample carries besides its image, and the value that stands for "unknown".
FIELDS = {'gt_label': -1, 'camera_id': -1, 'is_query': False}


def column(dataset: Any, name: str) -> np.ndarray:
    """(N,) the field ``name`` of every sample, or -1 where a sample lacks it."""
    if hasattr(dataset, 'column'):
        return dataset.column(name)
    return np.array([dataset.get_data_info(index).get(name, -1) for index in range(len(dataset))])


def samples_of(dataset: Any) -> Samples:
    """The table of any mmengine data set. A camera without a name is called by its number."""
    entries = (
        [dataset.get_data_info(index) for index in range(len(dataset))]
        if not hasattr(dataset, 'entries')
        else dataset.entries()
    )
    columns = {
        name: [entry.get(field.key, field.unknown) for entry in entries]
        for name, field in samples.FIELDS.items()
    }
    numbers = (entry.get('camera_id', -1) for entry in entries)
    columns['camera'] = [
        name or ('' if n == -1 else str(n)) for name, n in zip(columns['camera'], numbers)
    ]
    return Samples(**columns)


def inner_datasets(dataset: Any) -> list[Any]:
    """The sets that read files, inside any wrappers."""
    inside = [getattr(dataset, name, None) for name in ('dataset', 'source', 'target')]
    wrapped = [inner for inner in inside if hasattr(inner, 'get_data_info')]
    wrapped += getattr(dataset, 'datasets', [])
    if wrapped:
        return [found for inner in wrapped for found in inner_datasets(inner)]
    return [dataset] if hasattr(dataset, 'get_data_info') else []


def has_pipeline(dataset: Any) -> bool:
    return bool(getattr(getattr(dataset, 'pipeline', None), 'transforms', None))


class ReIDDataset(BaseDataset):
    """Person crops. Subclasses implement ``load_data_list``.

    Each entry has ``img_path`` and, where known, ``gt_label``, ``camera_id``, ``is_query``,
    ``track_id`` and ``time``.
    Without a ``pipeline`` the images are decoded once and served as uint8 RGB, for
    ``ReIDDataPreprocessor`` to augment by the batch. With one, it is run on each entry as usual.

    Args:
        size: The (height, width) of the decoded images.
        cache_dir: Where a large set's decoded images are kept. By default ``~/.cache/mmreid_ltcr``.
        resize: The filter that brings them to that size: ``'bicubic'`` or ``'bilinear'``.
        **kwargs: The arguments of mmengine's ``BaseDataset``.
    """

    def __init__(
        self,
        size: Sequence[int] = (256, 128),
        cache_dir: str | None = None,
        resize: str = 'bicubic',
        **kwargs: Any,
    ) -> None:
        if not isinstance(size, list | tuple) or len(size) != 2:
            raise InputError(f'size must be (height, width), not {size!r}.')
        self.size = check_count('The height', size[0]), check_count('The width', size[1])
        self.cache_dir, self.resize = cache_dir, check_choice('resize', resize, FILTERS)
        self._cache: ImageCache | None = None
        super().__init__(**{'serialize_data': False, **kwargs})

    def full_init(self) -> None:
        if not self._fully_initialized:
            super().full_init()
            self._decode()

    def _decode(self) -> None:
        if not self.pipeline.transforms:
            paths = self.column('img_path').tolist()
            self._cache = ImageCache(paths, self.size, self.cache_dir, self.resize)
            self._fields = {name: self.column(name).tolist() for name in FIELDS}

    def get_subset_(self, indices: Sequence[int] | int) -> None:
        super().get_subset_(indices)
        self._decode()

    def get_subset(self, indices: Sequence[int] | int) -> ReIDDataset:
        subset = super().get_subset(indices)
        subset._decode()
        return subset

    def entries(self) -> Sequence[dict]:
        """Every sample's entry, not to be changed."""
        self.full_init()
        return (
            list(map(self.get_data_info, range(len(self))))
            if self.serialize_data
            else self.data_list
        )

    def column(self, name: str) -> np.ndarray:
        """(N,) the field ``name`` of every sample."""
        return np.array([entry.get(name, FIELDS.get(name, -1)) for entry in self.entries()])

    def prepare_data(self, idx: int) -> Any:
        if self._cache is None:
            return super().prepare_data(idx)
        sample = {name: values[idx] for name, values in self._fields.items()}
        return {'inputs': torch.from_numpy(self._cache[idx]), 'data_samples': sample}
