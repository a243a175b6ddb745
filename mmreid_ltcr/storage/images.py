"""Images as batches of one size. Training, evaluation and inference all decode here."""

import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from ..errors import InputError
from ..hardware import map_blocks
from .pixels import ImageSource, open_image

Size = tuple[int, int]
FILTERS = {'bicubic': Image.Resampling.BICUBIC, 'bilinear': Image.Resampling.BILINEAR}


class BrokenImagesError(InputError):
    """Images that do not decode, each with its reason."""

    def __init__(self, reasons: Sequence[str]) -> None:
        more = f'; and {len(reasons) - 10} more' if len(reasons) > 10 else ''
        super().__init__(
            f'{len(reasons)} image(s) cannot be read. Replace or remove them: '
            f'{"; ".join(reasons[:10])}{more}'
        )
        self.reasons = reasons

    def __reduce__(self) -> tuple:
        return type(self), (self.reasons,)


def evenly_spaced(items: Any, most: int) -> list[Any]:
    """Up to ``most`` of ``items``, from the first to the last."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def sizes_of(paths: Any, most: int = 64) -> list[Size]:
    """The heights and widths of those that open among ``most`` evenly spaced files."""
    sizes = []
    for path in evenly_spaced(paths, most):
        with suppress(Exception):  # Decoding reports the file.
            image = open_image(path)
            sizes.append((image.height, image.width))
    return sizes


def _taken(source: Any, bgr: bool) -> str | Image.Image | Exception:
    """What stays the same after the caller has moved on, and perhaps refilled its buffer."""
    if isinstance(source, str | os.PathLike):
        return str(source) if isinstance(source, str) else os.fsdecode(source)
    try:
        return open_image(source, bgr)
    except Exception as error:  # Pillow's decoders raise many kinds.
        return error


def _decode(taken: Sequence[Any], start: int, size: Size, resize: str) -> tuple[np.ndarray, list]:
    """The pixels, and a reason for each failure. ``start`` is the first one's index."""
    pixels = np.empty((len(taken), 3, *size), np.uint8)

    def decode(part: slice) -> list[str]:
        reasons = []
        for place, source in enumerate(taken[part], part.start):
            try:
                if isinstance(source, Exception):
                    raise source
                image = open_image(source) if isinstance(source, str) else source
                image = image.resize(size[::-1], FILTERS[resize])
                for band, plane in zip('RGB', pixels[place]):
                    plane.data.cast('B')[:] = image.tobytes('raw', band)
            except Exception as error:
                name = f', {source}' if isinstance(source, str) else ''
                cause = getattr(error, 'strerror', None) or error
                reasons.append(f'image {start + place}{name} ({cause})')
        return reasons

    return pixels, [reason for part in map_blocks(decode, len(taken), 4) for reason in part]


def decode_blocks(
    sources: Iterable[ImageSource],
    size: Size,
    block: int = 1024,
    resize: str = 'bicubic',
    bgr: bool = False,
) -> Iterator[np.ndarray]:
    """(``block``, 3, height, width) uint8 RGB at a time. ``bgr`` is the order of given arrays.

    A failure is named by its index in ``sources``. Unless those are a stream, which may never
    end, it reads on to name them all.
    """
    waiting, reasons, start = (_taken(source, bgr) for source in sources), list[str](), 0
    while (not reasons or isinstance(sources, Sized)) and (some := list(islice(waiting, block))):
        pixels, failed = _decode(some, start, size, resize)
        reasons += failed
        start += len(some)
        if not reasons:
            yield pixels
    if reasons:
        raise BrokenImagesError(reasons)


def decode_images(
    sources: Sequence[ImageSource], size: Size, resize: str = 'bicubic'
) -> np.ndarray:
    """``decode_blocks`` in one block."""
    blocks = list(decode_blocks(sources, size, max(len(sources), 1), resize))
    return blocks[0] if blocks else np.empty((0, 3, *size), np.uint8)
