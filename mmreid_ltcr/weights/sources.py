"""Finding a file of weights, on disk or on the Hugging Face hub."""

import os
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..storage.atomic import StrPath
from ..storage.checkpoint import existing_file
from ..storage.site import START, read_verdict

HUB_PREFIX = 'hf-hub:'
_OSNET = 'kaiyangzhou/osnet/osnet_{}.pth@a5c5cc037c24235cda3b21085b93ad77c9616224'
_RECIPE = 'combineall_256x128_amsgrad_ep150_stp60_lr0.0015_b64_fb10_softmax_labelsmooth_flip_jitter'
_AIN_RECIPE = '256x128_amsgrad_ep50_lr0.0015_coslr_b64_fb10_softmax_labsmth_flip_jitter'
#: Short names, as in ``hf-hub:osnet_x0_25``, for the OSNets that their author trained on MSMT17.
PERSON_MODELS = {
    f'osnet_{name}': _OSNET.format(f'{name}_msmt17_{_AIN_RECIPE if "ain" in name else _RECIPE}')
    for name in ('x0_25', 'x0_5', 'x0_75', 'x1_0', 'ibn_x1_0', 'ain_x1_0')
}


class DownloadError(InputError):
    """Weights that the hub did not give."""


@cache
def _download(name: str) -> Path:
    """Fetch ``owner/repository[/file][@revision]``."""
    from huggingface_hub import hf_hub_download

    place, _, revision = PERSON_MODELS.get(name, name).partition('@')
    repository, file = '/'.join(place.split('/')[:2]), '/'.join(place.split('/')[2:])
    try:
        path = hf_hub_download(repository, file or 'model.safetensors', revision=revision or None)
    except Exception as error:  # The hub client passes on the errors of its HTTP library.
        raise DownloadError(
            f'The weights {name} could not be fetched from huggingface.co '
            f'({type(error).__name__}). Check the name and the network, or download '
            f'{file or "model.safetensors"} elsewhere and pass the file with --weights.'
        ) from error
    if not file:
        with suppress(Exception):  # timm states the mean and std there. Others have no such file.
            hf_hub_download(repository, 'config.json', revision=revision or None)
    return Path(path)


def locate_weights(source: StrPath) -> Path:
    """The file that a path, a work dir or ``'hf-hub:<name>'`` stands for, fetched if need be."""
    if (name := os.fspath(source)).startswith(HUB_PREFIX):
        return _download(name.removeprefix(HUB_PREFIX))
    folder = Path(source).expanduser()
    if folder.is_dir() and (verdict := read_verdict(folder)) and verdict['word'] == 'worse':
        warnings.warn(
            f'Training made the model in {source} worse, so the folder stands for the model that '
            f'it started from. For the trained one, name {folder / verdict["checkpoint"]}.',
            stacklevel=2,
        )
        return existing_file(folder / START)
    return existing_file(source)
