"""Checkpoints that are whole, plain data, self-describing, and checked when they load."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend, register_backend
from mmengine.hooks import CheckpointHook
from mmengine.runner import BaseLoop, Runner
from torch import Tensor

from ..errors import InputError
from ..models.description import describe
from ..models.preprocessor import are_maps
from ..registry import HOOKS
from ..storage import records
from ..storage.atomic import StrPath, atomic_path, remove_drafts, write_text
from ..storage.checkpoint import LAST_CHECKPOINT, check_format, check_match, stamp
from .metrics_hook import METRICS_FILE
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
    - It holds no non-finite weight, and it describes its model for ``ReIDInferencer``.
    - A checkpoint that does not match the model is an error.
    - A new run moves an earlier run's results to ``WORK_DIR/earlier/<time>``.
    """

    _input_size: tuple[int, ...] | None = None

    def before_train(self, runner: Runner) -> None:
        self.backend_args = {'backend': _BACKEND}
        super().before_train(runner)
        if not is_main_process():
            return
        for folder in (self.out_dir, Path(runner.work_dir, records.FOLDER)):
            remove_drafts(Path(folder))
        if runner.iter == 0:
            self._set_earlier_run_aside(runner)

    def _saved(self) -> dict[int, Path]:
        """The checkpoints in the folder, by step."""
        name = re.compile(r'(\d+)'.join(map(re.escape, re.split('{.*?}', self.filename_tmpl))))
        found = ((name.fullmatch(file.name), file) for file in Path(self.out_dir).glob('*'))
        return {int(match[1]): file for match, file in found if match}

    def _set_earlier_run_aside(self, runner: Runner) -> None:
        work_dir = Path(runner.work_dir)
        best = Path(self.out_dir).glob('best_*_' + re.sub('{.*?}', '*', self.filename_tmpl))
        checkpoints = [*self._saved().values(), *best]
        if checkpoints or (work_dir / METRICS_FILE).exists():
            names = (LAST_CHECKPOINT, METRICS_FILE, records.FOLDER)
            others = [file for name in names if (file := work_dir / name).exists()]
            logs = {folder.parent for folder in work_dir.glob('*/vis_data')}
            others += logs - {Path(runner.log_dir)}
            folder = Path(self.out_dir, 'earlier', datetime.now().strftime('%Y%m%d_%H%M%S_%f'))
            folder.mkdir(parents=True)
            for file in (*others, *checkpoints):
                file.rename(folder / file.name)
            runner.logger.warning(f'Not resuming: the earlier run has been moved to {folder}')

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if batch_idx == 0 and isinstance(image := data_batch['inputs'][0], Tensor):
            images = runner.train_dataloader.dataset
            while hasattr(images, 'dataset') or hasattr(images, 'datasets'):
                images = images.dataset if hasattr(images, 'dataset') else images.datasets[0]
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
            reached = [path for saved, path in sorted(self._saved().items()) if saved <= step]
            for outdated in reached[: -self.max_keep_ckpts]:
                outdated.unlink()

    def _save_best_checkpoint(self, runner: Runner, metrics: dict) -> None:
        super()._save_best_checkpoint(runner, metrics)
        facts = runner.message_hub.runtime_info
        best = [file for name, file in facts.items() if name.startswith('best_ckpt')]
        while self.file_backend.outdated:
            if (file := self.file_backend.outdated.pop()) not in best:
                Path(file).unlink(missing_ok=True)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        for name, tensor in _tensors_in(checkpoint):
            if not tensor.isfinite().all():
                raise InputError(
                    f'Training has diverged: {name} is not finite, so no checkpoint was saved. '
                    'Lower the learning rate.'
                )
        # The log's buffers are objects, and the log files hold their numbers already.
        hub = checkpoint['message_hub']
        hub.update(log_scalars={}, resumed_keys=dict.fromkeys(hub['runtime_info'], True))
        for name, value in hub['runtime_info'].items():
            if isinstance(value, np.generic):  # Such as the time left. torch.load refuses them.
                hub['runtime_info'][name] = value.item()
        config, size = runner.cfg.get('model'), self._input_size
        if isinstance(config, dict) and 'backbone' in config and size:
            loads_bgr = 'LoadImageFromFile' in str(runner.cfg.get('train_dataloader'))
            stamp(checkpoint, describe(config, bare_model(runner), size, self._resize, loads_bgr))
        else:
            stamp(checkpoint, None)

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
            trains = isinstance(runner._train_loop, BaseLoop)
            anew = ('head.', 'neck.whitening.') if trains else ('head.',)
            own = {k: expected.pop(k) for k in list(expected) if k.startswith(anew)}
            found = {k: v for k, v in found.items() if not k.startswith(anew)}
            checkpoint['state_dict'] = found | own
        check_match(expected, found, 'Use the config that the checkpoint was trained with.')


def _tensors_in(content: Any, name: str = '') -> Iterator[tuple[str, Tensor]]:
    """Every tensor in nested dicts, with its innermost key."""
    if isinstance(content, Tensor):
        yield name, content
    elif isinstance(content, dict):
        for key, value in content.items():
            yield from _tensors_in(value, key)
