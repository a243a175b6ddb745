import numpy as np
import onnxruntime
import pytest
import torch
import yaml
from PIL import Image

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.registry import MODELS
from tests.helpers import command

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def fed(image, size, mean=0, std=1):
    pixels = np.asarray(image.resize(size[::-1], Image.BICUBIC)) / 255
    return ((pixels - mean) / std).transpose(2, 0, 1)[None].astype(np.float32)


@pytest.mark.parametrize('consumer', ['boxmot', 'ultralytics', 'deepstream'])
def test_each_export_takes_its_trackers_input(trained, people, tmp_path, consumer):
    assert command('export', trained, '--for', consumer, '--out', tmp_path / 'm.onnx') == 0
    session = onnxruntime.InferenceSession(tmp_path / 'm.onnx')
    size, image = session.get_inputs()[0].shape[2:], Image.open(min(people.glob('query/*')))
    if consumer == 'ultralytics':
        grown = np.pad(np.asarray(image), ((6, 6), (6, 6), (0, 0)), 'edge')
        inputs = fed(Image.fromarray(grown), [size[0]] * 2)
    elif consumer == 'deepstream':
        block = yaml.safe_load((tmp_path / 'm.yml').read_text())['ReID']
        scaling = np.divide(block['offsets'], 255), 1 / (255 * block['netScaleFactor'])
        inputs = fed(image, block['inferDims'][1:], *scaling)
        assert (block['keepAspc'], block['reidFeatureSize'], block['onnxFile']) == (0, 32, 'm.onnx')
    else:
        inputs = fed(image, size, MEAN, STD)
    cosine = session.run(None, {'images': inputs})[0] @ ReIDInferencer(trained).embed(image).T
    assert cosine > (0.97 if consumer == 'ultralytics' else 0.9999)


def test_the_module_for_mmdetection(trained, people):
    reid = MODELS.build({'type': 'mmreid_ltcr.TrackerReID', 'checkpoint': str(trained)}).train()
    image = Image.open(min(people.glob('query/*')))
    found = reid(torch.from_numpy(fed(image, (32, 16), MEAN, STD)), mode='tensor')
    np.testing.assert_allclose(found, ReIDInferencer(trained).embed(image), atol=1e-4)
    assert reid(torch.empty(0, 3, 256, 128), mode='tensor').shape == (0, reid.head.out_channels)
