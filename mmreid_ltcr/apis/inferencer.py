"""Using a trained model, from nothing but its checkpoint."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import cast

import numpy as np
import torch
from mmengine.device import get_device
from PIL import Image

from ..errors import check_count
from ..models.description import rebuild
from ..storage.atomic import StrPath
from ..storage.checkpoint import check_match, description_of, read_tensor_file
from ..storage.images import ImageSource, decode_images


class ReIDInferencer:
    """Embeds person crops as evaluation did. It needs no config, data set or network.

    Args:
        checkpoint: A file that training saved.
        device: By default a GPU if there is one.
        precision: Replaces the precision that the model was evaluated in; see ``ReIDModel``.
        batch_size: Images decoded and embedded at once.
    """

    def __init__(
        self,
        checkpoint: StrPath,
        device: str | None = None,
        precision: str | None = None,
        batch_size: int = 64,
    ) -> None:
        self.batch_size = check_count('batch_size', batch_size)
        content = read_tensor_file(checkpoint)
        self.model, self.size = rebuild(description_of(content), precision)
        stored = content.get('state_dict', {})
        weights = {k: v for k, v in stored.items() if k.startswith(('backbone.', 'neck.'))}
        check_match(self.model.state_dict(), weights, f'{checkpoint} is damaged.')
        self.model.load_state_dict(weights)
        self.model.to(device or get_device()).eval()

    @torch.inference_mode()
    def embed(self, images: ImageSource | Iterable[ImageSource]) -> np.ndarray:
        """(N, D) float32 unit vectors, whose dot products are cosine similarities.

        Args:
            images: Paths, PIL images or uint8 RGB arrays, or just one of them.
        """
        single = isinstance(images, str | os.PathLike | Image.Image) or (
            isinstance(images, np.ndarray) and images.dtype.kind not in 'OU' and images.ndim < 4
        )
        waiting = iter(cast(Iterable[ImageSource], [images] if single else images))
        parts = []
        while batch := list(islice(waiting, self.batch_size)):
            parts.append(self._embed_pixels(decode_images(batch, self.size)))
        if not parts:
            return self._embed_pixels(np.zeros((1, 3, *self.size), np.uint8))[:0]
        return np.concatenate(parts)

    def _embed_pixels(self, pixels: np.ndarray) -> np.ndarray:
        inputs = self.model.data_preprocessor.normalise(torch.from_numpy(pixels))
        return self.model(inputs).float().cpu().numpy()
