import csv
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from mmreid_ltcr import Gallery, InputError, ReIDInferencer
from mmreid_ltcr.samples import Samples
from mmreid_ltcr.storage.embeddings import Embeddings, read_embeddings
from tests.helpers import ROOT, command, labelled_table, separate_people


@pytest.fixture(scope='module')
def model(trained):
    return ReIDInferencer(trained)


def stored(model, rows, **columns):
    return Embeddings.of(Samples(len(rows), **columns), rows, model.model_id)


@pytest.mark.parametrize('count', [2, 200])
def test_the_known_are_named_and_strangers_are_nobody(model, count):
    rows, people = separate_people([4] * (count + 50), 0.7)
    asked = np.isin(np.arange(len(rows)), np.unique(people, return_index=True)[1])
    gallery, enrolled = Gallery(model), ~asked & (people < count)
    gallery.add(stored(model, rows[enrolled]), people[enrolled])
    answers = [answer.person for answer in gallery.search(stored(model, rows[asked]))]
    assert answers == [str(person) if person < count else None for person in people[asked]]


@pytest.mark.parametrize('queries', [1, 20])
def test_a_limited_search_equals_sorting_and_leaves_out_the_query(model, queries):
    rows, _ = separate_people([10] * 9)
    paths, cameras, times = [f'/{n}.jpg' for n in range(90)], ['Door', 'hall'] * 45, np.arange(90.0)
    gallery = Gallery(model, stored(model, rows, path=paths, camera=cameras, time=times))
    asked = stored(model, rows[10 : 10 + queries], path=paths[10 : 10 + queries])
    for own, answer in enumerate(
        gallery.search(asked, 99, cameras='door', since=6, until='0:01:00'), 10
    ):
        order = np.argsort(-rows @ rows[own])[1:]
        assert [hit.path for hit in answer.hits] == [
            paths[n] for n in order if n % 2 == 0 and 6 <= n <= 60
        ]
    for limit, message in (
        ({'cameras': 'roof'}, 'Door, hall'),
        ({'since': datetime(2026, 1, 1)}, 'seconds'),
    ):
        with pytest.raises(InputError, match=message):
            gallery.search(asked, **limit)


def test_a_removed_person_leaves_no_trace_and_others_see_it(model, tmp_path):
    rows, file = separate_people([1] * 8)[0], tmp_path / 'g.npz'
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: Gallery(model, file).add(stored(model, rows[[n]]), f'visitor {n}'),
                range(8),
            )
        )
    reader = Gallery(model, file)
    assert len(reader.people()) == 8
    assert Gallery(None, file).remove('Visitor 3') == 1
    assert not any(trace in file.read_bytes() for trace in (b'visitor 3', rows[3].tobytes()))
    assert reader.search(stored(model, rows[[3, 4]]))[0].person is None
    for name in reader.people():
        reader.remove(name)
    assert Gallery(model, file).search(stored(model, rows[:1])) == [(None, [])]
    assert file.stat().st_mode & 0o077 == 0


def test_a_frame_and_its_boxes_equal_the_crops(model, people):
    frame = np.hstack([np.asarray(Image.open(file)) for file in sorted(people.glob('query/*'))[:2]])
    boxes = np.array([[-5, -9, 64, 200, 0.9], [64.2, 0, 128, 128, 0.8]])
    expected = model.embed(np.split(frame, 2, axis=1))
    np.testing.assert_array_equal(model.embed(frame[..., ::-1], 'bgr', boxes=boxes), expected)
    assert model.embed(frame, boxes=[]).shape == (0, expected.shape[1])
    with pytest.raises(InputError, match='Box 1'):
        model.embed(frame, boxes=[boxes[0, :4], [130, 0, 150, 50]])
    (gallery := Gallery(model)).add(frame, ['a', 'b'], 'door', datetime(2026, 3, 1), boxes=boxes)
    assert gallery.search(frame, 1, boxes=boxes[1], threshold=0.9)[0].person == 'b'


def test_the_commands_grow_a_gallery_and_answer(trained, people, tmp_path, capsys):
    file, table = (
        tmp_path / 'g.npz',
        labelled_table(tmp_path / 't.csv', people / 'bounding_box_test'),
    )
    query = next(people.glob('query/*'))
    for _ in range(2):
        assert command('gallery', 'add', trained, file, '--images', table) == 0
    assert command('gallery', 'add', trained, file, '--images', query, '--person', '=guest') == 0
    assert command('gallery', 'add', trained, file, '--images', query) == 1
    assert command('gallery', 'remove', file, '--person', 14) == 0
    capsys.readouterr()
    assert command('gallery', 'list', file) == 0
    listed = list(csv.reader(capsys.readouterr().out.splitlines()))
    assert (listed[1], listed[-1], len(listed)) == (['0015', '6'], ["'=guest", '1'], 14)
    search = ['search', trained, '--query', query, '--gallery', file, '--camera', 'c2']
    assert command(*search, '--threshold', 1, '--format', 'json') == 0
    hits = json.loads(capsys.readouterr().out)
    assert {(hit['camera'], hit['answer']) for hit in hits} == {('c2', 'nobody known')}
    assert command(*search, '--out', tmp_path / 'hits.png') == 0


def test_an_embedding_file_of_format_1_can_grow(tmp_path):
    formats, file = ROOT / 'tests/formats', tmp_path / 'g.npz'
    file.write_bytes((formats / 'embeddings_1.npz').read_bytes())
    Gallery(ReIDInferencer(formats / 'checkpoint_1.pth'), file).add(formats / 'drawn_0.png', 'a')
    assert read_embeddings(file).people.tolist() == ['', '', 'a']
