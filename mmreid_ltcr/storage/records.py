"""Epoch records: each round's pseudo-labels, in ``WORK_DIR/records``."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import damage_named
from .atomic import StrPath, atomic_path, write_text
from .checkpoint import check_version

FOLDER, IMAGES = 'records', 'images.json'
FORMAT_VERSION = 1


class Record(NamedTuple):
    epoch: int
    labels: np.ndarray
    summary: dict[str, float]


def read_image_list(work_dir: StrPath) -> list[str]:
    with damage_named(file := Path(work_dir, FOLDER, IMAGES), 'Resume the run to write it.'):
        return [os.fspath(path) for path in json.loads(file.read_bytes())]


def read_records(work_dir: StrPath) -> list[Record]:
    """The run's records in order."""
    found = []
    for file in Path(work_dir, FOLDER).glob('epoch_*.npz'):
        with damage_named(file, 'Remove it.'), np.load(file) as stored:
            check_version(str(file), stored['format_version'].item(), FORMAT_VERSION)
            epoch = int(file.stem.removeprefix('epoch_'))
            found.append(Record(epoch, stored['labels'], json.loads(str(stored['summary']))))
    return sorted(found, key=lambda record: record.epoch)


def write_image_list(work_dir: StrPath, paths: Sequence[str]) -> None:
    """Write the paths of the training images, in the order of every record's arrays."""
    write_text(
        Path(work_dir, FOLDER, IMAGES),
        json.dumps([os.path.abspath(str(path)) for path in paths], indent=0),
    )


def write_record(
    work_dir: StrPath, epoch: int, arrays: Mapping[str, np.ndarray], summary: Mapping[str, float]
) -> None:
    """Write the labels that ``epoch``, counted from 1, trains on."""
    content: dict[str, Any] = {'format_version': FORMAT_VERSION, 'summary': json.dumps(summary)}
    content.update(arrays)
    with (
        atomic_path(Path(work_dir, FOLDER, f'epoch_{epoch}.npz')) as draft,
        draft.open('wb') as file,
    ):
        np.savez(file, **content)
