"""What this machine does fast, and how work is spread over its cores."""

import ctypes
import platform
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


def keep_freed_memory() -> None:
    """Make glibc reuse this process's freed tensors instead of returning them to the kernel.

    Otherwise each training step on a CPU faults its activations in afresh, page by page.
    """
    if platform.libc_ver()[0] == 'glibc':
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 1 << 30)
        mallopt(mmap_threshold, 1 << 28)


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
