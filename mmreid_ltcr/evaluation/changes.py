"""How the clusters of one round differ from those of another."""

import numpy as np

from ..clustering.arrays import members_of


def splits(whole: np.ndarray, parts: np.ndarray, least: int = 3) -> dict[int, list[np.ndarray]]:
    """The clusters of ``whole`` that ``parts`` cuts into pieces of at least ``least`` samples.

    Each has its pieces' samples, largest first. The clearest cuts come first. With the rounds
    swapped, this gives the merges.
    """
    found = {}
    for label, members in enumerate(members_of(whole)):
        names, sizes = np.unique(parts[members], return_counts=True)
        pieces = [
            members[parts[members] == name] for name in names[(names >= 0) & (sizes >= least)]
        ]
        if len(pieces) > 1:
            found[label] = sorted(pieces, key=len, reverse=True)
    return dict(sorted(found.items(), key=lambda item: -len(item[1][1])))
