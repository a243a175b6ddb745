"""Boxes within a frame."""

import numpy as np


def clipped(corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(N, 4) left, top, right and bottom, as whole pixels within that width and height.

    A box that is not finite becomes empty.
    """
    finite = np.where(np.isfinite(corners).all(axis=1, keepdims=True), corners, 0)
    return finite.round().clip(0, (*size, *size)).astype(np.int32)
