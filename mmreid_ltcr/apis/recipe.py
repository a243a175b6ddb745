"""A config for a user's own crops, chosen for their number, the first weights and the hardware."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from mmengine import Config
from mmengine.logging import print_log

from ..clustering import LooseTightLabeler
from ..clustering.tracks import spread_frames, units_of
from ..errors import InputError
from ..samples import Samples
from ..storage.atomic import StrPath, write_text
from ..storage.checkpoint import last_checkpoint
from ..storage.images import decode_blocks, sizes_of
from ..tables import format_table
from ..tables.crops import PLACE, USE_EXTRACT, list_crops
from .config import change, load_config
from .start import first_config

#: Two clusters of four are the least that can train.
MIN_IMAGES = 8


def _write_list(samples: Samples, work_dir: StrPath) -> Path:
    """List the training images in a file that is named after its content."""
    columns = {name: getattr(samples, name) for name in ('path', 'camera', 'track', 'time')}
    if (samples.frame >= 0).any():
        columns |= dict(zip(PLACE, (samples.frame, *samples.box.T)))
    text = format_table(list(columns), zip(*(values.tolist() for values in columns.values())))
    digest = hashlib.sha256(text.encode(errors='surrogateescape')).hexdigest()[:8]
    write_text(file := Path(work_dir, f'training_images_{digest}.csv').absolute(), text)
    return file


def _check_variety(samples: Samples, source: StrPath) -> None:
    seen = set()
    for path in samples.path[np.unique(units_of(samples.track), return_index=True)[1]]:
        seen.add(hashlib.sha256(Path(path).read_bytes()).digest() if Path(path).is_file() else path)
        if len(seen) >= MIN_IMAGES:
            return
    raise InputError(
        f'{source} holds {len(samples):,} image(s), of which {len(seen)} differ clearly. Training '
        f'needs at least {MIN_IMAGES}, and learns little from under a thousand. Add images.'
    )


def _check_crops(samples: Samples, source: StrPath) -> None:
    """Whole frames have few sizes, and are wide or very large."""
    sizes = sizes_of(samples.path, 16)
    framelike = all(
        width > max(height, 300) or min(width, height) >= 700 for height, width in sizes
    )
    if framelike and 0 < len(set(sizes)) <= len(sizes) // 4:
        height, width = sizes[0]
        raise InputError(f'{source} holds whole frames of {width}x{height} pixels. {USE_EXTRACT}')


def _spare_the_start(config: Config, share: float) -> None:
    """Lower the rate by ``share``, and let the clothes prior fade only that far.

    A small set is soon learnt by heart, wrong labels and all. The model then confirms its own
    clusters, which grow from round to round, and it forgets what it knew.
    """
    config.optim_wrapper.optimizer.lr *= share
    prior = config.default_hooks.recluster.clothes_prior
    prior.end += (1 - share) * (prior.start - prior.end)


def _fit(config: Config, samples: Samples) -> None:
    """Fit an epoch's length, the rate and the neighbourhoods to the number of images."""
    tracks = int(units_of(samples.track).max()) + 1
    sampler, labeler = config.train_dataloader.sampler, config.default_hooks.recluster.labeler
    passes = config.pop('passes', 1)
    if enough := config.pop('images_for_ten_passes', None):
        share = (len(samples) / enough) ** 2 * 10 / (passes * config.train_cfg.max_epochs)
        _spare_the_start(config, float(np.clip(share, 0.05, 1)))
    steps = int(passes * len(samples)) // (sampler.identities * sampler.instances)
    sampler.iterations = int(np.clip(min(steps, tracks // 32), 10, sampler.iterations))
    if labeler.type == 'LooseTightLabeler':
        labeler.update(LooseTightLabeler.sizes_for(tracks, labeler.k1))


def _earlier_config(resume: bool | StrPath, work_dir: StrPath) -> Path | None:
    """The config of the run that is to be resumed."""
    checkpoint = last_checkpoint(work_dir) if resume is True else resume or None
    if not checkpoint:
        return None
    written = (path if (path := Path(checkpoint)).is_dir() else path.parent).glob('own_images_*.py')
    return max(written, key=lambda file: (len(file.name), file.stat().st_mtime), default=None)


def _resumed(file: Path, work_dir: StrPath, weights: str | None, quick: bool) -> Config:
    config = load_config(file, work_dir=work_dir)
    if config.pop('resume', False):  # The dump of a run that was itself resumed.
        config.load_from = None
    if quick and not config.model.get('frozen_trunk'):
        raise InputError('The run did not start with --quick. Leave out that, or --resume.')
    if weights and config.get('load_from'):
        config.load_from = weights
    elif weights:
        config.model.backbone.weights = weights
    return Config(config.to_dict(), cfg_text=' ', filename=file.name.replace('_used', ''))


def _is_thinned_from(listed: str, found: Samples) -> bool:
    """Whether ``listed`` is a list without times, whose rows were chosen by their pixels."""
    if not Path(listed).is_file() or not Path(listed).read_bytes().startswith(
        b'path,camera,track\n'
    ):
        return False
    paths = set(list_crops(listed).samples.path)
    return paths <= set(found.path)


def config_for_images(
    source: StrPath,
    work_dir: StrPath,
    *,
    epochs: int | None = None,
    cameras: str | None = None,
    weights: str | None = None,
    cache_dir: StrPath | None = None,
    quick: bool = False,
    resume: bool | StrPath = False,
) -> Config:
    """The ``ltcr_plus`` config that ``train`` can run on these images, without labels.

    It thins out video tracks, and lists the images that are left in ``work_dir``.

    Args:
        source: A folder or a CSV file; see ``list_crops``.
        work_dir: Where the run goes.
        epochs: By default 20 on a CPU and 50 on a GPU, or 4 if ``quick``.
        cameras: See ``list_crops``.
        weights: One of our checkpoints, or published weights. By default an OSNet from the hub.
        cache_dir: See ``ReIDDataset``.
        quick: Whether only the last stage trains, on maps that the trunk makes once.
        resume: As for ``train``. A resumed run keeps its own recipe.
    """
    found = list_crops(source, cameras, 'train').samples
    samples = found.take(spread_frames(found.track, found.time))
    for _ in decode_blocks(samples.path.tolist(), (1, 1)):  # Names broken files before a download.
        pass
    _check_crops(found, source)
    _check_variety(found, source)
    tracks = len(np.unique(samples.track[samples.track >= 0]))
    print_log(f'{len(found):,} images, {tracks:,} tracks; training on {len(samples):,}', 'current')
    if earlier := _earlier_config(resume, work_dir):
        config = _resumed(earlier, work_dir, weights, quick)
    else:
        _fit(config := first_config(work_dir, weights, quick), samples)
    dataset: Any = config.train_dataloader.dataset.dataset
    if not (earlier and _is_thinned_from(dataset.source, found)):
        dataset.source = str(_write_list(samples, work_dir))
    dataset.cache_dir = cache_dir and str(cache_dir)
    change(config, {} if epochs is None else {'train_cfg.max_epochs': epochs})
    return config
