import json

import numpy as np
import pytest
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import run_stages, train
from mmreid_ltcr.apis.config import change
from mmreid_ltcr.clustering import LooseTightLabeler, StableMedianLabeler, shortlists
from mmreid_ltcr.compat import set_default_device
from mmreid_ltcr.evaluation import evaluate_retrieval
from tests.helpers import blobs, tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason='needs a GPU')


@pytest.fixture
def on_gpu():
    set_default_device('cuda')
    yield
    torch.cuda.set_sync_debug_mode('default')
    set_default_device('cpu')


@pytest.mark.parametrize('faiss', [False, True])
@pytest.mark.parametrize('labeler', [LooseTightLabeler(), StableMedianLabeler()])
def test_labels_equal_the_cpus(monkeypatch, labeler, faiss):
    if faiss and not shortlists.has_faiss_gpu():
        pytest.skip('needs faiss-gpu')
    monkeypatch.setattr(shortlists, 'has_faiss_gpu', lambda: faiss)
    features = torch.from_numpy(blobs(0, clusters=400, size=23, noise=1.2, dim=64)[0])
    np.testing.assert_array_equal(labeler(features.cuda()).labels, labeler(features).labels)


def test_scores_equal_the_cpus():
    features, ids = blobs(0, clusters=50, noise=1.3)
    sides = ids[:100], ids[100:], np.zeros(100), np.ones(500)
    scores = [
        evaluate_retrieval(
            *torch.tensor(features, device=device).split([100, 500]), *sides, rerank=True
        )
        for device in ('cuda', 'cpu')
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.05)


def test_a_training_step_never_waits_for_the_device(on_gpu, data_root, tmp_path):
    class ForbidWaiting(Hook):
        priority = 'LOWEST'

        def after_train_iter(self, runner, batch_idx, **_):
            # The first step sets things up, and the last reads the losses.
            torch.cuda.set_sync_debug_mode('error' if batch_idx == 0 else 'default')

    config = tiny('plus', data_root, tmp_path, model__precision='auto')
    config.model.head.losses.triplet = {'type': 'BatchHardTripletLoss'}
    runner = Runner.from_cfg(config)
    runner.register_hook(ForbidWaiting())
    assert next(runner.train().parameters()).is_cuda


def test_float16_trains_under_a_scaler_that_skips_the_first_step(on_gpu, data_root, tmp_path):
    sgd = {'_delete_': True, 'type': 'SGD', 'lr': 0.01, 'momentum': 0.9, 'fused': True}
    config = tiny('ltcr', data_root, tmp_path, model__precision='float16')
    change(config, {'optim_wrapper': {'optimizer': sgd, 'loss_scale': {'init_scale': 2.0**17}}})
    runner = train(config)
    assert runner.optim_wrapper.loss_scaler.get_scale() < 2**17
    assert max(weight.abs().max() for weight in runner.model.parameters()) < 10
    assert train(config, tmp_path / 'epoch_2.pth').iter == runner.iter


def test_smcc_runs_and_its_model_embeds_alike_on_the_cpu(on_gpu, data_root, people, tmp_path):
    run_stages(tiny('smcc', data_root, tmp_path), data_root=data_root)
    assert json.loads((tmp_path / 'metrics.json').read_text())['mAP'] > 5
    files = sorted(people.glob('query/*'))
    one, other = (ReIDInferencer(tmp_path, device).embed(files) for device in ('cuda', 'cpu'))
    assert (one * other).sum(axis=1).min() > 0.999
