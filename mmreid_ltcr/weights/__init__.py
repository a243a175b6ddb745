"""Where weights come from, and the model that each layout of file stands for."""

from .layouts import LAYOUTS, read_model, read_weights
from .sources import PERSON_MODELS, DownloadError, locate_weights
from .stored import Weights

__all__ = [
    'LAYOUTS',
    'PERSON_MODELS',
    'DownloadError',
    'Weights',
    'locate_weights',
    'read_model',
    'read_weights',
]
