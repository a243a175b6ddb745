"""What the benchmarks share: peers, synthetic features, and measuring time and memory."""

import importlib
import importlib.util
import multiprocessing
import platform
import re
import sys
import time
import types
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from mmreid_ltcr.hardware import has_fast_bfloat16


class Measured(NamedTuple):
    result: Any
    seconds: float
    gigabytes: float  #: The peak above what the process held before.

    def __str__(self) -> str:
        return f'{self.seconds:.2f} s, {self.gigabytes:.2f} GB'


def describe_machine() -> str:
    found = re.search(r'model name\s*: (.*)', Path('/proc/cpuinfo').read_text())
    return (
        f'{found[1] if found else platform.machine()}, {torch.get_num_threads()} threads, '
        f'bfloat16: {has_fast_bfloat16(torch.device("cpu"))}, torch {torch.__version__}'
    )


def peer(module: str) -> Any:
    """Import one module of an installed peer, without its packages' many imports."""
    top, *rest = module.split('.')
    spec = None if top in sys.modules else importlib.util.find_spec(top)
    if spec and spec.origin:
        folder = Path(spec.origin).parent
    elif top in sys.modules:
        folder = Path(sys.modules[top].__path__[0])
    else:
        sys.exit(f'This benchmark needs the peer: pip install --no-deps {top}')
    for depth in range(len(rest)):
        package = types.ModuleType('.'.join([top, *rest[:depth]]))
        package.__path__ = [str(folder.joinpath(*rest[:depth]))]
        sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(module)


def gaussian_people(count: int, dim: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Features and identities: Gaussian centres with about 23 samples each, and noise 1.2."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((max(count // 23, 1), dim), np.float32)
    people = rng.integers(len(centres), size=count)
    features = rng.standard_normal((count, dim), np.float32)
    for start in range(0, count, 8192):
        rows = slice(start, start + 8192)
        features[rows] = 1.2 * features[rows] + centres[people[rows]]
    return features, people


def agreement_of(*labelings: np.ndarray) -> float:
    """The adjusted Rand index, with each outlier a cluster of its own."""
    from sklearn.metrics import adjusted_rand_score

    return adjusted_rand_score(*(np.where(x < 0, -1 - np.arange(len(x)), x) for x in labelings))


def _memory(field: str) -> float:
    """A size from Linux's account of this process, in GB."""
    status = dict(line.split(':', 1) for line in Path('/proc/self/status').read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e9


def measure(work: Callable[[], Any], repeat: bool = True) -> Measured:
    """Run ``work``. What takes under 5 s runs three times, and the median counts."""
    Path('/proc/self/clear_refs').write_text('5')  # Resets the peak.
    before = _memory('VmRSS')
    times: list[float] = []
    while not times or (repeat and times[0] < 5 and len(times) < 3):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return Measured(result, float(np.median(times)), _memory('VmHWM') - before)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """``function(*arguments)``, with no memory or threads left over from earlier work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context('spawn')) as pool:
        return pool.submit(function, *arguments).result()
