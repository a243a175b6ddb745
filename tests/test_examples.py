"""Each example under mmengine's own Runner, in a process that has not imported this package."""

import sys

import numpy as np
import pytest
import torch

from mmreid_ltcr import ReIDInferencer
from tests.helpers import ROOT, run, weights

STOCK = """
import sys
from mmengine import Config
from mmengine.runner import Runner

config = Config.fromfile(sys.argv[1])
config.merge_from_dict(eval(sys.argv[2]))
assert config.default_scope == 'mmpretrain'
Runner.from_cfg(config).train()
"""


def train_example(name, work_dir, options):
    options = {'work_dir': str(work_dir), 'train_cfg.max_epochs': 2, **options}
    done = run(
        sys.executable,
        '-c',
        STOCK,
        f'examples/{name}.py',
        options,
        env={'PYTHONPATH': str(ROOT / 'examples')},
    )
    assert done.returncode == 0, done.stderr
    assert 'Failed to search registry with scope "mmreid_ltcr"' not in done.stdout
    return done.stdout


@pytest.fixture
def drawn(data_root):
    return {'data_root': str(data_root), 'identities': 13, 'shots': 9, 'cameras': 3}


def test_an_image_classifier_with_the_triplet_loss(drawn, people, tmp_path):
    log = train_example(
        'triplet_classifier', tmp_path, {f'{s}_dataloader.dataset': drawn for s in ('train', 'val')}
    )
    assert 'loss_triplet' in log
    assert 'mAP' in log
    model = ReIDInferencer(tmp_path)
    assert not model.model.data_preprocessor.to_rgb
    assert (model.size, model.embed(people.glob('query/*')).shape) == ((64, 32), (39, 128))


def test_pseudo_labels_around_a_custom_dataset(people, tmp_path):
    options = {'train_dataloader.dataset.dataset.data_root': str(people / 'bounding_box_train')}
    log = train_example(
        'custom_dataset', tmp_path, options | {'custom_hooks.0.labeler': {'k1': 8, 'k2': 3}}
    )
    assert 'Epoch(label) [2]' in log
    assert 'correction' in torch.load(tmp_path / 'epoch_2.pth')


def test_convnext_with_ema_and_gradient_accumulation(drawn, people, tmp_path):
    options = {
        'train_dataloader.dataset.dataset': drawn,
        'custom_hooks.0.labeler': {'k1': 8, 'k2': 3},
    }
    train_example('convnext_ema', tmp_path, options)
    checkpoint, name = torch.load(tmp_path / 'epoch_2.pth'), 'neck.bn.weight'
    assert checkpoint['optimizer']['state'][0]['step'] == 3  # Six batches.
    assert not torch.equal(
        weights(tmp_path / 'epoch_2.pth')[name], checkpoint['ema_state_dict'][f'module.{name}']
    )
    assert ReIDInferencer(tmp_path).embed(next(people.glob('query/*'))).shape == (1, 320)


def test_a_labeler_of_ones_own(drawn, tmp_path):
    train_example(
        'own_labeler',
        tmp_path,
        {'train_dataloader.dataset.dataset': drawn, 'custom_hooks.0.labeler.clusters': 7},
    )
    assert set(np.load(tmp_path / 'records/epoch_2.npz')['labels']) == set(range(7))
