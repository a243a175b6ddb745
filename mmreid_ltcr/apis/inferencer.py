"""Using a model, from nothing but its file."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from ..errors import InputError, check_choice, check_count
from ..hardware import pick_device
from ..identification import most_similar
from ..storage.atomic import StrPath
from ..storage.embeddings import Embeddings
from ..storage.images import FILTERS, Size, decode_blocks
from ..storage.pixels import ImageSource, crops_of, is_one_image
from ..tables.values import plain
from ..weights import read_model

if TYPE_CHECKING:
    from ..models import ReIDModel

Images = ImageSource | Iterable[ImageSource]
_ORDERS = ('rgb', 'bgr')


class Matches(NamedTuple):
    """Each query's best gallery images, best first."""

    indexes: np.ndarray  #: (Q, top) places in the gallery.
    similarities: np.ndarray  #: (Q, top) cosines.


class ReIDInferencer:
    """Embeds person crops as evaluation did. It needs no config or data set.

    Images are paths, PIL images, or uint8 arrays or tensors: one of them, or any iterable.

    Args:
        checkpoint: A file that training saved, its work dir, or published weights.
        device: By default a GPU if there is one.
        precision: Replaces the precision that the model was evaluated in; see ``ReIDModel``.
        batch_size: Images decoded and embedded at once.
        channel_order: Of arrays and tensors: ``'rgb'``, or ``'bgr'`` for OpenCV's. Each method
            takes it too.
        lazy_init: Whether to build the network only once an image needs it.
    """

    def __init__(
        self,
        checkpoint: StrPath,
        device: str | None = None,
        precision: str | None = None,
        batch_size: int = 64,
        channel_order: str = 'rgb',
        lazy_init: bool = False,
    ) -> None:
        self.batch_size = check_count('batch_size', batch_size)
        self.channel_order = check_choice('channel_order', channel_order, _ORDERS)
        self._source, self._device, self._precision = str(checkpoint), device, precision
        self._weights = read_model(checkpoint)
        #: A digest of the weights and preprocessing. Only embeddings of one id can be compared.
        self.model_id = self._weights.model_id
        self._description = self._weights.description or {}
        #: The filter that brings images to the model's ``size``.
        self.resize = check_choice(
            'resize', str(self._description.get('resize', 'bicubic')), FILTERS
        )
        #: What training learnt of the site: its cameras, and same-person thresholds.
        self.site = self._weights.site
        #: The cosine that 1% of strangers' pairs exceed there, if the checkpoint knows it.
        self.threshold = self.site.thresholds.get(0.01)
        if not lazy_init:
            self.model  # noqa: B018

    @cached_property
    def model(self) -> ReIDModel:
        from ..models.description import rebuild  # Stored embeddings need none of its imports.

        model = rebuild(self._weights, self._source, self._precision)
        del self._weights
        return model.to(pick_device(self._device)).eval()

    @property
    def size(self) -> Size:
        """The (height, width) that the model takes."""
        from ..models.description import input_size

        return input_size(self._description)

    def embed_pixels(self, pixels: np.ndarray) -> np.ndarray:
        """Embed (B, 3, height, width) uint8 RGB images that have the model's ``size`` already."""
        vectors = self.model.embed_pixels(torch.from_numpy(pixels)).float().cpu().numpy()
        if not np.isfinite(vectors).all():
            raise InputError(
                f'{self._source} gives NaN or infinity. Check its weights, or use '
                "precision='float32'."
            )
        return vectors

    def without_cameras(self, vectors: np.ndarray, cameras: Sequence[str]) -> np.ndarray:
        """(N, D) unit vectors, without the look of each one's camera where training knew it."""
        if len(cameras) != len(vectors):
            raise InputError('Give one camera for each image.')
        if not self.site.cameras:
            return vectors
        known = {plain(name): place for place, name in enumerate(self.site.cameras)}
        places = {name: known.get(plain(str(name)), -1) for name in set(cameras)}
        for name in (name for name, place in places.items() if place < 0 and name):
            warnings.warn(
                f'Camera {name!r} is new to the model, which knows {", ".join(self.site.cameras)}. '
                'Its images are embedded as those of no camera are.',
                stacklevel=1,
            )
        offsets = np.pad(self.site.offsets, ((0, 1), (0, 0)))[[places[name] for name in cameras]]
        return (rest := vectors - offsets) / np.linalg.norm(rest, axis=1, keepdims=True)

    def _is_bgr(self, order: str | None) -> bool:
        return check_choice('channel_order', order or self.channel_order, _ORDERS) == 'bgr'

    def embed_blocks(
        self, images: Any, channel_order: str | None = None, cameras: Iterable[str] | None = None
    ) -> Iterator[np.ndarray]:
        """The embeddings a batch at a time, in constant memory."""
        bgr = self._is_bgr(channel_order)
        sources = [images] if is_one_image(images) else images
        blocks = decode_blocks(sources, self.size, self.batch_size, self.resize, bgr)
        names = iter(
            repeat(cameras) if isinstance(cameras, str) else () if cameras is None else cameras
        )
        for vectors in map(self.embed_pixels, blocks):
            own = list(islice(names, len(vectors)))
            yield vectors if cameras is None else self.without_cameras(vectors, own)
        if not isinstance(cameras, str) and list(islice(names, 1)):
            raise InputError('Give one camera for each image.')

    @cached_property
    def _no_vectors(self) -> np.ndarray:
        return self.embed_pixels(np.zeros((1, 3, *self.size), np.uint8))[:0]

    def embed(
        self,
        images: Images,
        channel_order: str | None = None,
        cameras: Iterable[str] | None = None,
        boxes: Any = None,
    ) -> np.ndarray:
        """(N, D) float32 unit vectors, whose dot products are cosine similarities.

        Args:
            images: Crops; or with ``boxes``, one whole frame.
            channel_order: Replaces the inferencer's.
            cameras: One name, or one for each image; see ``without_cameras``.
            boxes: (N, 4) x1, y1, x2, y2 in pixels, which are clipped to the frame. Further
                columns, such as a score, are ignored.
        """
        if boxes is not None:
            images, channel_order = crops_of(images, boxes, self._is_bgr(channel_order)), 'rgb'
        blocks = list(self.embed_blocks(images, channel_order, cameras))
        return np.concatenate(blocks or [self._no_vectors])

    def vectors_of(
        self, images: Images | Embeddings, channel_order: str | None = None
    ) -> np.ndarray:
        """``embed(images)``; or the vectors of an embedding file, if this model made them."""
        if not isinstance(images, Embeddings):
            return self.embed(images, channel_order)
        if images.model_id != self.model_id:
            raise InputError(
                f'The embeddings were made by model {images.model_id}, and this is model '
                f'{self.model_id}. Use that checkpoint, or embed the images again.'
            )
        return images.vectors

    def compare(
        self,
        first: Images | Embeddings,
        second: Images | Embeddings,
        channel_order: str | None = None,
    ) -> Any:
        """The cosine similarity: a float for two images, else an (N, M) array."""
        rows, columns = (self.vectors_of(side, channel_order) for side in (first, second))
        similarities = rows @ columns.T
        return similarities.item() if is_one_image(first) and is_one_image(second) else similarities

    def search(
        self,
        queries: Images | Embeddings,
        gallery: Images | Embeddings,
        top: int = 10,
        channel_order: str | None = None,
    ) -> Matches:
        """The ``top`` most similar gallery images for each query, or all of a smaller gallery."""
        wanted, base = (self.vectors_of(side, channel_order) for side in (queries, gallery))
        shape = len(wanted), min(check_count('top', top), len(base))
        found = Matches(np.empty(shape, np.int32), np.empty(shape, np.float32))
        for row, hits in enumerate(most_similar(wanted, torch.from_numpy(base), top)):
            found.indexes[row], found.similarities[row] = hits
        return found
