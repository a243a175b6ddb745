import json

import numpy as np
import pytest
import torch
from scipy.linalg import fractional_matrix_power

from mmreid_ltcr import InputError, ReIDInferencer, apis
from mmreid_ltcr.evaluation import evaluate_retrieval
from mmreid_ltcr.models.neck import Whitening
from tests.helpers import blobs, command, tiny, weights

MATRIX = 'neck.whitening.matrix'


def fitted(features, labels):
    whitening = Whitening(features.shape[1])
    whitening.fit(torch.tensor(features), torch.tensor(labels))
    return whitening.eval()


@pytest.mark.parametrize('seed', range(5))
def test_the_matrix_is_the_inverse_root_of_the_spread_within_clusters(seed):
    features, labels = blobs(seed)
    labels -= 1  # One cluster becomes outliers.
    clusters = [features[labels == label] for label in range(labels.max() + 1)]
    offsets = np.vstack([rows - rows.mean(axis=0) for rows in clusters])
    spread = offsets.T @ offsets
    floor = np.trace(spread) / 16 * (1 + 4 * 16 / len(offsets))
    expected = fractional_matrix_power(np.eye(16) + spread / floor, -0.5)
    np.testing.assert_allclose(fitted(features, labels).matrix, expected, atol=1e-5)


def test_a_nuisance_shrinks_for_other_people_too():
    rng = np.random.default_rng(0)

    def people(seed):
        features, labels = blobs(seed, clusters=40, noise=0.3, dim=64)
        features[:, 0] += 10 * rng.normal(size=len(labels))
        return features, labels

    whitening, (features, labels) = fitted(*people(1)), people(2)
    cameras = np.arange(len(labels))
    before, after = (
        evaluate_retrieval(rows, rows, labels, labels, cameras, cameras)['mAP']
        for rows in (features, whitening(torch.tensor(features)))
    )
    assert after > before + 20


def test_clusters_of_copies_change_nothing():
    labels = np.arange(20) % 2
    matrix = fitted(np.eye(4, dtype=np.float32)[labels], labels).matrix
    torch.testing.assert_close(matrix, torch.eye(4))


@pytest.fixture(scope='module')
def whitened(data_root, tmp_path_factory):
    """``trained``, with a whitening."""
    work_dir = tmp_path_factory.mktemp('whitened')
    apis.train(tiny('ltcr', data_root, work_dir, model__neck__whiten=True))
    return work_dir


def test_it_changes_the_embeddings_and_not_the_training(whitened, trained, people):
    found = weights(whitened / 'epoch_3.pth')
    matrix = found.pop(MATRIX).numpy()
    torch.testing.assert_close(found, weights(trained / 'epoch_3.pth'), rtol=0, atol=0)
    files = sorted(people.glob('query/*'))
    plain = ReIDInferencer(trained).embed(files)
    expected = torch.nn.functional.normalize(torch.tensor(plain @ matrix))
    np.testing.assert_allclose(ReIDInferencer(whitened).embed(files), expected, atol=1e-5)
    assert np.abs(expected.numpy() - plain).max() > 0.01


def test_testing_and_export_keep_it(whitened, data_root, tmp_path):
    config = tiny('ltcr', data_root, tmp_path, model__neck__whiten=True)
    scores = apis.test(config, whitened / 'epoch_3.pth')
    assert scores['mAP'] == json.loads((whitened / 'metrics.json').read_text())['mAP']
    with pytest.raises(InputError, match='whitening'):
        apis.test(tiny('ltcr', data_root, tmp_path), whitened / 'epoch_3.pth')
    pytest.importorskip('torch', '2.9')
    pytest.importorskip('onnxruntime')
    assert command('export', whitened, '--out', tmp_path / 'model.onnx') == 0  # It checks itself.


@pytest.mark.parametrize('whiten', [True, False])
def test_training_starts_from_a_checkpoint_of_the_other_kind(
    whitened, trained, data_root, tmp_path, whiten
):
    start = (trained if whiten else whitened) / 'epoch_3.pth'
    options = {'model.neck.whiten': whiten, 'load_from': str(start), 'train_cfg.max_epochs': 1}
    apis.train(tiny('ltcr', data_root, tmp_path, **options))
    assert (MATRIX in weights(tmp_path / 'epoch_1.pth')) == whiten


def test_nothing_to_fit_it_is_refused(data_root, tmp_path):
    with pytest.raises(InputError, match='whitening needs a ReclusterHook'):
        apis.train(tiny('source', data_root, tmp_path, model__neck__whiten=True))
