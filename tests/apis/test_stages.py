import json
import shutil

import pytest
from PIL import Image

from mmreid_ltcr import InputError
from mmreid_ltcr.apis import run_stages, stages, train, translate
from mmreid_ltcr.cli import main
from mmreid_ltcr.datasets import Benchmark, DemoPeople
from tests.helpers import TINY, assert_same_weights, command, tiny

CHECKPOINTS = ('stages/spgan/epoch_3.pth', 'stages/source_translated/epoch_2.pth', 'epoch_3.pth')


@pytest.fixture(scope='module')
def finished(data_root, tmp_path_factory):
    work_dir = tmp_path_factory.mktemp('smcc')
    assert (
        main(
            [
                'smcc',
                str(TINY / 'smcc.py'),
                '--data-root',
                str(data_root),
                '--work-dir',
                str(work_dir),
            ]
        )
        == 0
    )
    return work_dir


def test_translation_keeps_identities_and_cameras_and_draws_a_sheet(finished, data_root):
    source = DemoPeople(data_root, identities=6, shots=6, cameras=2, seed=1)
    translated = Benchmark(finished / 'stages' / 'translated')
    pairs = [sorted(zip(d.column('gt_label'), d.column('camera_id'))) for d in (source, translated)]
    assert pairs[0] == pairs[1]
    assert Image.open(finished / 'stages/translated/before_after.jpg').height > 3 * 32
    assert 'mAP' in json.loads((finished / 'stages/source_translated/metrics.json').read_text())


def test_finished_stages_are_skipped(finished, data_root, monkeypatch):
    monkeypatch.setattr(stages, 'train', lambda *_, **__: pytest.fail('trained again'))
    monkeypatch.setattr(stages, 'translate', lambda *_: pytest.fail('translated again'))
    before = sorted(finished.rglob('*'))
    run_stages(tiny('smcc', data_root, finished), data_root=data_root)
    assert sorted(finished.rglob('*')) == before


def test_each_interrupted_stage_resumes_exactly(finished, data_root, tmp_path):
    copy = shutil.copytree(finished, tmp_path / 'copy')
    for file in (copy / name for name in CHECKPOINTS):
        file.unlink()
        file.with_name('last_checkpoint').write_text(str(file.with_name('epoch_1.pth')))
    run_stages(tiny('smcc', data_root, copy), data_root=data_root)
    for name in CHECKPOINTS:
        assert_same_weights(copy / name, finished / name)


def test_a_stage_of_other_settings_is_not_taken_over(finished, data_root):
    with pytest.raises(InputError, match='spgan stage of other settings'):
        run_stages(
            tiny('smcc', data_root, finished, stages__spgan__model__blocks=2), data_root=data_root
        )


def test_ltcr_starts_from_a_shared_source_model(finished, data_root, tmp_path):
    config = tiny('ltcr', data_root, tmp_path, stages=tiny('smcc', data_root, tmp_path).stages)
    run_stages(config, stages_dir=finished / 'stages', data_root=data_root)
    assert 'source_translated/epoch_2.pth' in next(tmp_path.glob('*/*.log')).read_text()
    assert (tmp_path / 'metrics.json').exists()


def test_without_spgan_the_source_trains_on_its_own_images(data_root, tmp_path):
    run_stages(tiny('smcc', data_root, tmp_path, stages__spgan=None), 'source', data_root=data_root)
    assert [folder.name for folder in (tmp_path / 'stages').iterdir()] == ['source_plain']


@pytest.mark.parametrize(
    ('stage', 'before'), [('translate', 'spgan'), ('source', 'translate'), ('adapt', 'source')]
)
def test_a_missing_input_names_the_command_that_makes_it(data_root, tmp_path, stage, before):
    with pytest.raises(InputError, match=f'mmreid-ltcr smcc .*smcc.py --stage {before}'):
        run_stages(tiny('smcc', data_root, tmp_path), stage, data_root=data_root)


def test_adapting_without_a_source_model_names_the_command(data_root, tmp_path):
    with pytest.raises(InputError, match='mmreid-ltcr smcc'):
        train(tiny('smcc', data_root, tmp_path))


def test_translation_never_writes_over_files(finished, data_root, tmp_path):
    config, checkpoint = tiny('spgan', data_root, tmp_path), finished / CHECKPOINTS[0]
    (source,) = data_root.glob('demo_6x6*')
    with pytest.raises(InputError, match='no command writes over'):
        translate(config, checkpoint, source)
    (tmp_path / 'empty').mkdir()
    arguments = [
        TINY / 'spgan.py',
        checkpoint,
        '--data-root',
        data_root,
        '--out',
        tmp_path / 'empty',
    ]
    assert main(['translate', *map(str, arguments)]) == 0
    assert len(list(tmp_path.glob('empty/*/*.jpg'))) == 36


def test_adapting_improves_on_batch_norm_statistics_alone(data_root, tmp_path):
    options = {'stages.spgan': None, 'stages.source.train_dataloader.sampler.iterations': 15}
    options |= {'train_cfg.max_epochs': 4, 'train_dataloader.sampler.iterations': 15}
    scores = []
    for name, changes in (('learning', {}), ('frozen', {'optim_wrapper.optimizer.lr': 0})):
        arguments = [f'{key}={value}' for key, value in (options | changes).items()]
        places = '--work-dir', tmp_path / name, '--stages-dir', tmp_path, '--data-root', data_root
        assert command('smcc', 'demo/smcc.py', *places, '--cfg-options', *arguments) == 0
        scores.append(json.loads((tmp_path / name / 'metrics.json').read_text())['mAP'])
    assert scores[0] > scores[1] + 2
