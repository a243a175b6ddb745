"""Embedding jpg files beside torchreid's FeatureExtractor, with the same weights."""

import argparse
import tempfile
from pathlib import Path

import torch
from common import describe_machine, in_new_process, measure

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.cli import main as command
from mmreid_ltcr.hardware import keep_freed_memory
from mmreid_ltcr.storage.folders import images_below
from mmreid_ltcr.tables import format_table


def in_calls(embed: object, paths: list[str], size: int) -> float:
    """Images a second, with ``size`` in each call."""
    assert callable(embed)
    embed(paths[:size])
    starts = range(0, len(paths), size)
    return len(paths) / measure(lambda: [embed(paths[s : s + size]) for s in starts]).seconds


def ours(paths: list[str], file: Path) -> dict[str, float]:
    embed, table = ReIDInferencer(file, 'cpu').embed, file.with_name('images.csv')
    rates = {
        'one call': in_calls(embed, paths, len(paths)),
        'calls of 8': in_calls(embed, paths, 8),
    }
    keep_freed_memory()
    table.write_text(format_table(['path'], zip(paths)))
    words = ['embed', str(file), '--images', str(table), '--out', str(file.with_suffix('.npz'))]
    return rates | {
        'embed, after its imports': len(paths) / measure(lambda: command(words), False).seconds
    }


def torchreid(paths: list[str], file: Path, name: str) -> dict[int, float]:
    from torchreid import models, utils

    torch.save(models.build_model(name, 1, pretrained=False).state_dict(), file)
    extractor = utils.FeatureExtractor(name, str(file), device='cpu', verbose=False)
    return {size: in_calls(extractor, paths[:256], size) for size in (4, 8, 16, 64)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folder', type=Path)
    parser.add_argument(
        '--model', default='osnet_x0_25', help="torchreid's name; weights are random"
    )
    parser.add_argument('--count', type=int, default=2048)
    args = parser.parse_args()
    paths = images_below(args.folder.absolute())[: args.count]
    with tempfile.TemporaryDirectory() as folder:
        theirs = in_new_process(torchreid, paths, file := Path(folder, 'model.pth'), args.model)
        own = in_new_process(ours, paths, file)
    print(describe_machine())
    for size, rate in theirs.items():
        print(f'torchreid, calls of {size}: {rate:.0f} images/s')
    for name, rate in own.items():
        best, eight = rate / max(theirs.values()), rate / theirs[8]
        print(f"{name}: {rate:.0f} images/s, {best:.2f}x torchreid's best, {eight:.2f}x its 8")


if __name__ == '__main__':
    main()
