"""A config for a user's own crops, chosen for their number and for the hardware."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine import Config
from mmengine.device import get_device
from mmengine.logging import print_log

from ..clustering import LooseTightLabeler
from ..datasets.collection import Crop, list_crops
from ..datasets.thinning import thin_tracks
from ..errors import InputError, check_count
from ..weights import locate_weights, read_weights
from ..models.description import model_config
from ..storage.atomic import StrPath, write_text
from ..storage.checkpoint import description_of, is_stamped, read_tensor_file
from ..storage.table import format_table
from .config import CONFIGS, load_config

#: Two clusters of four are the least that can train.
MIN_IMAGES = 8
#: A weight that a ResNet of each depth has, and the next shallower one lacks.
_RESNET_SIGNS = {
    'layer3.6.conv1.weight': 101,
    'layer1.0.conv3.weight': 50,
    'layer3.2.conv1.weight': 34,
}
#: Weights that were trained on people need less help from the clothes' histograms.
_TRUST_THE_MODEL: dict[str, Any] = {'default_hooks.recluster.clothes_prior.start': 0.3}


def _write_list(crops: Sequence[Crop], work_dir: StrPath) -> Path:
    """List the training images in a file that is named after its content."""
    text = format_table(('path', 'camera', 'track'), (crop[:3] for crop in crops))
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    write_text(file := Path(work_dir, f'training_images_{digest}.csv').absolute(), text)
    return file


def _start_from(weights: str) -> dict[str, Any]:
    """Changes that give the model the architecture that ``weights`` were made for."""
    if is_stamped(content := read_tensor_file(locate_weights(weights))):
        model, size = model_config(description_of(content))
        parts = {
            f'model.{k}': {'_delete_': True, **model[k]} if model[k] else None
            for k in ('backbone', 'neck')
        }
        parts |= _TRUST_THE_MODEL
        return parts | {
            'model.data_preprocessor': model['data_preprocessor'],
            'train_dataloader.dataset.dataset.size': size,
            'load_from': weights,
        }
    found = read_weights(weights)
    if 'pos_embed' not in found:
        depth = next((depth for key, depth in _RESNET_SIGNS.items() if key in found), 18)
        ibn = any('.IN.' in name for name in found)
        return {'model.backbone': {'depth': depth, 'ibn': ibn, 'weights': weights}}
    _, positions, width = found['pos_embed'].shape
    vit = {'type': 'ReIDViT', 'arch': 'base' if width == 768 else 'small', 'weights': weights}
    changes: dict[str, Any] = {
        'model.backbone': {'_delete_': True, 'ics': 'patch_embed.conv.0.weight' in found, **vit},
        'model.neck.pooling': 'avg',
        'train_dataloader.dataset.dataset.size': (256, 128),
        'optim_wrapper.optimizer': {'type': 'SGD', 'lr': 3.5e-4, 'momentum': 0.9},
    }
    if positions == 129:  # The 16 x 8 grid of LUPerson's checkpoints, which scale to -1..1.
        changes['model.data_preprocessor'] = {'mean': [127.5] * 3, 'std': [127.5] * 3}
        changes |= _TRUST_THE_MODEL
    return changes


def _fit(config: Config, crops: Sequence[Crop], epochs: int | None) -> None:
    """Fit the schedule and the neighbourhoods to the number of images."""
    tracks = len({crop.track for crop in crops})
    sampler, labeler = config.train_dataloader.sampler, config.default_hooks.recluster.labeler
    one_pass = len(crops) // (sampler.identities * sampler.instances)
    sampler.iterations = int(np.clip(min(one_pass, tracks // 32), 10, sampler.iterations))
    labeler.update(LooseTightLabeler.sizes_for(tracks, labeler.k1))
    if epochs is not None:
        config.train_cfg.max_epochs = check_count('epochs', epochs)
    last = config.train_cfg.max_epochs
    config.param_scheduler[-1].update(begin=last // 2, end=last)


def config_for_images(
    source: StrPath,
    work_dir: StrPath,
    *,
    epochs: int | None = None,
    cameras: str | None = None,
    weights: str | None = None,
    cache_dir: StrPath | None = None,
) -> Config:
    """The ``ltcr_plus`` config that ``train`` can run on these images, without labels.

    It reads the images, thins out video tracks, and lists what is left in ``work_dir``.

    Args:
        source: A folder or a CSV file; see ``list_crops``.
        work_dir: Where the run goes.
        epochs: By default 20 on a CPU and 50 on a GPU.
        cameras: See ``list_crops``.
        weights: One of our checkpoints, or weights of a ResNet or ViT, to start from.
        cache_dir: See ``ReIDDataset``.
    """
    recipe = 'own_images_cpu.py' if get_device() == 'cpu' else 'own_images_gpu.py'
    changes = _start_from(weights) if weights else {}
    config = load_config(CONFIGS / 'ltcr_plus' / recipe, work_dir=work_dir, options=changes)
    found = list_crops(source, cameras)
    crops = thin_tracks(found)
    tracks = len({crop.track for crop in crops})
    if tracks < MIN_IMAGES:
        raise InputError(
            f'{source} holds {len(found):,} image(s), of which {tracks} differ clearly. Training '
            f'needs at least {MIN_IMAGES}, and learns little from under a thousand. Add images.'
        )
    print_log(f'{len(found):,} images in {tracks:,} tracks; training on {len(crops):,}', 'current')
    dataset = config.train_dataloader.dataset.dataset
    dataset.source = str(_write_list(crops, work_dir))
    dataset.cache_dir = cache_dir and str(cache_dir)
    _fit(config, crops, epochs)
    return config
