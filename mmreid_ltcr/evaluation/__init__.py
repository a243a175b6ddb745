"""Retrieval scores and pseudo-label diagnostics."""

from .label_quality import label_quality, summarise_labels
from .metric import ReIDMetric
from .retrieval import evaluate_retrieval
from .verification import match_threshold

__all__ = [
    'ReIDMetric',
    'evaluate_retrieval',
    'label_quality',
    'match_threshold',
    'summarise_labels',
]
