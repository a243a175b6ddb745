"""Each kind of recipe on a pretended GPU. ``test_gpu.py`` needs a real one."""

import json
import re
import sys

import pytest
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmreid_ltcr import InputError
from mmreid_ltcr.apis import config_for_images, load_config, run_stages, train
from mmreid_ltcr.apis.config import change
from mmreid_ltcr.clustering import shortlists
from mmreid_ltcr.models import ReIDModel
from tests.helpers import command, run, tiny, torchreid_file
from tests.pretend_gpu import pretend_gpu

pytestmark = pytest.mark.filterwarnings('ignore:.*CUDA is not available')


@pytest.fixture(params=['cuda', 'mps'])
def gpu(request, monkeypatch):
    """The device, which also fails a step after an epoch's first that makes the host wait."""

    class ForbidWaiting(Hook):
        priority = 'LOWEST'

        def after_train_iter(self, runner, batch_idx, **_):
            if request.param == 'cuda' and 0 < batch_idx < len(runner.train_dataloader) - 1:
                assert device.waits == []
            assert next(runner.model.parameters()).device == device.device
            device.waits.clear()

    start = Runner.train
    monkeypatch.setattr(Runner, 'train', lambda r: r.register_hook(ForbidWaiting()) or start(r))
    with pretend_gpu(monkeypatch, request.param) as device:
        yield device


def test_the_pretended_gpu_refuses_what_a_real_one_does(gpu):
    there = torch.ones(2, device=gpu.device) * 2
    with pytest.raises(RuntimeError, match='mixes'):
        there + torch.ones(2)
    with pytest.raises(TypeError, match='array'):
        there.numpy()
    assert not gpu.waits
    assert there.sum().item() == 4
    assert len(gpu.waits) == 1
    if gpu.device.type == 'mps':
        with pytest.raises(TypeError, match='float64'):
            there.double()


SMALL = {'channels': (8, 8, 16, 32), 'layers': (1, 1, 1, 1)}
VIT = {'depth': 1, 'embed_dim': 48, 'img_size': (32, 16)}
RECIPES = {
    'ltcr/vit_market1501.py': VIT,
    'ltcr/r50_market1501_credible.py': SMALL,
    'cluster_contrast/r50_market1501.py': SMALL,
    'ltcr_plus/r50_market1501.py': SMALL,
    'ltcr_plus/osnet_market250_times.py': {},
}


@pytest.mark.parametrize('name', RECIPES)
def test_a_shipped_recipe_trains_resumes_and_scores(gpu, name, people, tmp_path):
    images = {'type': 'Benchmark', 'size': (32, 16)}
    options = {
        'model.backbone': {'weights': None, **RECIPES[name]},
        'train_dataloader.dataset.dataset': images,
        'train_dataloader.sampler': {'identities': 4, 'instances': 4, 'iterations': 3},
        'val_dataloader.dataset': images,
        'train_cfg.max_epochs': 2,
    }
    config = load_config(name, data_root=people, work_dir=tmp_path, options=options)
    if (labeler := config.default_hooks.recluster.labeler).type == 'LooseTightLabeler':
        labeler.update(k1=8, k2=3, silhouette_ks=(8, 16))
    train(config)
    assert train(config, tmp_path / 'epoch_1.pth').iter == 6
    assert json.loads((tmp_path / 'metrics.json').read_text())['mAP'] > 5


def test_smcc_runs_all_its_stages(gpu, data_root, tmp_path):
    run_stages(tiny('smcc', data_root, tmp_path), data_root=data_root)
    assert json.loads((tmp_path / 'metrics.json').read_text())['mAP'] > 5


@pytest.mark.parametrize('quick', [False, True])
def test_own_images_train_to_a_verdict(gpu, people, tmp_path, quick):
    torchreid_file(file := tmp_path / 'osnet.pth')
    images = people / 'bounding_box_train'
    config = config_for_images(images, tmp_path, weights=str(file), epochs=1, quick=quick)
    small = {'dataset.dataset.size': (32, 16), 'sampler': {'identities': 4, 'iterations': 5}}
    change(config, {f'train_dataloader.{key}': value for key, value in small.items()})
    train(config)
    assert json.loads((tmp_path / 'verdict.json').read_text())['checkpoint'] == 'epoch_1.pth'


@pytest.mark.parametrize(
    ('kind', 'capability', 'gibibytes', 'batch'),
    [
        ('cuda', (8, 0), 40, 256),
        ('cuda', (7, 5), 14.5, 256),
        ('cuda', (8, 6), 7.2, 128),
        ('cuda', (6, 1), 7.2, 64),
        ('mps', None, 5.3, 32),
    ],
)
def test_the_batch_fits_the_card(monkeypatch, people, tmp_path, kind, capability, gibibytes, batch):
    with pretend_gpu(monkeypatch, kind, capability, gibibytes):
        sampler = config_for_images(people / 'query', tmp_path).train_dataloader.sampler
    assert sampler.identities * sampler.instances == batch


@pytest.mark.parametrize(('capability', 'scales'), [((7, 5), True), ((8, 0), False)])
def test_a_t4_gets_a_loss_scaler(monkeypatch, data_root, tmp_path, capability, scales):
    monkeypatch.setattr(Runner, 'train', lambda runner: None)
    with pretend_gpu(monkeypatch, capability=capability):
        runner = train(tiny('ltcr', data_root, tmp_path, model__precision='auto'))
    assert (runner.optim_wrapper.get('type') == 'AmpOptimWrapper') == scales


def test_float16_without_a_scaler_is_refused(data_root, tmp_path):
    with pytest.raises(InputError, match='loss scaler'):
        train(tiny('ltcr', data_root, tmp_path, model__precision='float16'))


def test_running_out_of_memory_names_the_batch(monkeypatch, data_root, tmp_path):
    def step(*_, **__):
        raise torch.OutOfMemoryError('CUDA out of memory. Tried to allocate 2 GiB')

    monkeypatch.setattr(ReIDModel, 'train_step', step)
    with pytest.raises(InputError, match='sampler.identities'):
        train(tiny('ltcr', data_root, tmp_path))


@pytest.mark.skipif(torch.cuda.is_available(), reason='needs a torch that finds no GPU')
def test_a_gpu_that_torch_cannot_use_stops_the_run(tmp_path, monkeypatch, capsys):
    (program := tmp_path / 'nvidia-smi').write_text('#!/bin/sh\necho "GPU 0: Tesla P100 (UUID: 1)"')
    program.chmod(0o700)
    monkeypatch.setenv('PATH', str(tmp_path))
    monkeypatch.delenv('CUDA_VISIBLE_DEVICES', raising=False)
    assert command('train', 'demo/ltcr.py', '--work-dir', tmp_path) == 1
    assert re.search('P100.*pip install.*--device cpu', capsys.readouterr().err)


def test_torch_searches_where_faiss_gpu_lacks_its_libraries(monkeypatch):
    class Faiss:
        knn_gpu = None

        def StandardGpuResources(self):
            raise RuntimeError('libcublas.so.12: cannot open shared object file')

    monkeypatch.setattr(shortlists, 'find_faiss', Faiss)
    with pretend_gpu(monkeypatch), pytest.warns(UserWarning, match='libcublas'):
        assert not shortlists.has_faiss_gpu.__wrapped__()


def test_kernels_run_where_no_cache_can_be_written():
    script = (
        'from numba.core import caching; caching.CacheImpl._locator_classes.clear();'
        'from mmreid_ltcr.clustering.neighbours import squared_distance, np;'
        'print(squared_distance(np.ones(3, "f"), np.zeros(3, "f")))'
    )
    assert run(sys.executable, '-c', script).stdout == '3.0\n'
