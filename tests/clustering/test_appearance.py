import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score, homogeneity_score
from torch.nn.functional import normalize

from mmreid_ltcr import InputError
from mmreid_ltcr.clustering import LooseTightLabeler
from mmreid_ltcr.clustering.appearance import describe_background, group_scenes
from mmreid_ltcr.labelling import ClothesPrior, Labelling
from mmreid_ltcr.samples import Samples


def mixer(pixels, **shares):
    """From features and an epoch to what the labeler would see."""
    labelling, samples = Labelling([ClothesPrior(**shares)]), Samples(len(pixels))
    labelling.prepare(samples, lambda describe: describe(pixels))
    return lambda features, epoch: labelling(features, samples, epoch).points


def crops(count=360, size=(48, 24)):
    """Twelve outfits of a top and trousers, before three walls. Also whose, and which wall."""
    rng = np.random.default_rng(0)
    people, walls = rng.integers(12, size=count), rng.integers(3, size=count)
    paints = np.array([(150, 130, 110), (110, 130, 150), (60, 70, 60)])
    pixels = np.tile(paints[walls][:, :, None, None], (1, 1, *size)).astype(float)
    outfits = rng.uniform(20, 235, (12, 3, 2, 1)).repeat(size[0] // 2, axis=2)
    pixels[..., size[1] // 4 : -size[1] // 4] = outfits[people]
    pixels = (pixels + rng.normal(0, 4, pixels.shape)).clip(0, 255)
    return torch.tensor(pixels, dtype=torch.uint8), people, walls


@pytest.mark.parametrize('size', [(48, 24), (128, 64)])
def test_clothes_find_the_people_whom_the_features_cannot(size):
    pixels, people, _ = crops(size=size)
    useless = normalize(5 + torch.randn(360, 32, generator=torch.manual_seed(0)))
    mix = mixer(pixels, start=0.8, end=0)
    first, last = (LooseTightLabeler()(mix(useless, at)).labels for at in (0, 9))
    assert 0 <= first.min() < first.max() < 12 * 3  # At worst, each wall splits a person.
    assert homogeneity_score(people, first) > 0.99
    assert homogeneity_score(people, last) < 0.3


def test_the_mixed_cosine_is_the_weighted_mean_of_the_two():
    features = normalize(torch.randn(40, 8, generator=torch.manual_seed(0)))
    mix = mixer(crops(40)[0], start=1, end=0, epochs=5)
    clothes, mixed = mix(features, 0), mix(features, 3)
    own = normalize(features - features.mean(dim=0))
    torch.testing.assert_close(mixed @ mixed.T, 0.25 * clothes @ clothes.T + 0.75 * own @ own.T)
    assert mix(features, 4) is mix(features, 50) is features
    with pytest.raises(InputError, match='start'):
        ClothesPrior(start=2)


def test_scenes_follow_the_background_and_not_the_person():
    pixels, _, walls = crops()
    backgrounds = describe_background(pixels)
    assert adjusted_rand_score(group_scenes(backgrounds, 8), walls) == 1
    assert not group_scenes(backgrounds[:150], 8).any()


@pytest.mark.parametrize('value', [0, 255])
def test_blank_crops_give_finite_rows_and_one_scene(value):
    pixels = torch.full((250, 3, 8, 4), value, dtype=torch.uint8)
    mix = mixer(pixels)
    assert mix(torch.ones(250, 4), 0).isfinite().all()
    assert not group_scenes(describe_background(pixels), 8).any()
