"""Fitting a pretrained model's BatchNorm to the new cameras, before anything is learnt."""

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.nn.modules.batchnorm import _BatchNorm

from ..errors import check_count
from ..registry import HOOKS
from .state import bare_model, training_images

_BATCH = 32


@HOOKS.register_module()
class CalibrationHook(Hook):
    """Takes BatchNorm's statistics from ``images`` of the training set (Li et al., 2016).

    The first round of clustering then sees features that have lost much of the site's own look.
    """

    priority = 'VERY_HIGH'

    def __init__(self, images: int = 384) -> None:
        self.images = check_count('images', images, 2)

    @torch.no_grad()
    def before_train(self, runner: Runner) -> None:
        if runner.iter:
            return
        model, dataset = bare_model(runner).eval(), training_images(runner, self)
        norms = {m: m.momentum for m in model.modules() if isinstance(m, _BatchNorm)}
        # Every process takes the same images, and so reaches the same statistics.
        order = torch.randperm(len(dataset), generator=torch.Generator().manual_seed(runner.seed))
        chosen = order[: self.images]
        for number, batch in enumerate(chosen.tensor_split(-(-len(chosen) // _BATCH)), 1):
            for norm in norms:
                norm.train().momentum = 1 / number
            pixels = [dataset[index]['inputs'] for index in batch.tolist()]
            model.extract_feat(model.data_preprocessor({'inputs': pixels})['inputs'])
        for norm, momentum in norms.items():
            norm.momentum = momentum
        model.train()
