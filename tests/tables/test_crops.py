import csv
import logging
import os
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmreid_ltcr import InputError
from mmreid_ltcr.tables import format_table
from mmreid_ltcr.tables.crops import list_crops
from tests.helpers import run


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.fixture
def read(tmp_path):
    def crops(content, purpose='use'):
        file = tmp_path / 'list.csv'
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list_crops(file, purpose=purpose)

    return crops


def one_column(heading, *cells):
    rows = (f'{number}.jpg\t{cell}\n' for number, cell in enumerate(cells))
    return f'path\t{heading}\n{"".join(rows)}'


def test_a_folder_gives_its_images_and_no_strays_or_cameras(tmp_path):
    wanted = ['a_c1.JPG', 'b.jfif', 'b.png', 'x.jpg/c.webp', 'x.jpg/y/d.tiff', 'z/e.bmp']
    touch(tmp_path, *wanted, 'Thumbs.db', '._a.jpg', '__MACOSX/a.jpg', '.git/a.png', 'notes.txt')
    (tmp_path / 'z' / 'loop').symlink_to(tmp_path)
    samples = list_crops(tmp_path).samples
    assert samples.path.tolist() == [f'{tmp_path}/{name}' for name in wanted]
    assert (samples.camera_ids() == -1).all()


def test_cameras_come_from_folders_or_names_when_asked(tmp_path):
    root = tmp_path / '2024_c3'
    touch(root, 'gate-2/day/p_c10.jpg', 'gate-2/p_c1.jpg', 'lobby/p_c115.jpg')
    assert list_crops(root, 'folders').samples.camera.tolist() == ['gate-2', 'gate-2', 'lobby']
    assert list_crops(root, r'_c(\d+)').samples.camera.tolist() == ['1', '10', '115']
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
        'image_path,camera_no,tracker_id\nin/ä.jpg,lobby,7\nb.jpg,unknown,n/a\n',
        'path,Camera Name,trackId,note\nin/ä.jpg,lobby,7,"two\nlines"\nb.jpg,,,5\'11"\n',
    ],
)
def test_a_csv_as_spreadsheets_save_it_reads_like_a_clean_one(read, tmp_path, text):
    samples = read(text).samples
    assert samples.path.tolist() == [f'{tmp_path}/in/ä.jpg', f'{tmp_path}/b.jpg']
    assert (samples.camera.tolist(), samples.track.tolist()) == (['lobby', ''], [0, -1])


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        (b'a.jpg,1\n', 'no line names the column.*path, person'),
        (b'path,person\n', 'no rows'),
        (b'path,person\na,b.jpg,1\n', 'line 2 has more cells'),
        (b'path,person\na.jpg,1\n,2\n', 'line 3 has no path'),
        (b'path,person\na.jpg,1\na.jpg,2\n', 'line 3.*again'),
        (b'path,id,label\na.jpg,1,2\n', "'id' and 'label'"),
        (b'path,person,query\na.jpg,1,maybe\n', "line 2.*'maybe'"),
        (b'path,person,split\na.jpg,1,rest\n', "line 2.*'rest'"),
        (b'path,person,note\na.jpg,1,\nb.jpg,1,"tall\nc.jpg,2,\n', 'line 3'),
        (b'path,person,note\na.jpg,1,"tall\nb.jpg,1,\nc.jpg,2,short"\n', 'line 2'),
        (b'path,person,which camera\na.jpg,1,2\n', 'may be the camera column'),
        (b'path,person,camera\na.jpg,1,cam 1\nb.jpg,1,cam_01\n', 'may be one camera'),
        (b'path,person\na.jpg,1.23457E+17\n', 'cut digits'),
        ('path,person\nä.jpg,1\n'.encode('cp1252'), 'CSV UTF-8'),
        ('path,person\na.jpg,1\n'.encode('utf-16'), 'CSV UTF-8'),
    ],
)
def test_an_unclear_csv_gets_a_message_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, 'test')


@pytest.mark.parametrize(
    'spellings',
    [
        ('01', '1', '1.0'),
        ('Lobby', 'lobby', 'LOBBY '),
        ('Tür', unicodedata.normalize('NFD', 'Tür')),
        ('0081', '81', '="81"'),
    ],
)
def test_spellings_of_one_value_count_as_one(read, spellings):
    expected = [0] * len(spellings) + [1]
    assert read(one_column('camera', *spellings, 'x')).samples.camera_ids().tolist() == expected
    assert read(one_column('track', *spellings, 'x')).samples.track.tolist() == expected
    assert read(one_column('person', *spellings, 'x'), 'test').person.tolist() == expected


def test_junk_is_left_out_and_unknown_people_are_strangers(read):
    crops = read(one_column('person', '5', '-1', 'unknown', '', 'Unknown', '5'), 'test')
    assert crops.person.tolist() == [0, -1, -1, -1, 0]


def test_a_split_column_chooses_the_rows_and_all_of_it_is_told(read, caplog, monkeypatch):
    logger = logging.getLogger('mmreid_ltcr')
    monkeypatch.setattr(logger, 'handlers', [caplog.handler])
    caplog.set_level(logging.INFO, logger.name)
    text = 'path,pid,split,height\na.jpg,1,train,2\nb.jpg,2,Query,2\nc.jpg,2,gallery,2\n'
    assert len(read(text, 'train').samples) == 1
    assert read(text, 'test').is_query.tolist() == [True, False]
    assert all(word in caplog.messages[-1] for word in ('pid', 'height', '1 left out as train'))


def test_names_are_found_as_the_disk_spells_them(read, tmp_path):
    names = [unicodedata.normalize('NFD', 'ä.jpg'), os.fsdecode(b'\xe9.jpg')]
    touch(tmp_path, *names)
    found = read('path\nä.jpg\n'.encode() + b'\xe9.jpg\n').samples.path
    assert found.tolist() == [str(tmp_path / name) for name in names]


@pytest.mark.parametrize('separator', ',;\t')
def test_no_spreadsheet_finds_a_formula_in_a_written_table(separator):
    rows = [('/a;=1+1;.jpg', '/b;=1+1;.jpg', '=2', 'x\t@y')]
    cells = next(csv.reader(format_table('abcd', rows).splitlines()[1:], delimiter=separator))
    assert not [cell for cell in cells if cell.startswith(tuple('=+-@'))]


@given(st.lists(st.text(st.characters(exclude_categories=['Cs'], exclude_characters='\0\r\n/\\'))))
def test_written_paths_read_back(tmp_path_factory, names):
    file = tmp_path_factory.getbasetemp() / 'written.csv'
    paths = list(dict.fromkeys(f'/none/{name}x.jpg' for name in ['', *names]))
    file.write_text(format_table(('path', 'note'), zip(paths, paths)), 'utf-8')
    assert list_crops(file).samples.path.tolist() == paths


@given(st.lists(st.sampled_from(['path', 'person', 'query', *',;"\n\r\0 a1~'])))
def test_any_csv_gives_crops_or_one_clear_line(tmp_path_factory, pieces):
    table = tmp_path_factory.getbasetemp() / 'fuzz.csv'
    for start in ('', 'path,person\n'):
        table.write_text(start + ''.join(pieces))
        try:
            assert all(map(os.path.isabs, list_crops(table, purpose='test').samples.path))
        except InputError as error:
            assert 'fuzz.csv' in str(error)


def test_a_track_number_is_scoped_to_its_camera_and_folder(read):
    text = 'path,camera,track\na/1.jpg,x,7\na/2.jpg,x,7\na/3.jpg,y,7\nb/1.jpg,x,7\nb/2.jpg,,\n'
    assert read(text).samples.track.tolist() == [0, 0, 1, 2, -1]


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
