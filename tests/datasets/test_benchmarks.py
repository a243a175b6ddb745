import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mmengine.logging import MMLogger
from PIL import Image

from mmreid_ltcr import InputError
from mmreid_ltcr.datasets import CUHK03, MSMT17, DukeMTMC, Market1501, PersonX, VeRi776
from mmreid_ltcr.datasets.layouts import parse_list, parse_market_name

MARKET = ('bounding_box_train', 'query', 'bounding_box_test')


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new('RGB', (4, 8), (255, 0, 0)).save(folder / name, 'JPEG')


def msmt(root, train='train', test='test', newline='\n'):
    for part, person in (('train', 0), ('val', 1), ('query', 0), ('gallery', 0)):
        name = f'{person:04d}/{person:04d}_0{len(part)}_1{len(part) % 5}_0303morning_0006_2_ex.jpg'
        put(root / (train if part in ('train', 'val') else test), name)
        (root / f'list_{part}.txt').write_bytes(f'{name} {person}{newline}{newline}'.encode())


@pytest.mark.parametrize(
    ('kind', 'folder', 'parts', 'name', 'camera'),
    [
        (Market1501, 'Market-1501-v15.09.15', MARKET, '0001_c1s1_001051_00.jpg.jpg', 1),
        (Market1501, 'market1501/Market-1501-v15.09.15', MARKET, '0001_c6s1_001051_00.JPG', 6),
        (DukeMTMC, 'DukeMTMC-reID', MARKET, '0001_c2_f0046182.jpg', 2),
        (CUHK03, 'cuhk03-np', [f'detected/{part}' for part in MARKET], '0001_c1_1.png', 1),
        (PersonX, 'PersonX', MARKET, '0001_c10s1_05.jpg', 10),
        (MSMT17, 'MSMT17', MARKET, '0001_c115_0032.jpg', 115),
        (
            VeRi776,
            'VeRi',
            ('image_train', 'image_query', 'image_test'),
            '0002_c002_00030600_0.jpg',
            2,
        ),
    ],
)
def test_each_layout_is_found_from_its_folder_and_from_above(
    tmp_path, kind, folder, parts, name, camera
):
    parent = tmp_path / '2024_c3'
    put(parent / folder, *(f'{part}/{name}' for part in parts))
    for root in (parent, parent / folder):
        assert kind(data_root=root).column('camera_id').tolist() == [camera]
        assert kind(data_root=root, split='test').column('is_query').tolist() == [True, False]


def test_junk_and_strays_are_dropped_and_distractors_stay(tmp_path):
    put(tmp_path / 'query', '0007_c1s1_1.jpg')
    put(tmp_path / 'bounding_box_test', '-1_c1s1_1.jpg', '0000_c2s1_1.jpg', '0007_c3s1_1.jpg')
    for stray in ('Thumbs.db', '._0007_c3s1_1.jpg'):
        (tmp_path / 'bounding_box_test' / stray).write_bytes(b'x')
    dataset = Market1501(data_root=tmp_path, split='test', size=(6, 2))
    assert dataset.column('gt_label').tolist() == [1, 0, 1]
    assert dataset[2]['data_samples'] == {'gt_label': 1, 'camera_id': 3, 'is_query': False}
    np.testing.assert_allclose(dataset[2]['inputs'][:, 5, 1], [255, 0, 0], atol=2)


def test_identity_range_and_subsets_keep_images_with_their_labels(tmp_path):
    put(tmp_path / MARKET[0], *(f'{person:04d}_c{person}.jpg' for person in (2, 7, 9, 11)))
    dataset = Market1501(data_root=tmp_path, identity_range=(1, 3), serialize_data=True)
    assert dataset.column('camera_id').tolist() == [7, 9]
    assert dataset.get_subset([1])[0]['data_samples']['camera_id'] == 9


@pytest.mark.parametrize(
    ('version', 'folders'), [('V1', ('train', 'test')), ('V2', ('mask_train_v2', 'mask_test_v2'))]
)
def test_msmt17_reads_its_lists_and_logs_the_version(tmp_path, monkeypatch, version, folders):
    lines = []
    monkeypatch.setattr(MMLogger, 'log', lambda _, level, message: lines.append(message))
    msmt(tmp_path / 'elsewhere', *folders, newline='\r\n')
    (tmp_path / 'data').mkdir()
    (tmp_path / 'data' / f'MSMT17_{version}').symlink_to(tmp_path / 'elsewhere')
    dataset = MSMT17(data_root=tmp_path / 'data')
    assert dataset.column('gt_label').tolist() == [0, 1]
    assert dataset.column('camera_id').tolist() == [10, 13]
    assert f'MSMT17 {version}' in lines[-1]
    assert '32,621' in lines[-1]


def test_missing_wrong_empty_and_ambiguous_folders_name_the_remedy(tmp_path):
    with pytest.raises(InputError, match='no folder.*--data-root'):
        Market1501(data_root=tmp_path / 'nowhere')
    msmt(tmp_path / 'MSMT17_V1')
    with pytest.raises(InputError, match='lacks bounding_box_train.*--data-root'):
        Market1501(data_root=tmp_path / 'MSMT17_V1')
    shutil.copytree(tmp_path / 'MSMT17_V1', tmp_path / 'MSMT17_copy')
    with pytest.raises(InputError, match='MSMT17_V1 and .*the one to use'):
        MSMT17(data_root=tmp_path)
    (tmp_path / MARKET[0]).mkdir()
    with pytest.raises(InputError, match='no train images'):
        Market1501(data_root=tmp_path)
    put(tmp_path / MARKET[0], 'holiday.jpg')
    with pytest.raises(InputError, match='holiday.jpg.*Rename'):
        Market1501(data_root=tmp_path)


@given(st.integers(-1, 10**8), st.integers(0, 10**8), st.text())
def test_market_names_round_trip(person, camera, tail):
    assert parse_market_name(f'{person}_c{camera}s{tail}') == (person, camera)


@given(st.text(alphabet='0123456789_c-/\\ .jpg\n\r\t\x00٣'))
def test_the_parsers_give_numbers_or_a_clear_error(text):
    for parse in (lambda: [parse_market_name(text)], lambda: parse_list(text, 'list.txt')):
        try:
            assert all(entry[-2] >= -1 and entry[-1] >= 0 for entry in parse())
        except InputError as error:
            assert '\n' not in str(error)
