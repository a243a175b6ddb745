import numpy as np
import pytest

from mmreid_ltcr.clustering.tracks import units_of
from mmreid_ltcr.evaluation.site import camera_offsets, stranger_thresholds
from mmreid_ltcr.evaluation.verdict import compare_models, jury_of
from tests.helpers import separate_people


def models(count, *noises):
    """Embeddings of the same crops, by models with that much noise. Also who is who."""
    rows, people = separate_people([8] * count, 1, 64)
    rng = np.random.default_rng(1)
    noisy = (rows + rng.normal(0, noise / 8, rows.shape).astype(np.float32) for noise in noises)
    return [own / np.linalg.norm(own, axis=1, keepdims=True) for own in noisy], people


@pytest.mark.parametrize(
    ('count', 'before', 'after', 'word'),
    [
        (100, 1.3, 0.7, 'better'),
        (100, 0.7, 1.3, 'worse'),
        (100, 0.6, 0.6, 'no clear change'),
        (10, 0.6, 0.6, 'worse'),
    ],
)
def test_the_verdict_follows_the_truth(count, before, after, word):
    (start, trained, clothes), people = models(count, before, after, 1.3)
    numbers = np.arange(len(people))
    jury = jury_of([start, trained, clothes], numbers % 3, np.full(len(people), -1))
    verdict = compare_models(start, trained, numbers % 4 == 0, jury)
    assert verdict.word == word
    assert 'held-out' in verdict.text


def test_the_threshold_keeps_its_rate_without_labels():
    (rows,), people = models(100, 0.6)
    jury = jury_of([rows], np.zeros(800, int), np.full(800, -1))
    threshold = stranger_thresholds(rows, np.arange(800) < 80, units_of(jury.people))[0.01]
    assert 0.002 < ((rows @ rows.T)[people[:, None] != people] > threshold).mean() < 0.01


def test_a_cameras_offset_is_its_look():
    (rows,), _ = models(100, 0.5)
    cameras, looks = (
        np.arange(800) % 2,
        np.eye(64, dtype=np.float32)[0] * np.float32([[0.6], [-0.6]]),
    )
    seen = (rows + looks[cameras]) / 1.36**0.5
    np.testing.assert_allclose(camera_offsets(seen, cameras), looks / 1.36**0.5, atol=0.15)
