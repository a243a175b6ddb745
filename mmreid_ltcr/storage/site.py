"""What a run has learnt of its site beside the weights, and its verdict on itself."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ..errors import damage_named
from .atomic import StrPath
from .checkpoint import last_checkpoint

#: In a work dir: the model that the run started from, and how the run compares with it.
START, VERDICT = 'start/model.pth', 'verdict.json'


class Site(NamedTuple):
    """A checkpoint's ``site``."""

    cameras: Sequence[str] = ()
    offsets: np.ndarray = np.empty((0, 0), np.float32)  #: (C, D) each camera's look.
    thresholds: Mapping[float, float] = {}  #: Same-person thresholds by false-match rate.
    crop_size: Sequence[float] = ()  #: The usual height and width of its crops.

    def stored(self) -> dict[str, Any]:
        return self._asdict() | {'offsets': torch.tensor(self.offsets)}

    @staticmethod
    def of(checkpoint: Mapping[str, Any]) -> Site:
        if not (stored := checkpoint.get('site')):
            return Site()
        with damage_named('The checkpoint', 'Copy it again.'):
            return Site(**stored | {'offsets': stored['offsets'].numpy()})


def read_verdict(work_dir: StrPath) -> dict[str, Any] | None:
    """The verdict on the work dir's last checkpoint, if there is one."""
    if not (file := Path(work_dir, VERDICT)).is_file() or not (last := last_checkpoint(work_dir)):
        return None
    with damage_named(file, 'Name a checkpoint in the place of the work dir.'):
        verdict = json.loads(file.read_bytes())
        return verdict if verdict['checkpoint'] == last.name else None
