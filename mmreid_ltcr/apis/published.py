"""A config's model and input, changed to those that a file of weights stands for."""

from typing import Any

from mmengine import Config

from ..models.description import input_size, model_config
from ..weights import Weights
from .config import LOADERS, innermost_datasets


def model_for(weights: Weights, source: str) -> dict[str, Any]:
    """The config of the described model, which starts from published weights in ``source``."""
    model = {'type': 'mmreid_ltcr.ReIDModel', **model_config(weights.description or {})}
    if weights.state is None:
        model['backbone']['weights'] = source
    return model


def take_input(config: Config, weights: Weights) -> None:
    """Give every data set the size and the resize filter that ``weights`` expect."""
    description = weights.description or {}
    for loader in filter(config.get, LOADERS):
        for dataset in innermost_datasets(config[loader].dataset):
            dataset.update(
                size=input_size(description), resize=description.get('resize', 'bicubic')
            )
