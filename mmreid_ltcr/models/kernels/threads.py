"""When a Numba kernel may stand in for torch's layers, and the threads that it runs on."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numba
import torch
from torch import Tensor


def runs_on_cpu(maps: Tensor) -> bool:
    """Whether ``maps`` hold real numbers on a CPU: they are not being compiled or traced."""
    return not (torch.compiler.is_compiling() or torch.jit.is_tracing()) and maps.is_cpu


@cache
def shares_threads() -> bool:
    """Whether Numba runs on OpenMP, as torch does. Other threads would fight torch's for cores."""
    threads = torch.get_num_threads()
    numba.get_num_threads()  # Starts Numba's threads, which resets OpenMP's count.
    torch.set_num_threads(threads)
    return numba.threading_layer() == 'omp'


@contextmanager
def torch_threads() -> Iterator[None]:
    """Run parallel kernels on torch's count of threads.

    OpenMP would start and end threads each time that the two libraries' counts differ.
    """
    shares_threads()  # Starts them without changing torch's count.
    before, most = numba.get_num_threads(), vars(numba.config)['NUMBA_NUM_THREADS']
    numba.set_num_threads(min(torch.get_num_threads(), most))
    try:
        yield
    finally:
        numba.set_num_threads(before)
