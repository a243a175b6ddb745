"""Frame n of the footage here is grey 8 n, with a red patch, so a crop tells where it came from."""

import csv
import json
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from tests.helpers import command

FRAMES, SIZE = 24, (160, 96)
#: Frame, track, left, top, width, height.
BOXES = [(n, 7, 16 + 2 * n, 8, 32, 64) for n in range(1, FRAMES + 1)]


def picture(n):
    pixels = np.full((*SIZE[::-1], 3), 8 * n, np.uint8)
    pixels[8:24, 16 + 2 * n : 48 + 2 * n] = 255, 0, 0
    return pixels


def film(file, ticks=None, turns=0, **options):
    with av.open(file, 'w', options=options) as video:
        stream = video.add_stream('mpeg4', 10, bit_rate=2_000_000)
        stream.codec_context.height, stream.codec_context.width = np.rot90(picture(0), turns).shape[
            :2
        ]
        if turns:
            stream.set_display_rotation(90 * turns)
        for n, tick in enumerate(ticks or range(FRAMES), 1):
            frame = av.VideoFrame.from_ndarray(np.rot90(picture(n), -turns).copy(), 'rgb24')
            frame.pts, frame.time_base = tick, Fraction(1, 10)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return file


def text(file, rows, head='', separator=',', end='\n'):
    file.write_text(head + ''.join(separator.join(map(str, row)) + end for row in rows), newline='')
    return file


@pytest.fixture
def video(tmp_path):
    return film(tmp_path / 'door.mp4')


def extracted(source, *options, first=1):
    """The table's rows, after checking that each crop is of its frame and box."""
    site = source.parent / 'site'
    assert command('extract', source, '--out', site, *options) == 0
    rows = list(csv.DictReader((site / 'crops.csv').read_text().splitlines()))
    for row in rows:
        crop = np.asarray(Image.open(site / row['path']), int)
        assert crop.shape == (64, 32, 3)
        assert abs(crop[32:].mean() - 8 * (int(row['frame']) + 1 - first)) < 4
        assert abs(crop[2:14, 3:-3] - (255, 0, 0)).mean() < 20
    assert site.stat().st_mode & 0o077 == 0
    return rows


def labels(folder):
    (folder := folder / 'labels').mkdir()
    for n, track, x, y, w, h in BOXES:
        place = np.divide((x + w / 2, y + h / 2, w, h), SIZE * 2)
        text(
            folder / f'door_{n}.txt',
            [(0, *place, *[0.9] * (n % 2), track), (2, *place, 9)],
            separator=' ',
        )
        text(folder / f'hall_{n}.txt', [(0, 0.5, 0.5, 0.5, 0.5, 1)], separator=' ')
    return folder


def coco(folder):
    images = [{'id': 50 + n, 'frame_id': n, 'width': 160, 'height': 96} for n in range(FRAMES)]
    notes = [
        {'image_id': 49 + n, 'bbox': box, 'attributes': {'track_id': t}} for n, t, *box in BOXES
    ]
    (folder / 't.json').write_text(json.dumps({'images': images, 'annotations': notes}))
    return folder / 't.json'


CORNERS = [(x, y, x + w, y + h, t, n) for n, t, x, y, w, h in BOXES]
FORMATS = {
    'mot': lambda d: text(d / 't.txt', [(*box, 1, -1, -1, -1) for box in BOXES]),
    'spaces': lambda d: text(d / 't.txt', BOXES[::-1], '\ufeff# notes\r\n\r\n', ' ', '\r\n'),
    'ultralytics': labels,
    'coco': coco,
    'corners': lambda d: text(
        d / 't.csv', CORNERS, 'x_min,y_min,x_max,y_max,tracker_id,frame_number\n'
    ),
    'spreadsheet': lambda d: text(
        d / 't.csv', [[f'{v},0' for v in box] for box in BOXES], 'Frame;Track ID;X;Y;W;H\n', ';'
    ),
}


@pytest.mark.parametrize('kind', FORMATS)
def test_every_format_gives_the_same_crops(video, kind):
    rows = extracted(video, '--tracks', FORMATS[kind](video.parent))
    assert [int(row['frame']) for row in rows] == [1, 6, 11, 16, 21, 24]
    assert list(rows[1].values())[1:] == ['door', '7', '0.500', '6', '28', '8', '32', '64']
    assert np.allclose(
        np.loadtxt(video.parent / 'site/door/boxes.txt', delimiter=',')[:, :6], BOXES
    )


def test_frames_may_count_from_zero(video):
    extracted(
        video, '--tracks', text(video.with_name('t.txt'), [(n - 1, *r) for n, *r in BOXES]), first=0
    )


def test_a_folder_of_frames_is_in_the_order_of_its_numbers(tmp_path):
    (tmp_path / 'img1').mkdir()
    for n in range(1, FRAMES + 1):
        Image.fromarray(picture(n)).save(tmp_path / f'img1/frame{n}.png')
    rows = extracted(tmp_path / 'img1', '--tracks', FORMATS['mot'](tmp_path), '--fps', 2)
    assert rows[-1]['time'] == '11.500'


@pytest.mark.parametrize('turns', [1, -1, 2])
def test_phone_video_is_turned_upright(tmp_path, turns):
    extracted(film(tmp_path / 'phone.mov', turns=turns), '--tracks', FORMATS['mot'](tmp_path))


def test_times_follow_a_variable_frame_rate(tmp_path):
    video = film(tmp_path / 'v.mp4', [n + 30 * (n > 10) for n in range(FRAMES)])
    rows = extracted(video, '--tracks', FORMATS['mot'](tmp_path), '--start', '2026-03-01 23:59:58')
    assert rows[-1]['time'] == '2026-03-02 00:00:03.300'


def test_a_list_covers_a_site_and_one_cameras_videos_follow_each_other(video, tmp_path):
    (tmp_path / 'b').mkdir()
    film(tmp_path / 'b/door.mp4')
    listed = [(name, FORMATS['mot'](tmp_path).name, 'Door') for name in ('door.mp4', 'b/door.mp4')]
    rows = extracted(text(tmp_path / 'videos.csv', listed, 'Video,Tracks,Camera\n'))
    assert [row['path'].split('/')[0] for row in rows] == ['door'] * 6 + ['door_2'] * 6
    assert np.diff([float(row['time']) for row in rows]).min() > 0


def test_boxes_are_clipped_and_useless_ones_counted(video, capsys):
    odd = [
        (1, 1, -10, 50, 30, 90),
        (1, 2, 5, 5, 3, 4),
        (1, 3, 300, 5, 30, 60),
        (1, 4, 'nan', 0, 9, 20),
    ]
    tracks, site = text(video.with_name('t.txt'), BOXES + odd), video.with_name('site')
    assert command('extract', video, '--tracks', tracks, '--out', site) == 0
    assert Image.open(site / 'door/0001_000001.jpg').size == (20, 46)
    assert 'Skipped 3 ' in capsys.readouterr().err


@pytest.mark.parametrize(
    ('rows', 'message'),
    [
        ([*BOXES, (60, 7, 0, 0, 30, 60)], 'go on for 60 frames'),
        ([(n, t, *(4 * v for v in box)) for n, t, *box in BOXES], 'at another size'),
        ([(n, -1, *box) for n, _, *box in BOXES], 'without tracks'),
        ([*BOXES, (3, 7, 'oops')], 'Line 25'),
        ([], 'no box'),
    ],
)
def test_tracks_that_do_not_fit_name_the_cause_and_leave_nothing(video, capsys, rows, message):
    tracks = text(video.with_name('t.txt'), rows)
    assert command('extract', video, '--tracks', tracks, '--out', video.with_name('site')) == 1
    assert message in capsys.readouterr().err
    assert sorted(video.parent.iterdir()) == [video, tracks]


@pytest.mark.parametrize(
    ('name', 'options'), [('v.mp4', {}), ('v.mp4', {'movflags': 'faststart'}), ('v.avi', {})]
)
def test_a_video_cut_short_is_named(tmp_path, capsys, name, options):
    video = film(tmp_path / name, **options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    assert (
        command('extract', video, '--tracks', FORMATS['mot'](tmp_path), '--out', tmp_path / 's')
        == 1
    )
    pytest.LineMatcher([capsys.readouterr().err]).re_match_lines(['error: .*(cut short|truncated)'])


def test_training_on_footage_points_to_extract(video, tmp_path, capsys):
    (tmp_path / 'frames').mkdir()
    for source in (video, tmp_path, tmp_path / 'frames'):
        for n in range(12 * (source.name == 'frames')):
            Image.fromarray(picture(n)).resize((640, 384)).save(source / f'{n}.jpg')
        assert command('train', '--images', source, '--work-dir', tmp_path / 'run') == 1
        assert 'mmreid-ltcr extract' in capsys.readouterr().err
