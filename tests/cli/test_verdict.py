"""What a run on a user's own crops says of itself, and keeps of the site."""

import json
import shutil

import numpy as np
import pytest

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import load_config, score_images, train
from mmreid_ltcr.evaluation import verdict
from mmreid_ltcr.storage.embeddings import read_embeddings
from tests.helpers import command, labelled_table


@pytest.fixture(scope='module')
def ruined(trained, people, tmp_path_factory):
    """The work dir of a run that is judged worse. The tiny model has too little to lose."""
    run = tmp_path_factory.mktemp('ruined')
    images = ['--images', people / 'bounding_box_train', '--cameras', r'_(c\d)', '--work-dir', run]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(verdict, '_scores', lambda *_: np.array([[80.0, 90], [30, 35]]))
        changes = ['--cfg-options', 'default_hooks.recluster.stages.hold_out.share=0.4']
        assert command('train', *images, '--weights', trained, '--epochs', 1, *changes) == 0
    return run


def test_a_harmed_run_stands_for_its_start_wherever_it_is_moved(
    ruined, trained, people, tmp_path, capsys
):
    run, query = shutil.copytree(ruined, tmp_path / 'moved'), people / 'query'
    assert 'Verdict: worse' in next(run.glob('*/*.log')).read_text()
    assert command('embed', run, '--images', query, '--out', tmp_path / 'e.npz') == 0
    assert 'stands for the model that it started from' in capsys.readouterr().err
    found = read_embeddings(tmp_path / 'e.npz')
    assert (
        found.model_id
        == ReIDInferencer(trained).model_id
        != ReIDInferencer(run / 'epoch_1.pth').model_id
    )
    assert command('report', run, '--no-pictures') == 0
    page = (run / 'report.html').read_text()
    assert 0 < page.index('Verdict: worse') < page.index('Clusters')
    assert len(np.load(run / 'records/epoch_1.npz')['labels']) == 117


@pytest.mark.filterwarnings('ignore:Training made the model')
def test_cameras_and_the_threshold_are_kept_and_scored_apart(
    ruined, trained, people, tmp_path, capsys
):
    table = labelled_table(tmp_path / 't.csv', people / 'query', people / 'bounding_box_test')
    assert command('test', ruined, '--images', table) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores['mAP'] == pytest.approx(json.loads((trained / 'metrics.json').read_text())['mAP'])
    assert scores['mAP_with_cameras'] != scores['mAP']
    assert command('threshold', ruined) == 0
    assert json.loads(capsys.readouterr().out)['threshold'] == ReIDInferencer(ruined).threshold


@pytest.mark.slow
@pytest.mark.filterwarnings('ignore:Training made the model')
def test_fine_tuning_the_demo_on_160_images_never_leaves_a_worse_model(tmp_path):
    train(load_config('demo/ltcr.py', data_root=tmp_path, work_dir=tmp_path / 'demo'))
    (drawn,), few, run = tmp_path.glob('demo_*'), tmp_path / 'few', tmp_path / 'run'
    few.mkdir()
    for file in sorted(drawn.glob('bounding_box_train/*'))[:160]:
        shutil.copy(file, few)
    assert command('train', '--images', few, '--work-dir', run, '--weights', tmp_path / 'demo') == 0
    table = labelled_table(tmp_path / 'test.csv', drawn / 'query', drawn / 'bounding_box_test')
    before, after = (
        score_images(ReIDInferencer(m), table)['mAP'] for m in (tmp_path / 'demo', run)
    )
    assert after > before - 3
