import numpy as np
import pytest

from mmreid_ltcr.clustering import MatchingLabeler, PseudoLabels
from mmreid_ltcr.labelling import (
    Cluster,
    DropFragments,
    DropOneCameraClusters,
    HoldOut,
    Labelling,
    site_labelling,
)
from mmreid_ltcr.samples import Samples
from tests.helpers import agreement, separate_people


def labels_of(rows, **columns):
    return site_labelling(MatchingLabeler())(rows, Samples(**columns)).pseudo.labels


def filtered(stage, labels, **columns):
    labelling = Labelling([stage, Cluster(lambda *_: PseudoLabels(labels))])
    return labelling(np.ones((len(labels), 2)), Samples(len(labels), **columns)).pseudo


def test_a_track_that_changes_person_is_cut_in_the_order_of_time():
    rows, people = separate_people([20] * 8)
    times, tracks = 100.0 * people + np.arange(160) / 160, np.where(people == 1, 0, people)
    assert agreement(labels_of(rows, track=tracks, time=times), people) == 1


def test_twins_whom_one_camera_sees_at_once_are_two_people():
    rows, looks = separate_people([20] * 8)
    twin = (looks == 0) & (np.arange(160) % 2 == 0)
    known = {'track': np.where(twin, 8, looks), 'time': 100.0 * looks + np.arange(160) / 160}
    assert agreement(labels_of(rows, camera=['door'] * 160, **known), known['track']) == 1
    assert agreement(labels_of(rows, camera=np.where(twin, 'door', 'hall'), **known), looks) == 1


@pytest.fixture(scope='module')
def corridor():
    """People of only 100 outfits, who reach each next camera about a minute later."""
    rng = np.random.default_rng(0)
    people, cameras = np.repeat(np.arange(400), 6), np.tile(np.arange(6) // 2, 400)
    rows = rng.normal(size=(100, 64))[people % 100] + rng.normal(size=(400, 64))[people]
    rows += 1.2 * rng.normal(size=rows.shape)
    times = rng.uniform(0, 20_000, 400)[people] + 60 * cameras + rng.normal(0, 5, 2400)
    return (
        lambda times: agreement(labels_of(rows, camera=cameras.astype(str), time=times), people),
        times,
        cameras,
    )


def test_travel_times_are_learnt_even_from_clocks_that_disagree(corridor):
    score, times, cameras = corridor
    assert score(times) > score(None) + 0.05
    assert score(times + 9000 * cameras) == pytest.approx(score(times), abs=0.01)


def test_times_that_tell_nothing_change_nothing(corridor):
    score, times, _ = corridor
    rng = np.random.default_rng(1)
    assert score(rng.permutation(times)) == score(0 * times) == score(None)
    assert score(np.where(rng.random(2400) < 0.7, np.nan, times)) >= score(None) - 0.01


def test_fragments_are_small_beside_the_usual_cluster():
    labels = np.repeat(np.arange(4), [2, 12, 12, 12])
    assert (filtered(DropFragments(), labels).labels == labels - 1).all()
    assert filtered(DropFragments(), np.arange(40) // 2).num_clusters == 20


@pytest.mark.parametrize(('size', 'kept'), [(2, 10), (6, 40)])
def test_one_camera_clusters_go_sooner_where_clusters_are_tiny(size, kept):
    labels = np.arange(40 * size) // size
    cameras = np.where(labels < 10, np.arange(len(labels)), labels) % 2
    assert (
        filtered(DropOneCameraClusters(), labels, camera=cameras.astype(str)).num_clusters == kept
    )


def test_whole_tracks_are_held_out_and_keep_their_labels():
    samples, stage = Samples(track=np.arange(600) // 3), HoldOut(0.1)
    stage.prepare(samples, None)
    pseudo = filtered(stage, np.arange(600) // 30)
    assert pseudo.labels.min() == 0
    assert sorted(np.bincount(samples.track, ~pseudo.credible)) == [0] * 180 + [3] * 20


@pytest.mark.parametrize(
    ('jump', 'cosine', 'joined'), [(10, 0.3, True), (200, 0.3, False), (900, 0.9, False)]
)
def test_a_track_that_starts_where_another_ended(jump, cosine, joined):
    others, people = separate_people([5] * 200, 0.9)
    first, second = (np.flatnonzero(people == person) for person in (0, 1))
    others[second] = cosine * others[first] + (1 - cosine**2) ** 0.5 * others[second]
    times, boxes = 100.0 * people + np.arange(1000) / 10000, np.tile([0.0, 0, 40, 100], (1000, 1))
    times[second], boxes[second, 0] = times[second] - 99.5, jump
    labels = labels_of(others, track=people, track_name=people.astype(str), time=times, box=boxes)
    assert (labels[first[0]] == labels[second[0]]) == joined
