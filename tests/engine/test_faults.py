import errno
import sys

import pytest
import torch
from mmengine.fileio.backends import LocalBackend
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmreid_ltcr import InputError, ReIDInferencer
from mmreid_ltcr.apis import train
from mmreid_ltcr.clustering import PseudoLabels
from mmreid_ltcr.engine import ReclusterHook
from tests.helpers import assert_same_weights, run, tiny


@pytest.mark.parametrize('moments', [4, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize('name', ['ltcr', 'plus', 'smcc'])
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(data_root, tmp_path, name, moments):
    done = run(
        sys.executable, '-m', 'tests.engine.killer', name, data_root, tmp_path, moments, timeout=900
    )
    assert done.returncode == 0, done.stderr
    unbroken, killed = tmp_path / 'unbroken', list(tmp_path.glob('killed_*'))
    assert len(killed) == moments
    for folder in killed:
        for file in (*unbroken.glob('*.pth'), *unbroken.glob('stages/*/*.pth')):
            assert_same_weights(folder / file.relative_to(unbroken), file)
        assert (folder / 'metrics.json').read_text() == (unbroken / 'metrics.json').read_text()
        assert not list(folder.rglob('.epoch*.part'))


def fill_the_disk_at(name, monkeypatch):
    put = LocalBackend.put

    def filling(self, content, path):
        if name in path:
            put(self, content[:100], path)
            raise OSError(errno.ENOSPC, 'No space left on device')
        put(self, content, path)

    monkeypatch.setattr(LocalBackend, 'put', filling)


def test_the_best_checkpoint_goes_only_for_a_whole_better_one(data_root, tmp_path, monkeypatch):
    class Improving(Hook):
        priority = 'HIGH'

        def after_val_epoch(self, runner, metrics):
            metrics['mAP'] = float(runner.epoch)

    def run():
        config = tiny('ltcr', data_root, tmp_path, train_cfg__val_interval=1)
        config.default_hooks.checkpoint.update(save_best='mAP', rule='greater')
        runner = Runner.from_cfg(config)
        runner.register_hook(Improving())
        runner.train()

    run()
    assert [file.name for file in tmp_path.glob('*best*')] == ['best_mAP_epoch_3.pth']
    fill_the_disk_at('best_mAP_epoch_2', monkeypatch)
    with pytest.raises(InputError, match='disk is full'):
        run()
    assert [file.name for file in tmp_path.glob('*best*')] == ['best_mAP_epoch_1.pth']
    assert ReIDInferencer(tmp_path / 'best_mAP_epoch_1.pth').size == (32, 16)
    assert len(list(tmp_path.glob('earlier/*/best_mAP_epoch_3.pth'))) == 1


def test_a_full_disk_keeps_the_last_good_checkpoint(data_root, tmp_path, monkeypatch):
    fill_the_disk_at('epoch_2', monkeypatch)
    with pytest.raises(InputError, match='disk is full.*--resume'):
        train(tiny('ltcr', data_root, tmp_path, default_hooks__checkpoint__max_keep_ckpts=1))
    assert [file.name for file in tmp_path.glob('*epoch*')] == ['epoch_1.pth']
    assert ReIDInferencer(tmp_path).size == (32, 16)


@pytest.mark.parametrize('place', ['weights', 'optimizer'])
def test_a_non_finite_value_never_enters_a_checkpoint(data_root, tmp_path, place):
    class Poison(Hook):
        def after_train_epoch(self, runner):
            weight = runner.model.neck.bn.weight
            victim = (
                weight
                if place == 'weights'
                else runner.optim_wrapper.optimizer.state[weight]['exp_avg_sq']
            )
            victim.data[0] = torch.inf

    config = tiny('ltcr', data_root, tmp_path)
    runner = Runner.from_cfg(config)
    runner.register_hook(Poison())
    with pytest.raises(InputError, match='not finite'):
        runner.train()
    assert not list(tmp_path.glob('*epoch*'))


def test_a_collapse_is_reported_in_its_epoch(data_root, tmp_path):
    collapsed = PseudoLabels([0] * 110 + [1] * 7, advice='Do this.')
    config = tiny('ltcr', data_root, tmp_path, train_cfg__max_epochs=1)
    del config.default_hooks.recluster
    runner = Runner.from_cfg(config)
    runner.register_hook(ReclusterHook(lambda *_: collapsed))
    runner.train()
    assert (
        'WARNING - One cluster holds most of the images. Do this.'
        in next(tmp_path.glob('*/*.log')).read_text()
    )
