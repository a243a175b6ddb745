"""Contact sheets: rows of crops in one picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..storage.images import decode_images, evenly_spaced

_GAP, _MARGIN = 4, 72


def contact_sheet(rows: Sequence[np.ndarray], titles: Sequence[str]) -> Image.Image:
    """Lay out rows of (n, 3, H, W) uint8 images of one size, each with its title to the left."""
    height, width = (side + _GAP for side in rows[0].shape[2:])
    size = _MARGIN + width * max(map(len, rows)), height * len(rows) + _GAP
    sheet = Image.new('RGB', size, 'white')
    pen = ImageDraw.Draw(sheet)
    for line, (images, title) in enumerate(zip(rows, titles)):
        top = _GAP + line * height
        pen.text((_GAP, top + height // 2 - 8), title, fill='black')
        for place, pixels in enumerate(images):
            sheet.paste(Image.fromarray(pixels.transpose(1, 2, 0)), (_MARGIN + place * width, top))
    return sheet


def sheet_of_files(
    rows: Sequence[Sequence[str]], titles: Sequence[str], most: int = 16
) -> Image.Image:
    """A contact sheet with up to ``most`` evenly spaced image files from each row."""
    return contact_sheet(
        [decode_images(evenly_spaced(row, most), (128, 64)) for row in rows], titles
    )
