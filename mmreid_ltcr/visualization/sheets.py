"""Contact sheets: rows of crops in one picture."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from ..storage.atomic import StrPath, atomic_path
from ..storage.folders import SHEET_MARK
from ..storage.images import BrokenImagesError, decode_images, evenly_spaced

_GAP, _MARGIN, _APART, _LINE, _SIZE = 4, 80, 24, 15, (128, 64)


def contact_sheet(
    rows: Sequence[np.ndarray], titles: Sequence[str], captions: Sequence[Sequence[str]] = ()
) -> Image.Image:
    """Lay out rows of (n, 3, H, W) uint8 images of one size, each with its title to the left.

    With ``captions``, one for each image, a row's first image is framed and set apart.
    """
    lines = max((text.count('\n') + 1 for row in captions for text in row), default=0)
    (tall, wide), apart = rows[0].shape[2:], _APART * bool(captions)
    height, width = tall + _GAP + _LINE * lines, wide + _GAP + apart // 2
    size = _MARGIN + apart + width * max(map(len, rows)), height * len(rows) + _GAP
    sheet = Image.new('RGB', size, 'white')
    pen = ImageDraw.Draw(sheet)
    for line, (images, title) in enumerate(zip(rows, titles)):
        top = _GAP + line * height
        pen.text((_GAP, top + tall // 2 - 8), title, fill='black')
        for place, pixels in enumerate(images):
            left = _MARGIN + place * width + apart * (place > 0)
            sheet.paste(Image.fromarray(pixels.transpose(1, 2, 0)), (left, top))
            if captions:
                pen.text((left, top + tall + 2), captions[line][place], fill='black')
        if captions:
            pen.rectangle(
                (_MARGIN - 3, top - 3, _MARGIN + wide + 2, top + tall + 2), None, 'blue', 3
            )
    return sheet


def _thumbnail(path: str) -> np.ndarray:
    try:
        return decode_images([path], _SIZE)[0]
    except BrokenImagesError:
        if path:  # A gallery has none for what it was given as pixels.
            warnings.warn(f'{path} cannot be read, and is shown as grey.', stacklevel=2)
        return np.full((3, *_SIZE), 220, np.uint8)


def sheet_of_files(
    rows: Sequence[Any],
    titles: Sequence[str],
    most: int = 16,
    captions: Sequence[Sequence[str]] = (),
) -> Image.Image:
    """A contact sheet with up to ``most`` evenly spaced image files from each row."""
    shown = [np.stack([_thumbnail(path) for path in evenly_spaced(row, most)]) for row in rows]
    return contact_sheet(shown, titles, captions)


def save_sheet(sheet: Image.Image, out: StrPath) -> None:
    """Write a PNG or JPEG file that only its owner can read, and that is never taken for a crop."""
    with atomic_path(out, private=True) as draft:
        if Path(out).suffix.lower() == '.png':
            (notes := PngInfo()).add_text('Comment', SHEET_MARK)
            sheet.save(draft, 'PNG', pnginfo=notes)
        else:
            sheet.save(draft, 'JPEG', quality=90, comment=SHEET_MARK)
