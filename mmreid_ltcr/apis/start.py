"""The first weights of a run on a user's own crops, and the recipe that suits them."""

import logging
from typing import Any

import torch
from mmengine import Config
from mmengine.device import get_device
from mmengine.logging import print_log

from ..compat import CONFIGS
from ..hardware import free_gibibytes, has_fast_bfloat16, has_only_float16
from ..storage.atomic import StrPath
from ..weights import DownloadError, Weights, locate_weights, read_model
from .config import change, load_config
from .published import model_for, take_input

#: From the best to the smallest, with the GiB that a step takes in float32.
_ON_A_GPU = {'osnet_ain_x1_0': 9, 'osnet_x0_75': 7, 'osnet_x0_5': 5}
#: The GiB of ResNet-50's activations for one image in float32, and of the weights and moments.
_AN_IMAGE, _BESIDE_A_STEP = 0.07, 1.5
#: Weights that were trained on people need less help from the clothes' histograms.
_TRUST_THE_MODEL = {'default_hooks.recluster.clothes_prior.start': 0.3}


def _room() -> float:
    """The GiB of float32 activations whose equal fits the GPU, in the type that it trains in."""
    device = torch.device(get_device())
    share = 0.6 if has_fast_bfloat16(device) or has_only_float16(device) else 1
    return (free_gibibytes(device) - _BESIDE_A_STEP) / share


def _fit_batch(config: Config) -> None:
    """Halve the GPU recipe's batch until it fits: first the images of a person, then the people."""
    sampler, room = config.train_dataloader.sampler, _room()
    for sampler.identities, sampler.instances in ((32, 8), (32, 4), (16, 4), (8, 4)):
        if sampler.identities * sampler.instances * _AN_IMAGE <= room:
            return


def _person_model() -> str | None:
    """The best OSNet that fits the device, unless it cannot be had."""
    room = 0 if get_device() == 'cpu' else _room()
    name = next((name for name, needed in _ON_A_GPU.items() if needed <= room), 'osnet_x0_25')
    try:
        locate_weights(source := f'hf-hub:{name}')
    except DownloadError:
        print_log(
            f'The person weights {name} could not be downloaded from huggingface.co, so this run '
            'starts from ImageNet, which learns less. Give a copy with --weights.',
            'current',
            logging.WARNING,
        )
        return None
    return source


def _changes_for(weights: Weights, source: str) -> dict[str, Any]:
    """What gives a recipe's model the architecture and the input of ``weights``."""
    model = model_for(weights, source)
    backbone, neck = model['backbone'], model['neck']
    kind = backbone['type'].rpartition('.')[2]
    changes: dict[str, Any] = {'model.data_preprocessor': model['data_preprocessor']}
    changes |= _TRUST_THE_MODEL if weights.knows_people else {}
    if weights.state is not None and not (isinstance(neck, dict) and neck.get('relu')):
        changes['load_from'] = source
        changes['model.neck'] = {'_delete_': True, **neck} if isinstance(neck, dict) else neck
    else:
        backbone['weights'] = source
        changes['model.neck.projection'] = neck.get('projection')
        if kind in ('ReIDViT', 'TimmBackbone'):
            changes['model.neck.pooling'] = 'avg'
            changes['optim_wrapper.optimizer'] = {'type': 'SGD', 'lr': 3.5e-4, 'momentum': 0.9}
        elif kind == 'ReIDResNet' and weights.knows_people:
            changes['optim_wrapper.optimizer.lr'] = 1.5e-4
    return changes | {'model.backbone': {'_delete_': True, **backbone}}


def first_config(work_dir: StrPath, source: str | None, quick: bool) -> Config:
    """The recipe for a new run that starts from ``source``, or else from the default weights."""
    hardware = 'cpu' if get_device() == 'cpu' else 'gpu'
    if source := source or _person_model():
        source = source if source.startswith('hf-hub:') else str(locate_weights(source).absolute())
    weights = read_model(source) if source else None
    kind = weights and (weights.description or {}).get('backbone', {}).get('type')
    name = 'osnet' if kind == 'mmreid_ltcr.OSNet' else hardware
    config = load_config(CONFIGS / 'ltcr_plus' / f'own_images_{name}.py', work_dir=work_dir)
    change(config, {'train_cfg.max_epochs': {'cpu': 20, 'gpu': 50}[hardware]})
    if weights and source and weights.layout == "timm's ResNet":  # It keeps the recipe's sizes.
        shape = {key: model_for(weights, source)['backbone'][key] for key in ('depth', 'ibn')}
        change(config, {'model.backbone': {**shape, 'weights': source}})
    elif weights and source:
        change(config, _changes_for(weights, source))
        take_input(config, weights)
    if name == 'gpu':
        _fit_batch(config)
    if quick:
        config.merge_from_dict(
            Config.fromfile(CONFIGS / '_base_' / 'quick_parts.py').quick.to_dict()
        )
    known = f' ({weights.layout})' if weights else ' (ImageNet)'
    print_log(f'Starting from {source or config.model.backbone.weights}{known}', 'current')
    return Config(config.to_dict(), cfg_text=' ', filename=f'own_images_{hardware}.py')
