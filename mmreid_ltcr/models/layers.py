"""BatchNorm and drop path that give the same result on any number of processes."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from .batch import Stream, uniform_draws


def count_batch(norm: _BatchNorm) -> float:
    """Count one more batch, and return its share of the running statistics."""
    seen = norm.get_buffer('num_batches_tracked').add_(1)
    return 1 / int(seen) if norm.momentum is None else norm.momentum


class GroupedBatchNorm(_BatchNorm):
    """BatchNorm that, in training, normalises each run of ``group_size`` samples on its own.

    The running statistics move towards the mean over the groups. That is linear, so averaging
    them over processes at any later time gives those of the global batch.
    """

    def __init__(self, plain: _BatchNorm, group_size: int) -> None:
        """Take over the parameters and statistics of ``plain``."""
        super().__init__(plain.num_features, plain.eps, plain.momentum, plain.affine)
        self.weight, self.bias, self.group_size = plain.weight, plain.bias, group_size
        self.running_mean, self.running_var = plain.running_mean, plain.running_var
        self.train(plain.training)

    def _check_input_dim(self, inputs: Tensor) -> None:
        """Any rank will do."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training or len(inputs) <= self.group_size:
            return super().forward(inputs)
        assert self.running_mean is not None and self.running_var is not None
        at_once = torch.compiler.is_compiling() and len(inputs) % self.group_size == 0
        outputs, means, variances = self._at_once(inputs) if at_once else self._in_turn(inputs)
        share = count_batch(self)
        self.running_mean.lerp_(means.mean(dim=0), share)
        self.running_var.lerp_(variances.mean(dim=0), share)
        return outputs

    def _in_turn(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The outputs, and the (groups, C) means and variances, by torch's own kernel."""
        groups = inputs.split(self.group_size)
        shape = 2, len(groups), self.num_features
        means, variances = self.get_buffer('running_mean').new_zeros(shape)
        outputs = [
            nn.functional.batch_norm(
                group, mean, variance, self.weight, self.bias, True, 1, self.eps
            )
            for group, mean, variance in zip(groups, means, variances)
        ]
        return torch.cat(outputs), means, variances

    def _at_once(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The same in plain arithmetic, which a compiler fuses with the layers around it."""
        last = inputs.movedim(1, -1)
        rows = last.reshape(len(inputs) // self.group_size, -1, self.num_features)
        rows = rows.to(self.get_buffer('running_mean').dtype)
        variances, means = torch.var_mean(rows, dim=1, correction=0, keepdim=True)
        normal = (rows - means) * (variances + self.eps).rsqrt()
        normal = normal * self.weight + self.bias if self.affine else normal
        outputs = normal.to(inputs.dtype).view(last.shape).movedim(-1, 1)
        unbiased = variances * (rows.shape[1] / (rows.shape[1] - 1))
        return outputs, means.detach()[:, 0], unbiased.detach()[:, 0]


class KeyedDropPath(nn.Module):
    """Stochastic depth whose draws ``draw_paths`` hands it before each step."""

    def __init__(self, drop_prob: float) -> None:
        super().__init__()
        self.drop_prob = drop_prob
        self.draws: Tensor | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        draws = torch.rand(len(inputs), device=inputs.device) if self.draws is None else self.draws
        scale = (draws >= self.drop_prob).to(inputs.dtype) / (1 - self.drop_prob)
        return inputs * scale.view(-1, *[1] * (inputs.ndim - 1))


def draw_paths(layers: Sequence[KeyedDropPath], inputs: Tensor) -> None:
    """Give each layer its draws for the batch ``inputs``, outside any compiled code."""
    if layers:
        draws = uniform_draws(Stream.DROP_PATH, len(inputs), len(layers), inputs.device)
        for layer, own in zip(layers, draws.T.contiguous()):
            layer.draws = own


def _replace(module: nn.Module, substitute: Callable[[nn.Module], nn.Module]) -> None:
    for name, child in list(module.named_children()):
        _replace(child, substitute)
        setattr(module, name, substitute(child))


def group_batch_norms(module: nn.Module, group_size: int) -> None:
    """Make each BatchNorm below ``module`` a ``GroupedBatchNorm``. The state's keys stay."""

    def substitute(child: nn.Module) -> nn.Module:
        if not isinstance(child, _BatchNorm) or not child.track_running_stats:
            return child
        grouped = GroupedBatchNorm(child, group_size)
        if type(child).__name__ != 'BatchNormAct2d':
            return grouped
        # timm fuses BatchNorm with what follows it.
        grouped.drop, grouped.act = child.drop, child.act
        grouped.register_forward_hook(lambda layer, _, output: layer.act(layer.drop(output)))
        return grouped

    _replace(module, substitute)


def key_drop_paths(module: nn.Module) -> list[KeyedDropPath]:
    """Make each ``DropPath`` of timm or mmcv below ``module`` a ``KeyedDropPath``."""

    def substitute(child: nn.Module) -> nn.Module:
        prob = getattr(child, 'drop_prob', 0)
        return KeyedDropPath(prob) if type(child).__name__ == 'DropPath' and prob else child

    _replace(module, substitute)
    return [layer for layer in module.modules() if isinstance(layer, KeyedDropPath)]
