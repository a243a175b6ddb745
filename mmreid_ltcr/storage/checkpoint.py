"""Opening weight files and checkpoints as data, and the stamp that marks a checkpoint as ours."""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from ..compat import allow_plain_data
from ..errors import InputError
from .atomic import StrPath
from .old_format import read_old_format

FORMAT_VERSION = 2
LAST_CHECKPOINT = 'last_checkpoint'
_STAMP = 'mmreid_ltcr'


def last_checkpoint(work_dir: StrPath) -> Path | None:
    """The newest whole checkpoint of a run, also after its folder has been moved or copied."""
    pointer = Path(work_dir, LAST_CHECKPOINT)
    if not pointer.is_file():
        return None
    named = Path(os.fsdecode(pointer.read_bytes().strip().replace(b'\0', b'')))
    if (beside := pointer.with_name(named.name or '-')).is_file():
        return beside
    # The hook's out_dir may be elsewhere. A folder with a pointer of its own is another run.
    if named.is_file() and not named.with_name(LAST_CHECKPOINT).exists():
        return named
    raise InputError(
        f'{pointer} names no checkpoint in its folder. Give one by name, as {work_dir}/epoch_N.pth.'
    )


def existing_file(path: StrPath) -> Path:
    """The file at ``path``. A work dir stands for its last checkpoint."""
    file = Path(path).expanduser()
    file = last_checkpoint(file) or file
    if not file.is_file():
        raise InputError(
            f'There is no file {file}. Check the path of the checkpoint, or give the weights with '
            '--weights.'
        )
    return file


def _check_sums(file: Path) -> None:
    """torch stores a checksum for each tensor, unless told not to, and never looks at it."""
    with zipfile.ZipFile(file) as archive:
        if any(part.CRC for part in archive.infolist()) and archive.testzip():
            raise zipfile.BadZipFile


def read_tensor_file(path: StrPath) -> dict[str, Any]:
    """The content of a ``.pth`` or ``.safetensors`` file. No code stored in it runs."""
    file = existing_file(path)
    if torch.__version__ < '2.10' and file.suffix != '.safetensors':
        raise InputError(
            f'torch {torch.__version__} can run code that hides in a checkpoint (CVE-2026-24747), '
            f'so {file} was not opened. Install torch 2.10 or newer.'
        )
    allow_plain_data()
    try:
        if file.suffix == '.safetensors':
            return load_file(file)
        if zipfile.is_zipfile(file):
            _check_sums(file)
            content = torch.load(file, 'cpu', weights_only=True, mmap=True)
        else:
            content = read_old_format(file)
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            f'{file} is truncated, damaged, or holds more than tensors and plain data '
            f'({type(error).__name__}). Copy or download it again.'
        ) from error
    if not isinstance(content, dict):
        raise InputError(f'{file} holds a {type(content).__name__}, not a dict of weights.')
    return content


def stamp(checkpoint: dict[str, Any], description: dict[str, Any] | None, **facts: Any) -> None:
    """Add the format version, the JSON description of the model, and other plain ``facts``."""
    text = json.dumps(description)
    checkpoint[_STAMP] = {'format_version': FORMAT_VERSION, 'description': text, **facts}


def stamped_fact(checkpoint: Mapping[str, Any], name: str) -> Any:
    """One of ``stamp``'s facts, or ``None``."""
    return checkpoint.get(_STAMP, {}).get(name)


def is_stamped(content: Mapping[str, Any]) -> bool:
    return _STAMP in content


def check_version(name: str, version: object, newest: int) -> None:
    """Refuse a file of a newer format than ``newest``."""
    if not isinstance(version, int) or version > newest:
        raise InputError(
            f'{name} has format {version!r}, and this mmreid-ltcr reads up to format {newest}. '
            'Upgrade mmreid-ltcr.'
        )


def check_format(checkpoint: Mapping[str, Any]) -> None:
    """Refuse a checkpoint of ours that has a newer format."""
    if is_stamped(checkpoint):
        stamped = checkpoint[_STAMP]
        version = stamped.get('format_version') if isinstance(stamped, dict) else None
        check_version('The checkpoint', version, FORMAT_VERSION)


def description_of(checkpoint: Mapping[str, Any]) -> dict[str, Any]:
    """The description that ``stamp`` stored."""
    check_format(checkpoint)
    try:
        description = json.loads(checkpoint[_STAMP]['description'])
    except KeyError, TypeError, ValueError, RecursionError:
        description = None
    if not isinstance(description, dict):
        raise InputError("The checkpoint's description is damaged. Copy or download it again.")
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
