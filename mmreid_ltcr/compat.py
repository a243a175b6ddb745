"""Workarounds for upstream packages, each with the change that would make it unnecessary."""

import argparse
import pkgutil
import sys
import warnings
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from packaging.version import Version

from .errors import InputError
from .hardware import pick_device

_PACKAGE = Path(__file__).parent
#: The shipped configs: inside an installed package, or beside it in a clone.
CONFIGS = _PACKAGE / '.mim' / 'configs'
CONFIGS = CONFIGS if CONFIGS.is_dir() else _PACKAGE.parent / 'configs'


def apply() -> None:
    """Install those that are needed. ``mmreid_ltcr.registry`` calls this when it is imported."""
    _explain_missing_libgl()
    allow_plain_data()
    _find_packages_without_pkg_resources()
    _restore_find_loader()
    _find_our_configs()
    _skip_multimodal_models()
    # mmcv-lite 2.2.0 announces on import that it is not the full mmcv.
    warnings.filterwarnings('ignore', message='Fail to import ``MultiScaleDeformableAttention``')


def set_default_device(name: str | None) -> None:
    """Until mmengine (0.10.7) lets a Runner choose its device."""
    if name is not None:
        device = pick_device(name)
        vars(import_module('mmengine.device.utils')).update(DEVICE=device.type)
        if device.type == 'cuda':
            torch.cuda.set_device(device)


def _explain_missing_libgl() -> None:
    """Until mmengine (0.10.7) and mmcv-lite (2.2.0) depend on the headless OpenCV."""
    try:
        import_module('cv2')
    except ImportError as error:
        raise InputError(
            f'OpenCV does not load ({error}). Install its build for servers: '
            'pip uninstall -y opencv-python && '
            'pip install --force-reinstall --no-deps opencv-python-headless'
        ) from error


def _history_statistic(owner: object, name: str) -> Any:
    if owner is not import_module('mmengine.logging').HistoryBuffer or name not in (
        'min',
        'max',
        'mean',
        'current',
    ):
        raise InputError(f'The checkpoint asks for the attribute {name!r}, which is not data.')
    return getattr(owner, name)


@cache
def allow_plain_data() -> None:
    """Let checkpoints hold NumPy's numbers, a command line's arguments and mmengine's log buffers.

    Until mmengine (0.10.7) keeps the buffers out of checkpoints or allow-lists them itself.
    """
    from mmengine.logging import HistoryBuffer

    rebuild_array, rebuild_scalar = np.empty(0).__reduce__()[0], np.float64(0).__reduce__()[0]
    allowed: list[Any] = [HistoryBuffer, argparse.Namespace, np.ndarray, np.dtype]
    allowed += [type(np.dtype(code)) for code in ('f4', 'f8', 'i4', 'i8')]
    allowed += [(_history_statistic, f'{name}.getattr') for name in ('builtins', '__builtin__')]
    for module in ('numpy.core.multiarray', 'numpy._core.multiarray'):
        allowed += [(rebuild_array, f'{module}._reconstruct'), (rebuild_scalar, f'{module}.scalar')]
    torch.serialization.add_safe_globals(allowed)


def _package_folder(package: str) -> str | None:
    spec = find_spec(package)
    return str(Path(spec.origin).parent) if spec and spec.origin else None


def _is_older(package: str, than: str) -> bool:
    """Whether the distribution ``package`` is installed, in a version before ``than``."""
    try:
        return Version(metadata.version(package)) < Version(than)
    except metadata.PackageNotFoundError:
        return False


def _find_packages_without_pkg_resources() -> None:
    """Until mmengine (0.10.7) resolves ``_base_='package::...'`` through importlib."""
    if _is_older('mmengine', '0.11.0rc3'):
        module = import_module('mmengine.config.config')
        vars(module).update(is_installed=_package_folder, get_installed_path=_package_folder)


def _restore_find_loader() -> None:
    """Until mmengine (0.10.7) and mmcv-lite (2.2.0) do without what Python 3.14 removed."""
    vars(pkgutil).setdefault('find_loader', lambda name: (spec := find_spec(name)) and spec.loader)


def _find_our_configs() -> None:
    """Until mmengine (0.10.7) takes configs from plugins, and from clones that have no ``.mim``."""
    import_module('mmengine.config.utils').MODULE2PACKAGE.setdefault('mmreid_ltcr', 'mmreid_ltcr')
    module = vars(import_module('mmengine.config.config'))
    stock = module['_get_external_cfg_path']

    def find(package: str, name: str) -> str:
        return str(CONFIGS / name) if Path(package).name == _PACKAGE.name else stock(package, name)

    module.update(_get_external_cfg_path=find)


def _skip_multimodal_models() -> None:
    """Until mmpretrain (1.2.0) imports beside transformers 5."""
    clash = find_spec('transformers') and not _is_older('transformers', '5.0.0rc0')
    if clash and 'mmpretrain.models' not in sys.modules:
        vars(import_module('mmpretrain.utils.dependency')).update(WITH_MULTIMODAL=False)
