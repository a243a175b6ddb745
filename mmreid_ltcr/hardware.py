"""What this machine does fast, and how work is spread over its cores."""

import ctypes
import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from torch import Tensor

from .errors import InputError

T = TypeVar('T')


def pick_device(name: str | None = None) -> torch.device:
    """The device of that name, if it works. By default a GPU if there is one."""
    if name is None:
        return torch.device('cuda' if torch.cuda.is_available() else 'cpu')
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name!r} is not available here. Use 'cpu'.") from error


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether ``device`` multiplies bfloat16 in hardware. Emulation is slower than float32."""
    if device.type == 'cuda':
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == 'cpu' and torch.cpu._is_avx512_bf16_supported()


def inner_products(rows: Tensor, others: Tensor, offsets: Tensor) -> Tensor:
    """``rows @ others.T + offsets``, for (B, D) rows, (N, D) others and (N,) offsets."""
    if rows.device.type != 'cpu' or rows.dtype != torch.float32:
        return torch.addmm(offsets, rows, others.T)
    # As a 1 x 1 convolution it goes to oneDNN. MKL, which addmm uses, is slow on AMD processors.
    image = rows.contiguous()[None, :, None].permute(0, 3, 1, 2)
    return torch.conv2d(image, others[:, :, None, None], offsets)[0, :, :, 0].T.contiguous()


def keep_freed_memory() -> None:
    """Make glibc reuse this process's freed tensors instead of returning them to the kernel.

    Otherwise each training step on a CPU faults its activations in afresh, page by page.
    """
    if platform.libc_ver()[0] == 'glibc':
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, -1)
        mallopt(mmap_threshold, 1 << 28)


def map_blocks(work: Callable[[slice], T], count: int, block: int = 1024) -> list[T]:
    """Call ``work`` on consecutive slices of ``range(count)``, on as many threads as torch uses.

    ``work`` should release the GIL, as Numba kernels with ``nogil`` and Pillow's decoders do.
    The slices do not depend on the number of threads, so neither does the result.
    """
    slices = [slice(start, min(start + block, count)) for start in range(0, count, block)]
    if len(slices) <= 1 or torch.get_num_threads() == 1:
        return [work(part) for part in slices]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, slices))
