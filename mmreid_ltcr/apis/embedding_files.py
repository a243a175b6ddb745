"""Embedding folders and CSV files, and joining them with stored embeddings."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..samples import Samples
from ..storage.atomic import StrPath, check_new
from ..storage.embeddings import Embeddings, read_embeddings, write_embeddings
from ..storage.folders import SUFFIXES
from ..tables.crops import list_crops
from .inferencer import ReIDInferencer


def _blocks(model: ReIDInferencer, samples: Samples) -> Iterator[np.ndarray]:
    """The embeddings, with a progress bar on a terminal."""
    blocks = model.embed_blocks(samples.path.tolist(), cameras=samples.camera.tolist())
    if not sys.stderr.isatty():
        return blocks
    from rich.console import Console
    from rich.progress import track

    batches = -(-len(samples) // model.batch_size)
    return iter(track(blocks, 'Embedding', batches, console=Console(stderr=True), transient=True))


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


def embeddings_of(
    model: ReIDInferencer, *sources: StrPath, cameras: str | None = None
) -> Embeddings:
    """The joined embeddings of images, folders, CSV files and this model's ``.npz`` files."""
    tables, parts = [Samples(0)], []
    for source in sources:
        if Path(source).suffix.lower() == '.npz':
            tables.append((stored := read_embeddings(source)).samples)
            parts.append(model.vectors_of(stored))
        else:  # A lone image lies in no camera's subfolder.
            rule = (
                None
                if cameras == 'folders' and Path(source).suffix.lower() in SUFFIXES
                else cameras
            )
            tables.append(list_crops(source, rule).samples)
            parts.append(embed_samples(model, tables[-1]))
    vectors = np.concatenate(parts or [model.embed([])])
    return Embeddings.of(Samples.joined(tables), vectors, model.model_id)
