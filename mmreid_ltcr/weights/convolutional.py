"""Converters for the layouts of OSNets and ResNets."""

import re
from typing import Any

import torch

from .stored import IMAGENET, Scaling, Tensors, Weights, below, described, renamed, without

_SIZE = (256, 128)
#: A ResNet's depth, by the blocks in its third stage and the convolutions in a block.
_DEPTHS = {(2, 2): 18, (6, 2): 34, (6, 3): 50, (23, 3): 101}


def _count(tensors: Tensors, pattern: str) -> int:
    """How many different things the group in ``pattern`` matches."""
    return len({match[1] for name in tensors if (match := re.match(pattern, name))})


def _resnet(tensors: Tensors, last_stride: int, **arguments: Any) -> dict[str, Any]:
    depth = _DEPTHS[_count(tensors, r'layer3\.(\d+)'), _count(tensors, r'layer1\.0\.conv(\d)')]
    ibn = 'layer1.0.bn1.IN.weight' in tensors
    return dict(type='ReIDResNet', depth=depth, last_stride=last_stride, ibn=ibn, **arguments)


def _torchreid_neck(found: Tensors) -> Tensors:
    """A linear layer and a BatchNorm. A ReLU follows them."""
    return below(found, 'fc.0.', 'projection.') | below(found, 'fc.1.', 'bn.')


def torchreid_osnet(found: Tensors) -> Weights:
    ain, neck = 'pool2.0.conv.weight' in found, _torchreid_neck(found)
    tensors = renamed(
        without(found, 'fc.', 'classifier.'),
        (r'^conv([23])\.2\.', r'pool\1.'),
        (r'\.conv2a\.', '.conv2a.0.'),
        (r'\.conv2([a-d])\.', lambda match: f'.streams.{"abcd".index(match[1])}.'),
        (r'\.conv2\.(\d)\.layers\.', r'.streams.\1.'),
        (r'\.IN\.', '.conv3.bn.' if ain else '.IN.'),
    )
    norm = 'ain' if ain else 'ibn' if 'conv2.0.IN.weight' in found else 'plain'
    backbone = {'type': 'OSNet', 'width': len(found['conv1.conv.weight']) / 64, 'norm': norm}
    on_imagenet = len(found.get('classifier.bias', ())) == 1000
    description = described(backbone, neck, _SIZE, 'bilinear', IMAGENET, relu=True)
    return Weights(tensors, neck, description, knows_people=not on_imagenet)


def torchreid_resnet(found: Tensors) -> Weights:
    """The variant with a neck is also the one that keeps its last stage's size."""
    tensors, neck = without(found, 'fc.', 'classifier.'), _torchreid_neck(found)
    backbone = _resnet(tensors, last_stride=1 if neck else 2)
    description = described(backbone, neck, _SIZE, 'bilinear', IMAGENET, relu=bool(neck))
    return Weights(tensors, neck, description)


def fast_reid(found: Tensors) -> Weights:
    """BoT pools by the mean, AGW by a fixed GeM, and SBS by a learnt one on a taller input."""
    tensors = below(found, 'backbone.')
    counts = [_count(tensors, rf'NL_{stage}\.(\d+)') for stage in range(1, 5)]
    blocks = [_count(tensors, rf'layer{stage}\.(\d+)') for stage in range(1, 5)]

    def in_its_block(match: re.Match) -> str:
        stage = int(match[1]) - 1
        return f'layer{stage + 1}.{blocks[stage] - counts[stage] + int(match[2])}.non_local'

    tensors = renamed(tensors, (r'^NL_(\d)\.(\d+)', in_its_block))
    head = renamed(below(found, 'heads.'), (r'^bnneck\.', 'bottleneck.0.'))
    neck = below(head, 'bottleneck.1.', 'bn.')
    if neck:
        neck['projection.weight'] = head['bottleneck.0.weight'].flatten(1)
        neck['projection.bias'] = torch.zeros(len(neck['bn.weight']))
    else:
        neck = below(head, 'bottleneck.0.', 'bn.')
    if 'pool_layer.p' in head or any(counts):
        neck['gem.power'] = head.get('pool_layer.p', torch.tensor([3.0]))
    scaling = IMAGENET
    if 'pixel_mean' in found:
        scaling = Scaling(*(found[f'pixel_{name}'].flatten().tolist() for name in Scaling._fields))
    backbone = _resnet(tensors, 1, non_local=counts, padded_pool=False)
    size = (384, 128) if 'pool_layer.p' in head else _SIZE
    return Weights(tensors, neck, described(backbone, neck, size, 'bicubic', scaling))


def cluster_contrast(found: Tensors) -> Weights:
    parts = {'0': 'conv1', '1': 'bn1', '4': 'layer1', '5': 'layer2', '6': 'layer3', '7': 'layer4'}
    tensors = renamed(below(found, 'base.'), (r'^\d', lambda match: parts[match[0]]))
    neck = below(found, 'feat_bn.', 'bn.') | below(found, 'gap.p', 'gem.power')
    neck |= below(found, 'feat.', 'projection.')
    description = described(_resnet(tensors, 1), neck, _SIZE, 'bicubic', IMAGENET)
    return Weights(tensors, neck, description)


def imagenet_resnet(found: Tensors) -> Weights:
    tensors = without(found, 'fc.')
    description = described(_resnet(tensors, 1), {}, _SIZE, 'bicubic', IMAGENET)
    return Weights(tensors, {}, description, knows_people=False)
