"""One HTML page that shows whether a run learns."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from ..clustering.arrays import members_of
from ..errors import InputError, damage_named
from ..evaluation.changes import splits
from ..storage import records
from ..storage.atomic import StrPath, check_new, write_text
from ..storage.checkpoint import last_checkpoint
from ..storage.images import BrokenImagesError, decode_images, evenly_spaced
from ..storage.names import readable
from ..storage.site import read_verdict
from ..visualization.page import GENERATOR, Group, Section, Strip, render_page
from .inferencer import ReIDInferencer

_STRIPS, _GALLERY = 6, 1000
_LOGGED = {'loss': 'epoch', 'mAP': 'step', 'rank1': 'step'}
Curves = dict[str, dict[int, float]]


def _curves(work_dir: Path, rounds: Sequence[records.Record]) -> Curves:
    """Values by epoch. Where a resumed run has repeated an epoch, the later value counts."""
    curves: Curves = {}
    for file in sorted(work_dir.glob('*/vis_data/scalars.json')):
        # A killed run may leave its last line unfinished.
        with damage_named(file, 'Remove it.'):
            lines = [dict(json.loads(line)) for line in file.read_text().split('\n')[:-1]]
        for line in lines:
            for name, epoch in _LOGGED.items():
                if name in line and epoch in line:
                    curves.setdefault(name, {})[line[epoch]] = line[name]
    for record in rounds:
        for name, value in record.summary.items():
            curves.setdefault(name, {})[record.epoch] = value
    return curves


def _group(paths: Sequence[str], members: np.ndarray, most: int) -> Group:
    return [(paths[index], '') for index in evenly_spaced(members, most)]


def _clusters(paths: Sequence[str], record: records.Record) -> Section:
    by_size = sorted(enumerate(members_of(record.labels)), key=lambda pair: -len(pair[1]))
    strips = [
        Strip(f'Cluster {label}: {len(members)} images', [_group(paths, members, 16)])
        for label, members in evenly_spaced(by_size, _STRIPS)
    ]
    note = f'From the largest to the smallest in epoch {record.epoch}. A row should be one person.'
    return Section('Clusters', note, strips)


def _cuts(paths: Sequence[str], pairs: Iterable[Sequence[records.Record]]) -> Iterator[Strip]:
    """The clusters of each pair's first round that are several in its second."""
    for whole, parts in pairs:
        for label, pieces in splits(whole.labels, parts.labels).items():
            title = (
                f'Cluster {label} of epoch {whole.epoch} is {len(pieces)} in epoch {parts.epoch}'
            )
            yield Strip(title, [_group(paths, piece, 5) for piece in pieces[:3]])


def _changes(paths: Sequence[str], rounds: Sequence[records.Record]) -> Iterator[Section]:
    steps = list(pairwise(rounds))[::-1]
    for title, pairs in (('Split', steps), ('Merged', [step[::-1] for step in steps])):
        strips = list(islice(_cuts(paths, pairs), _STRIPS))
        note = 'The latest cases, with gaps between the parts.' if strips else 'None so far.'
        yield Section(title, note, strips)


def _opens(path: str) -> bool:
    with suppress(BrokenImagesError):
        return bool(len(decode_images([path], (1, 1))))
    return False


def _rankings(paths: Sequence[str], record: records.Record, checkpoint: Path) -> Section:
    # Whole clusters, so that a query's person is in the gallery also in a large set.
    chosen = np.argsort(record.labels, kind='stable')[-_GALLERY:]
    gallery = [paths[index] for index in chosen if _opens(paths[index])]
    queries, strips = evenly_spaced(gallery, _STRIPS), []
    matches = ReIDInferencer(checkpoint).search(queries, gallery, 13)
    for query, indexes, similarities in zip(queries, *matches):
        found = [
            (gallery[i], f'{s:.2f}') for i, s in zip(indexes, similarities) if gallery[i] != query
        ]
        strips.append(Strip(Path(query).name, [[(query, 'query')], found[:12]]))
    note = f'The nearest of {len(gallery):,} training images under {checkpoint.name}, with cosines.'
    return Section('Rankings', note, strips)


def write_report(work_dir: StrPath, out: StrPath | None = None, pictures: bool = True) -> Path:
    """Write a self-contained page about a run, finished or not, and return its path.

    Args:
        work_dir: The run's folder.
        out: By default ``report.html`` in it. Only an earlier report is ever replaced.
        pictures: Whether to show images. Without them the page names the files instead.
    """
    folder = Path(work_dir)
    page = Path(out or folder / 'report.html')
    if not (page.is_file() and GENERATOR.encode() in page.read_bytes()[:300]):
        check_new(page)
    rounds = records.read_records(folder)
    if not (curves := _curves(folder, rounds)):
        raise InputError(f'{work_dir} holds no run. Give the --work-dir of a training.')
    sections = []
    verdict = (read_verdict(folder) or {}).get('text', '')
    if rounds:
        paths = records.read_image_list(folder)
        if any(len(record.labels) != len(paths) for record in rounds):
            raise InputError(f'The records in {folder} are of different images. Remove the older.')
        sections.append(_clusters(paths, rounds[-1]))
        sections += _changes(paths, rounds)
        if checkpoint := last_checkpoint(folder):
            sections.append(_rankings(paths, rounds[-1], checkpoint))
    text = render_page(folder.resolve().name, verdict, curves, sections, pictures)
    write_text(page, readable(text), private=pictures)
    return page
