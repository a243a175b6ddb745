"""What a model's heavy layers compute in."""

from contextlib import AbstractContextManager, nullcontext

import torch

from ..errors import check_choice
from ..hardware import has_fast_bfloat16

_NAMES = ('auto', 'bfloat16', 'float16', 'float32', 'float64')


class Precision:
    """A type's name, or ``'auto'`` for bfloat16 where a device has it and float32 elsewhere."""

    def __init__(self, name: str) -> None:
        self.name = check_choice('precision', name, _NAMES)
        #: The type of the weights, and of everything outside ``autocast``.
        self.dtype = torch.float64 if name == 'float64' else torch.float32

    def autocast(self, device: torch.device) -> AbstractContextManager:
        """The context to compute in. An enclosing autocast stays in charge."""
        name = 'bfloat16' if self.name == 'auto' and has_fast_bfloat16(device) else self.name
        if name.endswith('16') and not torch.is_autocast_enabled(device.type):
            return torch.autocast(device.type, getattr(torch, name))
        return nullcontext()
