"""Every box of a video under its new identity."""

from collections.abc import Iterator

import numpy as np

from .boxes import Boxes


def identities_of(
    boxes: Boxes, tracks: np.ndarray, frames: np.ndarray, people: np.ndarray, spare: Iterator[int]
) -> np.ndarray:
    """(N,) for each box, the person of its track's nearest crop. A box without a track keeps -1.

    Args:
        boxes: All of one video.
        tracks: (K,) the tracker's number for each crop.
        frames: (K,) their frames.
        people: (K,) their identities.
        spare: Gives identities for tracks without a crop, and for a second box in one frame.
    """
    own, moments = boxes.tracks, boxes.frames
    found, certainty = np.full(len(own), -1), np.zeros(len(own))
    order = np.lexsort((frames, tracks))
    tracks, frames, people = tracks[order], frames[order], people[order]
    by_track = np.argsort(own, kind='stable')
    for rows in np.split(by_track, np.flatnonzero(np.diff(own[by_track])) + 1):
        crops = slice(*tracks.searchsorted([own[rows[0]], own[rows[0]] + 1]))
        if crops.stop > crops.start:
            seen = frames[crops]
            nearest = ((seen[1:] + seen[:-1]) / 2).searchsorted(moments[rows])
            found[rows], certainty[rows] = (
                people[crops][nearest],
                -abs(seen[nearest] - moments[rows]),
            )
        elif own[rows[0]] >= 0:
            found[rows] = next(spare)
    order = np.lexsort((-certainty, found, moments))
    again = order[1:][(np.diff(found[order]) == 0) & (np.diff(moments[order]) == 0)]
    again = again[found[again] >= 0]
    others = {track: next(spare) for track in np.unique(own[again]).tolist()}
    found[again] = [others[track] for track in own[again].tolist()]
    return found
