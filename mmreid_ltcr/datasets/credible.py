"""The wrapper that puts pseudo-labels in the place of true ones."""

from typing import Any

import numpy as np
import torch

from ..clustering import PseudoLabels
from ..errors import InputError
from ..registry import DATASETS
from .base import column, samples_of

#: For each index: the sample that it serves, and what that index's own sample is told.
_COLUMNS = {
    'served': int,
    'gt_label': int,
    'tight_label': int,
    'silhouette': float,
    'camera_index': int,
}


@DATASETS.register_module()
class CredibleSampleDataset:
    """Serves the credible samples of any mmengine data set under their pseudo-labels.

    The length never changes: index i serves sample i if that is credible, and otherwise a
    credible substitute. The labels live in shared memory, so persistent workers see each
    round's. Samples get ``gt_label`` replaced, and gain ``tight_label``, ``silhouette`` and
    ``camera_index``. The wrapped set is never changed.

    Args:
        dataset: The set to wrap, or its config.
        use_cameras: Whether training may know the wrapped set's camera ids.
        use_times: Whether it may know its times.
    """

    def __init__(self, dataset: Any, use_cameras: bool = True, use_times: bool = True) -> None:
        self.dataset = DATASETS.build(dataset) if isinstance(dataset, dict) else dataset
        if hasattr(self.dataset, 'full_init'):
            self.dataset.full_init()
        hidden = [name for name, use in (('camera', use_cameras), ('time', use_times)) if not use]
        #: What training may know of each sample.
        self.samples = samples_of(self.dataset).replace(**dict.fromkeys(hidden))
        #: (N, C, H, W) served in the place of the images. ``TrunkCacheHook`` puts them here.
        self.maps: np.ndarray | None = None
        self._table = torch.full((len(self.dataset), len(_COLUMNS)), -1.0, dtype=torch.float64)
        self._table.share_memory_()

    @property
    def metainfo(self) -> dict:
        return {}  # The wrapped set's describes its true classes.

    def __len__(self) -> int:
        return len(self._table)

    def relabel(self, pseudo: PseudoLabels, cameras: np.ndarray | None = None) -> None:
        """Serve the credible samples of ``pseudo``: all but the outliers, if it marks none.

        ``cameras`` replaces the set's own, as scenes do.
        """
        if len(pseudo.labels) != len(self):
            raise InputError(
                f'The labeler gave {len(pseudo.labels)} labels for {len(self)} samples.'
            )
        used = pseudo.for_training()
        credible = np.flatnonzero(used.labels >= 0)
        if not len(credible):
            raise InputError(f'No sample is left to train on. {pseudo.advice}')
        served = np.arange(len(self))
        spare = np.flatnonzero(used.labels < 0)
        served[spare] = np.resize(np.random.default_rng(0).permutation(credible), len(spare))
        columns = {
            'served': served,
            'gt_label': used.labels,
            'tight_label': -1 if used.tight_labels is None else used.tight_labels,
            'silhouette': 1 if used.silhouette is None else used.silhouette,
            'camera_index': self.samples.camera_ids() if cameras is None else cameras,
        }
        for place, name in enumerate(_COLUMNS):
            self._table.numpy()[:, place] = columns[name]

    def column(self, name: str) -> np.ndarray:
        """(N,) a field of the wrapped samples. ``gt_label`` is the pseudo-label, or -1."""
        if (name := 'camera_index' if name == 'camera_id' else name) in _COLUMNS:
            return self._rows()[:, list(_COLUMNS).index(name)].astype(_COLUMNS[name])
        return column(self.dataset, name)

    def get_data_info(self, index: int) -> dict:
        sample, fields = self._look_up(index)
        return self.dataset.get_data_info(sample) | fields

    def __getitem__(self, index: int) -> dict:
        sample, fields = self._look_up(index)
        item = dict(self.dataset[sample])
        if self.maps is not None:
            item['inputs'] = torch.from_numpy(self.maps[sample])
        packed = item.get('data_samples')
        if packed is None:
            return item | fields
        if isinstance(packed, dict):
            return item | {'data_samples': packed | fields}
        packed = packed.new()
        packed.set_data({name: torch.tensor([value]) for name, value in fields.items()})
        return item | {'data_samples': packed}

    def _rows(self) -> np.ndarray:
        table = self._table.numpy()
        if table[0, 0] < 0:
            raise InputError('CredibleSampleDataset has no labels yet. Add a ReclusterHook.')
        return table

    def _look_up(self, index: int) -> tuple[int, dict[str, float]]:
        table = self._rows()
        sample = int(table[index, 0])
        told = zip(_COLUMNS.items(), table[sample].tolist())
        return sample, {name: kind(value) for (name, kind), value in told if name != 'served'}
