"""Logging of losses that does not stall the device."""

from typing import Any

import torch
from mmengine.hooks import LoggerHook, RuntimeInfoHook
from mmengine.runner import Runner

from ..errors import InputError
from ..registry import HOOKS


@HOOKS.register_module()
class DeferredInfoHook(RuntimeInfoHook):
    """mmengine's ``RuntimeInfoHook``, but it reads the losses only when the logger is due.

    Reading a loss makes the host wait for the step. A loss that is not finite ends the run.
    """

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        loggers = [hook for hook in runner.hooks if isinstance(hook, LoggerHook)]
        self._interval = loggers[0].interval if loggers else 1
        self._waiting: list[tuple[str, torch.Tensor]] = []

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: dict | None = None
    ) -> None:
        self._waiting += [(k, torch.as_tensor(v).detach()) for k, v in (outputs or {}).items()]
        last = self.end_of_epoch(runner.train_dataloader, batch_idx)
        if not last and not self.every_n_inner_iters(batch_idx, self._interval):
            return
        for name, value in self._waiting:
            if not value.isfinite():
                raise InputError(
                    f'Training has diverged: {name} is {float(value)} in epoch {runner.epoch + 1}. '
                    'Lower the learning rate.'
                )
            runner.message_hub.update_scalar(f'train/{name}', value)
        self._waiting.clear()
