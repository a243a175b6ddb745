import numpy as np

from mmreid_ltcr.apis import train
from mmreid_ltcr.clustering import LooseTightLabeler
from mmreid_ltcr.datasets import DemoPeople
from mmreid_ltcr.datasets.base import column
from tests.helpers import LOOPBACK, TINY, assert_same_weights, run, tiny

#: Enough images for two scenes, which two processes cannot share evenly.
OPTIONS = {
    'train_dataloader.dataset.dataset.shots': 17,
    'train_dataloader.dataset.use_cameras': False,
    'model.precision': 'float64',
}


def test_scenes_stand_in_alike_on_two_processes_and_hidden_cameras_stay_hidden(
    data_root, tmp_path, monkeypatch
):
    changes = ['--cfg-options', *(f'{key}={value}' for key, value in OPTIONS.items())]
    arguments = ['--data-root', data_root, '--work-dir', tmp_path / 'two', *changes]
    done = run('tools/dist_train.sh', TINY / 'plus.py', 2, *arguments, env=LOOPBACK)
    assert done.returncode == 0, done.stderr
    assert 'No camera ids: 2 scene(s)' in done.stdout

    listed = DemoPeople.load_data_list
    monkeypatch.setattr(
        DemoPeople,
        'load_data_list',
        lambda self: [entry | {'camera_id': index % 5} for index, entry in enumerate(listed(self))],
    )
    runner = train(tiny('plus', data_root, tmp_path / 'one', **OPTIONS))
    assert_same_weights(tmp_path / 'one/epoch_3.pth', tmp_path / 'two/epoch_3.pth', 1e-6)
    assert np.unique(column(runner.train_dataloader.dataset, 'camera_id')).tolist() == [0, 1]
    assert 'steps aside' not in next(tmp_path.glob('one/*/*.log')).read_text()


def test_given_cameras_are_not_replaced(data_root, tmp_path):
    wrapper = train(tiny('plus', data_root, tmp_path)).train_dataloader.dataset
    given = column(wrapper.dataset, 'camera_id')
    assert (column(wrapper, 'camera_id') == given - given.min()).all()


def test_the_labeler_sees_the_clothes_until_they_have_faded(data_root, tmp_path, monkeypatch):
    widths, label = [], LooseTightLabeler.label

    def spy(self, features, *rest):
        widths.append(features.shape[1])
        return label(self, features, *rest)

    monkeypatch.setattr(LooseTightLabeler, 'label', spy)
    train(tiny('plus', data_root, tmp_path, default_hooks__recluster__clothes_prior__epochs=3))
    assert widths == [32 + 128, 32 + 128, 32]
