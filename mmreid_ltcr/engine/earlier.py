"""Keeping what an earlier run left in the work dir, under ``earlier/<time>``."""

import re
import shutil
from datetime import datetime
from pathlib import Path

from ..storage import records
from ..storage.checkpoint import LAST_CHECKPOINT
from ..storage.site import START, VERDICT
from .metrics_hook import METRICS_FILE


def checkpoints_in(folder: Path, template: str, prefix: str = '') -> dict[Path, int]:
    """The step of each file that is named by ``template``, after the pattern ``prefix``."""
    name = re.compile(prefix + r'(\d+)'.join(map(re.escape, re.split('{.*?}', template))))
    found = ((name.fullmatch(file.name), file) for file in folder.glob('*'))
    return {file: int(match[1]) for match, file in found if match}


def _is_ours(place: Path) -> bool:
    """A user's folder may be called ``start`` too."""
    return (place.parent / START if place.name == Path(START).parent.name else place).exists()


def set_aside(
    work_dir: Path, checkpoints: dict[Path, int], log_dir: Path, shared_step: int, shared_epoch: int
) -> Path | None:
    """Move away all that a run would otherwise replace, and return where to.

    Args:
        work_dir: The run's folder.
        checkpoints: The step of each that is there.
        log_dir: The new run's own logs.
        shared_step: Up to which the new run is the old one. That part is copied, and also stays.
        shared_epoch: The same, for the records.
    """
    later = [file for file, step in checkpoints.items() if step > shared_step]
    if not later and (shared_step or not (work_dir / METRICS_FILE).exists()):
        _drop_records(work_dir, shared_epoch if shared_step else 0)
        return None
    home = next(iter(checkpoints), work_dir / METRICS_FILE).parent
    folder = home / 'earlier' / datetime.now().strftime('%Y%m%d_%H%M%S_%f')
    folder.mkdir(parents=True)
    logs = {inner.parent for inner in work_dir.glob('*/vis_data')} - {log_dir}
    history = [
        work_dir / records.FOLDER,
        work_dir / LAST_CHECKPOINT,
        (work_dir / START).parent,
        *logs,
    ]
    later += [work_dir / METRICS_FILE, work_dir / VERDICT]
    for place in filter(_is_ours, [*history, *dict.fromkeys([*later, *checkpoints])]):
        stays = shared_step and place not in later
        copy = shutil.copytree if place.is_dir() else shutil.copy2
        (copy if stays else shutil.move)(place, folder / place.name)
    _drop_records(work_dir, shared_epoch)
    return folder


def _drop_records(work_dir: Path, after: int) -> None:
    """Remove the records of epochs that are to be trained anew."""
    for record, epoch in checkpoints_in(work_dir / records.FOLDER, 'epoch_{}.npz').items():
        if epoch > after:
            record.unlink()
