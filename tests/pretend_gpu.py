"""A GPU for machines without one. Tensors compute on the CPU, and say that they are on the device.

What a real device refuses fails here too: mixing devices, ``numpy()``, and float64 on Apple's.
Each time that the host would wait for the device is noted.
"""

import traceback
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

_READS = {'item', 'tolist', '__bool__', '__int__', '__float__', '__index__', '__format__'}
_READS |= {'nonzero', 'bincount', 'unique', 'masked_select', 'equal'}
_MAY_MIX = {'copy_', '__set__', '_has_compatible_shallow_copy_type', 'type_as', 'is_same_size'}


def _tensors(content):
    return [leaf for leaf in tree_leaves(content) if isinstance(leaf, Tensor)]


def _is_there(tensor):
    return getattr(tensor.untyped_storage(), 'on_pretended_gpu', False)


def _mark(content):
    for tensor in _tensors(content):
        tensor.untyped_storage().on_pretended_gpu = True
    return content


class PretendedGpu(TorchFunctionMode):
    def __init__(self, kind):
        super().__init__()
        self.device = torch.device(kind, 0)
        #: The source line of each wait.
        self.waits = []

    def _wait(self):
        frames = [frame for frame in traceback.extract_stack() if '/mm' in frame.filename]
        self.waits.append(frames[-1].line if frames else '')

    def _arrived(self, content):
        if self.device.type == 'mps' and any(t.dtype == torch.float64 for t in _tensors(content)):
            raise TypeError("Apple's GPUs have no float64")
        return _mark(content)

    def _move(self, tensor, device, dtype, non_blocking, layout=None, copy=False):
        was = _is_there(tensor)
        goes = was if device is None else device.type != 'cpu'
        if was != goes and not non_blocking:
            self._wait()
        layout = layout or torch.preserve_format
        moved = tensor.to(dtype or tensor.dtype, copy=copy or was != goes, memory_format=layout)
        return self._arrived(moved) if goes else moved

    def _property(self, func, tensor):
        name, there = func.__self__.__name__, _is_there(tensor)
        answers = {'device': self.device, 'is_cpu': False, f'is_{self.device.type}': True}
        if there and name in answers:
            return answers[name]
        return _mark(func(tensor)) if there else func(tensor)

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, dict(kwargs or {})
        if name == '__get__':
            return self._property(func, args[0])
        if name == 'pin_memory':
            return args[0]
        if name in ('cpu', 'cuda'):
            return self._move(args[0], torch.device(name), None, False)
        if name == 'to':
            copy = kwargs.pop('copy', False)
            device, *rest = torch._C._nn._parse_to(*args[1:], **kwargs)
            if len(args) > 1 and isinstance(args[1], Tensor) and _is_there(args[1]):
                device = self.device
            return self._move(args[0], device, *rest, copy)
        given = _tensors((args, kwargs))
        there = any(map(_is_there, given))
        if kwargs.get('device') is not None:
            goes = torch.device(kwargs['device']).type != 'cpu'
            made = func(*args, **kwargs | {'device': 'cpu'})
            if name in ('tensor', 'as_tensor', 'asarray') and goes != there:
                self._wait()
                made = made.clone()
            return self._arrived(made) if goes else made
        if not there:
            return func(*args, **kwargs)
        self._check(name, given)
        result = func(*args, **kwargs)
        return result if name in _MAY_MIX and not _is_there(given[0]) else self._arrived(result)

    def _check(self, name, given):
        on_host = [tensor for tensor in given if tensor.ndim and not _is_there(tensor)]
        if name in ('numpy', '__array__'):
            raise TypeError('A tensor on a GPU cannot become an array')
        if name in ('__getitem__', '__setitem__') and _is_there(given[0]):
            if on_host or any(index.dtype == torch.bool for index in given[1:]):
                self._wait()
        elif on_host and name not in _MAY_MIX:
            raise RuntimeError(f'{name} mixes a GPU with the CPU')
        elif name in _READS or (on_host and name == 'copy_'):
            self._wait()


@contextmanager
def pretend_gpu(monkeypatch, kind='cuda', capability=(8, 0), gibibytes=80):
    """Make torch and mmengine find one GPU of that ``kind``, ``'cuda'`` or ``'mps'``."""
    answers = {
        'torch.cuda.get_device_capability': capability,
        'torch.cuda.mem_get_info': (gibibytes * 2**30,) * 2,
        'torch.mps.recommended_max_memory': gibibytes * 2**30,
        'torch.cuda.current_device': 0,
        'torch.cuda.is_bf16_supported': True,
        'torch.cuda.set_device': None,
        'torch.optim.Optimizer._accelerator_graph_capture_health_check': None,
        'mmengine.optim.optimizer.amp_optimizer_wrapper.is_cuda_available': kind == 'cuda',
    }
    for name, answer in answers.items():
        monkeypatch.setattr(name, lambda *_, answer=answer, **__: answer, raising=False)
    monkeypatch.setattr('mmengine.device.utils.DEVICE', kind)
    load = torch.load

    def load_there(file, map_location=None, **options):
        content = load(file, 'cpu', **options)
        if str(map_location).startswith(kind):
            return tree_map_only(Tensor, lambda tensor: tensor.to(kind), content)
        return content

    monkeypatch.setattr(torch, 'load', load_there)
    with PretendedGpu(kind) as gpu:
        yield gpu
