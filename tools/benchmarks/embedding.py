"""Embedding a folder with ResNet-50 at 256 x 128, beside torchreid's FeatureExtractor."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import torch
from common import Measured, describe_machine, in_new_process, measure

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.hardware import has_fast_bfloat16, keep_freed_memory
from mmreid_ltcr.models import ReIDModel
from mmreid_ltcr.models.description import describe
from mmreid_ltcr.storage.checkpoint import stamp
from mmreid_ltcr.storage.images import images_below

# The architecture of torchreid's resnet50. Weights do not change the time, so they are random.
MODEL: dict[str, Any] = {
    'backbone': {'type': 'mmreid_ltcr.ReIDResNet', 'depth': 50, 'last_stride': 2, 'weights': None},
    'neck': {'type': 'mmreid_ltcr.BNNeck'},
}


def ours(paths: list[str], file: Path, precision: str) -> Measured:
    keep_freed_memory()  # As `mmreid-ltcr embed` does.
    model = ReIDModel(MODEL['backbone'], MODEL['neck'])
    stamp(content := {'state_dict': model.state_dict()}, describe(MODEL, model, (256, 128), False))
    torch.save(content, file)
    inferencer = ReIDInferencer(file, 'cpu', precision)
    inferencer.embed(paths[:64])
    return measure(lambda: len(inferencer.embed(paths)))


def torchreid(paths: list[str], file: Path, batch_size: int) -> Measured:
    from torchreid import models, utils

    torch.save(models.build_model('resnet50', 1, pretrained=False).state_dict(), file)
    extractor = utils.FeatureExtractor('resnet50', str(file), device='cpu', verbose=False)
    extractor(paths[:batch_size])
    starts = range(0, len(paths), batch_size)
    return measure(lambda: sum(len(extractor(paths[s : s + batch_size])) for s in starts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folder', type=Path)
    parser.add_argument('--count', type=int, default=1024)
    args = parser.parse_args()
    paths = images_below(args.folder)[: args.count]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, 'model.pth')
        found = {
            f'torchreid, batches of {n}': in_new_process(torchreid, paths, file, n) for n in (8, 64)
        }
        best = min(measured.seconds for measured in found.values())
        precisions = ['bfloat16'] * has_fast_bfloat16(torch.device('cpu')) + ['float32']
        found |= {name: in_new_process(ours, paths, file, name) for name in precisions}
    print(describe_machine())
    for name, (count, seconds, _) in found.items():
        print(f"{name}: {count / seconds:.0f} images/s, {best / seconds:.2f}x torchreid's best")


if __name__ == '__main__':
    main()
