"""What a model's heavy layers compute in."""

from contextlib import AbstractContextManager, nullcontext

import torch

from ..errors import check_choice
from ..hardware import has_fast_bfloat16


class Precision:
    """``'bfloat16'``, ``'float32'``, ``'float64'``, or ``'auto'`` for the fastest on a device."""

    def __init__(self, name: str) -> None:
        self.name = check_choice('precision', name, ('auto', 'bfloat16', 'float32', 'float64'))
        #: The type of the weights, and of everything outside ``autocast``.
        self.dtype = torch.float64 if name == 'float64' else torch.float32

    def autocast(self, device: torch.device) -> AbstractContextManager:
        """The context to compute in. An enclosing autocast stays in charge."""
        reduced = self.name == 'bfloat16' or (self.name == 'auto' and has_fast_bfloat16(device))
        if reduced and not torch.is_autocast_enabled(device.type):
            return torch.autocast(device.type, torch.bfloat16)
        return nullcontext()
