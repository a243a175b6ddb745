"""Finding and decoding images. Training, evaluation and inference all decode here."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ..errors import InputError
from ..hardware import map_blocks
from .atomic import StrPath

#: A file, a PIL image, or a uint8 array of shape (H, W) or (H, W, channels) in RGB order.
ImageSource = StrPath | Image.Image | np.ndarray
Size = tuple[int, int]

SUFFIXES = ('.jpg', '.jpeg', '.png', '.bmp', '.webp', '.tif', '.tiff')
_FORMATS = ('JPEG', 'PNG', 'BMP', 'WEBP', 'TIFF')
#: What archivers, file servers and our own runs leave among images.
_STRAY_FOLDERS = {'__MACOSX', '@eaDir', '$RECYCLE.BIN', 'vis_data'}
MAX_PIXELS = 64_000_000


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


def image_names(folder: Path) -> list[str]:
    """The sorted names of the images in ``folder``, without strays such as ``._x.jpg``."""
    names = os.listdir(folder)
    return sorted(name for name in names if name.lower().endswith(SUFFIXES) and name[0] != '.')


def images_below(folder: Path) -> list[str]:
    """The images in ``folder`` and its subfolders, in a fixed order. Links are followed once."""
    paths: list[str] = []
    seen, waiting = {folder.resolve()}, [folder]
    while waiting:
        current = waiting.pop()
        with os.scandir(current) as entries:
            inner = {entry.name for entry in entries if entry.is_dir()}
        paths += [f'{current}/{name}' for name in image_names(current) if name not in inner]
        for name in sorted(inner - _STRAY_FOLDERS, reverse=True):
            if name[0] != '.' and (real := (current / name).resolve()) not in seen:
                seen.add(real)
                waiting.append(current / name)
    return paths


def evenly_spaced(items: Any, most: int) -> list[Any]:
    """Up to ``most`` of ``items``, from the first to the last."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def _upright_rgb(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f'{image.width}x{image.height} is over the limit of {MAX_PIXELS:,} pixels')
    if image.getexif():
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith('I'):  # Pillow would clip 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert('RGB')


def open_image(source: ImageSource) -> Image.Image:
    """The image as upright 8-bit RGB."""
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8:
            raise ValueError(f'an array must be uint8, not {source.dtype}')
        source = Image.fromarray(source)
    if isinstance(source, Image.Image):
        return _upright_rgb(source)
    with Image.open(source, formats=_FORMATS) as image:
        return _upright_rgb(image)


def decode_images(sources: Sequence[ImageSource], size: Size) -> np.ndarray:
    """(N, 3, height, width) uint8 RGB, resized bicubically. Names every image that fails."""
    height, width = size
    pixels = np.empty((len(sources), 3, height, width), np.uint8)

    def decode(part: slice) -> list[str]:
        reasons = []
        for index, source in enumerate(sources[part], part.start):
            try:
                image = open_image(source).resize((width, height), Image.Resampling.BICUBIC)
                pixels[index] = np.asarray(image).transpose(2, 0, 1)
            except Exception as error:  # Pillow's decoders raise many kinds.
                name = source if isinstance(source, str | os.PathLike) else f'image {index}'
                reasons.append(f'{name} ({getattr(error, "strerror", None) or error})')
        return reasons

    if reasons := [reason for part in map_blocks(decode, len(sources), 32) for reason in part]:
        raise BrokenImagesError(reasons)
    return pixels


def decode_blocks(
    sources: Iterable[ImageSource], size: Size, block: int = 1024
) -> Iterator[np.ndarray]:
    """``decode_images``, a block at a time. After a failure it reads on, to name them all."""
    waiting, reasons = iter(sources), list[str]()
    while some := list(islice(waiting, block)):
        try:
            pixels = decode_images(some, size)
        except BrokenImagesError as error:
            reasons += error.reasons
        if not reasons:
            yield pixels
    if reasons:
        raise BrokenImagesError(reasons)
