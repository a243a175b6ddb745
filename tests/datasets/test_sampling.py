import numpy as np
import pytest
from mmengine.dataset import BaseDataset, DefaultSampler, pseudo_collate
from mmpretrain.datasets import PackInputs
from torch.utils.data import DataLoader

from mmreid_ltcr import InputError
from mmreid_ltcr.clustering import PseudoLabels
from mmreid_ltcr.datasets import CredibleSampleDataset, PKSampler, samplers


class Listed(BaseDataset):
    """A foreign set: sample i has identity i // 6 and camera i % 3."""

    def load_data_list(self):
        return [{'gt_label': index // 6, 'camera_id': index % 3} for index in range(48)]


def test_batches_hold_p_identities_across_cameras_and_change_by_epoch():
    sampler = PKSampler(Listed(), identities=4, instances=3, iterations=6, seed=0)
    batches = np.reshape(list(sampler), (6, 4, 3))
    assert len(sampler) == batches.size
    assert (np.ptp(batches // 6, axis=2) == 0).all()
    assert all(len(set(batch[:, 0] // 6)) == 4 and len(set(batch.flat)) == 12 for batch in batches)
    assert (batches[..., 1:] % 3 != batches[..., :1] % 3).all()
    assert list(sampler) == batches.ravel().tolist()
    sampler.set_epoch(1)
    assert list(sampler) != batches.ravel().tolist()


def test_processes_share_out_the_same_batches(monkeypatch):
    def drawn(rank, world_size):
        monkeypatch.setattr(samplers, 'get_dist_info', lambda: (rank, world_size))
        return np.reshape(list(PKSampler(Listed(), 4, 4, iterations=3, seed=0)), (3, -1))

    for count in (2, 4):
        np.testing.assert_array_equal(
            np.hstack([drawn(r, count) for r in range(count)]), drawn(0, 1)
        )
    with pytest.raises(InputError, match='counts work: 1, 2, 4, 8, 16'):
        drawn(0, 3)


def test_fewer_clusters_than_p_still_fill_every_batch():
    wrapper = CredibleSampleDataset(Listed())
    wrapper.relabel(PseudoLabels([0, 0, 1] + [-1] * 45))
    drawn = list(PKSampler(wrapper, identities=8, instances=4, iterations=2, seed=0))
    assert len(drawn) == 64
    assert set(drawn) == {0, 1, 2}


def test_one_identity_per_batch_is_refused():
    with pytest.raises(InputError, match='no negative'):
        PKSampler(Listed(), identities=1)


@pytest.mark.parametrize('pipeline', [[], [PackInputs()]])
def test_persistent_workers_see_each_round_under_the_default_sampler(pipeline):
    inner = Listed(serialize_data=True, pipeline=pipeline)
    wrapper = CredibleSampleDataset(inner)
    loader = DataLoader(
        wrapper,
        48,
        sampler=DefaultSampler(wrapper),
        num_workers=1,
        persistent_workers=True,
        collate_fn=pseudo_collate,
    )
    index = np.arange(48)
    for shift in (0, 1):
        labels = (index + shift) % 4
        credible = index // 24 == shift
        wrapper.relabel(PseudoLabels(labels, labels, index / 64, credible))
        (batch,) = loader
        fields = ('sample_idx', 'gt_label', 'tight_label', 'silhouette')
        if pipeline:
            batch = {name: [float(s.get(name)) for s in batch['data_samples']] for name in fields}
        served = np.array(batch['sample_idx'], int)
        assert len(served) == 48
        assert set(served) == set(index[credible])
        assert batch['gt_label'] == batch['tight_label'] == labels[served].tolist()
        assert batch['silhouette'] == (served / 64).tolist()
    assert inner.get_data_info(47)['gt_label'] == 7


def test_true_labels_are_never_served():
    with pytest.raises(InputError, match='ReclusterHook'):
        CredibleSampleDataset(Listed())[0]
