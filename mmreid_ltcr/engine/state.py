"""What the hooks share through the Runner: the model, and the epoch's one value."""

from typing import Any

from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from ..datasets import CredibleSampleDataset
from ..datasets.base import has_pipeline
from ..errors import InputError
from ..labelling import Round

#: The key of the epoch's ``Round`` in the Runner's message hub. It is not saved with it.
ROUND = 'mmreid_ltcr/round'


def current_round(runner: Runner, asker: object) -> Round:
    """This epoch's round of clustering."""
    published = runner.message_hub.get_info(ROUND)
    if published is None:
        raise InputError(
            f'{type(asker).__name__} needs a ReclusterHook of higher priority. Add one.'
        )
    return published


def training_images(runner: Runner, asker: object) -> Any:
    """The training set without its pseudo-labels. It must serve images as they are."""
    dataset = runner.train_dataloader.dataset
    dataset = dataset.dataset if isinstance(dataset, CredibleSampleDataset) else dataset
    if has_pipeline(dataset):
        raise InputError(f'{type(asker).__name__} needs a data set without a pipeline.')
    return dataset


def bare_model(runner: Runner) -> Any:
    """The model without its distributed wrapper."""
    return runner.model.module if is_model_wrapper(runner.model) else runner.model
