"""Embedding folders and CSV files, and joining them with stored embeddings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..progress import with_progress
from ..samples import Samples
from ..storage.atomic import StrPath, check_new
from ..storage.embeddings import Embeddings, read_embeddings, write_embeddings
from ..storage.folders import SUFFIXES
from ..tables.crops import list_crops
from .inferencer import ReIDInferencer


def _blocks(model: ReIDInferencer, samples: Samples) -> Iterator[np.ndarray]:
    """The embeddings, with a progress bar on a terminal."""
    blocks = model.embed_blocks(samples.path.tolist(), cameras=samples.camera.tolist())
    return with_progress(blocks, 'Embedding', -(-len(samples) // model.batch_size))


def embed_samples(model: ReIDInferencer, samples: Samples) -> np.ndarray:
    """(N, D) embeddings, without the look of each camera that the model knows."""
    return np.concatenate(list(_blocks(model, samples)) or [model.embed([])])


def embed_to_file(
    model: ReIDInferencer, source: StrPath, out: StrPath, cameras: str | None = None
) -> int:
    """Write a new embedding file for a folder or CSV file, and return the number of images."""
    check_new(out)
    samples = list_crops(source, cameras).samples
    write_embeddings(out, samples, _blocks(model, samples), model.model_id)
    return len(samples)


def _embeddings(
    model: ReIDInferencer, source: StrPath, cameras: str | None, named: bool
) -> Embeddings:
    if (suffix := Path(source).suffix.lower()) == '.npz':
        model.vectors_of(stored := read_embeddings(source))
        return stored
    if cameras == 'folders' and suffix in SUFFIXES:  # A lone image lies in no camera's subfolder.
        cameras = None
    crops = list_crops(source, cameras, 'add' if named else 'use')
    return Embeddings.of(
        crops.samples, embed_samples(model, crops.samples), model.model_id, crops.names
    )


def embeddings_of(
    model: ReIDInferencer, *sources: StrPath, cameras: str | None = None, named: bool = False
) -> Embeddings:
    """The joined embeddings of images, folders, CSV files and this model's ``.npz`` files.

    With ``named``, images must come in CSV files with a ``person`` column.
    """
    parts = [_embeddings(model, source, cameras, named) for source in sources]
    if len(parts) == 1:
        return parts[0]
    return Embeddings.of(
        Samples.joined([Samples(0), *(part.samples for part in parts)]),
        np.concatenate([part.vectors for part in parts] or [model.embed([])]),
        model.model_id,
        [name for part in parts for name in part.people],
    )
