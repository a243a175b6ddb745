"""The scores of a finished run."""

import json
from pathlib import Path

from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..registry import HOOKS
from ..storage.atomic import write_text

METRICS_FILE = 'metrics.json'


@HOOKS.register_module()
class FinalMetricsHook(Hook):
    """Writes the last epoch's scores to ``WORK_DIR/metrics.json``, and logs them.

    Args:
        compare_with_start: Whether to score the model before training too.
    """

    priority = 'LOWEST'

    def __init__(self, compare_with_start: bool = False) -> None:
        self.compare_with_start = compare_with_start
        self._scores: dict[int, dict[str, float]] = {}

    def before_train(self, runner: Runner) -> None:
        if self.compare_with_start and runner.val_loop and runner.iter == 0:
            runner.val_loop.run()

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        # The logger adds its own timings to what the evaluator returned.
        self._scores[runner.iter] = {k: v for k, v in (metrics or {}).items() if 'time' not in k}

    def after_train(self, runner: Runner) -> None:
        if not runner.val_loop:
            return
        if runner.iter not in self._scores:  # A run resumed after its last checkpoint.
            runner.val_loop.run()
        for title, step in (('Before training', 0), ('After training', runner.iter)):
            if step in self._scores:
                scores = '  '.join(f'{k}: {round(v, 1)}' for k, v in self._scores[step].items())
                runner.logger.info(f'{title:15}  {scores}')
        if is_main_process():
            text = json.dumps(self._scores[runner.iter], indent=2)
            write_text(Path(runner.work_dir, METRICS_FILE), text + '\n')
