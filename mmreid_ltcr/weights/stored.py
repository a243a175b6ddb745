"""A model as a file holds it: tensors under our names, and the description to build it from."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from torch import Tensor

from ..storage.site import Site

Tensors = dict[str, Tensor]


class Scaling(NamedTuple):
    """The mean and std of each RGB channel, from 0 to 255."""

    mean: Sequence[float]
    std: Sequence[float]


IMAGENET = Scaling((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))
SYMMETRIC = Scaling((127.5,) * 3, (127.5,) * 3)
CLIP = Scaling((122.7709, 116.746, 104.0937), (68.5005, 66.6322, 70.3232))


@dataclass(frozen=True, eq=False)
class Weights:
    """What a file of weights holds."""

    backbone: Tensors  #: Under the names of our backbone's network.
    neck: Tensors = field(default_factory=dict)  #: Under ``BNNeck``'s names; some or none.
    #: As a checkpoint's; see ``models.description``. ``None`` if the layout is unknown.
    description: dict[str, Any] | None = None
    knows_people: bool = True  #: Whether it was trained on them.
    layout: str = ''
    state: Tensors | None = None  #: A checkpoint's own backbone and neck, under their full names.
    site: Site = field(default_factory=Site)

    @cached_property
    def model_id(self) -> str:
        """A digest of the weights and preprocessing. Only embeddings of one id can be compared."""
        digest = hashlib.sha256(json.dumps(self.description, sort_keys=True).encode())
        parts = [self.backbone, self.neck] if self.state is None else [self.state]
        for _, tensor in (item for part in parts for item in sorted(part.items())):
            digest.update(tensor.detach().float().numpy().tobytes())
        return digest.hexdigest()[:16]


def described(
    backbone: Mapping[str, Any],
    neck: Tensors,
    size: Sequence[int],
    resize: str,
    scaling: Scaling,
    **neck_arguments: Any,
) -> dict[str, Any]:
    """The description of a published model. Its ``neck`` tensors show most of the neck."""
    if 'gem.power' in neck:
        neck_arguments['pooling'] = 'gem'
    if 'projection.weight' in neck:
        neck_arguments['projection'] = len(neck['projection.weight'])
    return {
        'backbone': {**backbone, 'type': f'mmreid_ltcr.{backbone["type"]}'},
        'neck': {'type': 'mmreid_ltcr.BNNeck', **neck_arguments},
        'precision': 'auto',
        'flip_average': False,
        'takes_bgr': False,
        'size': list(size),
        'resize': resize,
        'mean': list(scaling.mean),
        'std': list(scaling.std),
    }


def renamed(tensors: Mapping[str, Tensor], *rules: tuple[str, Any]) -> Tensors:
    """The tensors after each (pattern, replacement) in turn."""
    for pattern, replacement in rules:
        tensors = {re.sub(pattern, replacement, name): value for name, value in tensors.items()}
    return dict(tensors)


def below(tensors: Mapping[str, Tensor], prefix: str, new: str = '') -> Tensors:
    """The tensors whose names start with ``prefix``, which becomes ``new``."""
    return {new + k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def without(tensors: Mapping[str, Tensor], *prefixes: str) -> Tensors:
    return {name: value for name, value in tensors.items() if not name.startswith(prefixes)}
