"""The end of a run on a user's own images: its verdict, and what it has learnt of the site."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..clustering.tracks import units_of
from ..errors import InputError
from ..evaluation.site import camera_offsets, stranger_thresholds
from ..evaluation.verdict import compare_models
from ..labelling import HoldOut
from ..models import ReIDModel
from ..models.description import input_size, rebuild
from ..registry import HOOKS
from ..samples import Samples
from ..storage.atomic import atomic_path, write_text
from ..storage.checkpoint import stamp
from ..storage.images import decode_blocks, sizes_of
from ..storage.site import START, VERDICT, Site
from ..weights import read_model
from .recluster_hook import ReclusterHook
from .state import bare_model, current_round, training_images

_BATCH = 64


@HOOKS.register_module()
class VerdictHook(Hook):
    """Compares the last checkpoint with the run's first weights, on crops that it never trained on.

    Both get a same-person threshold and each named camera's offset. It needs a ``HoldOut`` stage.
    """

    priority = 'LOWEST'  # After the checkpoint hook has moved an earlier run away.

    @master_only
    def before_run(self, runner: Runner) -> None:
        source = runner.cfg.get('load_from') or runner.cfg.model.backbone.get('weights')
        if runner.cfg.get('resume'):
            source = Path(runner.cfg.load_from or Path(runner.work_dir, 'last')).parent / START
            source = source if source.exists() else None
        self._start = read_model(source) if source else None

    @master_only
    def before_train(self, runner: Runner) -> None:
        hooks = (hook for hook in runner.hooks if isinstance(hook, ReclusterHook))
        stages = [s for hook in hooks for s in hook.labelling.stages if isinstance(s, HoldOut)]
        if not stages:
            raise InputError("VerdictHook needs a HoldOut among the ReclusterHook's stages.")
        self._held = stages[0].held
        if self._start:
            self._first = rebuild(self._start, 'The start')
            self._save_start(runner, Site())

    def _save_start(self, runner: Runner, site: Site) -> None:
        assert self._start
        weights = {name: value.cpu() for name, value in self._first.state_dict().items()}
        stamp(content := {'state_dict': weights, 'site': site.stored()}, self._start.description)
        with atomic_path(Path(runner.work_dir, START)) as draft, draft.open('wb') as file:
            torch.save(content, file)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if runner.iter < runner.max_iters:
            return
        model, wrapper = bare_model(runner), runner.train_dataloader.dataset
        images, round = training_images(runner, self), current_round(runner, self)
        trained = _embedded(
            model, _batches(images) if wrapper.maps is None else _rows(wrapper.maps)
        )
        people = units_of(round.pseudo.labels)
        checkpoint['site'] = _site(trained, wrapper.samples, self._held, people).stored()
        if not self._start:
            return
        description = self._start.description or {}
        takes = input_size(description), description.get('resize', 'bicubic')
        decoded = decode_blocks(wrapper.samples.path.tolist(), takes[0], _BATCH, takes[1])
        first = self._first.to(next(model.parameters()).device)
        start = _embedded(
            first, _batches(images) if takes == (images.size, images.resize) else decoded
        )
        self._save_start(runner, _site(start, wrapper.samples, self._held, people))
        verdict = compare_models(start, trained, self._held, round.samples, round.cameras)
        facts = {'checkpoint': f'epoch_{runner.max_epochs}.pth', **verdict._asdict()}
        write_text(Path(runner.work_dir, VERDICT), json.dumps(facts, indent=2) + '\n')
        runner.logger.info(verdict.text)


def _batches(images: Any) -> Iterator[np.ndarray]:
    for start in range(0, len(images), _BATCH):
        yield np.stack(
            [images[i]['inputs'] for i in range(start, min(start + _BATCH, len(images)))]
        )


def _rows(maps: np.ndarray) -> Iterator[np.ndarray]:
    return (maps[start : start + _BATCH] for start in range(0, len(maps), _BATCH))


def _embedded(model: ReIDModel, batches: Iterator[np.ndarray]) -> np.ndarray:
    was_training = model.training
    model.eval()
    parts = [model.embed_pixels(torch.from_numpy(batch)).float().cpu().numpy() for batch in batches]
    model.train(was_training)
    return np.concatenate(parts)


def _site(rows: np.ndarray, samples: Samples, held: np.ndarray, people: np.ndarray) -> Site:
    size = np.median(sizes_of(samples.path), axis=0).tolist()
    site = Site(thresholds=stranger_thresholds(rows, held, people), crop_size=size)
    if len(names := [name for name in dict.fromkeys(samples.camera.tolist()) if name]) < 2:
        return site
    return site._replace(cameras=names, offsets=camera_offsets(rows, samples.camera_ids()))
