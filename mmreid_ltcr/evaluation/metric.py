"""Retrieval scores as an mmengine metric."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric

from ..errors import InputError
from ..registry import METRICS
from .protocol import score_samples

_FIELDS = ('gt_label', 'camera_id', 'is_query')


@METRICS.register_module()
class ReIDMetric(BaseMetric):
    """mAP, rank-1, 5 and 10, and mINP, in percent, and the counts of ``evaluate_retrieval``.

    Each sample needs ``embedding`` and ``gt_label``, and may have ``camera_id`` and ``is_query``.
    Where none is marked as a query, every image is searched for among all the others.
    An image with ``gt_label`` -1 shows a stranger to everyone.

    Args:
        rerank: Whether to apply k-reciprocal re-ranking.
        collect_device: ``'gpu'`` gathers through the process group, on CPUs too. ``'cpu'`` needs
            a current directory that all nodes share.
        prefix: Put before the scores' names, to tell several metrics apart.
    """

    default_prefix = ''

    def __init__(
        self, rerank: bool = False, collect_device: str = 'gpu', prefix: str | None = None
    ) -> None:
        super().__init__(collect_device, prefix)
        self.rerank = rerank

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        if 'embedding' not in data_samples[0] or 'gt_label' not in data_samples[0]:
            raise InputError(
                'ReIDMetric needs an embedding and a gt_label for each sample. '
                'Give the model a ReIDHead, and evaluate on a labelled set.'
            )
        embeddings = torch.stack([sample['embedding'] for sample in data_samples]).cpu().numpy()
        for embedding, sample in zip(embeddings, data_samples):
            self.results.append((embedding, *(int(sample.get(name, -1)) for name in _FIELDS)))

    def compute_metrics(self, results: list) -> dict[str, float]:
        features, ids, cameras, is_query = map(np.array, zip(*results))
        return score_samples(features, ids, cameras, is_query == 1, self.rerank)
