import json
import shutil
import sys

import numpy as np
import pytest
import torch
from mmengine.runner import Runner

from mmreid_ltcr import InputError, apis
from mmreid_ltcr.apis import train
from mmreid_ltcr.clustering import PseudoLabels
from mmreid_ltcr.datasets import DemoPeople
from mmreid_ltcr.engine import ReclusterHook
from mmreid_ltcr.labelling import Cluster, Labelling
from tests.helpers import assert_same_weights, run, tiny


def test_a_run_leaves_checkpoints_records_scores_and_a_log(trained):
    assert (trained / 'last_checkpoint').read_text() == str(trained / 'epoch_3.pth')
    scores = json.loads((trained / 'metrics.json').read_text())
    assert list(scores)[:5] == ['mAP', 'rank1', 'rank5', 'rank10', 'mINP']
    assert (scores['queries'], scores['gallery']) == (39, 78)
    record = np.load(trained / 'records' / 'epoch_3.npz')
    assert (
        len(json.loads((trained / 'records' / 'images.json').read_text()))
        == len(record['labels'])
        == 117
    )
    assert json.loads(str(record['summary']))['clusters'] == record['labels'].max() + 1
    (log,) = trained.glob('*/*.log')
    line = next(line for line in log.read_text().splitlines() if 'Epoch(label) [3]' in line)
    for name in (
        'eps',
        'clusters',
        'outliers',
        'largest_share',
        'silhouette',
        'fmi',
        'purity',
        'label_noise',
    ):
        assert f' {name}: ' in line


def test_torch_alone_opens_a_checkpoint(trained):
    script = 'import sys, torch; torch.load(sys.argv[1], weights_only=True)'
    done = run(sys.executable, '-c', script, trained / 'epoch_2.pth')
    assert done.returncode == 0, done.stderr


def test_testing_a_checkpoint_gives_the_runs_scores(trained, data_root, tmp_path):
    scores = apis.test(tiny('ltcr', data_root, tmp_path), trained / 'epoch_3.pth')
    assert scores == json.loads((trained / 'metrics.json').read_text())


def test_true_identities_do_not_change_training(trained, data_root, tmp_path, monkeypatch):
    original = DemoPeople.load_data_list

    def shuffled(self):
        samples = original(self)
        labels = np.random.default_rng(0).permutation([sample['gt_label'] for sample in samples])
        return [sample | {'gt_label': int(label)} for sample, label in zip(samples, labels)]

    monkeypatch.setattr(DemoPeople, 'load_data_list', shuffled)
    train(tiny('ltcr', data_root, tmp_path))
    assert_same_weights(tmp_path / 'epoch_3.pth', trained / 'epoch_3.pth')


def test_a_resumed_run_equals_an_unbroken_one_correction_included(
    trained, data_root, tmp_path, monkeypatch
):
    seen = []
    label = ReclusterHook._label

    def spy(self, runner, *arguments):
        seen.append(self._carrier.correction)
        return label(self, runner, *arguments)

    monkeypatch.setattr(ReclusterHook, '_label', spy)
    train(tiny('ltcr', data_root, tmp_path), resume=trained / 'epoch_1.pth')
    assert_same_weights(tmp_path / 'epoch_3.pth', trained / 'epoch_3.pth')
    for epoch, correction in enumerate(seen, 1):
        record = np.load(trained / 'records' / f'epoch_{epoch}.npz')
        np.testing.assert_array_equal(correction.push, record['correction_push'])
    assert len(seen) == 2


@pytest.mark.parametrize('to_rgb', [True, False])
def test_an_mmcv_pipeline_resumes_exactly_and_the_inferencer_keeps_its_colours(
    data_root, tmp_path, to_rgb
):
    load, resize, pack = (
        {'type': 'LoadImageFromFile'},
        {'type': 'Resize', 'scale': (16, 32)},
        {'type': 'mmpretrain.PackInputs'},
    )
    options = {
        'train_dataloader.dataset.dataset.pipeline': [
            load,
            resize,
            {'type': 'RandomFlip', 'prob': 0.5},
            pack,
        ],
        'default_hooks.recluster.pipeline': [load, resize, pack],
        'model.data_preprocessor.to_rgb': to_rgb,
        **dict.fromkeys(('val_cfg', 'val_dataloader', 'val_evaluator')),
    }
    train(tiny('ltcr', data_root, tmp_path / 'one', **options))
    train(tiny('ltcr', data_root, tmp_path / 'two', **options), tmp_path / 'one/epoch_2.pth')
    assert_same_weights(tmp_path / 'one/epoch_3.pth', tmp_path / 'two/epoch_3.pth')
    # A model that trained on BGR needs the inferencer's RGB swapped.
    assert apis.ReIDInferencer(tmp_path / 'one').model.data_preprocessor.to_rgb != to_rgb


def test_a_moved_run_that_stopped_before_its_evaluation_is_finished(trained, data_root, tmp_path):
    moved = shutil.copytree(trained, tmp_path / 'moved')
    (moved / 'metrics.json').unlink()
    (moved / 'last_checkpoint').write_text('/old/place/epoch_3.pth')
    train(tiny('ltcr', data_root, moved), resume=True)
    assert (moved / 'metrics.json').read_text() == (trained / 'metrics.json').read_text()


def test_a_new_run_sets_the_earlier_one_aside(trained, data_root, tmp_path):
    work_dir = shutil.copytree(trained, tmp_path / 'again')
    config = tiny(
        'ltcr',
        data_root,
        work_dir,
        train_cfg__max_epochs=2,
        default_hooks__checkpoint__max_keep_ckpts=1,
    )
    train(config)
    assert [file.name for file in work_dir.glob('*.pth')] == ['epoch_2.pth']
    (earlier,) = work_dir.glob('earlier/*')
    assert_same_weights(earlier / 'epoch_3.pth', trained / 'epoch_3.pth')


def test_the_banks_match_labels_that_lost_a_cluster(data_root, tmp_path):
    config = tiny('ltcr', data_root, tmp_path, train_cfg__max_epochs=1)
    runner = Runner.from_cfg(config)
    labels = np.arange(117) % 3
    hook = next(hook for hook in runner.hooks if isinstance(hook, ReclusterHook))
    pseudo = PseudoLabels(labels, labels, np.ones(117), credible=labels != 1)
    hook.labelling = Labelling([Cluster(lambda *_: pseudo)])
    runner.train()
    loss = runner.model.head.losses['contrast']
    assert len(loss.loose.centroids) == len(loss.tight.centroids) == 2
    assert set(runner.model.head.kept[1]['gt_label'].tolist()) == {0, 1}


def test_no_credible_sample_trains_on_all_clustered_ones_and_names_the_setting(data_root, tmp_path):
    options = {'default_hooks.recluster.labeler.credibility': {'kcp_threshold': 1}}
    runner = train(tiny('ltcr', data_root, tmp_path, train_cfg__max_epochs=1, **options))
    assert runner.iter == 3
    assert 'kcp_threshold' in next(tmp_path.glob('*/*.log')).read_text().split('Epoch(label)')[1]


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        ({'default_hooks.recluster.labeler.eps': 0.99}, 'nothing to train on.*eps to 0'),
        ({'default_hooks.recluster.labeler.min_samples': 200}, 'nothing to train on.*0 cluster'),
        ({'optim_wrapper.optimizer.lr': 1e30}, 'diverged.*learning rate'),
        ({'default_hooks.memory': None}, 'needs a ReclusterHook and a MemoryUpdateHook'),
        ({'default_hooks.recluster': None}, 'labels from a ReclusterHook'),
        ({'model.head.losses.contrast': None}, 'no bank to update'),
        ({'train_dataloader.batch_size': 32}, 'batch_size is 32.*16'),
        ({'model.bn_group_size': 6}, 'bn_group_size'),
        ({'model.bn_group_size': 4}, 'shows one person'),
        (
            {'model.head.losses.id': {'type': 'IdentityLoss', 'in_channels': 32, 'num_classes': 9}},
            'fixed classes',
        ),
    ],
)
def test_a_run_that_cannot_work_is_refused_and_saves_nothing(data_root, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(tiny('ltcr', data_root, tmp_path, **options))
    assert not list(tmp_path.glob('*.pth'))


def test_a_checkpoint_of_another_model_is_refused(trained, data_root, tmp_path):
    config = tiny('ltcr', data_root, tmp_path, model__backbone__ibn=True)
    with pytest.raises(InputError, match='do not match'):
        apis.test(config, trained / 'epoch_3.pth')


def test_a_config_stored_in_a_checkpoint_is_not_run(trained, data_root, tmp_path):
    checkpoint = torch.load(trained / 'epoch_3.pth')
    checkpoint['meta']['config'] = f'open({str(tmp_path / "ran")!r}, "w").close()'
    torch.save(checkpoint, tmp_path / 'sly.pth')
    train(tiny('ltcr', data_root, tmp_path / 'run'), resume=tmp_path / 'sly.pth')
    assert not (tmp_path / 'ran').exists()


def test_mmengines_own_checkpoints_resume(trained, data_root, tmp_path):
    stock = {'default_hooks.checkpoint.type': 'CheckpointHook'}
    train(tiny('ltcr', data_root, tmp_path, train_cfg__max_epochs=1, **stock))
    train(tiny('ltcr', data_root, tmp_path, **stock), resume=True)
    assert_same_weights(tmp_path / 'epoch_3.pth', trained / 'epoch_3.pth')


@pytest.mark.slow
def test_a_compiled_backbone_trains_to_the_same_weights(data_root, tmp_path):
    for compiled in (False, True):
        options = {'model.precision': 'float64', 'model.compile_backbone': compiled}
        train(tiny('ltcr', data_root, tmp_path / str(compiled), train_cfg__max_epochs=1, **options))
    assert_same_weights(tmp_path / 'False/epoch_1.pth', tmp_path / 'True/epoch_1.pth', 1e-6)


def final_map(work_dir):
    return json.loads((work_dir / 'metrics.json').read_text())['mAP']


@pytest.mark.parametrize(
    'options',
    [
        ['train_cfg.max_epochs=5', 'train_dataloader.sampler.iterations=16'],
        pytest.param(['train_cfg.max_epochs=10'], marks=pytest.mark.slow),
    ],
)
def test_the_demo_learns_more_than_batch_norm_statistics_do(data_root, tmp_path, options):
    for name, extra in (('learning', []), ('frozen', ['optim_wrapper.optimizer.lr=0'])):
        arguments = [
            '--data-root',
            data_root,
            '--work-dir',
            tmp_path / name,
            '--cfg-options',
            *options,
            *extra,
        ]
        done = run(sys.executable, 'tools/train.py', 'configs/demo/ltcr.py', *arguments)
        assert done.returncode == 0, done.stderr
        assert 'Before training' in done.stdout
    assert final_map(tmp_path / 'frozen') + 15 < final_map(tmp_path / 'learning') < 95
