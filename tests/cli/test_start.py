"""Where a run on a user's own crops starts from, and ``--quick``."""

import shutil

import onnx
import pytest
import torch

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import config_for_images, export_onnx
from mmreid_ltcr.weights import sources
from tests.helpers import command, torchreid_file, weights


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The requests that reach a pretended hub, which has an OSNet."""
    asked = []

    def download(*place, revision):
        asked.append((*place, revision))
        return tmp_path / 'osnet.pth'

    torchreid_file(tmp_path / 'osnet.pth')
    monkeypatch.setattr('huggingface_hub.hf_hub_download', download)
    sources._download.cache_clear()
    yield asked
    sources._download.cache_clear()


def test_the_default_is_a_small_osnet_at_a_pinned_revision(people, tmp_path, hub):
    config = config_for_images(people / 'query', tmp_path / 'run')
    ((repository, file, revision),) = hub
    assert (repository, file[:11], len(revision)) == ('kaiyangzhou/osnet', 'osnet_x0_25', 40)
    assert (config.model.backbone.width, config.train_cfg.max_epochs) == (0.25, 20)


def test_without_the_hub_one_line_names_the_option(people, tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr('mmreid_ltcr.apis.start.print_log', lambda text, *_: said.append(text))
    assert config_for_images(people / 'query', tmp_path).model.backbone.depth == 18
    assert ['--weights' in line for line in said] == [True, False]
    assert 'ImageNet' in said[1]


def test_quick_trains_only_the_last_stage_and_the_model_exports(people, tmp_path, hub, monkeypatch):
    monkeypatch.setattr('mmreid_ltcr.storage.image_cache.MEMORY_LIMIT', 0)  # Maps go to the disk.
    crops, run = (
        shutil.copytree(people / 'bounding_box_train', tmp_path / 'crops'),
        tmp_path / 'run',
    )
    small = [
        'train_dataloader.sampler.iterations=10',
        'default_hooks.recluster.clothes_prior.start=0.9',
    ]
    arguments = ['--images', crops, '--cameras', r'_c(\d)', '--work-dir', run, '--quick']
    assert command('train', *arguments, '--epochs', 1, '--cfg-options', *small) == 0
    assert 'Training will take about' in next(run.glob('*/*.log')).read_text()
    start, end = weights(run / 'start/model.pth'), weights(run / 'epoch_1.pth')
    for layer, stays in (('conv3.1.conv1', True), ('conv4.1.conv1', False)):
        name = f'backbone.net.{layer}.conv.weight'
        assert torch.equal(start[name], end[name]) == stays
    assert ReIDInferencer(run / 'epoch_1.pth').site.cameras == ['1', '2', '3']
    assert export_onnx(run / 'epoch_1.pth', tmp_path / 'model.onnx') > 0.9999
    # OpenCV 4 reads no arithmetic on shapes.
    assert 'Shape' not in {node.op_type for node in onnx.load(tmp_path / 'model.onnx').graph.node}


def test_a_small_set_gets_a_lower_rate_and_keeps_its_prior(people, tmp_path, hub):
    config = config_for_images(people / 'query', tmp_path / 'run')
    assert config.optim_wrapper.optimizer.lr == pytest.approx(1e-4)
    assert config.default_hooks.recluster.clothes_prior.end == pytest.approx(0.29)
