"""Each feature through Python and through the command line, on a small and a large input."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import describe_machine, gaussian_people, measure

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import config_for_images
from mmreid_ltcr.clustering import (
    LooseTightLabeler,
    MatchingLabeler,
    StableMedianLabeler,
    jaccard_graph,
)
from mmreid_ltcr.clustering.arrays import unit_rows
from mmreid_ltcr.evaluation import evaluate_retrieval
from mmreid_ltcr.samples import Samples
from mmreid_ltcr.storage.embeddings import read_embeddings, write_embeddings
from mmreid_ltcr.storage.folders import images_below
from mmreid_ltcr.tables import format_table


def command(*arguments: Any) -> Callable[[], Any]:
    words = [sys.executable, '-m', 'mmreid_ltcr', *map(str, arguments)]
    return lambda: subprocess.run(words, check=True, capture_output=True)


def cases(run: Path, images: list[str], count: int, folder: Path) -> dict[str, Callable[[], Any]]:
    model = ReIDInferencer(run)
    features, people = gaussian_people(count, model.embed([]).shape[1], seed=1)
    paths, few = np.resize(images, count).tolist(), count // 10
    for name, rows in (('all', count), ('few', few)):
        vectors = unit_rows(features[:rows]).numpy()
        write_embeddings(
            folder / f'{name}.npz', Samples(path=paths[:rows]), [vectors], model.model_id
        )
    stored = [read_embeddings(folder / f'{name}.npz') for name in ('few', 'all')]
    listed = folder / 'images.csv'
    listed.write_text(format_table(['path'], zip(images[:count])))
    sides: list[Any] = [
        side
        for values in (features, people, np.arange(count) % 6)
        for side in np.split(values, [few])
    ]
    found = ['--query', folder / 'few.npz', '--gallery', folder / 'all.npz']
    return {
        'jaccard_graph': lambda: jaccard_graph(features),
        'LooseTightLabeler': lambda: LooseTightLabeler()(features),
        'MatchingLabeler': lambda: MatchingLabeler()(features),
        'StableMedianLabeler': lambda: StableMedianLabeler()(features),
        'evaluate_retrieval': lambda: evaluate_retrieval(*sides),
        'ReIDInferencer.search': lambda: model.search(stored[0], stored[1]),
        'config_for_images': lambda: config_for_images(listed, folder),
        'search': command('search', run, *found, '--out', folder / 'hits.csv'),
        'cluster': command('cluster', run, '--images', folder / 'all.npz', '--out', folder / 'out'),
        'embed': command('embed', run, '--images', listed, '--out', folder / 'new.npz'),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('work_dir', type=Path, help='a finished run')
    parser.add_argument('images', type=Path, help='a folder of crops')
    parser.add_argument('--counts', type=int, nargs='+', default=[500, 130_000])
    args = parser.parse_args()
    images = images_below(args.images.absolute())
    print(describe_machine(), f'\nembed and config_for_images get at most {len(images):,} images')
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for work in list(cases(args.work_dir, images, 300, folder).values())[:6]:
            work()  # Loads the compiled code.
        tasks = {
            '--help': command('--help'),
            'report': command('report', args.work_dir, '--out', folder / 'report.html'),
            'export': command('export', args.work_dir, '--out', folder / 'model.onnx'),
        }
        for count in (None, *args.counts):
            if count:
                shutil.rmtree(folder)
                tasks = cases(args.work_dir, images, count, folder)
            for title, work in tasks.items():
                print(
                    f'{title}, {count or "once"}: {measure(work, repeat=False).seconds:.2f} s',
                    flush=True,
                )


if __name__ == '__main__':
    main()
