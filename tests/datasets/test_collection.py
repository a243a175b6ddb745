import os
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmreid_ltcr import InputError
from mmreid_ltcr.datasets.collection import HEADINGS, Crop, entries_of, list_crops
from mmreid_ltcr.datasets.demo import draw_people
from mmreid_ltcr.datasets.thinning import thin_tracks
from mmreid_ltcr.storage.table import format_table, parse_table
from tests.helpers import jittered, run


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_folder_gives_its_images_and_no_strays_or_cameras(tmp_path):
    wanted = ['a_c1.JPG', 'b.png', 'x.jpg/c.webp', 'x.jpg/y/d.tiff', 'z/e.bmp']
    touch(tmp_path, *wanted, 'Thumbs.db', '._a.jpg', '__MACOSX/a.jpg', '.git/a.png', 'notes.txt')
    (tmp_path / 'z' / 'loop').symlink_to(tmp_path)
    assert list_crops(tmp_path) == [Crop(f'{tmp_path}/{name}') for name in wanted]


def test_cameras_come_from_folders_or_names_when_asked(tmp_path):
    root = tmp_path / '2024_c3'
    touch(root, 'gate-2/day/p_c10.jpg', 'gate-2/p_c1.jpg', 'lobby/p_c115.jpg')
    assert [crop.camera for crop in list_crops(root, 'folders')] == ['gate-2', 'gate-2', 'lobby']
    assert [crop.camera for crop in list_crops(root, r'_c(\d+)')] == ['1', '10', '115']
    touch(root, 'loose.jpg')
    for rule, message in [
        ('folders', 'loose.jpg.*subfolder'),
        (r'_c(\d+)', 'loose.jpg does not match'),
        ('(', 'parentheses'),
        ('o', 'parentheses'),
    ]:
        with pytest.raises(InputError, match=message):
            list_crops(root, rule)


@pytest.mark.parametrize(
    'text',
    [
        'path,camera,track\nin/ä.jpg,lobby,007\nb.jpg,,\n',
        '\ufeffPath;Camera ID;Track_ID\r\nin/ä.jpg;lobby;007\r\n;;\r\nb.jpg;;\r\n',
        'Crops, January\n\n"TRACK"\t"File name"\t"cam"\tid\n007\tin\\ä.jpg\tlobby\t1\n\tb.jpg\n',
        'path,camera,track\nin/ä.jpg,lobby,007.0\nb.jpg,NaN,-1.0\n',
        'sep=;\npath; camera; track;;\n in/ä.jpg ; lobby ; 007;;\nb.jpg\nb.jpg',
        'path,camera,track\rin/ä.jpg,lobby,007\rpath,camera,track\rb.jpg,,\r',
    ],
)
def test_a_csv_as_spreadsheets_save_it_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / 'list.csv').write_bytes(text.encode())
    expected = [Crop(f'{tmp_path}/in/ä.jpg', 'lobby', '007'), Crop(f'{tmp_path}/b.jpg')]
    assert list_crops(tmp_path / 'list.csv') == expected


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        (b'a.jpg,1\n', 'no line names the column.*path, person'),
        (b'path,person\n', 'no rows'),
        (b'path,person\na,b.jpg,1\n', 'line 2 has more cells'),
        (b'path,person\na.jpg,1\n,2\n', 'line 3 has no path'),
        (b'path,person\na.jpg,1\na.jpg,2\n', 'Line 3.*again'),
        (b'path,id,label\na.jpg,1,2\n', "'id' and 'label'"),
        (b'path,person,query\na.jpg,1,maybe\n', "Line 2.*'maybe'"),
        ('path,person\nä.jpg,1\n'.encode('cp1252'), 'CSV UTF-8'),
        ('path,person\na.jpg,1\n'.encode('utf-16'), 'CSV UTF-8'),
    ],
)
def test_an_unclear_csv_gets_a_message_with_the_cause(tmp_path, content, message):
    (tmp_path / 'list.csv').write_bytes(content)
    with pytest.raises(InputError, match=message):
        list_crops(tmp_path / 'list.csv', labelled=True)


cells = st.text(st.characters(exclude_categories=['Cs', 'Cc']), min_size=1).map(
    lambda text: f'/{text}x'
)


@given(st.lists(st.tuples(cells, cells), min_size=1))
def test_written_tables_read_back(rows):
    found = parse_table(format_table(('path', 'camera'), rows), HEADINGS, ['path'])
    assert [(row.cells['path'], row.cells['camera']) for row in found] == rows


@given(
    st.lists(
        st.sampled_from(
            ['path', 'person', 'query', ',', ';', '"', '\n', '\r', '\x00', ' ', 'a', '1', '~']
        )
    )
)
def test_any_csv_gives_crops_or_one_clear_line(tmp_path_factory, pieces):
    table = tmp_path_factory.getbasetemp() / 'fuzz.csv'
    for start in ('', 'path,person\n'):
        table.write_text(start + ''.join(pieces))
        try:
            assert all(os.path.isabs(crop.path) for crop in list_crops(table, labelled=True))
        except InputError as error:
            assert 'fuzz.csv' in str(error)


def test_a_track_number_is_scoped_to_its_camera_and_folder():
    crops = [
        Crop('/a/1.jpg', 'x', '7'),
        Crop('/a/2.jpg', 'x', '7'),
        Crop('/a/3.jpg', 'y', '7'),
        Crop('/b/1.jpg', 'x', '7'),
        Crop('/b/2.jpg'),
    ]
    assert [entry['track_id'] for entry in entries_of(crops)] == [0, 0, 1, 2, -1]


def test_frames_are_thinned_by_their_track_or_else_by_their_pixels(tmp_path):
    named = thin_tracks([Crop(f'/{frame:02d}.jpg', track='7') for frame in range(16)])
    assert [crop.path for crop in named] == ['/02.jpg', '/06.jpg', '/10.jpg', '/14.jpg']
    draw_people(tmp_path, identities=3, shots=5)
    originals = tmp_path / 'bounding_box_train'
    assert len(thin_tracks(list_crops(originals))) == 15
    thinned = thin_tracks(list_crops(jittered(originals, tmp_path / 'video', 40)))
    assert len(thinned) == 15 * 7
    assert (
        len({(crop.track, crop.path[:-7]) for crop in thinned})
        == len({crop.track for crop in thinned})
        == 15
    )


@pytest.mark.skipif(sys.platform != 'linux', reason='uses ulimit')
def test_oversized_files_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    Image.fromarray(np.zeros((12000, 12000), bool)).save(tmp_path / 'huge.png')
    with (tmp_path / 'huge.csv').open('wb') as file:
        file.truncate(20 * 10**9)
    script = f"""
from mmreid_ltcr.cli import main
for source in ({str(tmp_path)!r}, {str(tmp_path / 'huge.csv')!r}):
    assert main(['train', '--images', source, '--work-dir', {str(tmp_path / 'run')!r}]) == 1
"""
    done = run('bash', '-c', 'ulimit -d 1500000 -t 60; exec "$PYTHON" -c "$0"', script)
    assert done.returncode == 0, done.stderr
    assert '64,000,000 pixels' in done.stderr
    assert 'limit of 500 MB' in done.stderr
