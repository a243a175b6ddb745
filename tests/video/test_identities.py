import csv
from itertools import count

import numpy as np

from mmreid_ltcr.apis import cluster_to_folder
from mmreid_ltcr.datasets.demo_video import draw_site
from mmreid_ltcr.storage.embeddings import Embeddings
from mmreid_ltcr.tables.crops import list_crops
from mmreid_ltcr.video.boxes import Boxes, read_mot
from mmreid_ltcr.video.relabelling import identities_of
from tests.helpers import agreement, command


def test_every_box_comes_back_under_its_person(tmp_path):
    assert command('extract', draw_site(tmp_path, 6, 2), '--out', tmp_path / 'site') == 0
    samples = list_crops(tmp_path / 'site/crops.csv').samples
    truth = {name: read_mot(tmp_path / f'{name}_truth.txt').rows for name in set(samples.camera)}
    who = {(name, *row[[0, 2, 3]]): int(row[1]) for name, rows in truth.items() for row in rows}
    people = [
        who[c, f, box[0], box[1]]
        for c, f, box in zip(samples.camera, samples.frame, samples.box.tolist())
    ]
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(7, 64))[people] + rng.normal(0, 0.4, (len(people), 64))
    cluster_to_folder(Embeddings.of(samples, vectors, ''), out := tmp_path / 'people')

    found, expected = (
        np.vstack(parts)
        for parts in zip(*((read_mot(out / f'{n}.txt').rows, rows) for n, rows in truth.items()))
    )
    assert (np.delete(found, 1, 1) == np.delete(expected, 1, 1)).all()
    assert agreement(found[:, 1], expected[:, 1]) == 1
    assert len(list(out.glob('person_*.jpg'))) == 6
    first = [
        row
        for row in csv.DictReader((out / 'appearances.csv').read_text().splitlines())
        if row['person'] == '1'
    ]
    assert [row['camera'] for row in first] == ['camera1'] * 2 + ['camera2'] * 2
    assert '2026-03-01 09:00:00' < first[0]['start'] < first[0]['end'] < first[1]['start']


def test_a_cut_falls_between_crops_and_nobody_is_in_a_frame_twice():
    frames, tracks = [1, 2, 3, 4, 5, 6, 4, 4, 4], [1, 1, 1, 1, 1, 1, 2, 3, -1]
    boxes = Boxes.of((frame, track, 0, 0, 9, 9, 1) for frame, track in zip(frames, tracks))
    crops = np.array([(1, 1, 10), (1, 6, 11), (2, 4, 11)]).T
    assert identities_of(boxes, *crops, count(20)).tolist() == [10, 10, 10, 21, 11, 11, 11, 20, -1]
