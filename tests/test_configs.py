import json
import sys

import pytest
from mmengine import Config
from PIL import Image

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import load_config, train
from mmreid_ltcr.apis.config import innermost_datasets
from mmreid_ltcr.cli import main
from mmreid_ltcr.datasets.demo import draw_people
from mmreid_ltcr.evaluation import evaluate_retrieval
from mmreid_ltcr.registry import DATASETS, HOOKS, MODELS
from tests.helpers import ROOT, run

SHIPPED = sorted(file for file in ROOT.glob('configs/**/*.py') if '_base_' not in file.parts)


@pytest.mark.parametrize('file', SHIPPED, ids=lambda file: f'{file.parent.name}/{file.stem}')
def test_every_config_is_seeded_and_names_parts_that_build(file):
    config = load_config(file)
    assert config.randomness.seed == 0
    for hook in config.default_hooks.values():
        HOOKS.build(hook)
    if 'head' in config.model:
        assert MODELS.build(config.model.head).losses
    assert all(
        DATASETS.get(part.type) for part in innermost_datasets(config.train_dataloader.dataset)
    )
    for stage in filter(None, config.get('stages', {}).values()):
        assert load_config(stage.config).train_cfg.max_epochs


def test_a_config_can_inherit_from_this_package_and_from_mmpretrain(tmp_path):
    bases = ['mmreid_ltcr::_base_/models/r18.py', 'mmpretrain::_base_/schedules/imagenet_bs256.py']
    (tmp_path / 'own.py').write_text(f'_base_ = {bases}')
    config = Config.fromfile(tmp_path / 'own.py')
    assert (config.model.backbone.depth, config.train_cfg.max_epochs) == (18, 100)


def as_msmt17(drawn, root):
    for folder, images, name in (
        ('bounding_box_train', 'train', 'train'),
        ('query', 'test', 'query'),
        ('bounding_box_test', 'test', 'gallery'),
    ):
        lines = []
        for file in sorted((drawn / folder).iterdir()):
            person, camera, shot = file.stem.split('_')
            path = f'{person}/{person}_{shot}_{camera[1:]:0>2}_0303morning_0006_2.jpg'
            (root / images / person).mkdir(parents=True, exist_ok=True)
            Image.open(file).save(root / images / path)
            lines.append(f'{path} {int(person)}\n')
        (root / f'list_{name}.txt').write_text(''.join(lines))
    (root / 'list_val.txt').touch()


SIDES = ('query', 'gallery')
SHRUNK = {
    'model.backbone.weights': None,
    'model.backbone.depth': 1,
    'model.backbone.embed_dim': 48,
    'default_hooks.recluster.labeler': {'k1': 6, 'k2': 2, 'min_samples': 2},
}


@pytest.mark.parametrize('changes', [SHRUNK, pytest.param({}, marks=pytest.mark.slow)])
def test_the_msmt17_recipe_trains_and_evaluates_on_its_layout(tmp_path, changes):
    draw_people(tmp_path / 'drawn', identities=5 if changes else 12, shots=6 if changes else 16)
    as_msmt17(tmp_path / 'drawn', tmp_path / 'MSMT17_V1')
    sampler = {'identities': 4, 'iterations': 2}
    options = {'train_cfg.max_epochs': 2, 'train_dataloader.sampler': sampler, **changes}
    config = load_config(
        'ltcr/vit_msmt17.py', data_root=tmp_path, work_dir=tmp_path / 'run', options=options
    )
    assert train(config).iter == 4
    scores = json.loads((tmp_path / 'run' / 'metrics.json').read_text())
    folders = [sorted((tmp_path / 'drawn' / n).iterdir()) for n in ('query', 'bounding_box_test')]
    assert [scores['queries'], scores['gallery']] == list(map(len, folders))
    model = ReIDInferencer(tmp_path / 'run')
    lists = [(tmp_path / f'MSMT17_V1/list_{n}.txt').read_text().split()[::2] for n in SIDES]
    vectors = [model.embed(tmp_path / 'MSMT17_V1/test' / name for name in own) for own in lists]
    ids, cameras = (
        [[int(n.split('/')[1].split('_')[k]) for n in own] for own in lists] for k in (0, 2)
    )
    expected = evaluate_retrieval(*vectors, *ids, *cameras)
    assert scores['mAP'] == pytest.approx(expected['mAP'], abs=0.5)


@pytest.mark.parametrize(
    ('arguments', 'message'),
    [
        (['train', 'nowhere.py'], 'no config nowhere.py'),
        (
            ['train', 'ltcr/r18_market250.py', '--cfg-options', 'model.backbone.weights=None'],
            '--data-root',
        ),
        (['train', 'ltcr/vit_duke_luperson.py', '--weights', 'gone.pth'], 'no file gone.pth'),
        (['train', 'demo/ltcr.py', '--resume', 'gone.pth'], 'no file gone.pth'),
        (['train', 'demo/ltcr.py', '--launcher', 'pytorch'], 'dist_train.sh'),
        (['train', 'demo/ltcr.py', '--cfg-options', 'model.nack=1'], "argument 'nack'"),
        (['train', 'demo/ltcr.py', '--cfg-options', 'model.type=Reid'], 'Reid is not in'),
        (['train', 'demo/ltcr.py', '--device', 'gpu'], "'gpu' is not available"),
        (['train', 'demo/ltcr.py', '--epochs', '3'], 'goes with --images'),
        (['train', '_base_/default_runtime.py'], 'has no model'),
        (['train', '--images', 'gone', '--work-dir', 'run'], 'no folder or file gone'),
        (['test', 'demo/ltcr.py', 'gone.pth'], 'no file gone.pth'),
        (['smcc', 'demo/ltcr.py'], "no 'stages'"),
    ],
)
def test_a_mistake_gives_one_line_and_an_exit_code(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    # mmengine may reuse an earlier test's logger, whose captured stream has been closed.
    monkeypatch.setattr('logging.raiseExceptions', False)
    assert main(arguments) == 1
    printed = capsys.readouterr().err
    assert message in printed
    assert printed.count('\n') == 1, printed


def test_help_does_not_load_torch():
    done = run(sys.executable, '-X', 'importtime', '-m', 'mmreid_ltcr', 'train', '--help')
    assert '--cfg-options' in done.stdout
    assert 'torch' not in done.stderr
