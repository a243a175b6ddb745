"""A work dir has one owner, stands alone when moved, and resumes only what it can."""

import shutil

import pytest
import torch
from filelock import FileLock

from mmreid_ltcr import InputError, ReIDInferencer
from mmreid_ltcr.apis import load_config, train
from tests.helpers import assert_same_weights, command, tiny, weights


@pytest.fixture
def copied(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / 'copy')


def learning_rate(checkpoint):
    return torch.load(checkpoint)['optimizer']['param_groups'][0]['lr']


def test_a_second_run_in_a_busy_work_dir_is_refused(data_root, copied):
    before = sorted(copied.rglob('*'))
    with FileLock(copied / '.lock'):
        with pytest.raises(InputError, match='Another run'):
            train(tiny('ltcr', data_root, copied))
        assert set(copied.rglob('*')) - {copied / '.lock'} <= set(before)


@pytest.mark.parametrize('own', [True, False])
def test_resuming_an_older_or_another_runs_epoch_keeps_finished_ones(
    trained, data_root, copied, own
):
    config = tiny('ltcr', data_root, copied, optim_wrapper__optimizer__lr=1e-4)
    train(config, (copied if own else trained) / 'epoch_1.pth')
    (earlier,) = copied.glob('earlier/*')
    for name in ('epoch_2.pth', 'epoch_3.pth'):
        assert_same_weights(earlier / name, trained / name)
    assert learning_rate(copied / 'epoch_2.pth') <= 1e-4 < learning_rate(trained / 'epoch_2.pth')


def test_added_epochs_follow_the_longer_schedule(data_root, tmp_path):
    train(tiny('plus', data_root, tmp_path / 'short'))
    for name, resume in (('short', True), ('long', False)):
        train(tiny('plus', data_root, tmp_path / name, train_cfg__max_epochs=6), resume)
    rates = [learning_rate(tmp_path / name / 'epoch_4.pth') for name in ('short', 'long')]
    assert rates[0] == pytest.approx(rates[1])
    assert rates[0] > 10 * learning_rate(tmp_path / 'short/epoch_6.pth')


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        ({'train_dataloader.dataset.dataset.shots': 8}, '117 other images than these 104'),
        ({'randomness.seed': 1}, 'seed was 0 and is 1'),
        ({'train_dataloader.sampler.iterations': 4}, 'iterations were 3 and are 4'),
        ({'train_cfg.max_epochs': 2}, 'max_epochs'),
    ],
)
def test_a_change_that_cannot_be_applied_is_refused_by_name(data_root, copied, options, message):
    with pytest.raises(InputError, match=message):
        train(tiny('ltcr', data_root, copied, **options), True)
    assert not (copied / 'earlier').exists()


def test_a_copied_work_dir_stands_alone(trained, copied):
    shutil.copy(copied / 'epoch_1.pth', copied / 'epoch_3.pth')
    assert ReIDInferencer(copied).model_id == ReIDInferencer(trained / 'epoch_1.pth').model_id
    assert load_config(copied / 'ltcr.py').work_dir == str(copied)


@pytest.mark.parametrize(
    ('file', 'kept'),
    [('records/epoch_2.npz', 99), ('records/images.json', 9), ('last_checkpoint', 0)],
)
def test_a_damaged_file_gets_one_line(copied, capsys, file, kept):
    (copied / file).write_bytes((copied / file).read_bytes()[:kept])
    assert command('report', copied) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert file in line


def test_a_checkpoint_holds_no_local_path(trained, data_root):
    assert str(data_root.parent).encode() not in (trained / 'epoch_3.pth').read_bytes()


def test_sgd_is_never_fused_because_a_skipped_first_step_would_corrupt_it(data_root, tmp_path):
    optimizer = {'_delete_': True, 'type': 'SGD', 'lr': 0.01, 'momentum': 0.9, 'fused': True}
    config = tiny('ltcr', data_root, tmp_path, train_cfg__max_epochs=1)
    config.merge_from_dict({'optim_wrapper.optimizer': optimizer})
    assert not train(config).optim_wrapper.optimizer.defaults['fused']
    assert all(tensor.isfinite().all() for tensor in weights(tmp_path / 'epoch_1.pth').values())
    assert 'fused' not in load_config('ltcr/vit_msmt17_luperson.py').optim_wrapper.optimizer
