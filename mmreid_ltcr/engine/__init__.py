"""Hooks for mmengine's stock Runner, and the start of several processes."""

from .checkpoint_hook import ReIDCheckpointHook
from .correction_hook import CorrectionMatrixHook
from .launch import ReIDDataParallel
from .loss_log_hook import DeferredInfoHook
from .memory_hook import MemoryUpdateHook
from .metrics_hook import FinalMetricsHook
from .recluster_hook import ReclusterHook
from .setup_hook import SetupCheckHook

__all__ = [
    'CorrectionMatrixHook',
    'DeferredInfoHook',
    'FinalMetricsHook',
    'MemoryUpdateHook',
    'ReIDCheckpointHook',
    'ReIDDataParallel',
    'ReclusterHook',
    'SetupCheckHook',
]
