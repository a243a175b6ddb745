"""Pseudo-labels from features: arrays in, arrays out, and nothing N x N."""

from .cameras import CameraHandling
from .correction import Correction
from .credibility import Credibility
from .dbscan import dbscan
from .jaccard import jaccard_graph
from .labeler import Labeler
from .loose_tight import LooseTightLabeler
from .matching import MatchingLabeler
from .pseudo_labels import PseudoLabels
from .stable_median import StableMedianLabeler

__all__ = [
    'CameraHandling',
    'Correction',
    'Credibility',
    'Labeler',
    'LooseTightLabeler',
    'MatchingLabeler',
    'PseudoLabels',
    'StableMedianLabeler',
    'dbscan',
    'jaccard_graph',
]
