"""Epoch records: each round's pseudo-labels, in ``WORK_DIR/records``."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .atomic import StrPath, atomic_path, write_text

FOLDER = 'records'
FORMAT_VERSION = 1


def write_image_list(work_dir: StrPath, paths: Sequence[str]) -> None:
    """Write the paths of the training images, in the order of every record's arrays."""
    write_text(Path(work_dir, FOLDER, 'images.json'), json.dumps(list(paths), indent=0))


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
