"""What the commands do, as Python functions."""

from .config import load_config
from .inferencer import ReIDInferencer
from .run import test, train
from .stages import run_stages
from .translate import translate

__all__ = ['ReIDInferencer', 'load_config', 'run_stages', 'test', 'train', 'translate']
