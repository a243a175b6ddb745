"""Running a network in ONNX Runtime, which folds BatchNorm and keeps small maps in the cache.

The graph is recorded from one call of the network's own ``forward``. That takes a tenth of a
second, where torch's exporter takes several, but knows only the operations of OSNet and our neck.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..hardware import map_blocks

#: An ONNX operator, its inputs and its attributes.
Node = tuple[str, list[Any], dict[str, Any]]


def _pair(value: Any) -> list[int]:
    return [value, value] if isinstance(value, int) else list(value)


def _conv(x: Any, weight: Any, bias: Any, stride: Any, pad: Any, _: Any, groups: int) -> Node:
    shape = {'strides': _pair(stride), 'pads': 2 * _pair(pad), 'group': groups}
    return 'Conv', [x, weight, bias], shape


def _pool(kind: str) -> Callable[..., Node]:
    def node(x: Any, size: int, stride: int, padding: int, *_: Any, **__: Any) -> Node:
        shape = {'kernel_shape': _pair(size), 'strides': _pair(stride), 'pads': 2 * _pair(padding)}
        return kind, [x], shape

    return node


def _batch_norm(x: Any, mean: Any, variance: Any, weight: Any, bias: Any, **rest: Any) -> Node:
    return 'BatchNormalization', [x, weight, bias, mean, variance], {'epsilon': rest['eps']}


def _instance_norm(x: Any, *, weight: Any, bias: Any, eps: float, **_: Any) -> Node:
    return 'InstanceNormalization', [x, weight, bias], {'epsilon': eps}


def _mean(x: Any, dim: Any, keepdim: bool = False) -> Node:
    """Over the height and the width."""
    return (
        ('GlobalAveragePool', [x], {})
        if keepdim
        else ('ReduceMean', [x], {'axes': dim, 'keepdims': 0})
    )


def _flip(x: Any, axis: int) -> Node:
    return 'Slice', [x, *(np.array([n]) for n in (-1, -(2**62), axis, -1))], {}


def _plain(kind: str) -> Callable[..., Node]:
    return lambda *inputs: (kind, list(inputs), {})


_SAME_ARGUMENTS = ('Add', 'Sub', 'Mul', 'Div', 'Pow', 'Exp', 'Log', 'Relu', 'Sigmoid', 'MatMul')
#: By torch's name for an operation: from its arguments to the node.
_NODES: dict[str, Callable[..., Node]] = {
    **{kind.lower(): _plain(kind) for kind in _SAME_ARGUMENTS},
    'clamp_min': _plain('Max'),
    'conv2d': _conv,
    'batch_norm': _batch_norm,
    'instance_norm': _instance_norm,
    'max_pool2d': _pool('MaxPool'),
    'avg_pool2d': _pool('AveragePool'),
    'mean': _mean,
    'linear': lambda x, weight, bias: ('Gemm', [x, weight, bias], {'transB': 1}),
    'linalg_vector_norm': lambda x, dim, keepdim: ('ReduceL2', [x], {'axes': [dim]}),
    'flip': _flip,
    'to': lambda x, _: ('Cast', [x], {'to': 1}),
    'contiguous': lambda x, **_: ('Identity', [x], {}),
}
#: The operations whose result may be their first argument, changed.
_IN_PLACE = ('sub_', 'mul_')


class _Recorder(TorchFunctionMode):
    """Notes a node for each operation that depends on ``given``. Other tensors are constants."""

    def __init__(self, given: Tensor) -> None:
        super().__init__()
        self.names: dict[Tensor, str] = {given: 'input'}
        self.constants: dict[str, np.ndarray] = {}
        self.nodes: list[tuple[str, list[str], str, dict[str, Any]]] = []

    def _name(self, value: Any) -> str:
        if isinstance(value, Tensor) and value in self.names:
            return self.names[value]
        if isinstance(value, Tensor):
            value = value.detach().float().numpy()
        name = f'constant_{len(self.constants)}'
        self.constants[name] = value if isinstance(value, np.ndarray) else np.array(value, 'f4')
        return name

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        follows = any(isinstance(value, Tensor) and value in self.names for value in args)
        changed = isinstance(result, Tensor) and result not in self.names
        if follows and (changed or func.__name__ in _IN_PLACE):
            kind, inputs, attributes = _NODES[func.__name__.strip('_')](*args, **kwargs or {})
            names = [self._name(value) for value in inputs if value is not None]
            self.names[result] = f'value_{len(self.nodes)}'
            self.nodes.append((kind, names, self.names[result], attributes))
        return result


def _graph(work: Callable[[Tensor], Tensor], example: Tensor) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    with torch.no_grad(), _Recorder(example) as seen:
        result = work(example)
    kind = helper.np_dtype_to_tensor_dtype(example.numpy().dtype)
    graph = helper.make_graph(
        [helper.make_node(op, inputs, [name], **rest) for op, inputs, name, rest in seen.nodes],
        'recorded',
        [helper.make_tensor_value_info('input', kind, ['batch', *example.shape[1:]])],
        [helper.make_tensor_value_info(seen.names[result], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in seen.constants.items()],
    )
    opsets = [helper.make_opsetid('', 17)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


class Runtime:
    """``work`` in float32, with the weights that it has now, for batches of any length.

    Each thread takes a few samples through the whole network, so that their maps stay in its
    core's cache.
    """

    def __init__(self, work: Callable[[Tensor], Tensor], batch: Tensor) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = _graph(work, batch[:1].clone())
        self._session = onnxruntime.InferenceSession(graph, options, ['CPUExecutionProvider'])

    def __call__(self, batch: Tensor | list[Tensor]) -> Tensor:
        samples = batch.numpy() if isinstance(batch, Tensor) else np.stack(batch)

        def run(part: slice) -> np.ndarray:
            return self._session.run(None, {'input': samples[part]})[0]

        return torch.from_numpy(np.concatenate(map_blocks(run, len(samples), 2)))
