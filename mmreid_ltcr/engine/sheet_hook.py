"""Pictures of each epoch's clusters."""

from pathlib import Path

import numpy as np
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..clustering.arrays import members_of
from ..errors import check_count
from ..registry import HOOKS
from ..storage.images import evenly_spaced
from ..visualization.sheets import sheet_of_files
from .state import current_round


@HOOKS.register_module()
class ClusterSheetHook(Hook):
    """Gives mmengine's Visualizer a sheet of ``clusters`` clusters, from largest to smallest."""

    priority = 'NORMAL'

    def __init__(self, clusters: int = 8) -> None:
        self.clusters = check_count('clusters', clusters)

    @master_only
    def before_train_epoch(self, runner: Runner) -> None:
        paths = runner.train_dataloader.dataset.column('img_path')
        by_size = sorted(
            members_of(current_round(runner, self).pseudo.labels), key=len, reverse=True
        )
        shown = evenly_spaced(by_size, self.clusters)
        sheet = sheet_of_files(
            [paths[m].tolist() for m in shown], [f'{len(m)} images' for m in shown]
        )
        Path(runner.log_dir).chmod(0o700)  # The Visualizer's pictures show people.
        runner.visualizer.add_image('clusters', np.array(sheet), step=runner.epoch + 1)
