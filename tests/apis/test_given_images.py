"""Whatever a tracker's loop hands over is read right, or refused by its index."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from mmengine.registry import DefaultScope
from PIL import Image

from mmreid_ltcr import InputError, ReIDInferencer


@pytest.fixture(scope='module')
def model(trained):
    return ReIDInferencer(trained, batch_size=4)


@pytest.fixture(scope='module')
def crops(people):
    return [np.array(Image.open(file)) for file in sorted(people.glob('query/*'))[:6]]


@pytest.mark.parametrize(
    ('bad', 'message'),
    [
        (np.zeros((300, 200, 3), np.uint8)[-1:200, 50:110], 'empty'),
        (Image.new('RGB', (9, 9), 'red').crop((20, 20, 30, 40)), 'outside its frame'),
        (None, 'None'),
        (np.ones((8, 5, 2), np.uint8), 'shape'),
        (torch.rand(3, 8, 5), 'uint8'),
    ],
)
def test_a_bad_image_is_named_by_its_index_in_the_whole_input(model, crops, bad, message):
    for given in ([*crops, bad], iter([*crops, bad])):
        with pytest.raises(InputError, match=f'image 6 .*{message}'):
            model.embed(given)


def test_a_refilled_buffer_gives_each_crop_its_own_vector(model, crops):
    def refilled():
        buffer = np.empty_like(crops[0])
        for crop in crops:
            buffer[:] = crop
            yield buffer

    np.testing.assert_array_equal(model.embed(refilled()), model.embed(crops))


def test_every_form_of_an_image_gives_one_vector(trained, model, crops):
    crop, expected = crops[0], model.embed(crops[0])
    planes = torch.from_numpy(crop).permute(2, 0, 1)
    for found in (
        model.embed(crop[..., ::-1], channel_order='bgr'),
        ReIDInferencer(trained, channel_order='bgr').embed(crop[..., ::-1]),
        *map(model.embed, (planes, planes[None], planes.numpy(), torch.from_numpy(crop))),
    ):
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(model.embed(crop[..., :1]), model.embed(crop[..., 0]))


def test_an_empty_list_gives_an_empty_result_everywhere(model, crops):
    assert model.compare([], crops).shape == (0, 6)
    assert model.search([], crops, 3).indexes.shape == (0, 3)
    assert model.search(crops, []).similarities.shape == (6, 0)


def test_opening_models_in_threads_leaves_the_hosts_scope(trained):
    with DefaultScope.overwrite_default_scope('mmpretrain'), ThreadPoolExecutor(4) as pool:
        list(pool.map(ReIDInferencer, [trained] * 12))
        assert DefaultScope.get_current_instance().scope_name == 'mmpretrain'
