"""Images per second of whole training steps, beside the bare backbone on random tensors."""

import argparse
import tempfile
import time
from typing import Any

import numpy as np
import torch
from common import describe_machine
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.registry import OPTIMIZERS
from mmengine.runner import Runner

from mmreid_ltcr.apis import load_config
from mmreid_ltcr.hardware import keep_freed_memory
from mmreid_ltcr.registry import MODELS


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


class Interleave(Hook):
    """After each few real steps, runs as many bare ones, so that both meet the same machine."""

    priority = 'LOWEST'

    def __init__(self, stretch: int) -> None:
        self.stretch = stretch
        self.whole: list[float] = []
        self.bare: list[float] = []

    def before_train(self, runner: Runner) -> None:
        self.device = next(runner.model.parameters()).device
        self.backbone = MODELS.build({**runner.cfg.model.backbone, 'weights': None})
        self.backbone.to(self.device, memory_format=torch.channels_last)
        settings = {**runner.cfg.optim_wrapper.optimizer, 'params': self.backbone.parameters()}
        self.optimizer = OPTIMIZERS.build(settings)
        self.start = now()

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not self.every_n_inner_iters(batch_idx, self.stretch):
            return
        self.whole.append(now() - self.start)
        images = torch.randn(len(data_batch['inputs']), *data_batch['inputs'][0].shape)
        images = images.to(self.device, memory_format=torch.channels_last)
        start = now()
        for _ in range(self.stretch):
            with runner.model.precision.autocast(self.device):
                self.backbone(images)[-1].float().square().mean().backward()
            self.optimizer.step()
            self.optimizer.zero_grad()
        self.start = now()
        self.bare.append(self.start - start)


def step_rates(config: Config, stretch: int, rounds: int) -> tuple[float, float]:
    """Images a second of whole steps, and of the bare backbone's."""
    options = {
        'train_dataloader.sampler.iterations': stretch * (rounds + 1),
        'train_cfg.max_epochs': 1,
        'default_hooks.checkpoint': None,
        'param_scheduler': None,
        'log_level': 'ERROR',
        **dict.fromkeys(('val_cfg', 'val_dataloader', 'val_evaluator')),
    }
    config.merge_from_dict(options)
    keep_freed_memory()
    with tempfile.TemporaryDirectory() as config.work_dir:
        runner = Runner.from_cfg(config)
        runner.register_hook(timer := Interleave(stretch))
        runner.train()
    images = runner.train_dataloader.batch_sampler.batch_size * stretch
    return images / np.median(timer.whole[1:]), images / np.median(timer.bare[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('--data-root', required=True)
    parser.add_argument('--identities', type=int, default=60, help='how much of the set to use')
    parser.add_argument('--stretch', type=int, default=3, help='steps timed at once; 50 on a GPU')
    parser.add_argument('--rounds', type=int, default=10)
    args = parser.parse_args()
    options = {'train_dataloader.dataset.dataset.identity_range': (0, args.identities)}
    config = load_config(args.config, data_root=args.data_root, options=options)
    whole, bare = step_rates(config, args.stretch, args.rounds)
    print(describe_machine())
    print(f'whole steps: {whole:.1f} images/s; bare backbone: {bare:.1f}; ratio {whole / bare:.0%}')


if __name__ == '__main__':
    main()
