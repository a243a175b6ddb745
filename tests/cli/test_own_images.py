import json
import shutil

import numpy as np
import pytest
import timm
import torch

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import config_for_images, load_config, score_images, start, train
from mmreid_ltcr.registry import MODELS
from tests.helpers import LOOPBACK, assert_same_weights, command, jittered, labelled_table, run


def test_a_flat_folder_trains_resumes_and_writes_its_config(trained, people, tmp_path, capsys):
    crops = tmp_path / 'crops'
    crops.mkdir()
    for number, file in enumerate(sorted(people.glob('bounding_box_train/*'))):
        shutil.copy(file, crops / f'photo {number}.JPG')
    work_dir = crops / 'run'
    arguments = [
        'train',
        '--images',
        crops,
        '--work-dir',
        work_dir,
        '--weights',
        trained,
        '--epochs',
        2,
        '--device',
        'cpu',
    ]
    assert command(*arguments) == 0
    log = next(work_dir.glob('*/*.log')).read_text()
    assert 'silhouette: ' in log
    assert 'fmi: ' not in log
    assert 'Camera handling steps aside' in log
    assert ReIDInferencer(work_dir).size == (32, 16)

    unbroken = (work_dir / 'epoch_2.pth').rename(tmp_path / 'unbroken.pth')
    assert command(*arguments, '--resume', work_dir / 'epoch_1.pth') == 0
    assert_same_weights(work_dir / 'epoch_2.pth', unbroken)

    written = work_dir / 'own_images_cpu.py'
    written.write_text(text := written.read_text() + '# my note\n')
    assert command('train', written, '--cfg-options', 'resume=False', f'load_from={trained}') == 0
    assert_same_weights(work_dir / 'epoch_2.pth', unbroken)
    assert written.read_text() == text


def test_tracks_are_clustered_as_one_also_on_two_processes(trained, people, tmp_path):
    video = jittered(people / 'bounding_box_train', tmp_path / 'video', 3)
    rows = [
        f'{file};{file.name.split("_")[1]};{file.name[:-7]}' for file in sorted(video.iterdir())
    ]
    (tmp_path / 'list.csv').write_text('\n'.join(['Path;Camera;Track', *rows]))
    arguments = [
        '--images',
        tmp_path / 'list.csv',
        '--work-dir',
        tmp_path / 'run',
        '--weights',
        trained,
        '--epochs',
        2,
    ]
    done = run('tools/launch.sh', 2, 'train', *arguments, env=LOOPBACK)
    assert done.returncode == 0, done.stderr
    assert 'steps aside' not in done.stdout
    labels = np.load(tmp_path / 'run/records/epoch_2.npz')['labels'].reshape(117, 3)
    assert (labels[:, 0] == labels[:, 1]).all()
    assert 2 <= labels.max() < 30


@pytest.mark.parametrize(('copies', 'message'), [(3, 'holds 3 image'), (60, '60 image.*1 differ')])
def test_too_few_or_identical_images_give_one_clear_error(
    people, tmp_path, capsys, copies, message
):
    for number in range(copies):
        shutil.copy(next(people.glob('query/*')), tmp_path / f'{number}.jpg')
    assert command('train', '--images', tmp_path, '--work-dir', tmp_path / 'run') == 1
    pytest.LineMatcher(capsys.readouterr().err.splitlines()).re_match_lines([f'error: .*{message}'])


def test_broken_images_are_named_before_anything_starts(people, tmp_path, capsys):
    crops = shutil.copytree(people / 'query', tmp_path / 'crops')
    (crops / 'empty.jpg').touch()
    assert command('train', '--images', crops, '--work-dir', tmp_path / 'run') == 1
    assert 'empty.jpg' in capsys.readouterr().err
    assert not (tmp_path / 'run').exists()


@pytest.mark.parametrize(
    ('device', 'name', 'arguments'),
    [
        ('cpu', 'resnet34', {}),
        ('cuda', 'resnet50', {}),
        ('cpu', 'vit_small_patch16_224', {'img_size': (256, 128)}),
    ],
)
def test_the_recipe_takes_the_architecture_of_the_weights(
    people, tmp_path, monkeypatch, device, name, arguments
):
    monkeypatch.setattr(start, 'get_device', lambda: device)
    monkeypatch.setattr(start, '_room', lambda: 24)
    torch.save(timm.create_model(name, **arguments).state_dict(), tmp_path / 'w.pth')
    config = config_for_images(people / 'query', tmp_path, weights=str(tmp_path / 'w.pth'))
    model = MODELS.build(config.model)
    model.init_weights()
    assert (
        config.train_cfg.max_epochs
        == config.param_scheduler[-1].end
        == {'cpu': 20, 'cuda': 50}[device]
    )
    assert config.default_hooks.recluster.clothes_prior.start == (0.3 if 'vit' in name else 0.8)
    assert (model.data_preprocessor.mean == 127.5).all() == ('vit' in name)


def test_own_labelled_images_score_as_the_test_set_did(trained, people, tmp_path, capsys):
    table = labelled_table(tmp_path / 'test.csv', people / 'query', people / 'bounding_box_test')
    assert command('test', trained / 'epoch_3.pth', '--images', table) == 0
    assert json.loads(capsys.readouterr().out) == pytest.approx(
        json.loads((trained / 'metrics.json').read_text())
    )


@pytest.mark.slow
def test_forty_frames_of_each_demo_image_score_within_five_map_of_the_demo(tmp_path):
    demo = tmp_path / 'demo'
    train(load_config('demo/ltcr.py', data_root=tmp_path, work_dir=demo))
    (drawn,) = tmp_path.glob('demo_*')
    video = jittered(drawn / 'bounding_box_train', tmp_path / 'video', 40)
    assert command('train', '--images', video, '--work-dir', tmp_path / 'run', '--epochs', 4) == 0
    table = labelled_table(tmp_path / 'test.csv', drawn / 'query', drawn / 'bounding_box_test')
    ours, demos = (
        score_images(ReIDInferencer(run), table)['mAP'] for run in (tmp_path / 'run', demo)
    )
    print(f'mAP from video frames: {ours:.1f}; the demo: {demos:.1f}')
    assert ours > demos - 5
