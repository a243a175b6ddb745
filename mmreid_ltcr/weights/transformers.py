"""Converters for the layouts of Vision Transformers. Each model gives its class token."""

from typing import Any

import torch
from torch import Tensor

from .stored import CLIP, IMAGENET, SYMMETRIC, Tensors, Weights, below, described, renamed, without

#: The input size and the patches' stride of person and vehicle models, by the number of patches.
INPUTS = {
    ((height - 16) // stride + 1) * ((width - 16) // stride + 1): ((height, width), stride)
    for height, width in ((256, 128), (384, 128), (256, 256))
    for stride in (16, 12)
}
_ARCHS = {384: 'small', 768: 'base'}
#: The heads and mask tokens of classification and self-supervised training.
_TOPS = ('head', 'fc.', 'mask')


def _arch(tensors: Tensors) -> str:
    return _ARCHS[tensors['pos_embed'].shape[2]]


def _person_vit(tensors: Tensors, neck: Tensors, **arguments: Any) -> Weights:
    tensors = without(tensors, *_TOPS)
    if 'cls_pos' in tensors:  # PASS's three part tokens stand where timm puts registers.
        positions = ('cls_pos', 'part1_pos', 'part2_pos', 'part3_pos', 'pos_embed')
        tensors['pos_embed'] = torch.cat([tensors.pop(name) for name in positions], dim=1)
        tensors['reg_token'] = torch.cat([tensors.pop(f'part_token{n}') for n in '123'], dim=1)
        arguments['reg_tokens'] = 3
    size, stride = INPUTS[tensors['pos_embed'].shape[1] - 1 - arguments.get('reg_tokens', 0)]
    ics = 'patch_embed.conv.0.weight' in tensors
    backbone = dict(type='ReIDViT', arch=_arch(tensors), img_size=size, stride=stride, ics=ics)
    description = described(backbone | arguments, neck, size, 'bilinear', SYMMETRIC)
    return Weights(tensors, neck, description)


def _average_camera(embeddings: Tensor) -> Tensor:
    """What a model adds for each of its training cameras tells nothing of any other."""
    return embeddings.flatten(1).mean(dim=0)


def transreid(found: Tensors) -> Weights:
    """Also TransReID-SSL, PersonViT and PASS once they are trained with labels."""
    tensors = below(found, 'base.')
    if 'b1.1.weight' in found:  # With the jigsaw branch, the last block is trained in a copy.
        tensors |= below(found, 'b1.0.', 'blocks.11.') | below(found, 'b1.1.', 'norm.')
    if 'sie_embed' in tensors:
        tensors['pos_embed'] = tensors['pos_embed'] + 3 * _average_camera(tensors.pop('sie_embed'))
    width = tensors['pos_embed'].shape[2]  # One neck of PASS may span the part tokens too.
    neck = {k: v[:width] if v.ndim else v for k, v in below(found, 'bottleneck.', 'bn.').items()}
    return _person_vit(tensors, neck)


def self_supervised(found: Tensors) -> Weights:
    """What TransReID-SSL, PASS and PersonViT learnt from LUPerson."""
    return _person_vit(below(found, 'backbone.') or found, {})


def clip_reid(found: Tensors) -> Weights:
    """Its embedding joins the token and the token's projection, each with a BatchNorm."""
    tensors = renamed(
        below(found, 'image_encoder.'),
        (r'^transformer\.resblocks', 'blocks'),
        (r'^conv1', 'patch_embed.proj'),
        ('ln_pre', 'norm_pre'),
        ('ln_post', 'norm'),
        ('ln_', 'norm'),
        ('in_proj_', 'qkv.'),
        ('out_proj', 'proj'),
        ('c_fc', 'fc1'),
        ('c_proj', 'fc2'),
    )
    token, projection = tensors.pop('class_embedding'), tensors.pop('proj')
    if 'cv_embed' in found:
        token = token + _average_camera(found['cv_embed'])
    tensors['cls_token'] = token[None, None]
    tensors['pos_embed'] = tensors.pop('positional_embedding')[None]
    neck = {
        f'bn.{name}': torch.cat([found[f'bottleneck.{name}'], found[f'bottleneck_proj.{name}']])
        for name in ('weight', 'bias', 'running_mean', 'running_var')
    }
    neck['projection.weight'] = torch.cat([torch.eye(len(token)), projection.T.float()])
    neck['projection.bias'] = torch.zeros(len(neck['bn.weight']))
    return _person_vit(tensors, neck, clip=True)


def _general(found: Tensors, name: str, scaling: Any) -> Weights:
    """A ViT that was not trained on people, at the whole patches nearest to 256 x 128."""
    patch = found['patch_embed.proj.weight'].shape[-1]
    size = [side // patch * patch for side in (256, 128)]
    name = name.format(arch=_arch(found), patch=patch)
    backbone = {'type': 'TimmBackbone', 'model_name': name, 'img_size': size}
    description = described(backbone, {}, size, 'bicubic', scaling)
    return Weights(without(found, *_TOPS), {}, description, knows_people=False)


def timm_dinov2(found: Tensors) -> Weights:
    registers = 'reg4_' if 'reg_token' in found else ''
    return _general(found, f'vit_{{arch}}_patch14_{registers}dinov2', IMAGENET)


def timm_clip(found: Tensors) -> Weights:
    return _general(found, 'vit_{arch}_patch{patch}_clip_224', CLIP)


def timm_vit(found: Tensors) -> Weights:
    return _general(found, 'vit_{arch}_patch{patch}_224', IMAGENET)
