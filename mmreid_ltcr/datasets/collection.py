"""A user's own crops as a data set."""

import os
from typing import Any

from ..registry import DATASETS
from ..tables.crops import list_crops
from .base import ReIDDataset


@DATASETS.register_module()
class ImageCollection(ReIDDataset):
    """A folder of crops, or a CSV file that lists them.

    Args:
        source: The folder or file.
        cameras: See ``list_crops``.
        labelled: Whether to read identities, for a test.
        **kwargs: The arguments of ``ReIDDataset``.
    """

    def __init__(
        self, source: str, cameras: str | None = None, labelled: bool = False, **kwargs: Any
    ) -> None:
        self.source, self.cameras, self.labelled = source, cameras, labelled
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict]:
        source = os.path.join(self.data_root or '', self.source)
        return list_crops(source, self.cameras, 'test' if self.labelled else 'train').entries()
