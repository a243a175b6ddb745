"""Person re-identification without identity labels, as an OpenMMLab plugin.

Importing the package is cheap: components load when a registry or a caller first asks for them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .apis import ReIDInferencer

__version__ = '0.1.0'
__all__ = ['InputError', 'ReIDInferencer', '__version__']


def __getattr__(name: str) -> Any:
    if name == 'ReIDInferencer':
        return import_module('.apis', __name__).ReIDInferencer
    raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
