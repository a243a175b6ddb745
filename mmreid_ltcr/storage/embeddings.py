"""Embedding files: ``.npz`` archives that know their format and their model."""

import json
import zipfile
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import damage_named
from .atomic import StrPath, atomic_path
from .checkpoint import check_version

FORMAT_VERSION = 1


class Embeddings(NamedTuple):
    paths: list[str]
    vectors: np.ndarray  #: (N, D) float32 unit vectors.
    model_id: str  #: The ``ReIDInferencer.model_id`` that made them.


def write_embeddings(
    path: StrPath, paths: Sequence[str], blocks: Iterable[np.ndarray], model_id: str
) -> None:
    """Write the (n, D) ``blocks`` as they come, so that memory does not grow with their number."""
    small = {
        'format_version': np.array(FORMAT_VERSION),
        'model_id': np.array(model_id),
        'paths_json': np.array(json.dumps(list(paths)).encode()),
    }
    with atomic_path(path) as draft, zipfile.ZipFile(draft, 'w') as archive:
        for name, array in small.items():
            with archive.open(f'{name}.npy', 'w', force_zip64=True) as file:
                np.save(file, array)
        with archive.open('embeddings.npy', 'w', force_zip64=True) as file:
            for number, block in enumerate(blocks):
                if number == 0:
                    header = {
                        'descr': '<f4',
                        'fortran_order': False,
                        'shape': (len(paths), block.shape[1]),
                    }
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(block.astype('<f4').tobytes())


def read_embeddings(path: StrPath) -> Embeddings:
    """Open a file that ``mmreid-ltcr embed`` wrote. No code stored in it runs."""
    with damage_named(path, 'Make it again with `mmreid-ltcr embed`.'):
        with np.load(path, allow_pickle=False) as stored:
            check_version(str(path), stored['format_version'].item(), FORMAT_VERSION)
            paths = json.loads(stored['paths_json'].item())
            found = Embeddings(paths, stored['embeddings'], str(stored['model_id']))
        if found.vectors.ndim != 2 or len(found.vectors) != len(paths):
            raise ValueError('The vectors do not match the paths.')
    return found
