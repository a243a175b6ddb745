import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmreid_ltcr import InputError, ReIDInferencer
from mmreid_ltcr.datasets import DemoPeople
from mmreid_ltcr.evaluation import evaluate_retrieval
from mmreid_ltcr.models.description import input_size, model_config, rebuild
from mmreid_ltcr.storage.checkpoint import description_of
from mmreid_ltcr.weights import read_model


@pytest.fixture(scope='module')
def inferencer(trained):
    return ReIDInferencer(trained / 'epoch_3.pth')


@pytest.fixture(scope='module')
def test_set(data_root):
    return DemoPeople(data_root, identities=13, shots=9, cameras=3, split='test', size=(32, 16))


def test_embeddings_are_those_that_evaluation_used(trained, inferencer, test_set):
    features = inferencer.embed(test_set.column('img_path'))
    query = test_set.column('is_query')
    columns = features, test_set.column('gt_label'), test_set.column('camera_id')
    scores = evaluate_retrieval(*(values[side] for values in columns for side in (query, ~query)))
    assert scores | scores.counts == pytest.approx(
        json.loads((trained / 'metrics.json').read_text())
    )
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), 1, rtol=1e-5)


def test_paths_images_and_arrays_agree(inferencer, test_set):
    path = str(test_set.column('img_path')[0])
    image = Image.open(path)
    expected = inferencer.embed(path)
    for given_as in (image, np.asarray(image), np.asarray(image)[None], iter([path])):
        np.testing.assert_array_equal(inferencer.embed(given_as), expected)
    assert inferencer.embed([]).shape == (0, 32)
    with pytest.raises(InputError, match='uint8'):
        inferencer.embed(np.zeros((8, 4, 3)))


class Trap:
    def __init__(self, file):
        self.file = str(file)

    def __reduce__(self):
        return open, (self.file, 'w')


def test_files_that_are_not_plain_checkpoints_are_refused(trained, tmp_path):
    good = torch.load(trained / 'epoch_3.pth', weights_only=True)
    newer = good | {'mmreid_ltcr': good['mmreid_ltcr'] | {'format_version': 99}}
    for content, message in [
        (good | {'extra': Trap(tmp_path / 'ran')}, 'more than tensors'),
        (newer, 'format 99.*Upgrade'),
        (good['state_dict'], 'unknown layout'),
        (good | {'state_dict': {}}, 'do not match'),
    ]:
        torch.save(content, tmp_path / 'file.pth')
        with pytest.raises(InputError, match=message):
            ReIDInferencer(tmp_path / 'file.pth')
    assert not (tmp_path / 'ran').exists()


@pytest.fixture(scope='module')
def description(trained):
    return description_of(torch.load(trained / 'epoch_3.pth'))


@pytest.mark.parametrize(
    'name',
    [
        'this',
        'this.s',
        'mmreid_ltcr.this',
        'mmpretrain.TIMMBackbone',
        'mmpretrain.HuggingFaceClassifier',
    ],
)
def test_a_description_imports_and_downloads_nothing(description, name):
    nested = {'type': 'mmpretrain.ResNet', 'depth': 18, 'norm_cfg': {'type': name}}
    for backbone in ({'type': name}, nested):
        with pytest.raises(InputError, match='not a registered layer'):
            model_config(description | {'backbone': backbone})
    assert 'this' not in sys.modules


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 40) | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(['type', 'depth', 'x']), inner)
    ),
    max_leaves=5,
)


@given(st.sampled_from(['backbone', 'neck', 'precision', 'size', 'mean', 'std']), json_values)
def test_any_description_builds_or_gets_a_clear_error(trained, description, key, value):
    weights = replace(read_model(trained), description=description | {key: value})
    try:
        model = rebuild(weights, 'It')
    except InputError as error:
        assert '\n' not in str(error)
    else:
        assert min(input_size(weights.description)) >= 1
        assert model.data_preprocessor.mean.shape == (3, 1, 1)
