"""Retrieval scores and pseudo-label diagnostics."""

from .label_quality import label_quality, summarise_labels
from .metric import ReIDMetric
from .retrieval import evaluate_retrieval

__all__ = ['ReIDMetric', 'evaluate_retrieval', 'label_quality', 'summarise_labels']
