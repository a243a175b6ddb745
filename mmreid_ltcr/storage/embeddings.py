"""Embedding files: ``.npz`` archives that know their format, their model and their samples."""

import json
import zipfile
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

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

    @cached_property
    def people(self) -> np.ndarray:
        """(N,) the names that a gallery was given, or empty text."""
        return np.full(len(self.paths), '', object)

    @classmethod
    def of(
        cls, samples: Samples, vectors: np.ndarray, model_id: str, people: Any = None
    ) -> Embeddings:
        embeddings = cls(samples.path.tolist(), vectors, model_id)
        embeddings.samples = samples
        if people is not None:
            embeddings.people = np.array(people, object)
        return embeddings


def _key(name: str) -> str:
    """Text is stored as JSON, which needs no pickle."""
    return f'{name}s_json' if FIELDS[name].dtype is object else name


def _packed(values: np.ndarray) -> np.ndarray:
    return np.array(json.dumps(values.tolist()).encode()) if values.dtype == object else values


def write_embeddings(
    path: StrPath,
    samples: Samples,
    blocks: Iterable[np.ndarray],
    model_id: str,
    people: np.ndarray | None = None,
) -> None:
    """Write the (n, D) ``blocks`` as they come, so that memory does not grow with their number."""
    small = {'format_version': np.array(FORMAT_VERSION), 'model_id': np.array(model_id)}
    small |= {_key(name): _packed(values) for name, values in vars(samples).items()}
    small |= {} if people is None else {'people_json': _packed(people)}
    private = people is not None
    with atomic_path(path, private) as draft, zipfile.ZipFile(draft, 'w') as archive:
        for name, array in small.items():
            with archive.open(f'{name}.npy', 'w', force_zip64=True) as file:
                np.save(file, array)
        with archive.open('embeddings.npy', 'w', force_zip64=True) as file:
            for number, block in enumerate(blocks):
                if number == 0:
                    shape = len(samples), block.shape[1]
                    header = {'descr': '<f4', 'fortran_order': False, 'shape': shape}
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(np.ascontiguousarray(block, '<f4').ravel().view(np.uint8).data)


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
            people = json.loads(stored['people_json'].item()) if 'people_json' in stored else None
            vectors, model_id = stored['embeddings'], str(stored['model_id'])
        found = Embeddings.of(Samples(**columns), vectors, model_id, people)
        if found.vectors.ndim != 2 or not len(vectors) == len(found.paths) == len(found.people):
            raise ValueError('The vectors do not match the paths.')
    return found
