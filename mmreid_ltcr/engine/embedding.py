"""Embedding a whole data set, shared out among the processes."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import get_dist_info
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ..models import ReIDModel
from ..models.batch import gather
from ..models.head import embedding_of


class ThroughPipeline(Dataset):
    """The samples of an mmengine data set, through another pipeline than its own."""

    def __init__(self, dataset: Any, pipeline: Callable) -> None:
        self.dataset, self.pipeline = dataset, pipeline

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> dict:
        return self.pipeline(self.dataset.get_data_info(index))


class Rows(Dataset):
    """An array's rows as a data set's ``inputs``."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> dict:
        return {'inputs': torch.from_numpy(self.rows[index])}


def join_rows(parts: Iterable[Tensor], count: int) -> Tensor:
    """The (``count``, D) rows of ``parts``, each copied in as it comes.

    Rows kept in pieces would pin each batch's freed tensors in the heap.
    """
    filled = 0
    for part in parts:
        if not filled:
            rows = part.new_empty(count, part.shape[1])
        rows[filled : filled + len(part)] = part
        filled += len(part)
    return rows


@torch.no_grad()
def map_dataset(
    work: Callable[[Any], Tensor], dataset: Any, batch_size: int, num_workers: int = 0
) -> Tensor:
    """(N, D) rows in the set's order, on every process. ``work`` takes a batch's ``inputs``."""
    rank, world_size = get_dist_info()
    share = -(-len(dataset) // world_size)
    # Gathering needs equal shares. The last ones repeat the final sample, which is cut off again.
    own = [min(index, len(dataset) - 1) for index in range(rank * share, (rank + 1) * share)]
    loader = DataLoader(
        dataset, batch_size, sampler=own, num_workers=num_workers, collate_fn=pseudo_collate
    )
    rows = join_rows((work(batch['inputs']) for batch in loader), share)
    return gather(rows)[: len(dataset)]


def embed_dataset(model: Any, dataset: Any, batch_size: int, num_workers: int = 0) -> Tensor:
    """(N, D) unit embeddings in the set's order, on every process and the model's device."""

    def embed(inputs: Any) -> Tensor:
        images = model.data_preprocessor({'inputs': inputs})['inputs']
        return embedding_of(model.extract_feat(images))

    work: Callable[[Any], Tensor] = embed
    was_training = model.training
    model.eval()
    if isinstance(model, ReIDModel):
        work = model.in_runtime(embed, dataset[0]['inputs'][None])
    embeddings = map_dataset(work, dataset, batch_size, num_workers)
    model.train(was_training)
    return embeddings
