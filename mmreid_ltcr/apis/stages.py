"""SMCC's stages in order: train SPGAN, translate, train on the source, adapt to the target."""

import json
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from mmengine import Config
from mmengine.dist import barrier, is_main_process
from mmengine.logging import print_log

from ..engine.launch import from_main, start_process_group
from ..engine.metrics_hook import METRICS_FILE
from ..errors import InputError
from ..storage.atomic import StrPath, remove_drafts, write_text
from ..storage.checkpoint import last_checkpoint, read_tensor_file
from .config import load_config
from .training import train
from .translation import SHEET, translate

_SETTINGS_FILE = 'settings.json'
#: The parts of a config that decide what a stage produces.
_DECISIVE = (
    'model',
    'train_dataloader',
    'optim_wrapper',
    'param_scheduler',
    'train_cfg',
    'randomness',
)


class _Stage(NamedTuple):
    folder: Path
    settings: list[dict]  #: Its own, after those of the stages that it builds on.
    finished: Callable[[], bool]
    run: Callable[[], Any]


def _settings(config: Config) -> dict[str, Any]:
    """The decisive settings as plain JSON, without the places of files, which may move."""
    values = {key: config.to_dict().get(key) for key in _DECISIVE}
    values['recluster'] = config.to_dict().get('default_hooks', {}).get('recluster')
    return json.loads(
        json.dumps(values, default=str),
        object_hook=lambda part: {
            k: v for k, v in part.items() if k not in ('data_root', 'cache_dir')
        },
    )


def _training(config: Config, earlier: list[dict], start: Config | None = None) -> _Stage:
    """A stage that trains ``config``, from the last checkpoint of the run ``start``."""
    folder = Path(config.work_dir)

    def finished() -> bool:
        last = last_checkpoint(folder)
        if not last or read_tensor_file(last)['meta']['epoch'] < config.train_cfg.max_epochs:
            return False
        return not config.get('val_dataloader') or (folder / METRICS_FILE).exists()

    def run() -> None:
        if start:
            config.load_from = str(last_checkpoint(start.work_dir))
        train(config, resume=True)

    return _Stage(folder, [*earlier, _settings(config)], finished, run)


def _plan(
    config: Config, folder: Path, data_root: StrPath | None, source_root: StrPath | None
) -> dict[str, _Stage]:
    def stage_config(name: str, subfolder: str) -> Config:
        changes = dict(config.stages[name])
        path, changes['launcher'] = changes.pop('config'), config.get('launcher', 'none')
        root = source_root or data_root
        cache_dir = config.train_dataloader.dataset.dataset.get('cache_dir')
        return load_config(
            path, data_root=root, cache_dir=cache_dir, work_dir=folder / subfolder, options=changes
        )

    stages: dict[str, _Stage] = {}
    translating = bool(config.stages.get('spgan'))
    source = stage_config('source', 'source_translated' if translating else 'source_plain')
    # Scoring the source model on the target measures direct transfer.
    for key in ('val_dataloader', 'val_evaluator', 'val_cfg'):
        source[key] = deepcopy(config.get(key))
    earlier: list[dict] = []
    if translating:
        spgan, images = stage_config('spgan', 'spgan'), folder / 'translated'
        target = config.train_dataloader.dataset.dataset
        spgan.train_dataloader.dataset.target.data_root = target.get('data_root', 'data')
        stages['spgan'] = _training(spgan, [])
        earlier = stages['spgan'].settings

        def run_translation() -> None:
            if is_main_process():
                remove_drafts(folder, images.name)
                translate(spgan, str(last_checkpoint(spgan.work_dir)), images)

        stages['translate'] = _Stage(images, earlier, (images / SHEET).exists, run_translation)
        kept = {
            k: v for k, v in source.train_dataloader.dataset.items() if k in ('size', 'cache_dir')
        }
        source.train_dataloader.dataset = {'type': 'Benchmark', 'data_root': str(images), **kept}
    stages['source'] = _training(source, earlier)
    stages['adapt'] = _training(deepcopy(config), stages['source'].settings, start=source)
    return stages


def _is_finished(name: str, stage: _Stage) -> bool:
    """The first process's answer. What other settings have produced is never taken over."""

    def look() -> bool:
        record = stage.folder / _SETTINGS_FILE
        begun = stage.finished() or last_checkpoint(stage.folder)
        if begun and record.exists() and json.loads(record.read_bytes()) != stage.settings:
            raise InputError(
                f'{stage.folder} holds the {name} stage of other settings. Remove it, or give '
                f'another {"--work-dir" if name == "adapt" else "--stages-dir"}.'
            )
        return stage.finished()

    return from_main(look)


def _run(stage: _Stage, resumable: bool) -> None:
    def note_settings() -> None:
        if is_main_process():
            write_text(stage.folder / _SETTINGS_FILE, json.dumps(stage.settings, indent=1))

    if resumable:  # Translation needs an empty folder, and is never half done.
        note_settings()
    stage.run()
    note_settings()
    barrier()


def run_stages(
    config: Config,
    only: str | None = None,
    stages_dir: StrPath | None = None,
    data_root: StrPath | None = None,
    source_root: StrPath | None = None,
) -> None:
    """Run each unfinished stage, continuing one that was interrupted.

    Args:
        config: The adaptation's config. Its ``stages`` names the ``spgan`` and ``source``
            configs under ``config``; other keys there change them.
        only: ``'spgan'``, ``'translate'``, ``'source'`` or ``'adapt'``, to run just that stage.
        stages_dir: Where the stages before adaptation go, by default ``WORK_DIR/stages``.
        data_root: The folder above the source set.
        source_root: The source set's folder, if it is elsewhere.
    """
    if not config.get('stages'):
        raise InputError(f"{config.filename} has no 'stages'. Run it with `mmreid-ltcr train`.")
    start_process_group(config.get('launcher', 'none'))
    stages = _plan(
        config, Path(stages_dir or Path(config.work_dir, 'stages')), data_root, source_root
    )
    names = list(stages)
    if only and only not in stages:
        raise InputError(f'This config has no stage {only!r}. It has {", ".join(names)}.')
    if (
        only
        and (place := names.index(only))
        and not _is_finished(last := names[place - 1], stages[last])
    ):
        raise InputError(
            f'The {only} stage needs {stages[last].folder}, which is not finished. Make it '
            f'with `mmreid-ltcr smcc {config.filename} --stage {last}` and the same options.'
        )
    for name in [only] if only else names:
        if _is_finished(name, stages[name]):
            print_log(f'Skipping the {name} stage: {stages[name].folder} is finished', 'current')
        else:
            _run(stages[name], resumable=name != 'translate')
