"""Hooks for mmengine's stock Runner, and the start of several processes."""

from .calibration_hook import CalibrationHook
from .checkpoint_hook import ReIDCheckpointHook
from .correction_hook import CorrectionMatrixHook
from .deferred_info_hook import DeferredInfoHook
from .forecast_hook import ForecastHook
from .launch import ReIDDataParallel
from .memory_hook import MemoryUpdateHook
from .metrics_hook import FinalMetricsHook
from .recluster_hook import ReclusterHook
from .seed_hook import EpochSeedHook
from .setup_hook import SetupCheckHook
from .sheet_hook import ClusterSheetHook
from .trunk_hook import TrunkCacheHook
from .verdict_hook import VerdictHook

__all__ = [
    'CalibrationHook',
    'ClusterSheetHook',
    'CorrectionMatrixHook',
    'DeferredInfoHook',
    'EpochSeedHook',
    'FinalMetricsHook',
    'ForecastHook',
    'MemoryUpdateHook',
    'ReIDCheckpointHook',
    'ReIDDataParallel',
    'ReclusterHook',
    'SetupCheckHook',
    'TrunkCacheHook',
    'VerdictHook',
]
