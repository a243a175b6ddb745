"""Randomness that an interruption does not change."""

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner, set_random_seed

from ..registry import HOOKS


@HOOKS.register_module()
class EpochSeedHook(Hook):
    """Seeds Python, NumPy and torch afresh each epoch.

    Our own draws are keyed by the step. This makes others, such as dropout's and those of mmcv
    pipelines, the same in a resumed run.
    """

    priority = 'HIGH'

    def before_train_epoch(self, runner: Runner) -> None:
        key = np.random.SeedSequence([runner.seed, runner.epoch, runner.rank])
        set_random_seed(int(key.generate_state(1)[0]))
