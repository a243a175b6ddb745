"""The one door for images: whatever is handed over becomes our own 8-bit RGB, or is refused."""

import os
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from torch import Tensor

from ..errors import InputError
from .atomic import StrPath
from .corners import clipped
from .names import as_on_disk

#: A file, a PIL image, or uint8 pixels in one of the ``ACCEPTED`` shapes.
ImageSource = StrPath | Image.Image | np.ndarray | Tensor
ACCEPTED = (
    'a path, a PIL image, or a uint8 array or tensor of shape (H, W), (H, W, C) or (C, H, W) with '
    '1, 3 or 4 channels'
)
MAX_PIXELS = 64_000_000
_FORMATS = ('JPEG', 'PNG', 'BMP', 'WEBP', 'TIFF', 'GIF', 'PPM')
_CHANNELS = (1, 3, 4)


def is_one_image(given: Any) -> bool:
    """Whether ``given`` stands for one image, however unfit, and not for several."""
    if isinstance(given, np.ndarray | Tensor):
        listed = isinstance(given, np.ndarray) and given.dtype.kind in 'OU' and given.ndim > 0
        return not listed and given.ndim < 4 and given.shape != (0,)
    whole = isinstance(given, str | bytes | bytearray | os.PathLike) or hasattr(given, 'read')
    return whole or not (hasattr(given, '__iter__') or hasattr(given, '__getitem__'))


def _check_size(height: int, width: int) -> None:
    if not height or not width:
        raise ValueError(f'it is empty, {width}x{height} pixels; clip the box to its frame')
    if height * width > MAX_PIXELS:
        raise ValueError(f'{width}x{height} is over the limit of {MAX_PIXELS:,} pixels')


def _from_array(given: np.ndarray | Tensor, bgr: bool) -> Image.Image:
    shape = tuple(given.shape)
    first, last = (len(shape) == 3 and shape[axis] in _CHANNELS for axis in (0, -1))
    if 0 in shape:
        raise ValueError(f'it is empty, of shape {shape}; clip the box to its frame')
    if not str(given.dtype).endswith('uint8') or not (first or last or len(shape) == 2):
        raise ValueError(f'it is {given.dtype} of shape {shape}; give {ACCEPTED}')
    if first and last and isinstance(given, Tensor):
        raise ValueError(f'either end of its shape {shape} could be the channels')
    pixels = given.cpu().numpy() if isinstance(given, Tensor) else given
    pixels = np.atleast_3d(np.moveaxis(pixels, 0, -1) if first and not last else pixels)
    _check_size(*pixels.shape[:2])
    if pixels.shape[2] == 1:
        return Image.fromarray(pixels[..., 0]).convert('RGB')
    size, raw = (pixels.shape[1], pixels.shape[0]), pixels[..., :3].tobytes()
    return Image.frombytes('RGB', size, raw, 'raw', 'BGR' if bgr else 'RGB')


def _to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the bits that a sensor has filled. Its 12 are stored in 16 or 32, without a note."""
    low, peak = values.min(), values.max()
    if not 0 <= low <= peak < 2**32:
        raise ValueError(f'its values run from {low} to {peak}; save it with 8 or 16 bits')
    if values.dtype.kind == 'f' and peak <= 1:
        return (values * 255).round().astype(np.uint8)
    bits = next(bits for bits in (8, 10, 12, 14, 16, 24, 31, 32) if peak < 2**bits)
    if bits < 16 and not (values % 257).any():  # Eight bits, stretched to 16.
        bits = 16
    return (values.astype(np.uint32) >> (bits - 8)).astype(np.uint8)


def _upright_rgb(image: Image.Image) -> Image.Image:
    """A copy."""
    _check_size(image.height, image.width)
    if getattr(image, 'filename', '') and image.mode[:3] == 'RGB' and ';16' in str(image.tile):  # type: ignore[attr-defined]
        import cv2  # Pillow would keep only each colour's upper byte.

        deep = cv2.imdecode(np.fromfile(image.filename, np.uint8), cv2.IMREAD_COLOR | 2)  # type: ignore[attr-defined]
        return _from_array(_to_eight_bits(np.asarray(deep)), bgr=True)
    if image.getexif():
        image = ImageOps.exif_transpose(image)
    if image.mode[0] in 'IF':  # Pillow would clip deep grey instead of scaling it.
        image = Image.fromarray(_to_eight_bits(np.asarray(image)))
    return image.convert('RGB')


def open_image(source: Any, bgr: bool = False) -> Image.Image:
    """An upright 8-bit RGB image that shares no memory with ``source``.

    ``bgr`` is the order of an array's or a tensor's channels.
    """
    if isinstance(source, np.ndarray | Tensor):
        return _from_array(source, bgr)
    if isinstance(source, Image.Image):
        if not (image := _upright_rgb(source)).getbbox():
            raise ValueError('it is all black, as a crop from outside its frame is')
        return image
    if isinstance(source, str | os.PathLike):
        source = as_on_disk(os.fspath(source))
    elif not hasattr(source, 'read'):
        raise ValueError(f'it is {"None" if source is None else type(source)}; give {ACCEPTED}')
    with Image.open(source, formats=_FORMATS) as stored:
        return _upright_rgb(stored)


def crops_of(frame: Any, boxes: Any, bgr: bool = False) -> list[np.ndarray]:
    """The (H, W, 3) RGB pixels of ``frame`` within each box of left, top, right and bottom."""
    corners = np.asarray(boxes.tolist() if isinstance(boxes, Tensor) else boxes, float)
    corners = np.atleast_2d(corners) if corners.size else np.empty((0, 4))
    if corners.ndim != 2 or corners.shape[1] < 4:
        raise InputError(f'boxes must be (N, 4) of x1, y1, x2, y2, not {corners.shape}.')
    if corners.size and corners[:, :4].max() <= 1:
        raise InputError("boxes must be in pixels, not in shares of the frame's size.")
    if isinstance(frame, np.ndarray) and frame.shape[2:] == (3,):  # It need not all be copied.
        pixels = frame[..., ::-1] if bgr else frame
    else:
        try:
            pixels = np.asarray(open_image(frame, bgr))
        except (ValueError, OSError) as error:
            raise InputError(f'The frame cannot be read: {error}.') from error
    inside = clipped(corners[:, :4], (pixels.shape[1], pixels.shape[0]))
    for index in np.flatnonzero((inside[:, 2:] <= inside[:, :2]).any(axis=1)):
        raise InputError(
            f'Box {index}, {corners[index, :4].tolist()}, has no pixel in the frame. Give x1, y1, '
            'x2, y2, and leave out empty boxes.'
        )
    return [pixels[top:bottom, left:right] for left, top, right, bottom in inside]
