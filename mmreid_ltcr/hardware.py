"""What this machine does fast, and how work is spread over its cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

T = TypeVar('T')


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether ``device`` multiplies bfloat16 in hardware. Emulation is slower than float32."""
    if device.type == 'cuda':
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == 'cpu' and torch.cpu._is_avx512_bf16_supported()


def map_blocks(work: Callable[[slice], T], count: int, block: int = 1024) -> list[T]:
    """Call ``work`` on consecutive slices of ``range(count)``, on as many threads as torch uses.

    ``work`` should release the GIL, as Numba kernels with ``nogil`` and Pillow's decoders do.
    The slices do not depend on the number of threads, so neither does the result.
    """
    slices = [slice(start, min(start + block, count)) for start in range(0, count, block)]
    if len(slices) <= 1:
        return [work(part) for part in slices]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, slices))
