"""Who is who: images grouped by person, as tables, pictures and tracks."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..clustering import MatchingLabeler, PseudoLabels
from ..clustering.arrays import members_of
from ..clustering.tracks import units_of
from ..labelling import site_labelling
from ..samples import Samples, numbered
from ..storage.atomic import StrPath, atomic_path, check_new, write_text
from ..storage.embeddings import Embeddings
from ..tables import format_table
from ..tables.times import format_time
from ..video.boxes import BOXES, read_mot, write_mot
from ..video.relabelling import identities_of
from ..visualization.sheets import save_sheet, sheet_of_files

_ROWS_PER_SHEET = 20
_APPEARANCE = ('person', 'camera', 'video', 'track', 'start', 'end', 'first_frame', 'last_frame')


def _people(labels: np.ndarray, samples: Samples, tracks: np.ndarray) -> np.ndarray:
    """(N,) from 1, in the order that they first appear. A track that joined none is a person."""
    keys = np.where(labels < 0, labels.max() + 1 + units_of(tracks), labels)
    order = np.argsort(samples.time, kind='stable')
    people = np.empty_like(order)
    people[order] = numbered(keys[order].tolist()) + 1
    return np.where((labels < 0) & (tracks < 0), -1, people)


def _appearances(
    people: np.ndarray, samples: Samples, tracks: np.ndarray
) -> Iterator[list[np.ndarray]]:
    """For each person, the rows of each of their tracks, in the order of time."""
    order = np.lexsort((samples.frame, samples.time))
    for members in members_of(people[order])[1:]:
        rows = order[members]
        yield [rows[part] for part in members_of(numbered(tracks[rows].tolist()))]


def _write_appearances(
    folder: Path, people: np.ndarray, samples: Samples, tracks: np.ndarray, sheets: int | None
) -> None:
    lines = []
    for person, parts in enumerate(_appearances(people, samples, units_of(tracks)), 1):
        titles = []
        for rows in parts:
            first, ends = rows[0], rows[[0, -1]]
            video, times = (
                Path(samples.path[first]).parent.name,
                [*map(format_time, samples.time[ends])],
            )
            frames = [frame if frame >= 0 else '' for frame in samples.frame[ends]]
            lines.append(
                (person, samples.camera[first], video, samples.track_name[first], *times, *frames)
            )
            titles.append(f'{samples.camera[first]}\n{times[0]}'.replace(' ', '\n'))
        if sheets is None or person <= sheets:
            files = [samples.path[rows] for rows in parts[: 3 * _ROWS_PER_SHEET]]
            save_sheet(sheet_of_files(files, titles, 12), folder / f'person_{person:04d}.jpg')
    write_text(folder / 'appearances.csv', format_table(_APPEARANCE, lines))


def _write_tracks(folder: Path, people: np.ndarray, samples: Samples) -> None:
    """MOT text for each video whose boxes ``extract`` left beside its crops."""
    homes, spare = [os.path.dirname(path) for path in samples.path], count(people.max() + 1)
    known = (samples.frame >= 0) & np.array([name.isdecimal() for name in samples.track_name])
    for rows in members_of(numbered(homes)):
        home, rows = Path(homes[rows[0]]), rows[known[rows]]
        if len(rows) and (home / BOXES).is_file():
            boxes, tracks = read_mot(home / BOXES), samples.track_name[rows].astype(np.int64)
            boxes.rows[:, 1] = identities_of(
                boxes, tracks, samples.frame[rows], people[rows], spare
            )
            files = (folder / f'{home.name}{f"_{n}" * (n > 1)}.txt' for n in count(1))
            write_mot(next(file for file in files if not file.exists()), boxes.rows)


def _write_overview(folder: Path, labels: np.ndarray, samples: Samples, sheets: int) -> None:
    clusters = [pair for pair in enumerate(members_of(labels)) if len(pair[1])]
    clusters.sort(key=lambda pair: -len(pair[1]))
    for page, start in zip(range(1, sheets + 1), range(0, len(clusters), _ROWS_PER_SHEET)):
        shown = clusters[start : start + _ROWS_PER_SHEET]
        titles = [f'cluster {label}\n{len(members)} images' for label, members in shown]
        files = [samples.path[members] for _, members in shown]
        save_sheet(sheet_of_files(files, titles), folder / f'sheet_{page:03d}.jpg')


def cluster_to_folder(
    embeddings: Embeddings, out: StrPath, labeler: Any = None, sheets: int | None = None
) -> PseudoLabels:
    """Write ``clusters.csv`` and contact sheets of the largest clusters: 50, or ``sheets``.

    On tracks, also ``appearances.csv``, a sheet for each person, and MOT text for each video.
    """
    check_new(out)
    samples = embeddings.samples
    round = site_labelling(labeler or MatchingLabeler())(embeddings.vectors, samples)
    pseudo, tracks = round.pseudo, round.samples.track
    assert pseudo.silhouette is not None
    silhouettes = [f'{value:.3f}' for value in pseudo.silhouette]
    with atomic_path(out) as draft:
        if tracks.max() >= 0:
            pseudo = replace(pseudo, labels=_people(pseudo.labels, samples, tracks))
            _write_appearances(draft, pseudo.labels, samples, tracks, sheets)
            _write_tracks(draft, pseudo.labels, samples)
        rows = zip(samples.path, pseudo.labels, silhouettes)
        write_text(draft / 'clusters.csv', format_table(('path', 'cluster', 'silhouette'), rows))
        _write_overview(draft, pseudo.labels, samples, 50 if sheets is None else sheets)
    return pseudo
