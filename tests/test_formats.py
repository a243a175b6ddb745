"""Files of every format version open in this one. Never regenerate them: add new ones."""

import numpy as np

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import train
from mmreid_ltcr.storage.embeddings import read_embeddings
from tests.helpers import ROOT, tiny

FORMATS = ROOT / 'tests' / 'formats'


def test_checkpoint_1_still_gives_the_vectors_of_embedding_file_1():
    model, stored = (
        ReIDInferencer(FORMATS / 'checkpoint_1.pth'),
        read_embeddings(FORMATS / 'embeddings_1.npz'),
    )
    found = model.embed(FORMATS / name for name in stored.paths)
    np.testing.assert_allclose(found, model.vectors_of(stored), atol=1e-3)


def test_checkpoint_1_resumes(data_root, tmp_path, monkeypatch):
    # With AVX2, oneDNN corrupts memory in a strided 1 x 1 convolution of only four channels.
    monkeypatch.setattr('torch.backends.mkldnn.enabled', False)
    config = tiny('ltcr', data_root, tmp_path, model__backbone__channels=(4, 4, 4, 8))
    assert train(config, FORMATS / 'checkpoint_1.pth').epoch == 3
    assert sorted(file.name for file in tmp_path.glob('*.pth')) == ['epoch_2.pth', 'epoch_3.pth']


def test_checkpoint_2_keeps_its_site_and_embedding_file_2_its_samples():
    model = ReIDInferencer(FORMATS / 'checkpoint_2.pth', precision='float32')
    stored = read_embeddings(FORMATS / 'embeddings_2.npz')
    found = model.embed((FORMATS / name for name in stored.paths), cameras=stored.samples.camera)
    np.testing.assert_allclose(found, model.vectors_of(stored), atol=1e-3)
    assert (model.site.cameras, model.site.crop_size) == (['c1', 'c2', 'c3'], [128, 64])
    assert -1 < model.threshold <= 1
    last = [np.asarray(values[1]).tolist() for values in vars(stored.samples).values()]
    assert last[:7] == ['drawn_1.png', 'c2', 1, 60, '9', 600, [3, 4, 16, 32]]
    assert stored.people.tolist() == ['first', 'second']
