"""Files under each publisher's names, made from networks that compute what theirs do."""

import json
import re

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn
from torch.nn.functional import normalize

from mmreid_ltcr import InputError, ReIDInferencer
from mmreid_ltcr.apis import load_config
from mmreid_ltcr.registry import MODELS
from mmreid_ltcr.weights import read_model
from tests.helpers import command, labelled_table, shaken, torchreid_file

IMAGE = Image.fromarray(np.random.default_rng(0).integers(256, size=(90, 40, 3), dtype=np.uint8))
IMAGENET, HALF = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), ((0.5,) * 3,) * 2


def check(file, layout, network, size=(256, 128), resize=Image.BILINEAR, scaling=IMAGENET):
    mean, std = map(torch.tensor, scaling)
    pixels = torch.tensor(np.array(IMAGE.resize(size[::-1], resize))) / 255
    with torch.no_grad():
        expected = normalize(network(((pixels - mean) / std).permute(2, 0, 1)[None]))
    assert read_model(file).layout == layout
    found = ReIDInferencer(file, 'cpu', 'float32').embed(IMAGE)
    np.testing.assert_allclose(found, expected, atol=2e-5)


def named(module, prefix, *rules):
    state = module.state_dict()
    for pattern, replacement in rules:
        state = {re.sub(pattern, replacement, name): value for name, value in state.items()}
    return {prefix + name: value for name, value in state.items()}


def resnet():
    net = shaken(timm.create_model('resnet18', num_classes=0))
    net.layer4[0].conv1.stride = net.layer4[0].downsample[0].stride = (1, 1)
    return net, shaken(nn.BatchNorm1d(512))


def gem(maps, power):
    return maps.clamp_min(1e-6).pow(power).mean(dim=(2, 3)).pow(1 / power)


def test_torchreids_osnet_ends_after_its_relu(tmp_path):
    backbone, fc = torchreid_file(tmp_path / 'w.pt', 0.5)
    check(tmp_path / 'w.pt', 'torchreid OSNet', lambda x: fc(backbone(x)[0].mean((2, 3))).relu())


def test_cluster_contrast(tmp_path):
    net, neck = resnet()
    places = {'conv1': '0', 'bn1': '1', **{f'layer{n}': str(n + 3) for n in range(1, 5)}}
    state = named(net, 'module.base.', (r'^\w+', lambda match: places[match[0]]))
    state |= named(neck, 'module.feat_bn.') | {'module.gap.p': torch.tensor([2.5])}
    torch.save({'state_dict': state, 'best_mAP': np.float64(0.8)}, file := tmp_path / 'w.pth.tar')
    network = lambda x: neck(gem(net.forward_features(x), 2.5))  # noqa: E731
    check(file, 'Cluster Contrast', network, resize=Image.BICUBIC)


@pytest.mark.parametrize('head', ['bnneck', 'bottleneck.0'])
def test_fast_reid_with_learnt_pooling_is_tall(tmp_path, head):
    net, neck = resnet()
    net.maxpool = nn.MaxPool2d(3, 2, ceil_mode=True)
    state = named(net, 'backbone.') | named(neck, f'heads.{head}.')
    state |= {'heads.pool_layer.p': torch.tensor([2.0]), 'heads.weight': torch.ones(7, 512)}
    state |= dict.fromkeys(('pixel_mean', 'pixel_std'), torch.full((1, 3, 1, 1), 127.5))
    torch.save({'model': state}, file := tmp_path / 'w.pth')
    network = lambda x: neck(gem(net.forward_features(x), 2))  # noqa: E731
    check(file, 'fast-reid', network, (384, 128), Image.BICUBIC, HALF)


def vit(size=(256, 128), stride=16, **arguments):
    net = timm.create_model('vit_small_patch16_224', num_classes=0, img_size=size, **arguments)
    net.patch_embed.proj.stride = stride, stride
    count = ((size[0] - 16) // stride + 1) * ((size[1] - 16) // stride + 1)
    net.pos_embed = nn.Parameter(0.1 * torch.randn(1, net.num_prefix_tokens + count, 384))
    return shaken(net), shaken(nn.BatchNorm1d(384))


@pytest.mark.parametrize(('size', 'stride'), [((256, 128), 12), ((384, 128), 16)])
def test_transreid(tmp_path, size, stride):
    net, neck = vit(size, stride)
    state = named(net, 'base.') | named(neck, 'bottleneck.') | {'base.fc.bias': torch.ones(1000)}
    torch.save(state, file := tmp_path / 'w.pth')
    check(file, 'TransReID', lambda x: neck(net(x)), size, scaling=HALF)


def test_pass_has_part_tokens(tmp_path):
    net, neck = vit(reg_tokens=3)
    state = net.state_dict()
    parts = ('cls_pos', 'part1_pos', 'part2_pos', 'part3_pos', 'pos_embed')
    state |= dict(zip(parts, state['pos_embed'].split([1, 1, 1, 1, 128], 1)))
    state |= {f'part_token{n}': t for n, t in enumerate(state.pop('reg_token').split(1, 1), 1)}
    state = {f'base.{name}': value for name, value in state.items()} | named(neck, 'bottleneck.')
    torch.save(state, file := tmp_path / 'w.pth')
    check(file, 'PASS', lambda x: neck(net(x)), scaling=HALF)


def test_personvit_is_the_teacher(tmp_path):
    net, _ = vit()
    teacher = named(net, 'backbone.') | {'head.mlp.0.weight': torch.ones(2, 384)}
    torch.save({'student': {'x': torch.ones(1)}, 'teacher': teacher}, file := tmp_path / 'w.pth')
    check(file, 'TransReID-SSL, PASS or PersonViT', net, scaling=HALF)


def test_clip_reid_joins_two_necks(tmp_path):
    norm = lambda width, **_: nn.LayerNorm(width, 1e-5)  # noqa: E731
    net, neck = vit(pre_norm=True, act_layer='quick_gelu', norm_layer=norm)
    projection, second = torch.randn(384, 64) / 20, shaken(nn.BatchNorm1d(64))
    rules = [('^blocks', 'transformer.resblocks'), ('patch_embed.proj', 'conv1')]
    rules += [('norm_pre', 'ln_pre'), (r'^norm\.', 'ln_post.'), ('norm', 'ln_')]
    rules += [
        (r'qkv\.', 'in_proj_'),
        (r'n\.proj', 'n.out_proj'),
        ('fc1', 'c_fc'),
        ('fc2', 'c_proj'),
    ]
    state = named(net, '', *rules) | {'proj': projection}
    state['class_embedding'] = state.pop('cls_token')[0, 0]
    state['positional_embedding'] = state.pop('pos_embed')[0]
    state = {f'image_encoder.{name}': value for name, value in state.items()}
    state |= named(neck, 'bottleneck.') | named(second, 'bottleneck_proj.')
    torch.save(state, file := tmp_path / 'w.pth')
    network = lambda x: torch.cat([neck(net(x)), second(net(x) @ projection)], 1)  # noqa: E731
    check(file, 'CLIP-ReID', network, scaling=HALF)


@pytest.mark.slow
@pytest.mark.parametrize('kind', ['dinov2', 'clip'])
def test_timms_dinov2_and_clip_equal_timms(kind, tmp_path):
    if kind == 'dinov2':
        name = 'vit_small_patch14_dinov2.lvd142m'
        model = ReIDInferencer(f'hf-hub:timm/{name}', 'cpu', 'float32')
        net = timm.create_model(name, True, num_classes=0, img_size=model.size)
    else:
        whole = shaken(timm.create_model(name := 'vit_base_patch16_clip_quickgelu_224.openai'))
        timm.models._hub.save_for_hf(whole, tmp_path, safe_serialization=True)
        model = ReIDInferencer(file := tmp_path / 'model.safetensors', 'cpu', 'float32')
        own = {'pretrained_cfg_overlay': {'file': file}, 'num_classes': 0, 'img_size': model.size}
        net = timm.create_model(name, True, **own)
        config = load_config('ltcr_plus/clip_market1501.py', weights=file)
        MODELS.build(config.model).init_weights()
    stated = net.pretrained_cfg
    pixels = np.array(IMAGE.resize(model.size[::-1], Image.BICUBIC)) / 255
    inputs = torch.tensor((pixels - stated['mean']) / stated['std']).float().permute(2, 0, 1)
    assert (model.embed(IMAGE) @ normalize(net.eval()(inputs[None])).detach().numpy().T) > 0.99


@pytest.mark.slow
@pytest.mark.parametrize(
    'name', ['osnet_x0_25', 'osnet_x0_75', 'osnet_ibn_x1_0', 'osnet_ain_x1_0', 'resnet50_fc512']
)
def test_torchreids_own_models_give_the_same_embeddings(tmp_path, name):
    net = shaken(pytest.importorskip('torchreid').models.build_model(name, 7, pretrained=False))
    torch.save(net.state_dict(), tmp_path / 'w.pth')
    check(tmp_path / 'w.pth', f'torchreid {"OSNet" if "osnet" in name else "ResNet"}', net)


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        (lambda state: {'stem.weight': torch.ones(3)}, 'unknown layout'),
        (lambda state: dict(list(state.items())[:-3]), 'missing'),
        (lambda state: state | {'module.fc.0.bias': torch.ones(512) / 0}, 'not finite'),
        (None, 'truncated'),
    ],
)
def test_unknown_and_damaged_weights_get_one_clear_error(tmp_path, change, message):
    torchreid_file(file := tmp_path / 'w.pth')
    if change:
        torch.save(change(torch.load(file)['state_dict']), file)
    else:
        file.write_bytes(file.read_bytes()[:-999])
    with pytest.raises(InputError, match=message):
        ReIDInferencer(file)


def test_every_command_takes_published_weights(people, data_root, tmp_path, capsys):
    torchreid_file(file := tmp_path / 'w.pth', fitted_to=sorted(people.glob('query/*'))[:16])
    table = labelled_table(tmp_path / 'test.csv', people / 'query', people / 'bounding_box_test')
    assert command('test', file, '--images', table) == 0
    own = json.loads(capsys.readouterr().out)
    config = ['tests/configs/ltcr.py', file, '--data-root', data_root, '--work-dir', tmp_path]
    assert command('test', *config, '--out', tmp_path / 'scores.json') == 0
    assert json.loads((tmp_path / 'scores.json').read_text())['mAP'] == pytest.approx(
        own['mAP'], abs=0.1
    )
    stored = tmp_path / 'all.npz'
    assert command('embed', file, '--images', table, '--out', stored) == 0
    assert command('search', file, '--query', stored, '--gallery', stored) == 0
    assert command('cluster', file, '--images', stored, '--out', tmp_path / 'people') == 0
