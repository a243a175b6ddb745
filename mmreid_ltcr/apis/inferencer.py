"""Using a trained model, from nothing but its checkpoint."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from ..clustering.arrays import unit_rows
from ..clustering.neighbours import listed_distances, search
from ..errors import InputError, check_count
from ..hardware import pick_device
from ..models.description import rebuild
from ..storage.atomic import StrPath
from ..storage.checkpoint import check_match, description_of, read_tensor_file
from ..storage.embeddings import Embeddings
from ..storage.images import ImageSource, decode_blocks

Images = ImageSource | Iterable[ImageSource]


class Matches(NamedTuple):
    """Each query's best gallery images, best first."""

    indexes: np.ndarray  #: (Q, top) places in the gallery.
    similarities: np.ndarray  #: (Q, top) cosines.


def _is_single(images: Any) -> bool:
    if isinstance(images, np.ndarray):
        return images.dtype.kind not in 'OU' and images.ndim < 4
    return isinstance(images, str | os.PathLike | Image.Image)


class ReIDInferencer:
    """Embeds person crops as evaluation did. It needs no config, data set or network.

    Images are paths, PIL images or uint8 RGB arrays: one of them, or any iterable.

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
        self._description = description_of(content)
        self.model, self.size = rebuild(self._description, precision)
        stored = content.get('state_dict', {})
        weights = {k: v for k, v in stored.items() if k.startswith(('backbone.', 'neck.'))}
        check_match(self.model.state_dict(), weights, f'{checkpoint} is damaged.')
        self.model.load_state_dict(weights)
        self.model.to(pick_device(device)).eval()

    @cached_property
    def model_id(self) -> str:
        """A digest of the weights and preprocessing. Only embeddings of one id can be compared."""
        digest = hashlib.sha256(json.dumps(self._description, sort_keys=True).encode())
        for _, tensor in sorted(self.model.state_dict().items()):
            digest.update(tensor.float().cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    @torch.inference_mode()
    def embed_pixels(self, pixels: np.ndarray) -> np.ndarray:
        """Embed (B, 3, height, width) uint8 RGB images that have the model's ``size`` already."""
        inputs = self.model.data_preprocessor.normalise(torch.from_numpy(pixels))
        return unit_rows(self.model(inputs), 'The embeddings').cpu().numpy()

    def embed_blocks(self, images: Any) -> Iterator[np.ndarray]:
        """The embeddings a batch at a time, in constant memory."""
        sources = [images] if _is_single(images) else images
        return map(self.embed_pixels, decode_blocks(sources, self.size, self.batch_size))

    def embed(self, images: Images) -> np.ndarray:
        """(N, D) float32 unit vectors, whose dot products are cosine similarities."""
        if blocks := list(self.embed_blocks(images)):
            return np.concatenate(blocks)
        return self.embed_pixels(np.zeros((1, 3, *self.size), np.uint8))[:0]

    def vectors_of(self, images: Images | Embeddings) -> np.ndarray:
        """``embed(images)``; or the vectors of an embedding file, if this model made them."""
        if not isinstance(images, Embeddings):
            return self.embed(images)
        if images.model_id != self.model_id:
            raise InputError(
                f'The embeddings were made by model {images.model_id}, and this is model '
                f'{self.model_id}. Use that checkpoint, or embed the images again.'
            )
        return images.vectors

    def compare(self, first: Images | Embeddings, second: Images | Embeddings) -> Any:
        """The cosine similarity: a float for two images, else an (N, M) array."""
        similarities = self.vectors_of(first) @ self.vectors_of(second).T
        return similarities.item() if _is_single(first) and _is_single(second) else similarities

    def search(
        self, queries: Images | Embeddings, gallery: Images | Embeddings, top: int = 10
    ) -> Matches:
        """The ``top`` most similar gallery images for each query."""
        wanted = unit_rows(self.vectors_of(queries), 'The queries')
        base = unit_rows(self.vectors_of(gallery), 'The gallery')
        indexes = search(wanted, base, min(check_count('top', top), len(base)))
        return Matches(indexes, 1 - listed_distances(wanted.numpy(), base.numpy(), indexes) / 2)
