"""The table of layouts: how each is recognised, and who converts it."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

from ..errors import InputError
from ..storage.atomic import StrPath
from ..storage.checkpoint import (
    check_format,
    description_of,
    is_stamped,
    read_tensor_file,
    stamped_fact,
)
from ..storage.site import Site
from . import convolutional, transformers
from .sources import locate_weights
from .stored import Tensors, Weights, below, renamed, without


class Layout(NamedTuple):
    name: str
    #: The names of tensors that such a file has, or a test of its tensors.
    signs: tuple[str, ...] | Callable[[Tensors], bool]
    convert: Callable[[Tensors], Weights]

    def fits(self, found: Tensors) -> bool:
        return self.signs(found) if callable(self.signs) else set(self.signs) <= found.keys()


def _has_person_grid(found: Tensors) -> bool:
    positions = found.get('pos_embed', found.get('backbone.pos_embed'))
    return positions is not None and positions.shape[1:2] in ((128,), (129,), (192,), (193,))


_RESNET = ('conv1.weight', 'layer4.0.conv1.weight')
_VIT = ('pos_embed', 'cls_token', 'patch_embed.proj.weight')
#: The first that fits is taken.
LAYOUTS = (
    Layout('torchreid OSNet', ('conv2.0.gate.fc1.weight',), convolutional.torchreid_osnet),
    Layout('torchreid ResNet', (*_RESNET, 'classifier.weight'), convolutional.torchreid_resnet),
    Layout('fast-reid', ('backbone.conv1.weight', 'heads.bnneck.weight'), convolutional.fast_reid),
    Layout(
        'fast-reid', ('backbone.conv1.weight', 'heads.bottleneck.0.weight'), convolutional.fast_reid
    ),
    Layout('Cluster Contrast', ('base.0.weight', 'feat_bn.weight'), convolutional.cluster_contrast),
    Layout('PASS', ('base.cls_pos',), transformers.transreid),
    Layout('TransReID', ('base.pos_embed',), transformers.transreid),
    Layout('CLIP-ReID', ('image_encoder.class_embedding',), transformers.clip_reid),
    Layout('TransReID-SSL, PASS or PersonViT', _has_person_grid, transformers.self_supervised),
    Layout("timm's DINOv2", (*_VIT, 'blocks.0.ls1.gamma'), transformers.timm_dinov2),
    Layout("timm's CLIP", (*_VIT, 'norm_pre.weight'), transformers.timm_clip),
    Layout("timm's ViT", _VIT, transformers.timm_vit),
    Layout("timm's ResNet", _RESNET, convolutional.imagenet_resnet),
)
CHECKPOINT = 'mmreid-ltcr'


def _tensors_in(content: dict[str, Any]) -> Tensors:
    for key in ('teacher', 'model', 'state_dict'):
        if isinstance(content.get(key), dict):
            content = content[key]
    found = {str(name): value for name, value in content.items() if isinstance(value, Tensor)}
    return renamed(found, (r'^(module\.|_orig_mod\.)+', ''))


def _own(content: dict[str, Any], found: Tensors) -> Weights:
    state = below(found, 'backbone.', 'backbone.') | below(found, 'neck.', 'neck.')
    backbone = renamed(below(state, 'backbone.'), (r'^net\.', ''))
    neck = without(below(state, 'neck.'), 'whitening.')
    check_format(content)
    description = (
        None if stamped_fact(content, 'description') == 'null' else description_of(content)
    )
    return Weights(backbone, neck, description, True, CHECKPOINT, state, Site.of(content))


def _with_timm_config(weights: Weights, file: Path) -> Weights:
    """timm's tensors do not show their mean, std or activation. The file beside them does."""
    try:
        stated = json.loads(file.with_name('config.json').read_bytes())['pretrained_cfg']
        scaling = {name: [255 * value for value in stated[name]] for name in ('mean', 'std')}
    except OSError, ValueError, KeyError, TypeError:
        return weights
    description: dict[str, Any] = (weights.description or {}) | scaling
    if str(stated.get('tag')).startswith(('openai', 'metaclip', 'dfn')):
        description['backbone'] = description['backbone'] | {'act_layer': 'quick_gelu'}
    return replace(weights, description=description)


def read_weights(source: StrPath) -> Weights:
    """What ``source`` holds. In an unknown layout, just the tensors without wrappers' prefixes."""
    content = read_tensor_file(file := locate_weights(source))
    found = _tensors_in(content)
    if broken := [name for name, tensor in found.items() if not tensor.isfinite().all()]:
        raise InputError(f'{source} is damaged: {broken[0]} is not finite. Get the file again.')
    if is_stamped(content):
        return _own(content, found)
    for layout in LAYOUTS:
        if layout.fits(found):
            try:
                weights = replace(layout.convert(found), layout=layout.name)
            except LookupError, RuntimeError:  # A size or a variant that the table lacks.
                break
            return _with_timm_config(weights, file) if 'timm' in layout.name else weights
    return Weights(renamed(found, (r'^((backbone|base)\.)*(net\.)?', '')), knows_people=False)


def read_model(source: StrPath) -> Weights:
    """``read_weights``, for weights that must tell which model they are."""
    weights = read_weights(source)
    if weights.description is None and weights.layout == CHECKPOINT:
        raise InputError(f"{source} does not describe a Re-ID model: its model has no 'backbone'.")
    if weights.description is None:
        names = ', '.join(dict.fromkeys(layout.name for layout in LAYOUTS))
        first = next(iter(weights.backbone), 'none')
        raise InputError(
            f'{source} has an unknown layout, or lacks tensors (its first is {first!r}). Give a '
            f'checkpoint of ours, or weights of: {names}.'
        )
    return weights
