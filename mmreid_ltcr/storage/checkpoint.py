"""Opening weight files and checkpoints as data, and the stamp that marks a checkpoint as ours."""

import argparse
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from ..errors import InputError
from .atomic import StrPath

FORMAT_VERSION = 1
_STAMP = 'mmreid_ltcr'


def existing_file(path: StrPath) -> Path:
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(
            f'There is no file {file}. Check the path of the checkpoint, or give the weights with '
            '--weights.'
        )
    return file


def read_tensor_file(path: StrPath) -> dict[str, Any]:
    """The content of a ``.pth`` or ``.safetensors`` file. No code stored in it runs."""
    file = existing_file(path)
    try:
        if file.suffix == '.safetensors':
            return load_file(file)
        # Self-supervised checkpoints keep their command line as a Namespace.
        with torch.serialization.safe_globals([argparse.Namespace]):
            content = torch.load(file, 'cpu', weights_only=True, mmap=zipfile.is_zipfile(file))
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            f'{file} is truncated, damaged, or holds more than tensors and plain data '
            f'({type(error).__name__}). Copy or download it again.'
        ) from error
    if not isinstance(content, dict):
        raise InputError(f'{file} holds a {type(content).__name__}, not a dict of weights.')
    return content


def stamp(checkpoint: dict[str, Any], description: dict[str, Any] | None) -> None:
    """Add the format version and the JSON description of the model."""
    checkpoint[_STAMP] = {'format_version': FORMAT_VERSION, 'description': json.dumps(description)}


def check_format(checkpoint: Mapping[str, Any]) -> None:
    """Refuse a checkpoint of a newer format."""
    stamped = checkpoint.get(_STAMP, {'format_version': FORMAT_VERSION})
    version = stamped.get('format_version') if isinstance(stamped, dict) else None
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise InputError(
            f'The checkpoint has format {version!r}, and this mmreid-ltcr reads up to format '
            f'{FORMAT_VERSION}. Upgrade mmreid-ltcr.'
        )


def description_of(checkpoint: Mapping[str, Any]) -> dict[str, Any]:
    """The description that ``stamp`` stored."""
    check_format(checkpoint)
    try:
        description = json.loads(checkpoint[_STAMP]['description'])
    except (KeyError, TypeError, ValueError, RecursionError):
        description = None
    if not isinstance(description, dict):
        raise InputError(
            'The checkpoint does not describe a Re-ID model. Use one that ReIDCheckpointHook '
            "saved while training a model with a 'backbone'."
        )
    return description


def check_match(expected: Mapping[str, Tensor], found: Mapping[str, Tensor], remedy: str) -> None:
    """Refuse weights unless they have exactly the expected names and shapes."""
    counter = 'num_batches_tracked'  # Older files lack it, and nothing reads it.
    faults = {
        'missing': [name for name in expected if name not in found and counter not in name],
        'unexpected': [name for name in found if name not in expected],
        'of another shape': [
            name
            for name, tensor in expected.items()
            if name in found and getattr(found[name], 'shape', None) != tensor.shape
        ],
    }
    if listed := [
        f'{len(names)} {fault} ({names[0]}, ...)' for fault, names in faults.items() if names
    ]:
        raise InputError(f'The weights do not match the model: {", ".join(listed)}. {remedy}')
