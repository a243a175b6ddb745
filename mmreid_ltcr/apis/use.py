"""A trained model at work on folders and CSV files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from ..clustering import LooseTightLabeler, PseudoLabels
from ..clustering.arrays import members_of
from ..datasets.collection import entries_of, list_crops, listed_path, truth_of
from ..evaluation import ReIDMetric
from ..evaluation.verification import Threshold, match_threshold
from ..storage.atomic import StrPath, atomic_path, check_new, write_text
from ..storage.embeddings import Embeddings, read_embeddings, write_embeddings
from ..storage.table import format_table, read_table
from ..visualization.sheets import sheet_of_files
from .inferencer import ReIDInferencer

_PAIR_HEADINGS = {
    'first': ('first', 'a', 'left', 'image1', 'path1', 'imagea', 'patha'),
    'second': ('second', 'b', 'right', 'image2', 'path2', 'imageb', 'pathb'),
    'same': ('same', 'match', 'sameperson', 'label'),
}
_CLUSTERS_PER_SHEET = 20


def _blocks(model: ReIDInferencer, paths: Sequence[str]) -> Iterator[np.ndarray]:
    """The embeddings, with a progress bar on a terminal."""
    console, batches = Console(stderr=True), -(-len(paths) // model.batch_size)
    quiet = not console.is_terminal
    yield from track(
        model.embed_blocks(paths),
        'Embedding',
        batches,
        console=console,
        transient=True,
        disable=quiet,
    )


def _embedded(model: ReIDInferencer, paths: list[str]) -> Embeddings:
    return Embeddings(paths, np.concatenate(list(_blocks(model, paths))), model.model_id)


def embed_to_file(model: ReIDInferencer, source: StrPath, out: StrPath) -> int:
    """Write a new embedding file for a folder or CSV file, and return the number of images."""
    check_new(out)
    paths = [crop.path for crop in list_crops(source)]
    write_embeddings(out, paths, _blocks(model, paths), model.model_id)
    return len(paths)


def embeddings_of(model: ReIDInferencer, *sources: StrPath) -> Embeddings:
    """The joined embeddings of images, folders, CSV files and this model's ``.npz`` files."""
    parts = [
        read_embeddings(source)
        if Path(source).suffix.lower() == '.npz'
        else _embedded(model, [crop.path for crop in list_crops(source)])
        for source in sources
    ]
    vectors = np.concatenate([model.vectors_of(part) for part in parts])
    return Embeddings([path for part in parts for path in part.paths], vectors, model.model_id)


def score_images(
    model: ReIDInferencer, table: StrPath, cameras: str | None = None, rerank: bool = False
) -> dict[str, float]:
    """Retrieval scores on a CSV file with a ``person`` column. See ``ReIDMetric``."""
    entries = entries_of(list_crops(table, cameras, labelled=True))
    vectors = torch.from_numpy(_embedded(model, [entry['img_path'] for entry in entries]).vectors)
    metric = ReIDMetric(rerank)
    metric.process(None, [entry | {'embedding': row} for entry, row in zip(entries, vectors)])
    return metric.compute_metrics(metric.results)


def threshold_from_pairs(
    model: ReIDInferencer, table: StrPath, false_match_rate: float
) -> Threshold:
    """``match_threshold`` for a CSV file with the columns ``first``, ``second`` and ``same``."""
    rows = read_table(table, _PAIR_HEADINGS, list(_PAIR_HEADINGS))
    same = [truth_of(table, row, 'same') for row in rows]
    listed = [listed_path(table, row.cells[side]) for row in rows for side in ('first', 'second')]
    paths, places = np.unique(listed, return_inverse=True)
    vectors = _embedded(model, paths.tolist()).vectors
    similarities = [vectors[one] @ vectors[other] for one, other in places.reshape(-1, 2)]
    return match_threshold(similarities, same, false_match_rate)


def cluster_to_folder(
    embeddings: Embeddings, out: StrPath, labeler: LooseTightLabeler, sheets: int = 50
) -> PseudoLabels:
    """Write ``clusters.csv`` and up to ``sheets`` contact sheets, largest clusters first."""
    check_new(out)
    pseudo, paths = labeler(embeddings.vectors), embeddings.paths
    assert pseudo.silhouette is not None
    rows = zip(paths, pseudo.labels, (f'{value:.3f}' for value in pseudo.silhouette))
    clusters = sorted(enumerate(members_of(pseudo.labels)), key=lambda pair: -len(pair[1]))
    with atomic_path(out) as draft:
        write_text(draft / 'clusters.csv', format_table(('path', 'cluster', 'silhouette'), rows))
        for page, start in zip(range(1, sheets + 1), range(0, len(clusters), _CLUSTERS_PER_SHEET)):
            shown = clusters[start : start + _CLUSTERS_PER_SHEET]
            titles = [f'cluster {label}\n{len(members)} images' for label, members in shown]
            files = [[paths[index] for index in members] for _, members in shown]
            sheet_of_files(files, titles).save(draft / f'sheet_{page:03d}.jpg', quality=90)
    return pseudo
