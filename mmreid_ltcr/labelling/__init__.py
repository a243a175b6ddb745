"""From embeddings and a table of samples to a round of labels, by stages that need no Runner."""

from .filters import DropFragments, DropOneCameraClusters, HoldOut
from .motion import Continuity
from .pipeline import Cluster, Labelling, Round, Stage
from .priors import ClothesPrior, Scenes
from .tracks import CutTracks, SameMoment
from .travel import TravelTimes

__all__ = [
    'ClothesPrior',
    'Cluster',
    'Continuity',
    'CutTracks',
    'DropFragments',
    'DropOneCameraClusters',
    'HoldOut',
    'Labelling',
    'Round',
    'SameMoment',
    'Scenes',
    'Stage',
    'TravelTimes',
    'site_labelling',
]


def site_labelling(labeler: object) -> Labelling:
    """``labeler``, with all that cameras, tracks and times tell."""
    return Labelling([CutTracks(), SameMoment(), Continuity(), TravelTimes(), Cluster(labeler)])
