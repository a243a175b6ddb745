import errno
import pickle

import numpy as np
import pytest
from PIL import Image

from mmreid_ltcr import InputError
from mmreid_ltcr.storage import image_cache, pixels
from mmreid_ltcr.storage.atomic import atomic_path
from mmreid_ltcr.storage.image_cache import ImageCache
from mmreid_ltcr.storage.images import decode_images

GREY = np.repeat(np.uint8([[40], [200]]), 16, axis=0).repeat(16, axis=1)


def rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(GREY).rotate(90, expand=True).save(path, exif=exif, quality=100)


@pytest.mark.parametrize(
    ('name', 'save'),
    [
        ('grey.png', lambda path: Image.fromarray(GREY).save(path)),
        ('rgba.png', lambda path: Image.fromarray(GREY).convert('RGBA').save(path)),
        ('palette.bmp', lambda path: Image.fromarray(GREY).convert('P').save(path)),
        ('cmyk.jpg', lambda path: Image.fromarray(GREY).convert('CMYK').save(path, quality=100)),
        ('deep.png', lambda path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path)),
        ('deep.tiff', lambda path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path)),
        ('12-bit.tiff', lambda path: Image.fromarray(GREY.astype(np.uint16) * 16).save(path)),
        ('int32.tiff', lambda path: Image.fromarray(GREY.astype(np.int32)).save(path)),
        ('float.tiff', lambda path: Image.fromarray(GREY / np.float32(255)).save(path)),
        ('web.jfif', lambda path: Image.fromarray(GREY).save(path, 'JPEG', quality=100)),
        ('lossless.webp', lambda path: Image.fromarray(GREY).save(path, lossless=True)),
        ('rotated.JPG', rotated),
    ],
)
def test_odd_images_are_read_right(tmp_path, name, save):
    save(tmp_path / name)
    np.testing.assert_allclose(decode_images([tmp_path / name], (32, 16))[0], [GREY] * 3, atol=3)


@pytest.fixture
def paths(tmp_path):
    files = [str(tmp_path / f'{shade}.png') for shade in range(5)]
    for shade, file in enumerate(files):
        Image.new('L', (4, 4), shade).save(file)
    return files


@pytest.mark.parametrize('memory_limit', [0, 10**9])
def test_every_broken_image_is_named_at_once(tmp_path, paths, monkeypatch, memory_limit):
    monkeypatch.setattr(image_cache, 'MEMORY_LIMIT', memory_limit)
    monkeypatch.setattr(pixels, 'MAX_PIXELS', 100_000)
    broken = [tmp_path / name for name in ('empty.jpg', 'cut.jpg', 'gone.jpg', 'huge.png')]
    broken[0].touch()
    Image.effect_noise((200, 200), 50).save(broken[1])
    broken[1].write_bytes(broken[1].read_bytes()[:2000])
    Image.new('1', (400, 400)).save(broken[3])
    with pytest.raises(InputError, match='4 image.*empty.jpg.*cut.jpg.*gone.jpg.*huge.png.*limit'):
        ImageCache([*paths, *map(str, broken)], (4, 2), tmp_path / 'cache')
    assert not list(tmp_path.glob('cache/*.rgb*'))


def test_a_cache_file_is_shared_and_notices_a_changed_image(tmp_path, paths, monkeypatch):
    monkeypatch.setattr(image_cache, 'MEMORY_LIMIT', 0)
    first = ImageCache(paths, (64, 64), tmp_path / 'cache')
    with monkeypatch.context() as patch:
        patch.setattr(image_cache, 'decode_blocks', None)
        assert ImageCache(paths, (64, 64), tmp_path / 'cache')[3].max() == 3
        assert len(pickle.dumps(first)) < 5000
        assert pickle.loads(pickle.dumps(first))[4].max() == 4
    Image.new('L', (4, 4), 99).save(paths[3])
    assert ImageCache(paths, (64, 64), tmp_path / 'cache')[3].max() == 99
    assert len(list(tmp_path.glob('cache/*.rgb'))) == 1
    assert first[3].max() == 3  # A run that is under way keeps what it started with.


def test_only_its_owner_can_read_a_cache_in_an_open_folder(tmp_path, paths, monkeypatch):
    monkeypatch.setattr(image_cache, 'MEMORY_LIMIT', 0)
    (tmp_path / 'cache').mkdir(0o777)
    ImageCache(paths, (4, 2), tmp_path / 'cache')
    assert next(tmp_path.glob('cache/*.rgb')).stat().st_mode & 0o077 == 0


def test_without_room_images_decode_on_demand(tmp_path, paths, monkeypatch):
    monkeypatch.setattr(image_cache, 'MEMORY_LIMIT', 0)
    monkeypatch.setattr(image_cache, 'DISK_RESERVE', 10**18)
    assert ImageCache(paths, (4, 2), tmp_path / 'cache')[2].max() == 2
    assert not list(tmp_path.glob('cache/*.rgb'))


def test_a_full_disk_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    (tmp_path / 'file').write_text('old')
    with pytest.raises(InputError, match='disk is full'), atomic_path(tmp_path / 'file') as draft:
        draft.write_text('ne')
        raise OSError(errno.ENOSPC, 'No space left on device')
    assert [file.read_text() for file in tmp_path.iterdir()] == ['old']
