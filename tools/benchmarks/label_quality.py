"""Pseudo-label quality of SMCC's algorithms on stored features, as a Markdown table."""

import argparse
from functools import partial
from typing import Any

import numpy as np
from common import describe_machine, measure

from mmreid_ltcr.clustering import StableMedianLabeler
from mmreid_ltcr.evaluation import summarise_labels

VARIANTS: dict[str, dict[str, Any]] = {
    'HDBSCAN, weighted': {},
    'HDBSCAN, not weighted': {'weighted': False},
    'HDBSCAN, weighted, min_samples 4': {'min_samples': 4},
    'HDBSCAN, weighted, Euclidean': {'metric': 'euclidean'},
    'HDBSCAN, not weighted, Euclidean': {'metric': 'euclidean', 'weighted': False},
    'DBSCAN, min_samples 4': {'algorithm': 'dbscan', 'min_samples': 4},
    'k-means': {'algorithm': 'kmeans'},
    'CURE': {'algorithm': 'cure'},
    'BIRCH': {'algorithm': 'birch'},
}
COLUMNS = ('clusters', 'outliers', 'fmi', 'label_noise', 'credible', 'credible_noise')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('file', help='an .npz file with features and person_ids')
    stored = np.load(parser.parse_args().file)
    features, people = stored['features'], stored['person_ids']
    print(describe_machine())
    print('| algorithm |', ' | '.join(COLUMNS), '| seconds |\n' + '|---' * (len(COLUMNS) + 2) + '|')
    for name, arguments in VARIANTS.items():
        labeler = StableMedianLabeler(**arguments)
        labeler(features[:500])
        found = measure(partial(labeler, features), repeat=False)
        summary = summarise_labels(found.result, people)
        cells = [f'{round(summary.get(column, np.nan), 3):,}' for column in COLUMNS]
        print(f'| {name} |', ' | '.join(cells), f'| {found.seconds:.1f} |', flush=True)


if __name__ == '__main__':
    main()
