"""Several processes, on GPUs or on CPUs: starting them, and keeping them of one mind."""

import os
import subprocess
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.dist import broadcast_object_list, is_distributed, is_main_process
from mmengine.model import MMDistributedDataParallel
from torch import nn

from ..errors import InputError
from ..registry import MODEL_WRAPPERS

#: The others wait while the first process clusters. The launcher ends them if it fails.
_PATIENCE = timedelta(hours=3)


def _adopt_slurm_environment() -> None:
    """Give each Slurm task the variables that torchrun would."""
    hosts = subprocess.check_output(
        ['scontrol', 'show', 'hostnames', os.environ['SLURM_JOB_NODELIST']], text=True
    )
    os.environ.setdefault('MASTER_ADDR', hosts.split()[0])
    os.environ.setdefault('MASTER_PORT', str(20000 + int(os.environ['SLURM_JOB_ID']) % 10000))
    for name, slurm in (('RANK', 'PROCID'), ('LOCAL_RANK', 'LOCALID'), ('WORLD_SIZE', 'NTASKS')):
        os.environ[name] = os.environ[f'SLURM_{slurm}']


def start_process_group(launcher: str) -> None:
    """Join the other processes, over NCCL on GPUs and gloo on CPUs. mmengine needs a GPU for it."""
    if launcher == 'none' or is_distributed():
        return
    if launcher == 'slurm' and 'SLURM_PROCID' in os.environ:
        _adopt_slurm_environment()
    if 'RANK' not in os.environ:
        raise InputError(
            f'--launcher {launcher} needs processes that torchrun or srun started. '
            'Use tools/dist_train.sh or tools/slurm_train.sh.'
        )
    if gpus := torch.cuda.device_count() * (get_device() == 'cuda'):
        if (local_rank := int(os.environ['LOCAL_RANK'])) >= gpus:
            raise InputError(f'This machine has {gpus} GPU(s). Start at most that many processes.')
        torch.cuda.set_device(local_rank)
    torch.distributed.init_process_group('nccl' if gpus else 'gloo', timeout=_PATIENCE)


def from_main[T](work: Callable[[], T]) -> T:
    """What ``work`` gives on the first process, on every process."""
    shared: list[Any] = [work() if is_main_process() else None]
    broadcast_object_list(shared)
    return shared[0]


@MODEL_WRAPPERS.register_module()
class ReIDDataParallel(MMDistributedDataParallel):
    """mmengine's wrapper for CPUs too. It never overwrites a process's BatchNorm statistics."""

    def __init__(
        self, module: nn.Module, device_ids: list[int] | None = None, **kwargs: Any
    ) -> None:
        on_gpu = next(module.parameters()).is_cuda
        super().__init__(
            module, device_ids=device_ids if on_gpu else None, broadcast_buffers=False, **kwargs
        )
