"""What the neighbour lists tell about strangers, and about neighbours that two units share."""

import numpy as np
from scipy.sparse import csr_matrix

from ..arrays import group_sums, unit_rows
from ..encoding import mean_of_rows, softmax_encoding
from ..jaccard import Jaccard
from ..neighbours import nearest_neighbours, places_in_return
from .linkage import Edges

_RIVALS = 10


def chance_cosine(count: float, dimensions: int) -> float:
    """About the highest of ``count`` cosines between random directions."""
    return float(np.sqrt(2 * np.log(count + 1) / dimensions))


def cautious_level(rows: np.ndarray) -> float:
    """A cosine that strangers seldom reach: four of their deviations, within 0.25 to 0.5."""
    probes = rows[np.random.default_rng(0).permutation(len(rows))[:400]]
    low, middle = np.quantile(probes @ probes.T, [0.16, 0.5])  # The lower half is all strangers.
    return float(np.clip(4 * (middle - low), 0.25, 0.5))


def lookalike_cosines(rows: np.ndarray, cosines: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(N,) how near strangers come to each row. Dark suits have many lookalikes, a red coat few.

    That is the end of the row's list of ``cosines``. Where one person fills the list, the groups
    nearest to the row's own give a bound.
    """
    means = group_sums(rows, groups) / np.bincount(groups)[:, None].astype(np.float32)
    rivals = nearest_neighbours(unit_rows(means), _RIVALS + 1)[:, 1:]
    crowd = sum((means[column] for column in rivals.T), 0 * means) / max(rivals.shape[1], 1)
    bound = np.einsum('ij,ij->i', rows, crowd[groups]) + 0.15
    return np.minimum(cosines[:, -max(cosines.shape[1] // 4, 1) :].mean(axis=1), bound)


def track_bars(lists: np.ndarray, cosines: np.ndarray, cameras: np.ndarray) -> np.ndarray:
    """(N,) the cosine at about twice the distance of a track's nearest in another camera.

    Averaging takes the noise out of tracks, so a person's own are near and lookalikes stand out.
    """
    elsewhere = (cameras[lists] != cameras[:, None]) | (cameras[:, None] < 0)
    distances = 1 - np.where(elsewhere, cosines, 0)[:, 1:].max(axis=1, initial=0)
    return np.minimum(1 - 2.1 * (distances + np.median(distances)) / 2, 0.87)


def _first_of(lists: np.ndarray, wanted: np.ndarray, count: int) -> np.ndarray:
    """(N, count) the first ``wanted`` entries of each list. A short list ends in its own row."""
    places = np.argsort(~wanted, axis=1, kind='stable')[:, :count]
    found = np.take_along_axis(lists, places, 1)
    return np.where(np.take_along_axis(wanted, places, 1), found, lists[:, :1])


def shared_neighbours(
    rows: np.ndarray, lists: np.ndarray, cameras: np.ndarray, weight: float
) -> Edges:
    """``weight`` times the Jaccard similarity of reciprocal sets within and across cameras."""
    same = (cameras[lists] == cameras[:, None]) & (cameras[:, None] >= 0)
    same[:, 0] = True
    within, across = _first_of(lists, same, 6), _first_of(lists, ~same, 21)
    mutual = [places_in_return(side, side.shape[1]) < side.shape[1] for side in (within, across)]
    own, places = np.nonzero(np.hstack(mutual))
    pairs = own, np.hstack([within, across])[own, places]
    sets = csr_matrix((np.ones(len(own), bool), pairs), (len(rows), len(rows)))
    encoding = mean_of_rows(softmax_encoding(rows, sets), np.hstack([within[:, :2], across[:, :4]]))
    graph = Jaccard(encoding).graph(0.95).tocoo()
    once = graph.row < graph.col
    return Edges.of(graph.row[once], graph.col[once], overlap=weight * (1 - graph.data[once]))
