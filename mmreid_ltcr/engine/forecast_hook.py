"""Telling how long a run will take, before it starts."""

import time
from collections.abc import Callable
from copy import deepcopy

import torch
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..registry import HOOKS
from .state import bare_model, training_images

#: What losses, the optimizer, clustering and checkpoints add to the network's own time.
_OVERHEAD = 1.25


def _seconds(work: Callable[[], torch.Tensor]) -> float:
    """The second call's. The first one compiles."""
    for _ in range(2):
        start = time.perf_counter()
        work().sum().item()
    return time.perf_counter() - start


@HOOKS.register_module()
class ForecastHook(Hook):
    """Times one step of a copy of the model, and logs about how long training will take."""

    priority = 'NORMAL'  # After TrunkCacheHook.

    @master_only
    def before_train(self, runner: Runner) -> None:
        model, images = deepcopy(bare_model(runner).train()), training_images(runner, self)
        maps = getattr(runner.train_dataloader.dataset, 'maps', None)
        one = images[0]['inputs'] if maps is None else torch.from_numpy(maps[0])
        batch = torch.stack([one] * runner.train_dataloader.batch_sampler.batch_size)

        def step() -> torch.Tensor:
            (features := model(model.data_preprocessor.normalise(batch)))[:, 0].sum().backward()
            return features

        training = _seconds(step) * (runner.max_iters - runner.iter)
        model.eval()
        passes = (runner.max_epochs - runner.epoch) / runner.world_size + 2
        embedding = _seconds(lambda: model.embed_pixels(batch)) * passes * len(images) / len(batch)
        minutes = _OVERHEAD * (training + embedding) / 60
        length = f'about {minutes:,.0f} minutes' if minutes >= 1.5 else 'about a minute or less'
        runner.logger.info(f'Training will take {length}')
