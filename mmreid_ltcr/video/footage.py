"""The frames of a video or a folder: upright, in order, and each with its time."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, damage_named
from ..storage.folders import image_names


class Frame(NamedTuple):
    time: float  #: Seconds since the first frame.
    #: Gives (H, W, 3) RGB. That takes about as long as decoding, so it is done only on request.
    pixels: Callable[[], np.ndarray]


def last_number(name: str) -> int | None:
    return int(match[1]) if (match := re.search(r'(\d+)\D*$', name)) else None


class Footage:
    """Iterating gives each ``Frame``, in one pass."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: dict[str, int] = {}  #: For image files, the frame from 1 that each name is.
        self.count = 0  #: How many frames it claims to have, or 0.
        self.rate = 25.0  #: About how many make a second.

    def __iter__(self) -> Iterator[Frame]:
        raise NotImplementedError


class Video(Footage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._opened() as file:
            stream = file.streams.video[0]
            self.rate = float(stream.average_rate or stream.guessed_rate or self.rate)
            self.count = stream.frames or int((file.duration or 0) / 1e6 * self.rate)

    def _opened(self) -> Any:
        import av

        with damage_named(self.path, 'Give a whole video, or a folder of frames.'):
            # A playlist that poses as a video must not reach the network.
            file = av.open(f'file:{self.path}', options={'protocol_whitelist': 'file'})
            file.streams.video[0].codec_context.thread_type = 'AUTO'
        return file

    def __iter__(self) -> Iterator[Frame]:
        import av
        from av.video.reformatter import VideoReformatter

        converter, first, count = VideoReformatter(), None, 0

        def upright(frame: Any) -> np.ndarray:
            pixels = converter.reformat(frame, format='rgb24').to_ndarray()
            return np.rot90(pixels, round(frame.rotation / 90))

        with self._opened() as file:
            try:
                for count, frame in enumerate(file.decode(video=0), 1):
                    time = (count - 1) / self.rate if frame.time is None else frame.time
                    first = time if first is None else first
                    yield Frame(time - first, partial(upright, frame))
            except av.FFmpegError as error:
                raise InputError(
                    f'{self.path} is cut short or damaged after frame {count:,}. Copy it again.'
                ) from error


class FrameFolder(Footage):
    """Image files, in the order of the numbers in their names."""

    def __init__(self, path: Path, rate: float) -> None:
        super().__init__(path)

        def by_numbers(name: str) -> list[Any]:
            return [int(p) if i % 2 else p for i, p in enumerate(re.split(r'(\d+)', name))]

        self._files = sorted(image_names(path), key=by_numbers)
        if not self._files:
            raise InputError(f'{path} holds no frames. Give the folder that they lie in.')
        self.names = {Path(name).stem: place for place, name in enumerate(self._files, 1)}
        self.count, self.rate = len(self._files), rate

    def _read(self, name: str) -> np.ndarray:
        from ..storage.pixels import open_image

        with damage_named(self.path / name, 'Replace it.'):
            return np.asarray(open_image(self.path / name))

    def __iter__(self) -> Iterator[Frame]:
        return (Frame(n / self.rate, partial(self._read, f)) for n, f in enumerate(self._files))


def open_footage(path: Path, rate: float) -> Footage:
    """A video, or a folder of frames of which ``rate`` make a second."""
    if not path.exists():
        raise InputError(f'There is no video or folder {path}.')
    return FrameFolder(path, rate) if path.is_dir() else Video(path)
