"""The JSON description that lets a checkpoint rebuild its model without a config.

A description comes from a file, so it may name only registered layers, and nothing that loads.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from mmengine.registry import MODELS as ROOT_MODELS
from mmengine.registry import DefaultScope
from torch import nn

from ..errors import InputError, check_count
from ..registry import MODELS
from ..storage.checkpoint import check_match
from ..storage.images import Size
from ..storage.pixels import MAX_PIXELS
from ..weights import Weights
from .reid_model import ReIDModel

#: Arguments that say where first weights come from. The checkpoint has its own.
_LOADING = ('weights', 'init_cfg', 'pretrained', '_scope_')
#: The parts of mmpretrain whose layers neither read files nor download.
_TRUSTED = ('mmpretrain.models.backbones', 'mmpretrain.models.necks', 'mmpretrain.models.utils')
#: mmengine's default scope belongs to the whole process, so one thread borrows it at a time.
_OWN_SCOPE = threading.Lock()


def _plain(config: Any) -> Any:
    """``config`` as JSON types, without the arguments that load weights."""
    if isinstance(config, Mapping):
        return {key: _plain(value) for key, value in config.items() if key not in _LOADING}
    if isinstance(config, list | tuple):
        return [_plain(value) for value in config]
    return config.__name__ if isinstance(config, type) else config


def _described(config: Any, module: nn.Module | None) -> Any:
    """A part's config, with the scope that its class really came from."""
    if isinstance(config, Sequence) and isinstance(module, nn.Sequential):
        return [_described(*pair) for pair in zip(config, module)]
    if not config:
        return None
    name = _plain(config['type']).rpartition('.')[2]
    homes = (s for s, r in ROOT_MODELS.children.items() if r.module_dict.get(name) is type(module))
    return _plain(config) | {'type': f'{next(homes, "")}.{name}'.lstrip('.')}


def describe(
    config: Mapping[str, Any], model: nn.Module, size: Sequence[int], resize: str, loads_bgr: bool
) -> dict[str, Any]:
    """Describe a ``ReIDModel`` or an ``ImageClassifier`` that was built from ``config``."""
    preprocessor = model.data_preprocessor
    return {
        'backbone': _described(config['backbone'], getattr(model, 'backbone', None)),
        'neck': _described(config.get('neck'), getattr(model, 'neck', None)),
        'precision': model.precision.name if isinstance(model, ReIDModel) else 'float32',
        'flip_average': getattr(model, 'flip_average', False),
        'takes_bgr': loads_bgr != getattr(preprocessor, 'to_rgb', False),
        'size': list(size),
        'resize': resize,
        **{
            name: getattr(preprocessor, name).flatten().tolist()
            if hasattr(preprocessor, name)
            else [default] * 3
            for name, default in (('mean', 0), ('std', 1))
        },
    }


def _registered_layer(name: str) -> type | None:
    """The class of that name. ``Registry.get`` would import whatever a name spells."""
    scope, _, key = name.rpartition('.')
    if scope == 'mmreid_ltcr':
        return MODELS.module_dict.get(key)
    if scope not in ('', 'mmpretrain'):
        return None
    import_module('mmpretrain.models')
    layer = ROOT_MODELS.children['mmpretrain'].module_dict.get(key) or ROOT_MODELS.module_dict.get(
        key
    )
    home = getattr(layer, '__module__', '')
    may_load = home.startswith('mmpretrain') and (
        not home.startswith(_TRUSTED) or key == 'TIMMBackbone'
    )
    return None if may_load else layer


def _checked(config: Any) -> Any:
    """``config`` with every ``type`` checked, and JSON's lists of numbers as tuples again."""
    if isinstance(config, list):
        values = [_checked(value) for value in config]
        return values if any(isinstance(value, dict) for value in values) else tuple(values)
    if not isinstance(config, dict):
        return config
    if 'type' in config and not _registered_layer(str(config['type'])):
        raise InputError(
            f'The checkpoint names {config["type"]!r}, which is not a registered layer that is '
            'safe to build. If it is your own, import the module that registers it first.'
        )
    return {key: _checked(value) for key, value in config.items()}


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Any constructor may refuse its arguments in its own way.
        raise InputError(f"The checkpoint's description is damaged: {error!r}.") from error


@_damage_explained()
def input_size(description: Mapping[str, Any]) -> Size:
    """The (height, width) that the described model takes."""
    height, width = (check_count('size', side) for side in description['size'])
    if height * width > MAX_PIXELS:
        raise ValueError(f'an input of {height}x{width} is too large')
    return height, width


@_damage_explained()
def model_config(description: Mapping[str, Any]) -> dict[str, Any]:
    """The checked arguments of the described ``ReIDModel``."""
    input_size(description)
    config = {part: _checked(_plain(description[part])) for part in ('backbone', 'neck')}
    if hasattr(_registered_layer(config['backbone']['type']), 'load_tensors'):
        config['backbone']['weights'] = None
    config['precision'] = description['precision']
    config['flip_average'] = bool(description['flip_average'])
    config['data_preprocessor'] = {name: description[name] for name in ('mean', 'std')}
    config['data_preprocessor']['to_rgb'] = bool(description['takes_bgr'])  # Swaps red and blue.
    return config


def rebuild(weights: Weights, source: str, precision: str | None = None) -> ReIDModel:
    """The model that ``weights`` describe, with them loaded."""
    config = model_config(weights.description or {})
    config['precision'] = precision or config['precision']
    with _damage_explained(), _OWN_SCOPE, DefaultScope.overwrite_default_scope('mmreid_ltcr'):
        model = ReIDModel(**config)
    if weights.state is None and model.neck:
        model.backbone.load_tensors(weights.backbone, source)
        model.neck.load_trained(weights.neck, source)
    elif weights.state is not None:
        check_match(model.state_dict(), weights.state, f'{source} is damaged.')
        model.load_state_dict(weights.state)
    return model
