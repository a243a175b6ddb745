"""Embedding folders and CSV files, and joining them with stored embeddings."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..samples import Samples
from ..storage.atomic import StrPath, check_new
from ..storage.embeddings import Embeddings, read_embeddings, write_embeddings
from ..tables.crops import list_crops
from .inferencer import ReIDInferencer


def _blocks(model: ReIDInferencer, samples: Samples) -> Iterator[np.ndarray]:
    """The embeddings, with a progress bar on a terminal."""
    blocks = model.embed_blocks(samples.path.tolist())
    if not sys.stderr.isatty():
        return blocks
    from rich.console import Console
    from rich.progress import track

    batches = -(-len(samples) // model.batch_size)
    return iter(track(blocks, 'Embedding', batches, console=Console(stderr=True), transient=True))


def embed_samples(model: ReIDInferencer, samples: Samples) -> np.ndarray:
    return np.concatenate(list(_blocks(model, samples)) or [model.embed([])])


def embed_to_file(model: ReIDInferencer, source: StrPath, out: StrPath) -> int:
    """Write a new embedding file for a folder or CSV file, and return the number of images."""
    check_new(out)
    samples = list_crops(source).samples
    write_embeddings(out, samples.path.tolist(), _blocks(model, samples), model.model_id)
    return len(samples)


def embeddings_of(model: ReIDInferencer, *sources: StrPath) -> Embeddings:
    """The joined embeddings of images, folders, CSV files and this model's ``.npz`` files."""
    paths, parts = [], []
    for source in sources:
        if Path(source).suffix.lower() == '.npz':
            paths += (stored := read_embeddings(source)).paths
            parts.append(model.vectors_of(stored))
        else:
            paths += (samples := list_crops(source).samples).path.tolist()
            parts.append(embed_samples(model, samples))
    return Embeddings(paths, np.concatenate(parts or [model.embed([])]), model.model_id)
