"""The one value that a round of clustering produces."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from .arrays import per_sample, renumber
from .correction import Correction

_PER_SAMPLE: dict[str, Any] = {
    'labels': np.int64,
    'tight_labels': np.int64,
    'silhouette': np.float32,
    'credible': np.bool_,
}


@dataclass(frozen=True, eq=False)
class PseudoLabels:
    """Labels for N samples. Only ``labels`` is required; the arrays become read-only copies."""

    labels: np.ndarray  #: (N,) clusters; -1 is an outlier.
    tight_labels: np.ndarray | None = None  #: (N,) clusters at the smaller radius.
    silhouette: np.ndarray | None = None  #: (N,) from 0 to 1.
    credible: np.ndarray | None = None  #: (N,) whether a sample is fit to train on.
    correction: Correction | None = None  #: For the next round.
    eps: float | None = None  #: The radius that made ``labels``.
    tight_eps: float | None = None  #: The radius that made ``tight_labels``.
    advice: str = ''  #: The setting to change, where the labeler saw a poor result.

    def __post_init__(self) -> None:
        for name, values in self.arrays().items():
            array: np.ndarray = per_sample(values, len(self.labels), name).astype(_PER_SAMPLE[name])
            if not np.isfinite(array).all():
                raise InputError(f'{name} holds NaN or infinity. Check the labeler that made it.')
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def arrays(self) -> dict[str, Any]:
        """The per-sample arrays that are present, by name."""
        return {name: value for name in _PER_SAMPLE if (value := getattr(self, name)) is not None}

    @property
    def num_clusters(self) -> int:
        return len(np.unique(self.labels[self.labels >= 0]))

    def take(self, samples: np.ndarray) -> PseudoLabels:
        """The labels of the given samples, in the given order."""
        taken = {name: values[samples] for name, values in self.arrays().items()}
        return replace(self, correction=self.correction and self.correction.take(samples), **taken)

    def for_training(self) -> PseudoLabels:
        """The labels that batches and banks use: only credible samples, numbered without gaps."""
        used = self.labels >= 0 if self.credible is None else (self.labels >= 0) & self.credible
        tight = self.tight_labels
        return replace(
            self,
            labels=renumber(np.where(used, self.labels, -1)),
            tight_labels=None if tight is None else renumber(np.where(used, tight, -1)),
        )
