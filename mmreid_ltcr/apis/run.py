"""Training and testing on mmengine's stock Runner."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.logging import print_log
from mmengine.runner import Runner

from ..engine.launch import start_process_group
from ..errors import InputError
from ..hardware import keep_freed_memory
from ..weights import locate_weights
from ..storage.atomic import StrPath
from ..storage.checkpoint import check_format, existing_file, last_checkpoint, read_tensor_file

_CONFIG_MISTAKE = re.compile(
    r'[\w.]+ is not in the \S+ registry'
    r"|\w+\.__init__\(\) (got an unexpected keyword|missing \d+ required)[^']*'\w+'"
)
_STOCK_HOOKS = ('runtime_info', 'timer', 'sampler_seed', 'logger', 'param_scheduler', 'checkpoint')


def _warn_in_log(message: Warning | str, *_: Any, **__: Any) -> None:
    print_log(str(message), 'current', logging.WARNING)


@contextmanager
def _running() -> Iterator[None]:
    """Put the warnings of clustering and evaluation in the log, and explain a misspelt config."""
    with warnings.catch_warnings():
        warnings.filterwarnings('default', module='mmreid_ltcr')
        warnings.showwarning = _warn_in_log
        try:
            yield
        except (KeyError, TypeError) as error:
            if not (found := _CONFIG_MISTAKE.search(str(error))):
                raise
            raise InputError(f'{found[0]}. Check the config and --cfg-options.') from error


def _build_runner(config: Config) -> Runner:
    keep_freed_memory()
    start_process_group(config.get('launcher', 'none'))
    # Weights are looked for first, because decoding the images can take minutes.
    if (source := config.get('load_from')) and '://' not in source:
        config.load_from = str(existing_file(source))
        checkpoint = read_tensor_file(source)
        check_format(checkpoint)
        if config.get('resume') and not {'meta', 'optimizer'} <= checkpoint.keys():
            raise InputError(
                f'{source} holds no training state. Use it as load_from, not to resume.'
            )
    if weights := config.model.get('backbone', {}).get('weights'):
        if source:
            config.model.backbone.weights = None  # The checkpoint replaces them all.
        else:
            locate_weights(weights)
    for name, hook in list(config.get('default_hooks', {}).items()):
        if hook is None and name not in _STOCK_HOOKS:  # The Runner lets None remove only its own.
            del config.default_hooks[name]
    if config.filename:  # The Runner dumps the config into the work dir, under its file's name.
        dump = Path(config.work_dir, Path(config.filename).name)
        if dump.exists() and dump.samefile(config.filename):
            config = Config(
                config.to_dict(),
                filename=str(dump.with_stem(f'{dump.stem}_used')),
                cfg_text=config.text,
            )
    return Runner.from_cfg(config)


def train(config: Config, resume: bool | StrPath = False) -> Runner:
    """Train, and return the finished Runner.

    Args:
        config: From ``load_config``.
        resume: A checkpoint to continue from, or ``True`` for the work dir's last, if it has one.
    """
    config = deepcopy(config)
    if not resume and config.get('resume'):
        resume = config.get('load_from') or True
    checkpoint = last_checkpoint(config.work_dir) if resume is True else resume
    config.resume = bool(checkpoint)
    if checkpoint:
        config.load_from = str(checkpoint)
    if config.get('stages') and not config.get('load_from'):
        raise InputError(
            'This config adapts a model that was trained on a source set. '
            f'`mmreid-ltcr smcc {config.filename}` trains both; or give one as load_from.'
        )
    with _running():
        runner = _build_runner(config)
        runner.train()
    return runner


def test(config: Config, checkpoint: StrPath) -> dict[str, float]:
    """Score a checkpoint on the config's test set."""
    if not config.get('test_dataloader'):
        raise InputError('The config has no test_dataloader, so there is nothing to score.')
    config = deepcopy(config)
    config.merge_from_dict({'load_from': str(checkpoint), 'resume': False})
    with _running():
        return _build_runner(config).test()
