"""Export to ONNX, checked against torch before the file appears."""

import json
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from ..datasets.demo import draw_people
from ..errors import InputError, check_choice
from ..models import ReIDModel
from ..models.adapters import Adapter
from ..storage.atomic import StrPath, atomic_path, check_new, write_text
from ..storage.folders import images_below
from ..storage.images import decode_images
from ..storage.pixels import open_image
from .consumers import CONSUMERS, Consumer, deepstream_block
from .inferencer import ReIDInferencer

MIN_COSINE = 0.9999


class _Deployed(nn.Module):
    """From (B, H, W, 3) uint8 RGB to (B, D) unit vectors."""

    def __init__(self, model: ReIDModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Tensor:
        # TensorRT transposes no uint8, so the cast comes first.
        return self.model(
            self.model.data_preprocessor.normalise(images.float().permute(0, 3, 1, 2))
        )


def _drawn_jpegs() -> list[Image.Image]:
    with tempfile.TemporaryDirectory() as folder:
        draw_people(Path(folder), identities=2, shots=2, cameras=1)
        return [open_image(path) for path in images_below(Path(folder))]


def _without_notes(message: Any) -> None:
    """Clear an ONNX message's notes, in which the exporter keeps each node's stack trace."""
    for field, value in message.ListFields():
        if field.name in ('metadata_props', 'doc_string'):
            message.ClearField(field.name)
        elif field.message_type:
            for part in [value] if hasattr(value, 'ListFields') else value:
                _without_notes(part)


def _check_variety(inferencer: ReIDInferencer, pixels: np.ndarray, source: StrPath) -> None:
    vectors = inferencer.embed_pixels(pixels)
    if (vectors @ vectors[0]).min() > MIN_COSINE or not vectors.any():
        raise InputError(
            f'{source} has collapsed: it gives different people the same embedding, so nothing '
            'was written. Use an earlier checkpoint, or train at a lower learning rate.'
        )


def _for_consumer(
    inferencer: ReIDInferencer,
    consumer: Consumer,
    images: list[Image.Image],
    usual: Sequence[float],
) -> tuple[nn.Module, Tensor]:
    """The network behind that program's input, and ``images`` as it would give them."""
    size, margins = consumer.size(inferencer.size), consumer.margins(inferencer.size, usual)
    adapter = Adapter(inferencer.model, inferencer.size, consumer.scaling, margins)
    inner = size[0] - 2 * margins[0], size[1] - 2 * margins[1]
    pixels = decode_images(images, inner, inferencer.resize)
    grown = np.pad(pixels, [(0, 0), (0, 0), *((margin, margin) for margin in margins)])
    return adapter, (torch.from_numpy(grown) - adapter.mean) / adapter.std


def _graph(network: nn.Module, inputs: Tensor, notes: dict[str, str]) -> bytes:
    program = torch.onnx.export(
        network.eval(),
        (inputs.new_zeros(2, *inputs.shape[1:]),),
        input_names=['images'],
        output_names=['embeddings'],
        dynamic_shapes=({0: torch.export.Dim('batch')},),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    _without_notes(graph := program.model_proto)
    for key, value in notes.items():
        graph.metadata_props.add(key=key, value=value)
    return graph.SerializeToString()


def _lowest_cosine(graph: bytes, inputs: Tensor, expected: np.ndarray) -> float:
    """At two batch sizes."""
    import onnxruntime

    session = onnxruntime.InferenceSession(graph, providers=['CPUExecutionProvider'])
    cosines = []
    for rows in ([0], [*range(len(inputs))] * 3):
        (found,) = session.run(None, {'images': inputs[rows].numpy()})
        cosines.append((found * expected[rows]).sum(axis=1).min())
    return float(np.min(cosines))


def export_onnx(
    checkpoint: StrPath, out: StrPath, check_on: Sequence[StrPath] = (), consumer: str | None = None
) -> float:
    """Write a new ONNX model with a dynamic batch. Its ``embeddings`` are (B, D) unit vectors.

    By default its input ``images`` is (B, height, width, 3) uint8 RGB, resized by the filter that
    its ``resize`` note names.

    Args:
        checkpoint: See ``ReIDInferencer``.
        out: The new file.
        check_on: Crops to compare ONNX and torch on. By default, drawn people.
        consumer: A key of ``CONSUMERS``, whose input it then takes. DeepStream's config goes
            beside ``out``, as ``.yml``.

    Returns:
        The lowest cosine between ONNX and torch, in float32.
    """
    block = Path(out).with_suffix('.yml') if consumer == 'deepstream' else None
    for file in filter(None, (out, block)):
        check_new(file)
    if not find_spec('onnxscript'):
        raise InputError("Export needs the export extra: pip install '.[export]'")
    inferencer = ReIDInferencer(checkpoint, 'cpu', 'float32')
    size, drawn = inferencer.size, _drawn_jpegs()
    pixels = decode_images([*check_on, *drawn], size, inferencer.resize)
    _check_variety(inferencer, pixels, checkpoint)
    expected = inferencer.embed_pixels(pixels := pixels[: len(check_on) or None])
    network: nn.Module = _Deployed(inferencer.model)
    inputs = torch.from_numpy(pixels).permute(0, 2, 3, 1).contiguous()
    if consumer:
        images = list(map(open_image, check_on)) or drawn
        usual = np.median([image.size[::-1] for image in images], axis=0).tolist()
        usual = usual if check_on else inferencer.site.crop_size or usual
        fed = CONSUMERS[check_choice('consumer', consumer, CONSUMERS)]
        network, inputs = _for_consumer(inferencer, fed, images, usual)
        if fed.square:  # Resampling twice changes the pixels, which is no fault of the graph's.
            expected = network(inputs).detach().numpy()
    notes = {'model_id': inferencer.model_id, 'size': json.dumps(size), 'resize': inferencer.resize}
    graph = _graph(network, inputs, notes)
    if not (lowest := _lowest_cosine(graph, inputs, expected)) > MIN_COSINE:
        raise InputError(
            f'ONNX and torch agree only to a cosine of {lowest:.6f}, so {out} was not written. '
            'Try a newer onnxruntime and onnxscript, or another backbone.'
        )
    with atomic_path(out) as draft:
        draft.write_bytes(graph)
        if block:
            write_text(block, deepstream_block(Path(out), size, expected.shape[1]))
    return lowest
