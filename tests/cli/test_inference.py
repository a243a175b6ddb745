import csv
import json
import shutil
import sys
import tracemalloc

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from PIL import Image

from mmreid_ltcr import InputError, ReIDInferencer
from mmreid_ltcr.samples import Samples
from mmreid_ltcr.storage.embeddings import read_embeddings, write_embeddings
from mmreid_ltcr.tables import format_table
from mmreid_ltcr.tables.crops import list_crops
from tests.helpers import command, run


@pytest.fixture(scope='module')
def gallery(trained, people, tmp_path_factory):
    file = tmp_path_factory.mktemp('embedded') / 'gallery.npz'
    assert command('embed', trained, '--images', people / 'bounding_box_test', '--out', file) == 0
    return file


def test_an_embedding_file_holds_paths_vectors_and_the_model(trained, gallery):
    model, stored = ReIDInferencer(trained), read_embeddings(gallery)
    assert (len(stored.paths), stored.model_id) == (78, model.model_id)
    np.testing.assert_allclose(stored.vectors, model.embed(stored.paths), atol=1e-5)
    assert model.compare(stored.paths[0], stored.paths[1]) == pytest.approx(
        stored.vectors[0] @ stored.vectors[1], abs=1e-5
    )
    assert model.compare(stored.paths[:2], stored).shape == (2, 78)


def test_writing_embeddings_takes_flat_memory(tmp_path):
    tracemalloc.start()
    blocks = (np.ones((64, 2048)) for _ in range(100))
    write_embeddings(tmp_path / 'big.npz', Samples(6400), blocks, 'id')
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / 'big.npz').stat().st_size / 10


def test_another_models_embeddings_are_refused(trained, gallery, capsys):
    assert command('search', trained / 'epoch_2.pth', '--query', gallery, '--gallery', gallery) == 1
    assert 'made by model' in capsys.readouterr().err


def test_damaged_newer_and_pickled_embedding_files_are_refused(gallery, tmp_path):
    content = dict(np.load(gallery))
    (tmp_path / 'cut.npz').write_bytes(gallery.read_bytes()[:-100])
    np.savez(tmp_path / 'newer.npz', **content | {'format_version': 99})
    np.savez(tmp_path / 'pickled.npz', **content | {'model_id': np.array(print)})
    for name, message in (
        ('cut', 'truncated'),
        ('newer', 'format 99'),
        ('pickled', 'damaged'),
    ):
        with pytest.raises(InputError, match=message):
            read_embeddings(tmp_path / f'{name}.npz')


def test_search_gives_one_answer_in_every_format(trained, gallery, tmp_path, monkeypatch, capsys):
    stored = read_embeddings(gallery)
    monkeypatch.chdir(tmp_path)
    shutil.copy(stored.paths[5], '=1+1.jpg')
    search = ['search', trained, '--query', '=1+1.jpg', '--gallery', gallery, '--top', 3]
    for out in ('hits.csv', 'hits.json', 'hits.png'):
        assert command(*search, '--out', out) == 0
    assert command(*search) == 0
    expected = [
        stored.paths[index] for index in np.argsort(-stored.vectors @ stored.vectors[5])[:3]
    ]
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()[1:]] == expected
    for hits in (
        json.loads((tmp_path / 'hits.json').read_text()),
        list(csv.DictReader((tmp_path / 'hits.csv').open())),
    ):
        assert [hit['match'] for hit in hits] == expected
        assert (hits[0]['query'], float(hits[0]['similarity'])) == (str(tmp_path / '=1+1.jpg'), 1)
    assert Image.open('hits.png').width > 4 * 64


def test_cluster_writes_a_table_and_sheets(trained, gallery, tmp_path):
    assert command('cluster', trained, '--images', gallery, '--out', tmp_path / 'out') == 0
    rows = list(csv.DictReader((tmp_path / 'out/clusters.csv').open()))
    assert [row['path'] for row in rows] == read_embeddings(gallery).paths
    clusters = len({row['cluster'] for row in rows} - {'-1'})
    assert clusters >= 2
    assert Image.open(tmp_path / 'out/sheet_001.jpg').height // 132 == clusters


def test_onnx_gives_torchs_embedding_from_the_same_jpg_at_any_batch_size(trained, people, tmp_path):
    assert command('export', trained, '--out', tmp_path / 'model.onnx') == 0
    assert [file.name for file in tmp_path.glob('*model*')] == ['model.onnx']
    session = onnxruntime.InferenceSession(
        tmp_path / 'model.onnx', providers=['CPUExecutionProvider']
    )
    for count in (1, 7):
        files = sorted(people.glob('query/*'))[:count]
        images = np.stack(
            [Image.open(file).resize((16, 32), Image.Resampling.BICUBIC) for file in files]
        )
        (found,) = session.run(None, {'images': images})
        assert (found * ReIDInferencer(trained, 'cpu').embed(files)).sum(axis=1).min() > 0.9999


@pytest.mark.parametrize(
    ('name', 'inputs', 'out'),
    [
        ('embed', ['--images'], 'mine.npz'),
        ('search', ['--query', '--gallery'], 'mine.csv'),
        ('cluster', ['--images'], 'mine'),
        ('test', ['--images'], 'mine.json'),
        ('export', [], 'mine.onnx'),
        ('report', [], 'mine.html'),
    ],
)
def test_no_command_writes_over_a_file(trained, people, tmp_path, capsys, name, inputs, out):
    (tmp_path / out).write_text('mine')
    given = [word for option in inputs for word in (option, people / 'query')]
    assert command(name, trained, *given, '--out', tmp_path / out) == 1
    assert 'exists' in capsys.readouterr().err
    assert (tmp_path / out).read_text() == 'mine'


def test_an_export_holds_no_path_and_nothing_that_tensorrt_or_opencv_misread(trained, tmp_path):
    assert command('export', trained, '--out', file := tmp_path / 'model.onnx') == 0
    assert b'.py' not in file.read_bytes()
    assert [n.op_type for n in onnx.load(file).graph.node if 'images' in n.input][-1] == 'Cast'
    assert 'Expand' not in {node.op_type for node in onnx.load(file).graph.node}


def test_a_collapsed_model_is_not_exported(trained, tmp_path, capsys):
    content = torch.load(trained / 'epoch_3.pth')
    content['state_dict']['neck.bn.bias'] += 1e6
    torch.save(content, tmp_path / 'flat.pth')
    assert command('export', tmp_path / 'flat.pth', '--out', tmp_path / 'model.onnx') == 1
    assert 'collapsed' in capsys.readouterr().err
    assert not (tmp_path / 'model.onnx').exists()


def test_sheets_are_private_are_no_crops_and_survive_a_deleted_image(trained, people, tmp_path):
    crops, file = shutil.copytree(people / 'bounding_box_test', tmp_path / 'in'), tmp_path / 'a.npz'
    assert command('embed', trained, '--images', crops, '--out', file) == 0
    next(crops.iterdir()).unlink()
    assert command('cluster', trained, '--images', file, '--out', crops / 'out') == 0
    search = ['--query', next(crops.glob('*.jpg')), '--gallery', file, '--out', crops / 'hits.jpg']
    assert command('search', trained, *search) == 0
    assert len((crops / 'out/clusters.csv').read_text().splitlines()) == 79
    for name in ('out/sheet_001.jpg', 'hits.jpg'):
        assert (crops / name).stat().st_mode & 0o077 == 0
    assert len(list_crops(crops).samples) == 77


def test_a_score_says_what_it_counted(trained, people, tmp_path, capsys):
    files = sorted(people.glob('query/*'))[:8]
    rows = zip(files, ['1', '01', '1', '2', '2', '3', 'unknown', '-1'])
    (tmp_path / 'test.csv').write_text(format_table(('path', 'person'), rows))
    assert command('test', trained, '--images', tmp_path / 'test.csv') == 0
    scores = json.loads(capsys.readouterr().out)
    counts = {'queries': 5, 'skipped_queries': 2, 'gallery': 7, 'same_camera_matches': 1}
    assert scores.items() >= counts.items()


def test_no_checkpoint_opens_on_a_torch_that_may_run_its_code(trained, monkeypatch):
    monkeypatch.setattr(torch, '__version__', torch.torch_version.TorchVersion('2.9.1'))
    with pytest.raises(InputError, match='torch 2.10'):
        ReIDInferencer(trained)


def test_an_export_ends_without_a_word_on_stderr(trained, tmp_path):
    done = run(sys.executable, '-m', 'mmreid_ltcr', 'export', trained, '--out', tmp_path / 'm.onnx')
    assert (done.returncode, done.stderr) == (0, '')
