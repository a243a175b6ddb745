"""Weights in the format of torch before 1.6, as most published Re-ID models are.

Since 2.16 torch opens these only by running their pickle. Here the pickle yields nothing but
containers and inert records, and the tensors are made from those afterwards.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import torch
from torch import Tensor

_MAGIC = 0x1950A86A20F9469CFC6C
_DTYPES = {
    'DoubleStorage': torch.float64,
    'FloatStorage': torch.float32,
    'HalfStorage': torch.float16,
    'BFloat16Storage': torch.bfloat16,
    'LongStorage': torch.int64,
    'IntStorage': torch.int32,
    'ByteStorage': torch.uint8,
    'BoolStorage': torch.bool,
}


class _View(NamedTuple):
    key: str
    size: tuple[int, ...]
    stride: tuple[int, ...]
    offset: int


class _Ignored(dict):
    """Stands for any other object, such as a score in NumPy's type or a run's arguments."""

    def __init__(self, *_: Any) -> None:
        super().__init__()

    def __setstate__(self, _: Any) -> None:
        pass


class _Reader(pickle.Unpickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, encoding='latin1')
        self.dtypes: dict[str, torch.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case 'collections', 'OrderedDict':
                return OrderedDict
            case 'torch._utils', '_rebuild_tensor_v2':
                return lambda key, offset, size, stride, *_: _View(key, size, stride, offset)
            case 'torch._utils', '_rebuild_parameter':
                return lambda view, *_: view
            case 'torch', _ if name in _DTYPES:
                return name
        return type('Ignored', (_Ignored,), {})  # A new class, since a pickle can change it.

    def persistent_load(self, stored: tuple) -> str:
        _, kind, key, *_ = stored
        self.dtypes[key] = _DTYPES[kind]
        return key


def _read_storage(file: BinaryIO, dtype: torch.dtype) -> Tensor:
    storage = torch.empty(int.from_bytes(file.read(8), 'little'), dtype=dtype)
    if file.readinto(storage.view(torch.uint8).numpy()) != storage.nbytes:  # type: ignore[attr-defined]
        raise EOFError
    return storage


def _with_tensors(value: Any, storages: dict[str, Tensor]) -> Any:
    if isinstance(value, _View):
        return storages[value.key].as_strided(value.size, value.stride, value.offset)
    if isinstance(value, dict):
        return {key: _with_tensors(inner, storages) for key, inner in dict.items(value)}
    return value


def read_old_format(path: Path) -> Any:
    """The file's nested dicts of tensors. Nothing that it names is imported or called."""
    with path.open('rb') as file:
        magic, _version, _platform = (_Reader(file).load() for _ in range(3))
        if magic != _MAGIC:
            raise pickle.UnpicklingError
        content = (reader := _Reader(file)).load()
        storages = {key: _read_storage(file, reader.dtypes[key]) for key in _Reader(file).load()}
    return _with_tensors(content, storages)
