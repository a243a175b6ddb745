"""Export to ONNX, checked against torch before the file appears."""

import json
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..datasets.demo import draw_people
from ..errors import InputError
from ..models import ReIDModel
from ..storage.atomic import StrPath, atomic_path, check_new
from ..storage.folders import images_below
from ..storage.images import Size, decode_images
from .inferencer import ReIDInferencer

MIN_COSINE = 0.9999


class _Deployed(nn.Module):
    """From (B, H, W, 3) uint8 RGB to (B, D) unit vectors."""

    def __init__(self, model: ReIDModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Tensor:
        return self.model(self.model.data_preprocessor.normalise(images.permute(0, 3, 1, 2)))


def _drawn_jpegs(size: Size) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        draw_people(Path(folder), identities=2, shots=2, cameras=1)
        return decode_images(images_below(Path(folder)), size)


def export_onnx(checkpoint: StrPath, out: StrPath, check_on: Sequence[StrPath] = ()) -> float:
    """Write a new ONNX model with a dynamic batch and the normalisation inside.

    Its input ``images`` is (B, height, width, 3) uint8 RGB, resized bicubically. Its output
    ``embeddings`` is (B, D) unit vectors.

    Args:
        checkpoint: A file that training saved.
        out: The new file.
        check_on: Images to compare ONNX and torch on. By default, drawn people.

    Returns:
        The lowest cosine between the two, in float32, at two batch sizes.
    """
    check_new(out)
    if torch.__version__ < '2.9' or not all(map(find_spec, ('onnx', 'onnxruntime', 'onnxscript'))):
        raise InputError("Export needs torch 2.9 and the export extra: pip install '.[export]'")
    import onnxruntime

    inferencer = ReIDInferencer(checkpoint, 'cpu', 'float32')
    size = inferencer.size
    pixels = decode_images(check_on, size) if check_on else _drawn_jpegs(size)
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
    notes = {'model_id': inferencer.model_id, 'size': json.dumps(size), 'resize': 'bicubic'}
    program.model.metadata_props.update(notes)
    with atomic_path(out) as draft:
        draft.write_bytes(program.model_proto.SerializeToString())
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
