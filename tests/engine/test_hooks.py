"""What the hooks carry from one step, and one epoch, to the next."""

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmreid_ltcr.apis import train
from mmreid_ltcr.clustering import LooseTightLabeler
from tests.helpers import tiny


def test_each_round_gets_the_correction_of_the_one_before(data_root, tmp_path, monkeypatch):
    given, made, label = [], [], LooseTightLabeler.label

    def spy(self, features, cameras, correction):
        given.append(correction and correction.push.tolist())
        made.append((pseudo := label(self, features, cameras, correction)).correction.push.tolist())
        return pseudo

    monkeypatch.setattr(LooseTightLabeler, 'label', spy)
    train(tiny('ltcr', data_root, tmp_path))
    assert given == [None, *made[:-1]]


def test_a_step_moves_the_centroids_of_its_clusters_and_no_others(data_root, tmp_path):
    moved = []

    class Watch(Hook):
        priority = 'LOWEST'

        def before_train_iter(self, runner, **_):
            self.before = runner.model.head.losses['contrast'].loose.centroids.clone()

        def after_train_iter(self, runner, **_):
            head = runner.model.head
            changed = (head.losses['contrast'].loose.centroids != self.before).any(dim=1)
            moved.append(torch.equal(changed.nonzero()[:, 0], head.kept[1]['gt_label'].unique()))

    runner = Runner.from_cfg(tiny('ltcr', data_root, tmp_path, train_cfg__max_epochs=1))
    runner.register_hook(Watch())
    runner.train()
    assert moved == [True] * 3
