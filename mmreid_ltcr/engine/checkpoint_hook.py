"""Checkpoints that are whole, plain data, self-describing, and checked when they load."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from mmengine import Config
from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend, register_backend
from mmengine.hooks import CheckpointHook
from mmengine.runner import BaseLoop, Runner
from torch import Tensor

from ..datasets.base import inner_datasets
from ..errors import InputError
from ..models.description import describe
from ..models.preprocessor import are_maps
from ..registry import HOOKS
from ..storage import records
from ..storage.atomic import StrPath, atomic_path, remove_drafts, write_text
from ..storage.checkpoint import (
    LAST_CHECKPOINT,
    check_format,
    check_match,
    last_checkpoint,
    stamp,
    stamped_fact,
)
from ..storage.ownership import claim
from ..storage.privacy import without_paths
from .earlier import checkpoints_in, set_aside
from .resuming import apply_settings, check_images, fingerprint
from .state import bare_model

_BACKEND = 'mmreid_ltcr_whole_files'


@register_backend(_BACKEND)
class _WholeFiles(LocalBackend):
    """Writes atomically, and only notes what to remove: mmengine removes before it writes."""

    def __init__(self) -> None:
        self.outdated: list[StrPath] = []

    def put(self, obj: bytes, filepath: StrPath) -> None:
        with atomic_path(filepath) as draft:
            super().put(obj, str(draft))

    def remove(self, filepath: StrPath) -> None:
        self.outdated.append(filepath)


@HOOKS.register_module()
class ReIDCheckpointHook(CheckpointHook):
    """mmengine's ``CheckpointHook``, with the same arguments, for local folders.

    - A checkpoint appears whole or not at all, and older ones are removed only afterwards.
    - It holds no non-finite weight and no local path, and it describes its model.
    - A checkpoint that does not match the model is an error.
    - A resumed run applies a changed setting, or refuses it by name.
    - One run at a time has the work dir. It moves what it would replace to ``earlier/<time>``.
    """

    _input_size: tuple[int, ...] | None = None

    def before_run(self, runner: Runner) -> None:
        if not _trains(runner):
            return
        if is_main_process():
            self._lock = claim(runner.work_dir)
        if runner._resume and runner._load_from is None:  # mmengine would follow a copy's pointer.
            last = last_checkpoint(runner.work_dir)
            runner._load_from = last and str(last)

    def after_train(self, runner: Runner) -> None:
        super().after_train(runner)
        if is_main_process():
            self._lock.release()

    def before_train(self, runner: Runner) -> None:
        self.backend_args = {'backend': _BACKEND}
        super().before_train(runner)
        self._find_best_checkpoints()
        if not is_main_process():
            return
        self._trained_on = fingerprint(runner.train_dataloader.dataset)
        self._config = Config(without_paths(runner.cfg.to_dict())).pretty_text
        for folder in (self.out_dir, Path(runner.work_dir, records.FOLDER)):
            remove_drafts(Path(folder))
        self._set_earlier_run_aside(runner)

    def _find_best_checkpoints(self) -> None:
        """A checkpoint knows them by name. They are in this run's folder, never in another's."""

        def own(file: str | None) -> str | None:
            return file and str(Path(self.out_dir, Path(file).name))

        self.best_ckpt_path = own(getattr(self, 'best_ckpt_path', None))
        for name, file in getattr(self, 'best_ckpt_path_dict', {}).items():
            self.best_ckpt_path_dict[name] = own(file)

    def _set_earlier_run_aside(self, runner: Runner) -> None:
        source = Path(runner._load_from or '')
        continues = runner.iter and source.parent.resolve() == Path(self.out_dir).resolve()
        step = (runner.epoch if self.by_epoch else runner.iter) if continues else 0
        checkpoints = checkpoints_in(Path(self.out_dir), self.filename_tmpl, '(?:best_.+_)?')
        work_dir, log_dir = Path(runner.work_dir), Path(runner.log_dir)
        if folder := set_aside(work_dir, checkpoints, log_dir, step, runner.epoch):
            runner.logger.warning(f'The earlier run has been moved to {folder}')
        if continues:
            write_text(work_dir / LAST_CHECKPOINT, str(source.absolute()))

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if batch_idx == 0 and isinstance(image := data_batch['inputs'][0], Tensor):
            images: Any = next(iter(inner_datasets(runner.train_dataloader.dataset)), None)
            self._input_size = images.size if are_maps(image[None]) else tuple(image.shape[-2:])
            self._resize = getattr(images, 'resize', 'bicubic')

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict) -> None:
        file = Path(self.out_dir, self.filename_tmpl.format(step))
        self.last_ckpt = str(file)
        if not is_main_process():
            return
        runner.save_checkpoint(
            str(file.parent),
            file.name,
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler,
            meta=meta,
            by_epoch=self.by_epoch,
            backend_args=self.backend_args,
        )
        write_text(Path(runner.work_dir, LAST_CHECKPOINT), str(file))
        if self.max_keep_ckpts > 0:
            steps = checkpoints_in(file.parent, self.filename_tmpl)
            reached = sorted((path for path in steps if steps[path] <= step), key=steps.__getitem__)
            for outdated in reached[: -self.max_keep_ckpts]:
                outdated.unlink()

    def _save_best_checkpoint(self, runner: Runner, metrics: dict) -> None:
        super()._save_best_checkpoint(runner, metrics)
        facts = runner.message_hub.runtime_info
        best = [Path(file).name for name, file in facts.items() if name.startswith('best_ckpt')]
        while self.file_backend.outdated:
            if (file := Path(self.file_backend.outdated.pop())).name not in best:
                file.unlink(missing_ok=True)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        for name, tensor in _tensors_in(checkpoint):
            if not tensor.isfinite().all():
                raise InputError(
                    f'Training has diverged: {name} is not finite, so no checkpoint was saved. '
                    'Lower the learning rate.'
                )
        # The log's buffers are objects, and the log files hold their numbers already.
        hub = checkpoint['message_hub']
        facts = {name: _plain_fact(name, value) for name, value in hub['runtime_info'].items()}
        checkpoint['meta'] = without_paths(checkpoint['meta'])
        checkpoint['meta']['cfg'] = facts['cfg'] = self._config
        hub.update(log_scalars={}, runtime_info=facts, resumed_keys=dict.fromkeys(facts, True))
        description = None
        config, size = runner.cfg.get('model'), self._input_size
        if isinstance(config, dict) and 'backbone' in config and size:
            loads_bgr = 'LoadImageFromFile' in str(runner.cfg.get('train_dataloader'))
            description = describe(config, bare_model(runner), size, self._resize, loads_bgr)
        stamp(checkpoint, without_paths(description), trained_on=self._trained_on)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        check_format(checkpoint)
        checkpoint.get('meta', {}).pop('config', None)  # The Runner would execute it.
        expected = bare_model(runner).state_dict()
        found = {
            k.removeprefix('module.'): v
            for k, v in checkpoint.get('state_dict', checkpoint).items()
        }
        if not runner._resume:
            # A classifier belongs to one training set. So does a whitening, which training fits.
            anew = ('head.', 'neck.whitening.') if _trains(runner) else ('head.',)
            own = {k: expected.pop(k) for k in list(expected) if k.startswith(anew)}
            found = {k: v for k, v in found.items() if not k.startswith(anew)}
            checkpoint['state_dict'] = found | own
        check_match(expected, found, 'Use the config that the checkpoint was trained with.')
        if runner._resume and _trains(runner):
            folder = Path(runner._load_from or '').parent
            trained_on = stamped_fact(checkpoint, 'trained_on')
            check_images(runner.train_dataloader.dataset, trained_on, folder)
            apply_settings(runner, checkpoint)


def _trains(runner: Runner) -> bool:
    return isinstance(runner._train_loop, BaseLoop)


def _plain_fact(name: str, value: Any) -> Any:
    if name.startswith('best_ckpt'):
        return Path(value).name
    # torch.load refuses NumPy's numbers, such as the time left.
    return value.item() if isinstance(value, np.generic) else without_paths(value)


def _tensors_in(content: Any, name: str = '') -> Iterator[tuple[str, Tensor]]:
    """Every tensor in nested dicts, with its innermost key."""
    if isinstance(content, Tensor):
        yield name, content
    elif isinstance(content, dict):
        for key, value in content.items():
            yield from _tensors_in(value, key)
