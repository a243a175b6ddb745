"""Refuses, before training, a config whose parts do not fit together."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.nn.modules.batchnorm import _BatchNorm

from ..datasets import CredibleSampleDataset, PKSampler
from ..datasets.base import column
from ..datasets.samplers import GlobalSampler
from ..errors import InputError
from ..models import IdentityLoss, MemoryLoss, ReIDModel
from ..models.neck import Whitening
from ..registry import HOOKS
from .memory_hook import MemoryUpdateHook
from .recluster_hook import ReclusterHook
from .state import bare_model


@HOOKS.register_module()
class SetupCheckHook(Hook):
    """Checks the batch against the process count, and the losses against the hooks and data."""

    priority = 'HIGHEST'

    def before_train(self, runner: Runner) -> None:
        _check_batches(runner)
        _check_labels(runner)
        _check_scaler(runner)


def _check_batches(runner: Runner) -> None:
    loader, model = runner.train_dataloader, bare_model(runner)
    if not len(loader):
        raise InputError('The training loader has no batch. Lower its batch_size, or add images.')
    sampler = getattr(loader.batch_sampler, 'sampler', None)
    if not isinstance(sampler, GlobalSampler):
        return
    group_size = 1
    if isinstance(model, ReIDModel) and any(isinstance(m, _BatchNorm) for m in model.modules()):
        group_size = min(model.bn_group_size or sampler.global_batch, sampler.global_batch)
    sampler.check_processes(group_size)
    if isinstance(sampler, PKSampler) and 1 < group_size <= sampler.instances:
        raise InputError(
            f'A BatchNorm group of {group_size} images shows one person, and erases what sets '
            f"them apart. Raise the model's bn_group_size above {sampler.instances}."
        )
    if (batch_size := loader.batch_sampler.batch_size) != sampler.local_batch:
        raise InputError(
            f"The loader's batch_size is {batch_size}, but {type(sampler).__name__} gives each "
            f"process {sampler.local_batch}. Change the batch in the sampler's arguments, and "
            'leave batch_size to LocalBatchSampler or make it agree.'
        )


def _check_scaler(runner: Runner) -> None:
    precision = getattr(bare_model(runner), 'precision', None)
    if getattr(precision, 'name', '') == 'float16' and not hasattr(
        runner.optim_wrapper, 'loss_scaler'
    ):
        raise InputError(
            'Gradients vanish in float16 without a loss scaler, which needs an NVIDIA GPU. Set '
            "optim_wrapper.type='AmpOptimWrapper' there, and precision='auto' elsewhere."
        )


def _check_labels(runner: Runner) -> None:
    def lacks(kind: type) -> bool:
        return not any(isinstance(hook, kind) for hook in runner.hooks)

    dataset = runner.train_dataloader.dataset
    relabelled = isinstance(dataset, CredibleSampleDataset)
    if relabelled and lacks(ReclusterHook):
        raise InputError('CredibleSampleDataset gets its labels from a ReclusterHook. Add one.')
    if lacks(ReclusterHook) and any(isinstance(m, Whitening) for m in runner.model.modules()):
        raise InputError(
            "The neck's whitening needs a ReclusterHook. Add one, or set whiten=False."
        )
    for loss in bare_model(runner).modules():
        if isinstance(loss, MemoryLoss) and (lacks(MemoryUpdateHook) or lacks(ReclusterHook)):
            raise InputError(
                f'{type(loss).__name__} needs a ReclusterHook and a MemoryUpdateHook. Add them.'
            )
        if isinstance(loss, IdentityLoss):
            if relabelled:
                raise InputError(
                    'IdentityLoss needs fixed classes, and pseudo-labels change each epoch. '
                    'Use LooseTightContrastiveLoss or BatchHardTripletLoss.'
                )
            if (needed := int(column(dataset, 'gt_label').max()) + 1) > loss.num_classes:
                raise InputError(f"Set IdentityLoss's num_classes to {needed}, as the set has.")
