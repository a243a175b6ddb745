"""Child registries of mmengine's, under the scope ``mmreid_ltcr``."""

from mmengine import registry as root
from mmengine.registry import Registry

from . import compat

compat.apply()


def _child(parent: Registry, package: str) -> Registry:
    return Registry(
        parent.name, parent=parent, scope='mmreid_ltcr', locations=[f'mmreid_ltcr.{package}']
    )


DATASETS = _child(root.DATASETS, 'datasets')
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, 'datasets')
TRANSFORMS = _child(root.TRANSFORMS, 'datasets')
MODELS = _child(root.MODELS, 'models')
METRICS = _child(root.METRICS, 'evaluation')
HOOKS = _child(root.HOOKS, 'engine')
MODEL_WRAPPERS = _child(root.MODEL_WRAPPERS, 'engine')

#: Pseudo-labelers, as ``ReclusterHook(labeler=dict(type=...))`` names them.
LABELERS = Registry('labeler', scope='mmreid_ltcr', locations=['mmreid_ltcr.engine'])
#: Stages of labelling, as ``ReclusterHook(stages=dict(name=dict(type=...)))`` names them.
STAGES = Registry('stage', scope='mmreid_ltcr', locations=['mmreid_ltcr.engine'])

# mmengine warns whenever the default scope lacks a registry that the Runner asks for.
for _parent in (
    root.EVALUATOR,
    root.FUNCTIONS,
    root.LOG_PROCESSORS,
    root.LOOPS,
    root.OPTIM_WRAPPER_CONSTRUCTORS,
    root.OPTIM_WRAPPERS,
    root.OPTIMIZERS,
    root.PARAM_SCHEDULERS,
    root.RUNNERS,
    root.VISBACKENDS,
    root.VISUALIZERS,
    root.WEIGHT_INITIALIZERS,
):
    _child(_parent, 'engine')
