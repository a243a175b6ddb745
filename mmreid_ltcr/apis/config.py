"""A config file with the command line's changes applied."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mmengine import Config

from .. import registry  # noqa: F401  (lets a config inherit from 'package::...')
from ..compat import CONFIGS
from ..errors import InputError, check_count
from ..storage.atomic import StrPath
from ..weights import read_weights
from .written_config import follow_work_dir

LOADERS = ('train_dataloader', 'val_dataloader', 'test_dataloader')


def _find(path: StrPath) -> Path:
    """The file, or else the shipped config of that name."""
    given = Path(path)
    for candidate in (given, CONFIGS / given, CONFIGS.parent / given):
        if candidate.is_file():
            return candidate
    raise InputError(f'There is no config {path}. The shipped ones are in {CONFIGS.resolve()}.')


def innermost_datasets(dataset: dict) -> Iterator[dict]:
    """The configs of the sets that read files, inside any wrappers."""
    inside = (dataset.get(key) for key in ('dataset', 'source', 'target'))
    wrapped = [inner for inner in inside if isinstance(inner, dict)]
    wrapped += dataset.get('datasets', [])
    if not wrapped:
        yield dataset
    for inner in wrapped:
        yield from innermost_datasets(inner)


def change(config: Config, options: Mapping[str, Any]) -> None:
    """Apply ``--cfg-options``. A schedule that ended with the run follows its new length."""
    before = (config.get('train_cfg') or {}).get('max_epochs')
    labeler = ((config.get('default_hooks') or {}).get('recluster') or {}).get('labeler') or {}
    named = {key.partition('.labeler.')[2].partition('.')[0] for key in options}
    if labeler.get('type') == 'MatchingLabeler' and named - {'', 'margin', 'min_samples'}:
        labeler['type'] = 'LooseTightLabeler'  # Such as eps: it asks for a labeler with a radius.
    config.merge_from_dict(dict(options))
    after = (config.get('train_cfg') or {}).get('max_epochs')
    if before == after or not after or any(key.startswith('param_scheduler') for key in options):
        return
    check_count('max_epochs', after)
    schedulers = config.get('param_scheduler') or []
    for scheduler in schedulers if isinstance(schedulers, list) else [schedulers]:
        if scheduler.get('by_epoch', True) and scheduler.get('end') == before:
            scheduler.update(begin=scheduler.get('begin', 0) * after // before, end=after)


def take_scaling(config: Config, description: Mapping[str, Any]) -> None:
    """Set the mean, the std and the resize filter that the described weights expect."""
    if not str(config.model.get('type')).endswith('ReIDModel'):
        return
    config.merge_from_dict(
        {'model.data_preprocessor': {k: description[k] for k in ('mean', 'std')}}
    )
    for loader in filter(config.get, LOADERS):
        for dataset in innermost_datasets(config[loader].dataset):
            if dataset.get('resize', 'bicubic') != (resize := description.get('resize', 'bicubic')):
                dataset.update({} if dataset.get('pipeline') else {'resize': resize})


def _take_weights(config: Config, weights: str) -> None:
    config.model.backbone.weights = weights
    found = read_weights(weights)
    # A bare file of timm's does not tell which of its scalings it had.
    if found.description and (found.layout != "timm's ViT" or weights.startswith('hf-hub:')):
        take_scaling(config, found.description)


def load_config(
    path: StrPath,
    *,
    data_root: StrPath | None = None,
    work_dir: StrPath | None = None,
    cache_dir: StrPath | None = None,
    weights: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Config:
    """Read a config.

    Args:
        path: A file, or the name of a shipped config such as ``'ltcr/vit_msmt17.py'``.
        data_root: Replaces that of every data set.
        work_dir: By default the config's own, else ``work_dirs/<folder>_<config>``.
        cache_dir: Replaces that of every data set.
        weights: Replaces the backbone's first weights, and the mean, std and resize filter.
        options: Other changes by dotted key, as ``--cfg-options`` gives them.
    """
    file = _find(path)
    try:
        config = Config.fromfile(file)
    except (SyntaxError, ImportError, NameError, KeyError, TypeError) as error:
        cause = ' '.join(str(error.__cause__ or error).split())
        raise InputError(f'The config {path} does not load: {cause}') from error
    if 'model' not in config:
        raise InputError(f'{path} has no model. Give a whole config, not one of its bases.')
    follow_work_dir(config, file)
    folders = {'data_root': data_root, 'cache_dir': cache_dir}
    for loader in filter(config.get, LOADERS):
        for dataset in innermost_datasets(config[loader].dataset):
            dataset.update({name: str(folder) for name, folder in folders.items() if folder})
    if weights is not None:
        if 'weights' not in config.model.get('backbone', {}):
            raise InputError(
                f"--weights needs a backbone with a 'weights' argument; {path} has none."
            )
        _take_weights(config, str(weights))
    change(config, options or {})
    default = Path('work_dirs', f'{file.absolute().parent.name}_{file.stem}')
    config.work_dir = str(work_dir or config.get('work_dir') or default)
    return config
