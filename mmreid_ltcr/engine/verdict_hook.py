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
from ..evaluation.verdict import compare_models, jury_of
from ..labelling import ClothesPrior, HoldOut
from ..models import ReIDModel
from ..models.description import input_size, rebuild
from ..registry import HOOKS
from ..samples import Samples
from ..storage.atomic import atomic_path, write_text
from ..storage.checkpoint import stamp
from ..storage.images import decode_blocks, sizes_of
from ..storage.site import START, VERDICT, Site
from ..weights import read_model
from .embedding import join_rows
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
        stages = [stage for hook in hooks for stage in hook.labelling.stages]
        if not (holders := [stage for stage in stages if isinstance(stage, HoldOut)]):
            raise InputError("VerdictHook needs a HoldOut among the ReclusterHook's stages.")
        self._held = holders[0].held
        self._clothes = [s.rows.cpu().numpy() for s in stages if isinstance(s, ClothesPrior)]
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
        batches = _batches(images) if wrapper.maps is None else _rows(wrapper.maps)
        trained = _embedded(model, batches, len(images))
        starts = [self._embedded_by_start(runner)] if self._start else []
        jury = jury_of([trained, *starts, *self._clothes], round.cameras, round.samples.track)
        people = units_of(jury.people)
        checkpoint['site'] = _site(trained, wrapper.samples, self._held, people).stored()
        if not starts:
            return
        self._save_start(runner, _site(starts[0], wrapper.samples, self._held, people))
        verdict = compare_models(starts[0], trained, self._held, jury)
        facts = {'checkpoint': f'epoch_{runner.max_epochs}.pth', **verdict._asdict()}
        write_text(Path(runner.work_dir, VERDICT), json.dumps(facts, indent=2) + '\n')
        runner.logger.info(verdict.text)

    def _embedded_by_start(self, runner: Runner) -> np.ndarray:
        assert self._start
        description, images = self._start.description or {}, training_images(runner, self)
        size, resize = input_size(description), description.get('resize', 'bicubic')
        batches = _batches(images)
        if (size, resize) != (images.size, images.resize):
            batches = decode_blocks(images.column('img_path').tolist(), size, _BATCH, resize)
        device = next(runner.model.parameters()).device
        return _embedded(self._first.to(device), batches, len(images))


def _batches(images: Any) -> Iterator[np.ndarray]:
    for start in range(0, len(images), _BATCH):
        yield np.stack(
            [images[i]['inputs'] for i in range(start, min(start + _BATCH, len(images)))]
        )


def _rows(maps: np.ndarray) -> Iterator[np.ndarray]:
    return (maps[start : start + _BATCH] for start in range(0, len(maps), _BATCH))


def _embedded(model: ReIDModel, batches: Iterator[np.ndarray], count: int) -> np.ndarray:
    was_training = model.training
    model.eval()
    parts = (model.embed_pixels(torch.from_numpy(batch)).float().cpu() for batch in batches)
    rows = join_rows(parts, count).numpy()
    model.train(was_training)
    return rows


def _site(rows: np.ndarray, samples: Samples, held: np.ndarray, people: np.ndarray) -> Site:
    size = np.median(sizes_of(samples.path), axis=0).tolist()
    site = Site(thresholds=stranger_thresholds(rows, held, people), crop_size=size)
    if len(names := [name for name in dict.fromkeys(samples.camera.tolist()) if name]) < 2:
        return site
    return site._replace(cameras=names, offsets=camera_offsets(rows, samples.camera_ids()))
