"""What this machine does fast, and how work is spread over its cores."""

import ctypes
import os
import platform
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from .errors import InputError


def pick_device(name: str | None = None) -> torch.device:
    """The device of that name, if it works. By default a GPU if there is one."""
    if name is None:
        return torch.device('cuda' if torch.cuda.is_available() else 'cpu')
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name!r} is not available here. Use 'cpu'.") from error


def check_gpu_is_usable() -> None:
    """Refuse a machine whose NVIDIA GPU this build of torch would leave idle, or fail on."""
    if os.environ.get('CUDA_VISIBLE_DEVICES') in ('', '-1') or not shutil.which('nvidia-smi'):
        return
    listed = subprocess.run(['nvidia-smi', '-L'], capture_output=True, text=True).stdout
    if not listed.startswith('GPU'):
        return
    try:
        torch.ones(1, device='cuda').add(1).item()
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, AssertionError) as error:
        name, cause = listed.partition(' (UUID')[0].strip(), str(error).partition('\n')[0]
        raise InputError(
            f'torch {torch.__version__} cannot use {name}: {cause}. Install a CUDA build that '
            'suits the card and its driver; for older ones, pip install --force-reinstall torch '
            'torchvision --index-url https://download.pytorch.org/whl/cu126. Or give --device cpu.'
        ) from error


def free_gibibytes(device: torch.device) -> float:
    """The memory that a run may take on a GPU."""
    if device.type == 'mps':
        return torch.mps.recommended_max_memory() / 2**30
    return torch.cuda.mem_get_info(device)[0] / 2**30


def has_only_float16(device: torch.device) -> bool:
    """Whether ``device`` is fast in float16 but not in bfloat16, as a T4 and a V100 are."""
    return device.type == 'cuda' and (7, 0) <= torch.cuda.get_device_capability(device) < (8, 0)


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


def principal_axes(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The ascending eigenvalues of ``rows.T @ rows``, and their axes as columns.

    They are found in float64, which Apple's GPUs lack, and come back as ``rows`` are.
    """
    scatter = rows.T @ rows
    variances, axes = torch.linalg.eigh((scatter if scatter.is_cuda else scatter.cpu()).double())
    return variances.to(rows.dtype).to(rows.device), axes.to(rows.dtype).to(rows.device)


def kernel[T](**options: Any) -> Callable[[T], T]:
    """Numba's ``njit``, free of the GIL, and cached on disk where any folder can be written."""
    from numba import njit

    def compiled(function: Any) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        return dispatcher

    return compiled


def keep_freed_memory() -> None:
    """Make glibc reuse this process's freed tensors instead of returning them to the kernel.

    Otherwise each training step on a CPU faults its activations in afresh, page by page.
    """
    if platform.libc_ver()[0] == 'glibc':
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, -1)
        mallopt(mmap_threshold, 1 << 28)


def map_blocks[T](work: Callable[[slice], T], count: int, block: int = 1024) -> list[T]:
    """Call ``work`` on consecutive slices of ``range(count)``, on as many threads as torch uses.

    ``work`` should release the GIL, as Numba kernels with ``nogil`` and Pillow's decoders do.
    The slices do not depend on the number of threads, so neither does the result.
    """
    slices = [slice(start, min(start + block, count)) for start in range(0, count, block)]
    if len(slices) <= 1 or torch.get_num_threads() == 1:
        return [work(part) for part in slices]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, slices))
