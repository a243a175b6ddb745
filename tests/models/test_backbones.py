import argparse

import pytest
import timm
import torch
from safetensors.torch import save_file

from mmreid_ltcr import InputError
from mmreid_ltcr.models import ReIDModel, ReIDResNet, ReIDViT, TimmBackbone


def timm_weights(name, **arguments):
    torch.manual_seed(0)
    model = timm.create_model(name, **arguments).eval()
    return model, model.state_dict()


def luperson_ics_weights():
    """Tensors under the names and shapes of TransReID-SSL's ICS checkpoints, with one block."""
    _, state = timm_weights('vit_small_patch16_224', depth=1, img_size=(256, 128))
    stem = {'conv.0.weight': (64, 3, 7, 7), 'proj.weight': (384, 64, 8, 8)}
    stem |= {f'conv.{layer}.weight': (64, 64, 3, 3) for layer in (3, 6)}
    for norm, width in (('1.IN', 32), ('4.IN', 32), ('1.BN', 32), ('4.BN', 32), ('7', 64)):
        fields = ['weight', 'bias'] + ['running_mean', 'running_var'] * ('IN' not in norm)
        stem |= {f'conv.{norm}.{field}': (width,) for field in fields}
    return state | {f'patch_embed.{name}': torch.rand(shape) for name, shape in stem.items()}


@pytest.mark.parametrize(
    ('key', 'prefix'),
    [(None, ''), ('teacher', 'module.backbone.'), ('model', 'base.'), ('state_dict', 'module.')],
)
def test_luperson_files_load_in_each_wrapping(tmp_path, key, prefix):
    state = luperson_ics_weights()
    content = {prefix + name: tensor for name, tensor in state.items()}
    content['bottleneck.weight'] = torch.ones(384)
    torch.save(
        {key: content, 'args': argparse.Namespace(lr=1)} if key else content, tmp_path / 'w.pth'
    )
    backbone = ReIDViT('small', str(tmp_path / 'w.pth'), ics=True, depth=1)
    backbone.init_weights()
    for name in ('pos_embed', 'patch_embed.conv.4.IN.bias', 'blocks.0.attn.qkv.weight'):
        assert torch.equal(backbone.net.state_dict()[name], state[name])
    assert backbone(torch.zeros(2, 3, 256, 128))[0].shape == (2, 384)


@pytest.mark.parametrize(('stored', 'size'), [((224, 224), (256, 128)), ((256, 128), (384, 128))])
def test_positions_are_resampled_from_square_and_tall_grids(tmp_path, stored, size):
    _, state = timm_weights('vit_small_patch16_224', depth=1, img_size=stored)
    rows = torch.linspace(0, 1, stored[0] // 16).repeat_interleave(stored[1] // 16)
    state['pos_embed'][0, 1:] = rows[:, None]
    save_file(state, tmp_path / 'w.safetensors')
    backbone = ReIDViT('small', str(tmp_path / 'w.safetensors'), size, depth=1)
    backbone.init_weights()
    positions = backbone.net.pos_embed.detach()[0]
    expected = torch.linspace(0, 1, size[0] // 16).repeat_interleave(8)
    torch.testing.assert_close(positions[1:, 0], expected, atol=0.03, rtol=0)
    assert torch.equal(positions[0], state['pos_embed'][0, 0])


def test_a_resnet_gives_what_timm_gives_and_a_parent_does_not_wipe_it(tmp_path):
    original, state = timm_weights('resnet18')
    torch.save(state, tmp_path / 'w.pth')
    backbone = {
        'type': 'ReIDResNet',
        'depth': 18,
        'last_stride': 2,
        'weights': str(tmp_path / 'w.pth'),
    }
    model = ReIDModel(
        backbone, precision='float32', init_cfg={'type': 'Kaiming', 'layer': 'Conv2d'}
    )
    model.init_weights()
    images = torch.randn(2, 3, 64, 32)
    torch.testing.assert_close(
        model.eval().extract_feat(images)[0], original.forward_features(images)
    )

    ibn = ReIDResNet(18, str(tmp_path / 'w.pth'), ibn=True)
    ibn.init_weights()
    assert torch.equal(
        ibn.net.layer3[1].bn1.BN.running_var, state['layer3.1.bn1.running_var'][128:]
    )


@pytest.mark.parametrize(
    ('backbone', 'width'),
    [
        ({'type': 'ReIDResNet', 'depth': 50, 'ibn': True}, 2048),
        ({'type': 'ReIDViT', 'arch': 'base', 'img_size': (64, 32), 'depth': 1, 'ics': True}, 768),
        ({'type': 'TimmBackbone', 'model_name': 'convnext_atto'}, 320),
        ({'type': 'TimmBackbone', 'model_name': 'mobilenetv3_small_050'}, 288),
        ({'type': 'TimmBackbone', 'model_name': 'efficientnet_b0'}, 1280),
        (
            {
                'type': 'TimmBackbone',
                'model_name': 'swin_tiny_patch4_window7_224',
                'img_size': (64, 32),
                'depths': (1, 1, 1, 1),
            },
            768,
        ),
    ],
)
def test_backbones_train_in_bfloat16_and_every_weight_gets_a_gradient(backbone, width):
    model = ReIDModel(
        {**backbone, 'weights': None}, {'type': 'BNNeck'}, bn_group_size=2, precision='bfloat16'
    )
    embeddings = model(torch.randn(4, 3, 64, 32))
    assert (embeddings.shape, embeddings.dtype) == ((4, width), torch.float32)
    embeddings[:, 0].sum().backward()
    assert [n for n, p in model.named_parameters() if p.requires_grad and p.grad is None] == []


@pytest.mark.parametrize('depth', [18, 50])
def test_last_stride_one_doubles_the_map(depth):
    assert ReIDResNet(depth, None)(torch.zeros(2, 3, 64, 32))[0].shape[2:] == (4, 2)


def test_weights_that_are_missing_or_do_not_match_are_errors(tmp_path, monkeypatch):
    torch.save(timm_weights('vit_small_patch16_224', depth=1)[1], tmp_path / 'plain.pth')
    (tmp_path / 'cut.pth').write_bytes((tmp_path / 'plain.pth').read_bytes()[:5000])

    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr('huggingface_hub.hf_hub_download', offline)
    for backbone, message in [
        (
            ReIDViT('small', str(tmp_path / 'plain.pth'), ics=True, depth=1),
            'missing.*patch_embed.*stem',
        ),
        (ReIDResNet(18, str(tmp_path / 'plain.pth')), 'do not match'),
        (ReIDResNet(18, str(tmp_path / 'cut.pth')), 'truncated'),
        (ReIDResNet(18, str(tmp_path / 'absent.pth')), 'no file.*absent.pth'),
        (ReIDResNet(18, 'hf-hub:timm/resnet18.tv_in1k'), 'could not be fetched.*--weights'),
    ]:
        with pytest.raises(InputError, match=message):
            backbone.init_weights()
    with pytest.raises(InputError, match='no architecture'):
        TimmBackbone('hf-hub:timm/resnet18.tv_in1k', None)


def test_an_mmpretrain_backbone_must_match_its_weights_too(tmp_path):
    state = timm_weights('resnet18')[1]
    torch.save(state, tmp_path / 'w.pth')
    pretrained = {'type': 'Pretrained', 'checkpoint': str(tmp_path / 'w.pth')}
    fitting, deeper = (
        ReIDModel({'type': 'mmpretrain.ResNet', 'depth': depth, 'init_cfg': pretrained})
        for depth in (18, 34)
    )
    fitting.init_weights()
    assert torch.equal(fitting.backbone.conv1.weight, state['conv1.weight'])
    with pytest.raises(InputError, match='do not match.*layer1.2.conv1'):
        deeper.init_weights()


@pytest.mark.slow
@pytest.mark.parametrize(
    'name', ['resnet50.tv_in1k', 'vit_small_patch16_224.dino', 'vit_base_patch16_224.dino']
)
def test_hub_weights_give_what_timm_gives(name):
    backbone = TimmBackbone(name.split('.')[0], f'hf-hub:timm/{name}').eval()
    backbone.init_weights()
    images = torch.randn(1, 3, 224, 224)
    expected = timm.create_model(name, pretrained=True).eval().forward_features(images)
    torch.testing.assert_close(
        backbone(images)[0], expected if 'resnet' in name else expected[:, 0]
    )
