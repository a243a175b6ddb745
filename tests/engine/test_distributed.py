"""Real processes, over gloo on the loopback address."""

import json
import os

import pytest

from mmreid_ltcr.apis import run_stages, train
from mmreid_ltcr.engine import launch
from tests.helpers import LOOPBACK, TINY, assert_same_weights, run, tiny, weights

EXACT = 'model.precision=float64'


def scores(file):
    return pytest.approx(json.loads(file.read_text()))


def test_one_and_two_processes_reach_the_same_ltcr_weights_and_scores(data_root, tmp_path):
    """The sets have 117 images, which two processes cannot share evenly."""
    one, two = tmp_path / 'one', tmp_path / 'two'
    train(tiny('ltcr', data_root, one, model__precision='float64'))
    options = ['--data-root', data_root, '--work-dir', two, '--cfg-options', EXACT]
    done = run('tools/dist_train.sh', TINY / 'ltcr.py', 2, *options, env=LOOPBACK)
    assert done.returncode == 0, done.stderr
    assert_same_weights(one / 'epoch_3.pth', two / 'epoch_3.pth', 1e-8)
    assert json.loads((two / 'metrics.json').read_text()) == scores(one / 'metrics.json')

    train(
        tiny('ltcr', data_root, tmp_path / 'back', model__precision='float64'), two / 'epoch_1.pth'
    )
    assert_same_weights(one / 'epoch_3.pth', tmp_path / 'back' / 'epoch_3.pth', 1e-8)

    out = tmp_path / 'scores.json'
    done = run(
        'tools/dist_test.sh',
        TINY / 'ltcr.py',
        one / 'epoch_3.pth',
        2,
        '--out',
        out,
        *options,
        env=LOOPBACK,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(out.read_text()) == scores(one / 'metrics.json')


def test_one_and_two_processes_reach_the_same_weights_in_every_smcc_stage(data_root, tmp_path):
    """Each process has its own SPGAN history, so that is switched off."""
    one, two = tmp_path / 'one', tmp_path / 'two'
    options = {
        f'{stage}model.precision': 'float64' for stage in ('', 'stages.source.', 'stages.spgan.')
    }
    options['stages.spgan.model.history'] = 0
    run_stages(tiny('smcc', data_root, one, **options), data_root=data_root)
    changes = ['--cfg-options', *(f'{key}={value}' for key, value in options.items())]
    arguments = [TINY / 'smcc.py', '--data-root', data_root, '--work-dir', two, *changes]
    done = run('tools/launch.sh', 2, 'smcc', *arguments, env=LOOPBACK)
    assert done.returncode == 0, done.stderr
    for file in ('stages/source_translated/epoch_2.pth', 'epoch_3.pth'):
        assert_same_weights(one / file, two / file, 1e-7)
    ours, theirs = (weights(folder / 'stages/spgan/epoch_3.pth') for folder in (one, two))
    assert all(ours[name].allclose(theirs[name], atol=1e-7) for name in ours if 'weight' in name)


@pytest.mark.parametrize(
    ('option', 'message'),
    [
        (
            'default_hooks.recluster.labeler.min_samples=200',
            'nothing to train on',
        ),  # First process only.
        ('model.bn_group_size=16', 'These counts work: 1.'),
    ],
)
def test_an_error_ends_all_processes_with_its_message(data_root, tmp_path, option, message):
    options = ['--data-root', data_root, '--work-dir', tmp_path, '--cfg-options', option]
    done = run('tools/dist_train.sh', TINY / 'ltcr.py', 2, *options, env=LOOPBACK)
    assert done.returncode != 0
    assert message in done.stderr


def test_slurm_tasks_get_the_variables_of_torchrun(monkeypatch):
    slurm = {
        'JOB_NODELIST': 'node[1-2]',
        'JOB_ID': '123',
        'PROCID': '5',
        'LOCALID': '1',
        'NTASKS': '8',
    }
    monkeypatch.setattr(os, 'environ', {f'SLURM_{name}': value for name, value in slurm.items()})
    monkeypatch.setattr(launch.subprocess, 'check_output', lambda *_, **__: 'node1\nnode2\n')
    launch._adopt_slurm_environment()
    names = ('MASTER_ADDR', 'MASTER_PORT', 'RANK', 'LOCAL_RANK', 'WORLD_SIZE')
    assert [os.environ[name] for name in names] == ['node1', '20123', '5', '1', '8']
