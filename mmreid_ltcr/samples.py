"""What is known of each crop, as one table of columns. True identities stay outside it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError


class Field(NamedTuple):
    dtype: Any
    unknown: Any
    key: str  #: Its name in a data set's entries.


#: A new field is added here, and by the sources that know it.
FIELDS = {
    'path': Field(object, '', 'img_path'),
    'camera': Field(object, '', 'camera'),  # Its name.
    'track': Field(np.int64, -1, 'track_id'),  # No two cameras or videos share a number.
    'time': Field(np.float64, np.nan, 'time'),  # In seconds.
    'track_name': Field(object, '', 'track_name'),  # What the tracker called it.
    'frame': Field(np.int64, -1, 'frame'),
    'box': Field(np.float32, (np.nan,) * 4, 'box'),  # Left, top, width and height in the frame.
}


def numbered(names: Iterable[Any]) -> np.ndarray:
    """(N,) numbers from 0 in order of appearance, and -1 for an empty name."""
    numbers: dict[Any, int] = {}
    return np.fromiter(
        (numbers.setdefault(n, len(numbers)) if n not in ('', None) else -1 for n in names),
        np.int64,
    )


class Samples:
    """N rows of each of ``FIELDS``. Those that are not given are unknown throughout."""

    path: np.ndarray
    camera: np.ndarray
    track: np.ndarray
    time: np.ndarray
    track_name: np.ndarray
    frame: np.ndarray
    box: np.ndarray

    def __init__(self, count: int | None = None, /, **columns: Any) -> None:
        if strange := columns.keys() - FIELDS.keys():
            raise InputError(f'Samples have {", ".join(FIELDS)}, and no {strange.pop()}.')
        count = len(next(iter(columns.values()))) if count is None else count
        for name, (dtype, unknown, _) in FIELDS.items():
            given, shape = columns.get(name), (count, *np.shape(unknown))
            values = np.full(shape, unknown, dtype) if given is None else np.asarray(given, dtype)
            if values.shape != shape:
                raise InputError(f'{name} must have shape {shape}, not {values.shape}.')
            setattr(self, name, values)

    def __len__(self) -> int:
        return len(self.path)

    def take(self, rows: np.ndarray) -> Samples:
        return Samples(**{name: values[rows] for name, values in vars(self).items()})

    def replace(self, **columns: Any) -> Samples:
        return Samples(**vars(self) | columns)

    @staticmethod
    def joined(parts: Sequence[Samples]) -> Samples:
        """One part after the other. No track continues from one into the next."""
        columns = {name: np.concatenate([vars(part)[name] for part in parts]) for name in FIELDS}
        tracks = (
            (n, t) if t >= 0 else None for n, part in enumerate(parts) for t in part.track.tolist()
        )
        return Samples(**columns | {'track': numbered(tracks)})

    def camera_ids(self) -> np.ndarray:
        """(N,) cameras counted from 0, and -1 where unknown."""
        return numbered(self.camera.tolist())

    def entries(self, **more: np.ndarray) -> list[dict[str, Any]]:
        """The rows as a data set's entries, with ``more`` columns."""
        columns = {field.key: getattr(self, name) for name, field in FIELDS.items()}
        columns |= {'camera_id': self.camera_ids(), **more}
        return [dict(zip(columns, row)) for row in zip(*(c.tolist() for c in columns.values()))]
