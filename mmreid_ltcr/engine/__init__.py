"""Hooks for mmengine's stock Runner, and the start of several processes."""

from .checkpoint_hook import ReIDCheckpointHook
from .correction_hook import CorrectionMatrixHook
from .launch import ReIDDataParallel
from .loss_log_hook import DeferredInfoHook
from .memory_hook import MemoryUpdateHook
from .metrics_hook import FinalMetricsHook
from .recluster_hook import ReclusterHook
from .seed_hook import EpochSeedHook
from .setup_hook import SetupCheckHook
from .sheet_hook import ClusterSheetHook

__all__ = [
    'ClusterSheetHook',
    'CorrectionMatrixHook',
    'DeferredInfoHook',
    'EpochSeedHook',
    'FinalMetricsHook',
    'MemoryUpdateHook',
    'ReIDCheckpointHook',
    'ReIDDataParallel',
    'ReclusterHook',
    'SetupCheckHook',
]
