"""Running a frozen trunk once, instead of in every step."""

import numpy as np
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from ..datasets import CredibleSampleDataset
from ..errors import InputError
from ..registry import HOOKS
from ..storage.image_cache import scratch_array
from .state import bare_model, training_images

_BATCH = 64


@HOOKS.register_module()
class TrunkCacheHook(Hook):
    """Makes the training set serve the trunk's maps, in float16, in the place of its images.

    Training and clustering then run only the last stage. It needs ``model.frozen_trunk``.
    """

    priority = 'HIGH'

    @torch.no_grad()
    def before_train(self, runner: Runner) -> None:
        model, wrapper = bare_model(runner), runner.train_dataloader.dataset
        if not getattr(model, 'frozen_trunk', 0) or not isinstance(wrapper, CredibleSampleDataset):
            raise InputError(
                'TrunkCacheHook needs model.frozen_trunk=True and a CredibleSampleDataset.'
            )
        images, (trunk, _) = training_images(runner, self), model.backbone.split()

        def maps_of(pixels: Tensor) -> Tensor:
            inputs = model.data_preprocessor.normalise(pixels)
            with model.precision.autocast(inputs.device):
                return trunk(inputs.contiguous(memory_format=torch.channels_last))

        work = model.eval().in_runtime(maps_of, images[0]['inputs'][None])
        for start in range(0, len(images), _BATCH):
            indexes = range(start, min(start + _BATCH, len(images)))
            maps = work(torch.stack([images[index]['inputs'] for index in indexes]))
            if start == 0:
                shape = len(images), *maps.shape[1:]
                cache = scratch_array(shape, np.float16, getattr(images, 'cache_dir', None))
            cache[start : start + _BATCH] = maps.clamp(-6e4, 6e4).half().cpu().numpy()
        wrapper.maps = cache
        model.train()
