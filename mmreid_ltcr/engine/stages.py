"""A ``Labelling`` from a config."""

from collections.abc import Mapping
from typing import Any

from mmengine.registry import Registry

from .. import labelling
from ..clustering import LooseTightLabeler, MatchingLabeler, StableMedianLabeler
from ..errors import InputError, check_count
from ..labelling import ClothesPrior, Cluster, Labelling, Scenes, Stage
from ..registry import LABELERS, STAGES

for _labeler in (LooseTightLabeler, MatchingLabeler, StableMedianLabeler):
    LABELERS.register_module(module=_labeler)
for _part in vars(labelling).values():
    if isinstance(_part, type) and issubclass(_part, Stage) and _part not in (Stage, Cluster):
        STAGES.register_module(module=_part)


def _build(config: Any, registry: Registry, default: str = '') -> Any:
    """Not ``registry.build``, which looks for such a registry in the default scope."""
    if not isinstance(config, Mapping):
        return config
    arguments = {key: value for key, value in config.items() if key != '_scope_'}
    name = arguments.pop('type', default)
    kind = registry.get(name) if isinstance(name, str) else name
    if kind is None:
        raise InputError(
            f'There is no {registry.name} {name!r}. Use one of {", ".join(registry.module_dict)}, '
            f'or register yours in {registry.name.upper()}S and list its module in custom_imports.'
        )
    return kind(**arguments)


def build_labelling(
    labeler: Any, clothes_prior: dict | None, scenes: int, stages: Mapping[str, Any]
) -> Labelling:
    """See ``ReclusterHook`` for the arguments."""
    built: list[Stage] = [Cluster(_build(labeler or {}, LABELERS, 'LooseTightLabeler'))]
    built += [] if clothes_prior is None else [ClothesPrior(**clothes_prior)]
    built += [Scenes(scenes)] if check_count('scenes', scenes, 0) else []
    return Labelling(built + [_build(stage, STAGES) for stage in stages.values() if stage])
