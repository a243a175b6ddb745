"""Embeds and clusters the training set before each epoch."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from mmengine.dataset import Compose
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner
from torch import Tensor

from ..clustering import LooseTightLabeler, PseudoLabels, StableMedianLabeler
from ..clustering.appearance import (
    ClothesPrior,
    describe_background,
    describe_clothes,
    group_scenes,
)
from ..clustering.radius import is_degenerate
from ..clustering.tracks import label_tracks
from ..datasets import CredibleSampleDataset
from ..datasets.base import column, has_pipeline
from ..errors import InputError, check_count
from ..evaluation import summarise_labels
from ..models.batch import send
from ..models.neck import Whitening
from ..registry import HOOKS, LABELERS
from ..storage import records
from .embedding import Rows, ThroughPipeline, embed_dataset, map_dataset
from .launch import from_main
from .state import CORRECTION, ROUND, Round, bare_model

LABELERS.register_module(module=LooseTightLabeler)
LABELERS.register_module(module=StableMedianLabeler)


@HOOKS.register_module()
class ReclusterHook(Hook):
    """Gives a ``CredibleSampleDataset`` new pseudo-labels before each epoch.

    All processes embed, and the first one clusters. The result is published for the other hooks,
    logged, and written to ``WORK_DIR/records``. Samples that share a ``track_id`` are clustered
    as one. A ``Whitening`` in the model is fitted to the clusters; they are found without it.

    Args:
        labeler: A config from the ``LABELERS`` registry, or any function
            ``labeler(features, camera_ids, correction)`` that returns ``PseudoLabels``.
        clothes_prior: Arguments of ``ClothesPrior``, even none, add it to what the labeler sees.
        scenes: A set without camera ids is grouped by background into at most this many scenes,
            which the labeler, the losses and the sampler then take for cameras.
        pipeline: Transforms without augmentation. Needed when the wrapped set has a pipeline.
        batch_size: Images embedded at once on each process.
        num_workers: Processes that run ``pipeline``.
    """

    priority = 'ABOVE_NORMAL'  # Before IterTimerHook, which would count clustering as data time.

    def __init__(
        self,
        labeler: dict | Callable[..., PseudoLabels] | None = None,
        clothes_prior: dict | None = None,
        scenes: int = 0,
        pipeline: Sequence[dict] | None = None,
        batch_size: int = 64,
        num_workers: int = 0,
    ) -> None:
        labeler = labeler or LooseTightLabeler()
        self.labeler = _build(labeler) if isinstance(labeler, dict) else labeler
        self.prior = None if clothes_prior is None else ClothesPrior(**clothes_prior)
        self.scenes = check_count('scenes', scenes, 0)
        self.pipeline = Compose(pipeline) if pipeline else None
        self.batch_size = check_count('batch_size', batch_size)
        self.num_workers = check_count('num_workers', num_workers, 0)

    def before_train(self, runner: Runner) -> None:
        wrapper = runner.train_dataloader.dataset
        if not isinstance(wrapper, CredibleSampleDataset):
            raise InputError(
                f'ReclusterHook cannot relabel a {type(wrapper).__name__}. Wrap it: '
                "dataset=dict(type='mmreid_ltcr.CredibleSampleDataset', dataset=...)."
            )
        if not isinstance(runner.train_loop, EpochBasedTrainLoop):
            raise InputError('ReclusterHook works between epochs. Set by_epoch=True in train_cfg.')
        self._wrapper, self._images = wrapper, wrapper.dataset
        if self.pipeline:
            self._images = ThroughPipeline(wrapper.dataset, self.pipeline)
        elif has_pipeline(wrapper.dataset):
            raise InputError(
                'The training set has a pipeline, which may augment. Give ReclusterHook a '
                'pipeline without augmentation, usually the test pipeline.'
            )
        self._person_ids = column(wrapper.dataset, 'gt_label')
        self._tracks = column(wrapper.dataset, 'track_id')
        if self.prior:
            clothes = self._describe(runner, describe_clothes)
            if is_main_process():
                self.prior.fit(clothes)
        if self.scenes and not wrapper.knows_cameras:
            backgrounds = self._describe(runner, describe_background)
            wrapper.cameras = from_main(lambda: group_scenes(backgrounds, self.scenes))
            count = wrapper.cameras.max() + 1
            runner.logger.info(f'No camera ids: {count} scene(s), found by background, stand in')

    def _describe(self, runner: Runner, describe: Callable[[Tensor], Tensor]) -> Tensor:
        device = next(runner.model.parameters()).device
        return map_dataset(
            lambda inputs: describe(send(torch.stack(inputs), device)),
            self._images,
            self.batch_size,
            self.num_workers,
        )

    def before_train_epoch(self, runner: Runner) -> None:
        start = time.perf_counter()
        model = bare_model(runner)
        whitenings = [module for module in model.modules() if isinstance(module, Whitening)]
        for whitening in whitenings:
            whitening.reset()
        inputs = self._images if self._wrapper.maps is None else Rows(self._wrapper.maps)
        features = embed_dataset(model, inputs, self.batch_size, self.num_workers)
        pseudo = from_main(lambda: self._label(runner, features, time.perf_counter() - start))
        self._wrapper.relabel(pseudo)
        for whitening in whitenings:
            whitening.fit(features, torch.tensor(pseudo.labels, device=features.device).long())
        published = Round(pseudo, features, self._wrapper.cameras)
        runner.message_hub.update_info(ROUND, published, resumed=False)

    def _label(self, runner: Runner, features: Tensor, embedding_time: float) -> PseudoLabels:
        start = time.perf_counter()
        correction = runner.message_hub.get_info(CORRECTION)
        if self.prior:
            features = self.prior.mix(features, runner.epoch)
        arguments = features, self._wrapper.cameras, correction
        if self._tracks.max() >= 0:
            pseudo = label_tracks(self.labeler, *arguments, self._tracks)
        else:
            pseudo = self.labeler(*arguments)
        if not isinstance(pseudo, PseudoLabels) or len(pseudo.labels) != len(features):
            raise InputError(f'A labeler must return PseudoLabels for all {len(features)} samples.')
        summary = summarise_labels(pseudo, self._person_ids)
        figures = '  '.join(f'{name}: {round(value, 3)}' for name, value in summary.items())
        runner.logger.info(
            f'Epoch(label) [{runner.epoch + 1}]  {figures}  embedding: {embedding_time:.1f} s  '
            f'clustering: {time.perf_counter() - start:.1f} s'
        )
        self._record(runner, pseudo, summary)
        return _trainable(runner, pseudo)

    def _record(self, runner: Runner, pseudo: PseudoLabels, summary: dict[str, float]) -> None:
        if runner.message_hub.get_info(ROUND) is None:
            records.write_image_list(runner.work_dir, self._wrapper.column('img_path').tolist())
        arrays: dict[str, np.ndarray] = pseudo.arrays()
        if pseudo.correction:
            arrays |= {f'correction_{k}': v for k, v in vars(pseudo.correction).items()}
        records.write_record(runner.work_dir, runner.epoch + 1, arrays, summary)
        scalars = {f'labels/{name}': value for name, value in summary.items()}
        runner.visualizer.add_scalars(scalars, step=runner.epoch + 1)


def _build(config: dict) -> Callable[..., PseudoLabels]:
    """Not ``LABELERS.build``, which looks for a registry of labelers in the default scope."""
    arguments = {key: value for key, value in config.items() if key != '_scope_'}
    name = arguments.pop('type', 'LooseTightLabeler')
    kind = LABELERS.get(name) if isinstance(name, str) else name
    if kind is None:
        raise InputError(
            f'There is no labeler {name!r}. Use one of {", ".join(LABELERS.module_dict)}, or '
            'register yours in LABELERS and list its module in custom_imports.'
        )
    return kind(**arguments)


def _trainable(runner: Runner, pseudo: PseudoLabels) -> PseudoLabels:
    """``pseudo`` if an epoch can train on it, with a warning where it is poor."""
    if pseudo.num_clusters < 2:
        raise InputError(
            f'Epoch {runner.epoch + 1} has nothing to train on: the {len(pseudo.labels)} images '
            f'form {pseudo.num_clusters} cluster(s), and training needs two. {pseudo.advice}'
        )
    if is_degenerate(pseudo.labels):
        runner.logger.warning(f'One cluster holds most of the images. {pseudo.advice}')
    if pseudo.for_training().num_clusters < 2:
        runner.logger.warning(
            'Under two clusters have a credible sample, so this epoch trains on all clustered '
            "samples. Lower the labeler's credibility.kcp_threshold."
        )
        return replace(pseudo, credible=None)
    return pseudo
