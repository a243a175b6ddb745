"""Carries LTCR's correction from one round of clustering to the next."""

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..clustering import Correction
from ..registry import HOOKS
from .state import current_round


@HOOKS.register_module()
class CorrectionMatrixHook(Hook):
    """Holds the correction that each round makes for the next one, and saves it.

    Without this hook, every round clusters uncorrected distances.
    """

    priority = 'NORMAL'

    def __init__(self) -> None:
        self.correction: Correction | None = None

    def before_train(self, runner: Runner) -> None:
        # Weights that only start a new run (load_from) bring no correction with them.
        self.correction = self.correction if runner.iter else None

    def before_train_epoch(self, runner: Runner) -> None:
        self.correction = current_round(runner, self).pseudo.correction

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if self.correction:
            checkpoint['correction'] = {
                k: torch.tensor(v) for k, v in vars(self.correction).items()
            }

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if saved := checkpoint.get('correction'):
            self.correction = Correction(**{k: v.cpu().numpy().copy() for k, v in saved.items()})
