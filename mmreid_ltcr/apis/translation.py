"""Redrawing a labelled source set in a target set's style."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.device import get_device
from mmengine.logging import print_log
from mmengine.registry import DefaultScope
from PIL import Image

from ..datasets.base import column
from ..datasets.layouts import FolderLayout
from ..errors import InputError
from ..models import SPGAN
from ..registry import DATASETS, MODELS
from ..storage.atomic import StrPath, atomic_path, check_new
from ..storage.checkpoint import check_format, check_match, read_tensor_file
from ..storage.images import decode_images, evenly_spaced
from ..visualization.sheets import contact_sheet, save_sheet

SHEET = 'before_after.jpg'


@torch.inference_mode()
def _translated(model: SPGAN, pixels: np.ndarray) -> np.ndarray:
    """(B, 3, H, W) uint8 source images in the target's style."""
    images = model(model.data_preprocessor.normalise(torch.from_numpy(pixels)))
    return images.add(1).mul(127.5).round().clamp(0, 255).byte().cpu().numpy()


def _some_of(dataset: Any, model: SPGAN, count: int = 12) -> np.ndarray:
    paths = column(dataset, 'img_path')
    return decode_images(evenly_spaced(paths, count), model.size)


def translate(config: Config, checkpoint: StrPath, out: StrPath) -> None:
    """Translate an SPGAN config's source set into ``out``, which must be new or empty.

    ``out`` appears whole or not at all. It holds the images in Market-1501's layout, with their
    identities and cameras, and a sheet that shows some before and after.
    """
    folder = Path(out)
    check_new(folder)
    if not str(config.model.type).endswith('SPGAN'):
        raise InputError('Translation needs the config of an SPGAN, as in configs/smcc/spgan.')
    content = read_tensor_file(checkpoint)
    check_format(content)
    with DefaultScope.overwrite_default_scope(config.get('default_scope')):
        model = MODELS.build(config.model)
        weights = content.get('state_dict', {})
        check_match(model.state_dict(), weights, 'Use the config that trained this SPGAN.')
        pairs = DATASETS.build(config.train_dataloader.dataset)
    model.load_state_dict(weights)
    model.to(get_device()).eval()
    people, cameras = (column(pairs.source, name) for name in ('gt_label', 'camera_id'))
    with atomic_path(folder) as draft:
        draft.mkdir(0o700)
        (images := draft / FolderLayout().train).mkdir(parents=True)
        for batch in np.array_split(np.arange(len(people)), max(len(people) // 16, 1)):
            pixels = np.stack([pairs.source[index]['inputs'] for index in batch])
            for index, image in zip(batch, _translated(model, pixels)):
                name = f'{people[index]:04d}_c{max(cameras[index], 0)}_{index:06d}.jpg'
                Image.fromarray(image.transpose(1, 2, 0)).save(images / name, quality=95)
        before = _some_of(pairs.source, model)
        rows = [before, _translated(model, before), _some_of(pairs.target, model)]
        save_sheet(contact_sheet(rows, ['source', 'translated', 'target']), draft / SHEET)
    print_log(f'Translated {len(people):,} images. See {folder / SHEET}', 'current')
