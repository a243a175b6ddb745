"""A resumed run applies a changed setting, or refuses it by name."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmengine.optim import CosineAnnealingParamScheduler
from mmengine.runner import EpochBasedTrainLoop, Runner

from ..datasets.base import column, inner_datasets
from ..errors import InputError
from ..storage import records

_ANEW = 'Undo the change, or start a new run without --resume; --weights can take this one.'


def _paths(dataset: Any) -> list[str]:
    return [path for part in inner_datasets(dataset) for path in column(part, 'img_path').tolist()]


def fingerprint(dataset: Any) -> dict[str, str]:
    """Digests of the training set that hold no path, and stay the same when its folder moves."""
    paths = [path for path in _paths(dataset) if isinstance(path, str)]
    facts = {
        'images': [(os.path.basename(p), os.path.isfile(p) and os.path.getsize(p)) for p in paths]
    }
    for name in ('camera', 'track'):
        facts[f'{name}s'] = [
            column(part, f'{name}_id').tolist() for part in inner_datasets(dataset)
        ]
    return {k: hashlib.sha256(ascii(v).encode()).hexdigest()[:16] for k, v in facts.items()}


def check_images(dataset: Any, stored: dict[str, str] | None, folder: Path) -> None:
    """Refuse other images than those of a checkpoint in ``folder``, which ``stored`` describes."""
    changed = [
        k for k, digest in fingerprint(dataset).items() if stored and stored.get(k) != digest
    ]
    if (changed or not stored) and (folder / records.FOLDER / records.IMAGES).exists():
        lists = records.read_image_list(folder), _paths(dataset)
        before, now = ([os.path.basename(str(path)) for path in paths] for paths in lists)
        if before != now:
            odd = min(set(before) ^ set(now), default='their order')
            raise InputError(
                f'The run trained on {len(before):,} other images than these {len(now):,}: they '
                f'differ in {odd}. {_ANEW}'
            )
    if changed:
        raise InputError(f'The run trained on other {changed[0]} than these. {_ANEW}')


def _refused_changes(runner: Runner, checkpoint: dict) -> Iterator[str]:
    meta, facts = checkpoint['meta'], checkpoint['message_hub']['runtime_info']
    seed = runner._randomness_cfg.get('seed')
    if seed is not None and meta.get('seed', seed) != seed:
        yield f'randomness.seed was {meta["seed"]} and is {seed}'
    if not isinstance(runner.train_loop, EpochBasedTrainLoop) or not facts.get('max_epochs'):
        return
    steps, epochs = facts['max_iters'] // facts['max_epochs'], runner.max_epochs
    if steps != len(runner.train_dataloader):
        yield f"The sampler's iterations were {steps} and are {len(runner.train_dataloader)}"
    if meta['epoch'] > epochs:
        yield f'max_epochs (--epochs) is {epochs}, and the checkpoint is of epoch {meta["epoch"]}'
    schedulers = runner.param_schedulers if isinstance(runner.param_schedulers, list) else []
    last = max(schedulers, key=lambda s: s.end * (steps if s.by_epoch else 1), default=None)
    if isinstance(last, CosineAnnealingParamScheduler):
        end = last.end // (1 if last.by_epoch else steps)
        if end <= facts['max_epochs'] < epochs:
            yield f'max_epochs is now {epochs}, but param_scheduler still ends at {end}'


def _replay(schedulers: list, steps: int, steps_per_epoch: int) -> None:
    """Take the config's own schedulers to where the run stands."""
    for step in range(1, steps + 1):
        for by_epoch in (False, True) if step % steps_per_epoch == 0 else (False,):
            for scheduler in schedulers:
                if scheduler.by_epoch == by_epoch:
                    scheduler.step()


def apply_settings(runner: Runner, checkpoint: dict) -> None:
    """Put the config's optimizer settings and schedule in the place of the checkpoint's."""
    for change in _refused_changes(runner, checkpoint):
        raise InputError(f'{change}. {_ANEW}')
    facts = checkpoint['message_hub']['runtime_info']
    facts.update(max_epochs=runner.max_epochs, max_iters=runner.max_iters)
    if 'optimizer' not in checkpoint:
        return
    wrappers, states = {'': runner.optim_wrapper}, {'': checkpoint['optimizer']}
    schedules: Any = {'': runner.param_schedulers or []}
    if 'param_groups' not in checkpoint['optimizer']:  # A model with several optimizers.
        wrappers, states = dict(runner.optim_wrapper.items()), checkpoint['optimizer']
        schedules = runner.param_schedulers or {}
    for name, wrapper in wrappers.items():
        schedulers, state = schedules.get(name, []), states[name]
        groups = wrapper.optimizer.param_groups
        _check_optimizer(wrapper.optimizer, state)
        if any(getattr(scheduler, 'need_val_args', False) for scheduler in schedulers):
            if groups[0]['initial_lr'] != state['param_groups'][0]['initial_lr']:
                raise InputError(
                    f'A schedule that follows the scores cannot take a new lr. {_ANEW}'
                )
            return
        wrapper.optimizer._global_step = 2**31  # It has stepped, as far as schedulers need know.
        _replay(schedulers, checkpoint['meta']['iter'], len(runner.train_dataloader))
        for group, stored in zip(groups, state['param_groups']):
            stored.update({key: value for key, value in group.items() if key != 'params'})
        if wrapper.base_param_settings is not None:
            state['base_param_settings'] = wrapper.base_param_settings
    checkpoint.pop('param_schedulers', None)


def _check_optimizer(optimizer: Any, state: dict) -> None:
    """The stored moments must be those that ``optimizer`` keeps."""
    groups = optimizer.param_groups, state['param_groups']
    sizes = [[len(group['params']) for group in side] for side in groups]
    kinds = [
        (side[0].keys() & {'betas', 'momentum', 'alpha', 'rho'}, bool(side[0].get('amsgrad')))
        for side in groups
    ]
    if sizes[0] != sizes[1] or kinds[0] != kinds[1]:
        raise InputError(f'optim_wrapper has another optimizer type, or other groups. {_ANEW}')
