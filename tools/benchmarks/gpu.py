"""Training steps, clustering and a short training on a GPU, as a table for the docs."""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
from common import describe_machine, gaussian_people, measure
from training_step import step_rates

from mmreid_ltcr.apis import load_config, train
from mmreid_ltcr.clustering import LooseTightLabeler

RECIPES = ('ltcr/vit_market1501.py', 'ltcr/r50_market1501.py', 'ltcr_plus/osnet_market250.py')


def steps(folder: str) -> Iterator[tuple[str, str]]:
    drawn = {'type': 'DemoPeople', 'identity_range': None}
    options = {'model.backbone.weights': None, 'train_dataloader.dataset.dataset': drawn}
    for name in RECIPES:
        torch.cuda.reset_peak_memory_stats()
        try:
            whole, bare = step_rates(load_config(name, data_root=folder, options=options), 10, 3)
        except torch.OutOfMemoryError:
            yield f'A step of `{name}`', 'Does not fit'
            continue
        peak = torch.cuda.max_memory_allocated() / 2**30
        share = f'{whole / bare:.0%} of the bare backbone'
        yield f'A step of `{name}`', f'{whole:,.0f} images/s, {share}; {peak:.1f} GiB'


def clustering(count: int) -> tuple[str, str]:
    features = torch.from_numpy(gaussian_people(count, 384)[0]).cuda()
    LooseTightLabeler()(features[:2000])  # Numba compiles.
    seconds = measure(lambda: LooseTightLabeler()(features), repeat=False).seconds
    return f'An LTCR round on {count:,} x 384, Gaussian', f'{seconds:.1f} s'


def training(folder: str, data_root: str | None) -> tuple[str, str]:
    name = 'ltcr_plus/r18_market250.py' if data_root else 'demo/ltcr.py'
    options = {'log_level': 'ERROR'}
    config = load_config(name, data_root=data_root or folder, work_dir=folder, options=options)
    seconds = measure(lambda: train(config), repeat=False).seconds
    score = json.loads(Path(folder, 'metrics.json').read_text())['mAP']
    return f'`{name}`', f'{score:.1f} mAP in {seconds:.0f} s'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--data-root', help="Market-1501's folder; without it, drawn people train")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit('torch finds no GPU.')
    print(f'{torch.cuda.get_device_name()}; {describe_machine()}\n\n| Work | Result |\n|---|---|')
    with tempfile.TemporaryDirectory() as folder:
        for work in (
            lambda: steps(folder),
            lambda: map(clustering, (32_000, 326_000)),
            lambda: [training(folder, args.data_root)],
        ):
            for title, result in work():
                print(f'| {title} | {result} |', flush=True)


if __name__ == '__main__':
    main()
