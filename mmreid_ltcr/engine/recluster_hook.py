"""Embeds and clusters the training set before each epoch."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from mmengine.dataset import Compose
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner
from torch import Tensor

from ..clustering import PseudoLabels
from ..clustering.radius import is_degenerate
from ..datasets import CredibleSampleDataset
from ..datasets.base import column, has_pipeline
from ..errors import InputError, check_count
from ..evaluation import summarise_labels
from ..labelling import Round
from ..models.batch import send
from ..models.neck import Whitening
from ..registry import HOOKS
from ..storage import records
from .correction_hook import CorrectionMatrixHook
from .embedding import Rows, ThroughPipeline, embed_dataset, map_dataset
from .launch import from_main
from .stages import build_labelling
from .state import ROUND, bare_model


@HOOKS.register_module()
class ReclusterHook(Hook):
    """Gives a ``CredibleSampleDataset`` new pseudo-labels before each epoch.

    All processes embed, and the first one runs a ``Labelling``. Its ``Round`` is published for the
    other hooks, logged, and written to ``WORK_DIR/records``. A ``Whitening`` in the model is
    fitted to the clusters; they are found without it.

    Args:
        labeler: A config from the ``LABELERS`` registry, or any function
            ``labeler(features, camera_ids, correction)`` that returns ``PseudoLabels``.
        clothes_prior: Arguments of ``ClothesPrior``, even none, add it to what the labeler sees.
        scenes: A set without camera ids is grouped by background into at most this many scenes,
            which the labeler, the losses and the sampler then take for cameras.
        pipeline: Transforms without augmentation. Needed when the wrapped set has a pipeline.
        batch_size: Images embedded at once on each process.
        num_workers: Processes that run ``pipeline``.
        stages: Further stages by name, as configs from ``STAGES``. ``None`` switches one off.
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
        stages: Mapping[str, dict | None] | None = None,
    ) -> None:
        self.labelling = build_labelling(labeler, clothes_prior, scenes, stages or {})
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
        self.labelling.prepare(wrapper.samples, partial(self._describe, runner))
        carriers = (hook for hook in runner.hooks if isinstance(hook, CorrectionMatrixHook))
        self._carrier = next(carriers, None)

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
        features = self.embed(runner)
        labelled = from_main(lambda: self._label(runner, features, time.perf_counter() - start))
        round = replace(labelled, features=features, points=features)
        self._wrapper.relabel(round.pseudo, round.cameras)
        labels = torch.tensor(round.pseudo.for_training().labels, device=features.device)
        for whitening in whitenings:
            whitening.fit(features, labels)
        runner.message_hub.update_info(ROUND, round, resumed=False)

    def embed(self, runner: Runner) -> Tensor:
        """(N, D) unit embeddings of the training set. Every process must call it."""
        inputs = self._images if self._wrapper.maps is None else Rows(self._wrapper.maps)
        return embed_dataset(bare_model(runner), inputs, self.batch_size, self.num_workers)

    def _label(self, runner: Runner, features: Tensor, embedding_time: float) -> Round:
        """The round, without the parts that the other processes have or do not need."""
        start, correction = time.perf_counter(), self._carrier and self._carrier.correction
        round = self.labelling(features, self._wrapper.samples, runner.epoch, correction)
        if round.pseudo.correction and not self._carrier and runner.epoch == 0:
            runner.logger.warning(
                "The labeler's correction goes unused. Add a CorrectionMatrixHook, or save its "
                'time with correct=False.'
            )
        if runner.epoch == 0 and round.cameras.max() > 0 and not any(round.samples.camera):
            runner.logger.info(f'No camera ids: {round.cameras.max() + 1} scene(s) stand in')
        summary = summarise_labels(round.pseudo, self._person_ids)
        figures = '  '.join(f'{name}: {np.round(value, 3)}' for name, value in summary.items())
        runner.logger.info(
            f'Epoch(label) [{runner.epoch + 1}]  {figures}  embedding: {embedding_time:.1f} s  '
            f'clustering: {time.perf_counter() - start:.1f} s'
        )
        self._record(runner, round.pseudo, summary)
        nothing, pseudo = torch.empty(0), _trainable(runner, round.pseudo)
        return replace(round, features=nothing, points=nothing, edits=(), pseudo=pseudo)

    def _record(self, runner: Runner, pseudo: PseudoLabels, summary: dict[str, float]) -> None:
        if runner.message_hub.get_info(ROUND) is None:
            records.write_image_list(runner.work_dir, self._wrapper.samples.path.tolist())
        arrays: dict[str, np.ndarray] = pseudo.arrays()
        if pseudo.correction:
            arrays |= {f'correction_{k}': v for k, v in vars(pseudo.correction).items()}
        records.write_record(runner.work_dir, runner.epoch + 1, arrays, summary)
        scalars = {f'labels/{name}': value for name, value in summary.items()}
        runner.visualizer.add_scalars(scalars, step=runner.epoch + 1)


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
