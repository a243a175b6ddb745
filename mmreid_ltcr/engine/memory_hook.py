"""Keeps the losses' memory banks in step with the labels and the model."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..datasets import PKSampler
from ..errors import InputError
from ..models import MemoryLoss, ReIDHead
from ..models.batch import gather
from ..models.memory import MemoryBank
from ..registry import HOOKS
from .state import bare_model, current_round


@HOOKS.register_module()
class MemoryUpdateHook(Hook):
    """Rebuilds the banks before each epoch, and moves them towards each step's global batch."""

    priority = 'NORMAL'

    def before_train(self, runner: Runner) -> None:
        head = getattr(bare_model(runner), 'head', None)
        self._losses = [m for m in bare_model(runner).modules() if isinstance(m, MemoryLoss)]
        if not isinstance(head, ReIDHead) or not self._losses:
            raise InputError(
                'MemoryUpdateHook has no bank to update. Give the model a ReIDHead with a '
                'LooseTightContrastiveLoss, or remove the hook.'
            )
        self._head = head

    def before_train_epoch(self, runner: Runner) -> None:
        round = current_round(runner, self)
        pseudo = round.pseudo.for_training()
        for loss in self._losses:
            loss.rebuild(round.features, pseudo, round.cameras)
        sampler = getattr(runner.train_dataloader.batch_sampler, 'sampler', None)
        if isinstance(sampler, PKSampler):
            turns = sampler.instances * -(-sampler.identities // pseudo.num_clusters)
            for bank in self._head.modules():
                if isinstance(bank, MemoryBank):
                    bank.turns = turns

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        assert self._head.kept is not None
        features, targets = self._head.kept
        features = gather(features)
        labels = ('gt_label', 'tight_label', 'camera_index')
        targets = {name: gather(targets[name]) for name in labels}
        for loss in self._losses:
            loss.update(features, targets)
