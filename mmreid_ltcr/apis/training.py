"""Training and testing on mmengine's stock Runner."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.device import get_device
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.logging import print_log
from mmengine.runner import Runner

from ..engine.launch import from_main, start_process_group
from ..engine.state import bare_model
from ..errors import InputError
from ..hardware import has_only_float16
from ..storage.atomic import StrPath
from ..storage.checkpoint import check_format, existing_file, last_checkpoint, read_tensor_file
from ..storage.ownership import claim
from ..storage.site import START
from ..weights import locate_weights, read_weights
from .config import take_scaling
from .published import model_for, take_input
from .written_config import write_config

_CONFIG_MISTAKE = re.compile(
    r'[\w.]+ is not in the \S+ registry'
    r"|\w+\.__init__\(\) (got an unexpected keyword|missing \d+ required)[^']*'\w+'"
)
_STOCK_HOOKS = ('runtime_info', 'timer', 'sampler_seed', 'logger', 'param_scheduler', 'checkpoint')


def _warn_in_log(message: Warning | str, *_: Any, **__: Any) -> None:
    print_log(str(message), 'current', logging.WARNING)


@contextmanager
def _running() -> Iterator[None]:
    """Put the warnings of clustering and evaluation in the log, and explain common mistakes."""
    with warnings.catch_warnings():
        warnings.filterwarnings('default', module='mmreid_ltcr')
        warnings.showwarning = _warn_in_log
        try:
            yield
        except (KeyError, TypeError) as error:
            if not (found := _CONFIG_MISTAKE.search(str(error))):
                raise
            raise InputError(f'{found[0]}. Check the config and --cfg-options.') from error
        except RuntimeError as error:
            if 'out of memory' not in str(error):
                raise
            raise InputError(
                'The GPU is out of memory. Lower the batch, as with --cfg-options '
                'train_dataloader.sampler.identities=16 train_dataloader.sampler.instances=4, or '
                'share it among several GPUs with tools/dist_train.sh.'
            ) from error


class _Runner(Runner):
    def resume(self, filename: str, *arguments: Any, **options: Any) -> None:
        """Read onto the host: a checkpoint holds float64, which Apple's GPUs lack."""
        super().resume(filename, *arguments, **options | {'map_location': 'cpu'})

    def dump_config(self) -> None:
        """mmengine's would write over a user's edits. See ``write_config``."""


class _WriteConfigHook(Hook):
    """Writes the config once the run has been accepted."""

    priority = 'LOWEST'

    def __init__(self, config: Config) -> None:
        self.config = config

    def before_train(self, runner: Runner) -> None:
        if is_main_process():
            write_config(self.config, Path(self.config.filename or 'config.py').name)


@contextmanager
def _owning(work_dir: StrPath) -> Iterator[None]:
    lock = claim(work_dir) if is_main_process() else None
    try:
        yield
    finally:
        if lock:
            lock.release(force=True)  # The checkpoint hook's claim ends too.


def _start_of(config: Config) -> str | None:
    """A digest of the run's first weights, if they are at hand."""
    source = config.get('load_from') or config.model.get('backbone', {}).get('weights')
    if source and Path(source).is_file():
        return read_weights(source).model_id
    return source.replace('/', ' ') if str(source).startswith('hf-hub:') else None


def _resume_from(config: Config, checkpoint: StrPath, start: str | None) -> str | None:
    """Point ``config`` at ``checkpoint``, and return the digest of that run's first weights."""
    content = read_tensor_file(checkpoint)
    if not {'meta', 'optimizer', 'message_hub'} <= content.keys():
        raise InputError(
            f'{checkpoint} holds no training state. Use it as load_from, not to resume.'
        )
    stored = content['message_hub']['runtime_info'].get('start')
    if start and stored and stored != start and not start.startswith('hf-hub:'):
        raise InputError(
            'The run started from other weights than these (--weights, load_from). Give the same, '
            'or start a new run without --resume.'
        )
    if stored != start and (description := read_weights(existing_file(checkpoint)).description):
        take_scaling(config, description)  # It came with first weights that are not named now.
    config.update(resume=True, load_from=str(existing_file(checkpoint)))
    return stored


def _fit_optimizer(wrapper: dict, precision: str) -> None:
    """Train in float16, with a loss scaler, where that is asked for or is a GPU's fastest way."""
    device = torch.device(get_device())
    wanted = precision == 'float16' or (precision == 'auto' and has_only_float16(device))
    if wanted and device.type == 'cuda' and wrapper.get('type', 'OptimWrapper') == 'OptimWrapper':
        wrapper.update(type='AmpOptimWrapper', dtype='float16')
    if (optimizer := wrapper.get('optimizer', {})).get('type') == 'SGD':
        optimizer.pop('fused', None)  # It leaves the momentum unset if a scaler skips step 1.


def _build_runner(config: Config) -> Runner:
    # Weights are looked for first, because decoding the images can take minutes.
    if (source := config.get('load_from')) and '://' not in source:
        config.load_from = str(locate_weights(source))
        check_format(read_tensor_file(config.load_from))
    if weights := config.model.get('backbone', {}).get('weights'):
        if source:
            config.model.backbone.weights = None  # The checkpoint replaces them all.
        else:
            locate_weights(weights)
    if wrapper := config.get('optim_wrapper'):
        _fit_optimizer(wrapper, config.model.get('precision', 'auto'))
    if (config.get('auto_scale_lr') or {}).get('enable') and config.train_dataloader.get(
        'batch_size'
    ) is None:
        raise InputError(
            'auto_scale_lr has nothing to scale: the sampler holds the batch of all processes '
            'together. Remove it, and set optim_wrapper.optimizer.lr if you change the batch.'
        )
    if config.get('find_unused_parameters') and config.get('model_wrapper_cfg'):
        config.model_wrapper_cfg.setdefault('find_unused_parameters', True)
    for name, hook in list(config.get('default_hooks', {}).items()):
        if hook is None and name not in _STOCK_HOOKS:  # The Runner lets None remove only its own.
            del config.default_hooks[name]
    return _Runner.from_cfg(config)


def train(config: Config, resume: bool | StrPath = False) -> Runner:
    """Train, and return the finished Runner.

    Args:
        config: From ``load_config``.
        resume: A checkpoint to continue from, or ``True`` for the work dir's last, if it has one.
    """
    config = deepcopy(config)
    if config.get('resume'):
        resume = resume or config.get('load_from') or True
        config.update(resume=False, load_from=None)
    start_process_group(config.get('launcher', 'none'))
    with _owning(config.work_dir), _running():
        given, start = deepcopy(config), _start_of(config)
        if (
            checkpoint := from_main(lambda: last_checkpoint(config.work_dir))
            if resume is True
            else resume
        ):
            start = _resume_from(config, checkpoint, start)
        if config.get('stages') and not config.get('load_from'):
            raise InputError(
                'This config adapts a model that was trained on a source set. '
                f'`mmreid-ltcr smcc {config.filename}` trains both; or give one as load_from.'
            )
        runner = _build_runner(config)
        runner.message_hub.update_info('start', start)
        runner.register_hook(_WriteConfigHook(given))
        runner.train()
    return runner


def test(config: Config, checkpoint: StrPath) -> dict[str, float]:
    """Score a checkpoint, or published weights, on the config's test set."""
    if not config.get('test_dataloader'):
        raise InputError('The config has no test_dataloader, so there is nothing to score.')
    config = deepcopy(config)
    config.update(load_from=str(checkpoint), resume=False)
    start_process_group(config.get('launcher', 'none'))
    if '://' not in str(checkpoint):
        weights = read_weights(source := str(locate_weights(checkpoint)))
        config.load_from = source
        if weights.description and (weights.state is None or source.endswith(START)):
            config.model = model_for(weights, source)
            config.load_from = source if weights.state else None
            take_input(config, weights)
        elif weights.description:
            take_scaling(config, weights.description)
    with _running():
        runner = _build_runner(config)
        if not config.load_from:
            bare_model(runner).init_weights()
        return runner.test()
