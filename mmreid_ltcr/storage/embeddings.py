"""Embedding files: ``.npz`` archives that know their format, their model and their samples."""

import json
import zipfile
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import damage_named
from ..samples import FIELDS, Samples
from .atomic import StrPath, atomic_path
from .checkpoint import check_version

FORMAT_VERSION = 2


class _Parts(NamedTuple):
    paths: list[str]
    vectors: np.ndarray  #: (N, D) float32 unit vectors.
    model_id: str  #: The ``ReIDInferencer.model_id`` that made them.


class Embeddings(_Parts):
    """``paths``, ``vectors`` and ``model_id``. ``samples`` has all that is known of each image."""

    @cached_property
    def samples(self) -> Samples:
        return Samples(path=self.paths)

    @classmethod
    def of(cls, samples: Samples, vectors: np.ndarray, model_id: str) -> 'Embeddings':
        embeddings = cls(samples.path.tolist(), vectors, model_id)
        embeddings.samples = samples
        return embeddings


def _key(name: str) -> str:
    """Text is stored as JSON, which needs no pickle."""
    return f'{name}s_json' if FIELDS[name].dtype is object else f'{name}s'


def write_embeddings(
    path: StrPath, samples: Samples, blocks: Iterable[np.ndarray], model_id: str
) -> None:
    """Write the (n, D) ``blocks`` as they come, so that memory does not grow with their number."""
    small = {'format_version': np.array(FORMAT_VERSION), 'model_id': np.array(model_id)}
    for name, values in vars(samples).items():
        is_text = values.dtype == object
        small[_key(name)] = np.array(json.dumps(values.tolist()).encode()) if is_text else values
    with atomic_path(path) as draft, zipfile.ZipFile(draft, 'w') as archive:
        for name, array in small.items():
            with archive.open(f'{name}.npy', 'w', force_zip64=True) as file:
                np.save(file, array)
        with archive.open('embeddings.npy', 'w', force_zip64=True) as file:
            for number, block in enumerate(blocks):
                if number == 0:
                    shape = len(samples), block.shape[1]
                    header = {'descr': '<f4', 'fortran_order': False, 'shape': shape}
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(block.astype('<f4').tobytes())


def read_embeddings(path: StrPath) -> Embeddings:
    """Open a file that ``mmreid-ltcr embed`` wrote. No code stored in it runs."""
    with damage_named(path, 'Make it again with `mmreid-ltcr embed`.'):
        with np.load(path, allow_pickle=False) as stored:
            check_version(str(path), stored['format_version'].item(), FORMAT_VERSION)
            columns = {
                name: json.loads(stored[key].item()) if key.endswith('_json') else stored[key]
                for name in FIELDS
                if (key := _key(name)) in stored or name == 'path'
            }
            found = Embeddings.of(Samples(**columns), stored['embeddings'], str(stored['model_id']))
        if found.vectors.ndim != 2 or len(found.vectors) != len(found.paths):
            raise ValueError('The vectors do not match the paths.')
    return found
