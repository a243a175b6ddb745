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
from ..errors import InputError
from ..models import ReIDModel
from ..storage.atomic import StrPath, atomic_path, check_new
from ..storage.folders import images_below
from ..storage.images import decode_images
from ..storage.pixels import open_image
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


def export_onnx(checkpoint: StrPath, out: StrPath, check_on: Sequence[StrPath] = ()) -> float:
    """Write a new ONNX model with a dynamic batch and the normalisation inside.

    Its input ``images`` is (B, height, width, 3) uint8 RGB, resized by the filter that its
    ``resize`` note names. Its output
    ``embeddings`` is (B, D) unit vectors.

    Args:
        checkpoint: See ``ReIDInferencer``.
        out: The new file.
        check_on: Images to compare ONNX and torch on. By default, drawn people.

    Returns:
        The lowest cosine between the two, in float32, at two batch sizes.
    """
    check_new(out)
    if not find_spec('onnxscript'):
        raise InputError("Export needs the export extra: pip install '.[export]'")
    import onnxruntime

    inferencer = ReIDInferencer(checkpoint, 'cpu', 'float32')
    size = inferencer.size
    drawn = decode_images(_drawn_jpegs(), size, inferencer.resize)
    pixels = decode_images(check_on, size, inferencer.resize) if check_on else drawn
    vectors = inferencer.embed_pixels(np.concatenate([drawn, pixels]))
    if (vectors @ vectors[0]).min() > MIN_COSINE or not vectors.any():
        raise InputError(
            f'{checkpoint} has collapsed: it gives different people the same embedding, so {out} '
            'was not written. Use an earlier checkpoint, or train at a lower learning rate.'
        )
    program = torch.onnx.export(
        _Deployed(inferencer.model).eval(),
        (torch.zeros(2, *size, 3, dtype=torch.uint8),),
        input_names=['images'],
        output_names=['embeddings'],
        dynamic_shapes=({0: torch.export.Dim('batch')},),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    _without_notes(graph := program.model_proto)
    notes = {'model_id': inferencer.model_id, 'size': json.dumps(size), 'resize': inferencer.resize}
    for key, value in notes.items():
        graph.metadata_props.add(key=key, value=value)
    with atomic_path(out) as draft:
        draft.write_bytes(graph.SerializeToString())
        session = onnxruntime.InferenceSession(draft, providers=['CPUExecutionProvider'])
        cosines = []
        for batch in (pixels[:1], np.concatenate([pixels] * 3)):
            (found,) = session.run(None, {'images': batch.transpose(0, 2, 3, 1)})
            cosines.append((found * inferencer.embed_pixels(batch)).sum(axis=1).min())
        if not (lowest := float(np.min(cosines))) > MIN_COSINE:
            raise InputError(
                f'ONNX and torch agree only to a cosine of {lowest:.6f}, so {out} was not written. '
                'Try a newer onnxruntime and onnxscript, or another backbone.'
            )
    return lowest
