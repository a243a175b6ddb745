"""What the commands do, as Python functions."""

from .config import load_config
from .inferencer import ReIDInferencer
from .run import test, train

__all__ = ['ReIDInferencer', 'load_config', 'test', 'train']
