"""A gallery of named people that grows, and that can answer "nobody known"."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from filelock import FileLock

from ..errors import InputError, check_count
from ..identification import known_threshold, most_similar
from ..samples import Samples, numbered
from ..storage.atomic import StrPath, remove_drafts
from ..storage.embeddings import Embeddings, read_embeddings, write_embeddings
from ..storage.pixels import is_one_image
from ..tables.times import is_date, seconds_of
from ..tables.values import plain
from .inferencer import Images, ReIDInferencer


class Hit(NamedTuple):
    path: str  #: Empty for an image that was given as pixels.
    similarity: float
    person: str
    camera: str
    time: float  #: In seconds, or NaN.


class Answer(NamedTuple):
    person: str | None  #: ``None`` is nobody known.
    hits: list[Hit]  #: The most similar images, best first.


def _key(name: object) -> str:
    return plain(str(name)).casefold()


def _each(values: Any, count: int, what: str) -> list[Any]:
    """A value for each of ``count`` images, from one for all or one for each."""
    listed = [values] * count if np.ndim(values) == 0 else list(values)
    if len(listed) != count:
        raise InputError(f'Give one {what}, or one for each of the {count} images.')
    return listed


def _seconds(times: Sequence[Any]) -> np.ndarray:
    """From numbers, datetimes, or text as a CSV file may hold it."""
    return seconds_of([f'{t:f}0' if isinstance(t, float) else str(t) for t in times])


class _Index:
    """One state of a gallery, with what a search derives from it."""

    def __init__(self, stored: Embeddings) -> None:
        self.stored, self.rows = stored, torch.from_numpy(stored.vectors)

    @cached_property
    def people(self) -> np.ndarray:
        return numbered(self.stored.people.tolist())

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """The rows of each path."""
        places: dict[str, list[int]] = {}
        for place, path in enumerate(self.stored.paths):
            places.setdefault(path, []).append(place)
        return places | {'': []}

    @cached_property
    def cameras(self) -> tuple[list[str], np.ndarray]:
        names = self.stored.samples.camera.tolist()
        return [name for name in dict.fromkeys(names) if name], numbered(names)

    def within(self, cameras: Collection[str] | None, since: Any, until: Any) -> np.ndarray | None:
        """(N,) whether each image meets the limits, if there are any."""
        if cameras is None and since is None and until is None:
            return None
        wanted, times = np.ones(len(self.rows), bool), self.stored.samples.time
        if cameras is not None:
            names, numbers = self.cameras
            known = {_key(name): number for number, name in enumerate(names)}
            for name in (name for name in cameras if _key(name) not in known):
                raise InputError(
                    f'The gallery has no camera {name!r}. It has: {", ".join(names) or "none"}.'
                )
            wanted &= np.isin(numbers, [known[_key(name)] for name in cameras])
        for limit, passes in ((since, np.greater_equal), (until, np.less_equal)):
            if limit is not None:
                (moment,), latest = _seconds([limit]), np.fmax.reduce(times, initial=-np.inf)
                if latest == -np.inf or is_date(latest) != is_date(moment):
                    kind = (
                        'no times'
                        if latest == -np.inf
                        else 'dates'
                        if is_date(latest)
                        else 'seconds'
                    )
                    raise InputError(f'The gallery has {kind}, so {limit!r} cannot limit it.')
                wanted &= passes(times, moment)
        return wanted


class Gallery:
    """Images of people, with their names, cameras and times.

    Args:
        model: Embeds what is added and searched for. Removing a person needs none.
        source: An embedding file, which may not exist yet. Each change is written to it at once,
            and other processes' changes are seen. Without one, the gallery lives in memory.
    """

    def __init__(
        self, model: ReIDInferencer | None, source: StrPath | Embeddings | None = None
    ) -> None:
        self._model, self._version = model, None
        self._file = (
            None if source is None or isinstance(source, Embeddings) else Path(source).resolve()
        )
        empty = Embeddings.of(
            Samples(0), np.empty((0, 0), np.float32), model.model_id if model else ''
        )
        self._take(source if isinstance(source, Embeddings) else empty)
        self._current()

    @property
    def model(self) -> ReIDInferencer:
        if self._model is None:
            raise InputError('This gallery was opened without a model.')
        return self._model

    def _take(self, stored: Embeddings) -> None:
        if self._model:
            self._model.vectors_of(stored)
        self._index, self._threshold = _Index(stored), math.nan

    def _stamp(self) -> Any:
        found = self._file and self._file.exists() and self._file.stat()
        return (found.st_ino, found.st_mtime_ns) if found else None

    def _current(self) -> _Index:
        if self._file and (stamp := self._stamp()) and stamp != self._version:
            self._take(read_embeddings(self._file))
            self._version = stamp
        return self._index

    @contextmanager
    def _changing(self) -> Iterator[Embeddings]:
        """The newest state, which no other process changes meanwhile."""
        if not self._file:
            yield self._index.stored
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._file.with_name(f'.{self._file.name}.lock')):
            remove_drafts(self._file.parent, self._file.name)  # They may hold removed people.
            yield self._current().stored

    def _become(self, new: Embeddings) -> None:
        if self._file:
            write_embeddings(self._file, new.samples, [new.vectors], new.model_id, new.people)
        self._take(new)
        self._version = self._stamp()

    def _embedded(self, images: Images | Embeddings, camera: Any, **how: Any) -> Embeddings:
        if isinstance(images, Embeddings):
            self.model.vectors_of(images)
            return images
        paths: list[str] = []

        def noted(image: Any) -> Any:
            paths.append(str(Path(image).absolute()) if isinstance(image, str | Path) else '')
            return image

        if how.get('boxes') is None:
            images = map(noted, [images] if is_one_image(images) else images)  # type: ignore[arg-type]
        vectors = self.model.embed(images, **how)
        cameras = [str(name) for name in _each(camera, len(vectors), 'camera')]
        samples = Samples(len(vectors), path=paths or None, camera=cameras)
        return Embeddings.of(
            samples, self.model.without_cameras(vectors, cameras), self.model.model_id
        )

    def __len__(self) -> int:
        return len(self._current().rows)

    def people(self) -> dict[str, int]:
        """How many images each person has."""
        names, counts = np.unique(self._current().stored.people, return_counts=True)
        return {name: int(number) for name, number in zip(names, counts) if name}

    def add(
        self,
        images: Images | Embeddings,
        person: Any = None,
        camera: Any = '',
        time: Any = None,
        **how: Any,
    ) -> int:
        """Add images, and return their number. A file that is there already is replaced.

        Args:
            images: As for ``ReIDInferencer.embed``, which also takes ``how``. Or embeddings, which
                bring their own cameras and times.
            person: A name, or one for each image. An image without one is found, but names nobody.
            camera: Likewise.
            time: Likewise: seconds, a datetime, or text.
        """
        new = self._embedded(images, camera, **how)
        count, samples = len(new.vectors), new.samples
        if time is not None:
            samples = samples.replace(time=_seconds(_each(time, count, 'time')))
        names = new.people if person is None else _each(person, count, 'person')
        with self._changing() as old:
            spelt = {_key(name): name for name in set(old.people)}
            names = [spelt.setdefault(_key(name), str(name).strip()) for name in names]
            again = {(p, n) for p, n in zip(new.paths, names) if p}
            paths = {path for path, _ in again}
            # A camera may write each new picture over one file. That costs nobody else theirs.
            stays = np.array(
                [
                    p not in paths or (n and (p, n) not in again)
                    for p, n in zip(old.paths, old.people)
                ],
                bool,
            )
            vectors = np.concatenate(
                [old.vectors[stays].reshape(-1, new.vectors.shape[1]), new.vectors]
            )
            joined = Samples.joined([old.samples.take(stays), samples])
            self._become(Embeddings.of(joined, vectors, new.model_id, [*old.people[stays], *names]))
        return count

    def remove(self, person: str) -> int:
        """Erase a person's name, embeddings and rows. Returns their number. Image files stay."""
        with self._changing() as old:
            names = [name for name in set(old.people) if name and _key(name) == _key(person)]
            if not names:
                raise InputError(f'The gallery has no person {person!r}.')
            stays = ~np.isin(old.people, names)
            self._become(
                Embeddings.of(
                    old.samples.take(stays), old.vectors[stays], old.model_id, old.people[stays]
                )
            )
        return int((~stays).sum())

    @property
    def threshold(self) -> float:
        """The similarity above which a search names a person. It rises as the gallery grows."""
        index = self._current()
        if math.isnan(self._threshold):
            self._threshold = known_threshold(index.rows, index.people, self.model.site.thresholds)
        return self._threshold

    def search(
        self,
        queries: Images | Embeddings,
        top: int = 10,
        *,
        cameras: str | Collection[str] | None = None,
        since: Any = None,
        until: Any = None,
        threshold: float | None = None,
        seen_by: Any = '',
        **how: Any,
    ) -> list[Answer]:
        """For each query, who it is and its ``top`` hits. The query's own file is left out.

        Args:
            queries: As for ``add``.
            top: How many hits.
            cameras: Search only what these cameras saw.
            since: Search only from this time on.
            until: Search only up to this time.
            threshold: Replaces the gallery's own.
            seen_by: The camera of the queries, or of each.
        """
        asked, index = self._embedded(queries, seen_by, **how), self._current()
        wanted = index.within([cameras] if isinstance(cameras, str) else cameras, since, until)
        own = [index.places.get(path, []) if path else [] for path in asked.paths]
        stored, answers = index.stored, []
        for places, similarities in most_similar(
            asked.vectors, index.rows, check_count('top', top), wanted, own
        ):
            samples = stored.samples
            hits = [
                Hit(
                    stored.paths[n],
                    similarity,
                    stored.people[n],
                    samples.camera[n],
                    float(samples.time[n]),
                )
                for n, similarity in zip(places, similarities)
            ]
            best = next((hit for hit in hits if hit.person), None)
            known = best and best.similarity > (self.threshold if threshold is None else threshold)
            answers.append(Answer(best.person if best and known else None, hits))
        return answers
