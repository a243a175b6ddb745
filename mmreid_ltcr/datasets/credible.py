"""The wrapper that puts pseudo-labels in the place of true ones."""

from typing import Any

import numpy as np
import torch

from ..clustering import PseudoLabels
from ..errors import InputError
from ..registry import DATASETS
from .base import column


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
    """

    def __init__(self, dataset: Any, use_cameras: bool = True) -> None:
        self.dataset = DATASETS.build(dataset) if isinstance(dataset, dict) else dataset
        if hasattr(self.dataset, 'full_init'):
            self.dataset.full_init()
        given = column(self.dataset, 'camera_id') if use_cameras else np.full(len(self.dataset), -1)
        self.knows_cameras = bool((given != -1).any())
        #: (N,) each sample's camera, counted from 0. ``ReclusterHook`` may put scenes here.
        self.cameras = np.unique(given, return_inverse=True)[1]
        #: (N, C, H, W) served in the place of the images. ``TrunkCacheHook`` puts them here.
        self.maps: np.ndarray | None = None
        # For each index: the sample it serves, its own label, its tight label and its silhouette.
        self._table = torch.full((len(self.dataset), 4), -1, dtype=torch.float64).share_memory_()

    @property
    def metainfo(self) -> dict:
        return {}  # The wrapped set's describes its true classes.

    def __len__(self) -> int:
        return len(self._table)

    def relabel(self, pseudo: PseudoLabels) -> None:
        """Serve the credible samples of ``pseudo``: all but the outliers, if it marks none."""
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
        table = self._table.numpy()
        table[:, 0], table[:, 1] = served, used.labels
        table[:, 2] = -1 if used.tight_labels is None else used.tight_labels
        table[:, 3] = 1 if used.silhouette is None else used.silhouette

    def column(self, name: str) -> np.ndarray:
        """(N,) a field of the wrapped samples. ``gt_label`` is the pseudo-label, or -1."""
        if name == 'gt_label':
            return self._rows()[:, 1].astype(np.int64)
        return self.cameras if name == 'camera_id' else column(self.dataset, name)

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
        _, label, tight_label, silhouette = table[sample].tolist()
        return sample, {
            'gt_label': int(label),
            'tight_label': int(tight_label),
            'silhouette': silhouette,
            'camera_index': int(self.cameras[sample]),
        }
