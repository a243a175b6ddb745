"""Pseudo-labels from features: arrays in, arrays out, and nothing N x N."""

from .correction import Correction
from .dbscan import dbscan
from .jaccard import jaccard_graph
from .labeler import Labeler
from .loose_tight import LooseTightLabeler
from .pseudo_labels import PseudoLabels

__all__ = ['Correction', 'Labeler', 'LooseTightLabeler', 'PseudoLabels', 'dbscan', 'jaccard_graph']
