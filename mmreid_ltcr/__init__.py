"""Person re-identification without identity labels, as an OpenMMLab plugin.

Importing the package is cheap: components load when a registry or a caller first asks for them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .apis import Gallery, ReIDInferencer

__version__ = '0.2.0'
__all__ = ['Gallery', 'InputError', 'ReIDInferencer', '__version__']


def __getattr__(name: str) -> Any:
    if name in ('Gallery', 'ReIDInferencer'):
        return getattr(import_module('.apis', __name__), name)
    raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
