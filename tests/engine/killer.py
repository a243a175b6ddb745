"""Kills runs with SIGKILL at evenly spread moments, and resumes each to its end.

Usage: python -m tests.engine.killer CONFIG_NAME DATA_ROOT FOLDER MOMENTS
A moment is a training step, the middle of a write, or the instant after a file has appeared.
"""

import os
import signal
import sys
from pathlib import Path

import numpy as np
from mmengine.optim import OptimWrapper

from mmreid_ltcr.apis import run_stages, train
from tests.helpers import tiny

name, data_root, folder, count = sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4])
passed, fatal = 0, None


def watched(function, before_death=lambda *_: None):
    def watcher(*arguments, **options):
        global passed
        result = function(*arguments, **options)
        passed += 1
        if passed == fatal:
            before_death(*arguments)
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    return watcher


OptimWrapper.update_params = watched(OptimWrapper.update_params)
Path.replace = watched(Path.replace)
os.fsync = watched(os.fsync, lambda file: os.ftruncate(file, os.fstat(file).st_size // 2))


def work(work_dir):
    config = tiny(name, data_root, work_dir, log_level='ERROR')
    if 'stages' in config:
        run_stages(config, data_root=data_root)
    else:
        train(config, resume=True)


work(folder / 'warm_up')  # Draws the people, which is not among the moments.
passed = 0
work(folder / 'unbroken')
for moment in np.linspace(1, passed, count + 2, dtype=int)[1:-1]:
    if not (child := os.fork()):
        passed, fatal = 0, moment
        work(folder / f'killed_{moment}')
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    work(folder / f'killed_{moment}')
