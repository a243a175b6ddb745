"""Fewer frames of each video track, found from the pixels where no track is given."""

from collections.abc import Sequence

import numpy as np

from ..clustering.arrays import renumber
from ..clustering.tracks import near_duplicate_groups, spread_frames
from ..storage.images import decode_blocks
from .collection import Crop, entries_of

_THUMBNAIL = (16, 8)
#: Thumbnails that correlate at least this well count as frames of one track.
MIN_CORRELATION = 0.94


def _inferred_tracks(paths: Sequence[str]) -> np.ndarray:
    blocks = [block.reshape(len(block), -1) for block in decode_blocks(paths, _THUMBNAIL)]
    thumbnails = np.concatenate(blocks).astype(np.float32)
    thumbnails -= thumbnails.mean(axis=1, keepdims=True)
    return near_duplicate_groups(thumbnails, 2 - 2 * MIN_CORRELATION)


def thin_tracks(crops: Sequence[Crop]) -> list[Crop]:
    """The crops worth training on, each with a track number. A lone image is a track of one."""
    entries = entries_of(crops)
    tracks, cameras = (np.array([e[name] for e in entries]) for name in ('track_id', 'camera_id'))
    if len(unknown := np.flatnonzero(tracks < 0)):
        groups = _inferred_tracks([crops[index].path for index in unknown.tolist()]).astype(
            np.int64
        )
        tracks[unknown] = len(crops) + groups * (cameras.max() + 2) + cameras[unknown] + 1
    tracks = renumber(tracks)
    return [
        Crop(crops[index].path, str(cameras[index]), str(tracks[index]))
        for index in spread_frames(tracks)
    ]
