"""Clustering beside fastreid with scikit-learn, and beside the hdbscan package."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import (
    Measured,
    agreement_of,
    describe_machine,
    gaussian_people,
    in_new_process,
    measure,
    peer,
)
from sklearn.cluster import DBSCAN

from mmreid_ltcr.clustering import (
    LooseTightLabeler,
    StableMedianLabeler,
    dbscan,
    jaccard_graph,
    neighbours,
)
from mmreid_ltcr.clustering.arrays import unit_rows

EPS = 0.6


def fastreid_distances(features: np.ndarray) -> np.ndarray:
    compute = peer('fastreid.utils.compute_dist').compute_jaccard_distance
    return compute(unit_rows(features), k1=30, k2=6, search_option=3)


def fastreid(features: np.ndarray) -> np.ndarray:
    scan = DBSCAN(EPS, min_samples=4, metric='precomputed', n_jobs=-1)
    return scan.fit_predict(fastreid_distances(features))


def hdbscan_package(features: np.ndarray) -> np.ndarray:
    from hdbscan import HDBSCAN

    return HDBSCAN(min_cluster_size=5, min_samples=10).fit_predict(unit_rows(features).numpy())


def approximate(features: np.ndarray) -> np.ndarray:
    neighbours.APPROXIMATE_FROM = 0
    return LooseTightLabeler()(features).labels


CASES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    'fastreid': fastreid,
    'graph': lambda features: dbscan(jaccard_graph(features, max_distance=EPS), EPS),
    'ltcr': lambda features: LooseTightLabeler()(features).labels,
    'approximate': approximate,
    'hdbscan': hdbscan_package,
    'smcc': lambda features: StableMedianLabeler()(features).labels,
}
#: Each case's speed is compared with the first of these, and its labels with the second.
AGAINST = {
    'graph': ('fastreid', 'fastreid'),
    'ltcr': ('fastreid', None),
    'approximate': (None, 'ltcr'),
    'smcc': ('hdbscan', None),
}


def load(source: str) -> tuple[np.ndarray, np.ndarray]:
    if Path(source).is_file():
        stored = np.load(source)
        return stored['features'].astype(np.float32), stored['person_ids']
    count, dim = map(int, source.split('x'))
    return gaussian_people(count, dim)


def run_case(case: str, source: str) -> tuple[Measured, float]:
    features, people = load(source)
    CASES[case](features[:2000])  # Imports and Numba's compilation are not timed, on either side.
    measured = measure(lambda: CASES[case](features))
    return measured, agreement_of(people, measured.result)


def graph_difference(source: str) -> str:
    features = load(source)[0]
    theirs, ours = fastreid_distances(features), jaccard_graph(features, max_distance=EPS).tocoo()
    errors = np.abs(theirs[ours.row, ours.col] - ours.data)
    return (
        f'{ours.nnz:,} edges against {(theirs <= EPS + 1e-5).sum():,}; '
        f'{(errors < 1e-4).mean():.4%} of them equal within 1e-4'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        'sources', nargs='+', help='.npz files with features and person_ids, or sizes as 32000x512'
    )
    parser.add_argument('--cases', nargs='+', choices=CASES, default=['fastreid', 'graph', 'ltcr'])
    parser.add_argument('--compare-graphs', action='store_true', help="with fastreid's distances")
    parser.add_argument('--append', type=Path, help='a file of JSON lines, for plot.py')
    args = parser.parse_args()
    print(describe_machine())
    for source in args.sources:
        done: dict[Any, Measured] = {}
        for case in args.cases:
            measured, truth = in_new_process(run_case, case, source)
            done[case], count = measured, len(measured.result)
            notes = [f'{case}, N = {count:,}: {measured}', f'ARI {truth:.3f} against the truth']
            slower, same = AGAINST.get(case, (None, None))
            if slower in done:
                notes.append(f'{done[slower].seconds / measured.seconds:.1f}x {slower}')
            if same in done:
                agreement = agreement_of(done[same].result, measured.result)
                notes.append(f'ARI {agreement:.4f} against {same}')
            print('; '.join(notes), flush=True)
            if args.append:
                row = {
                    'case': case,
                    'count': count,
                    'seconds': measured.seconds,
                    'gigabytes': measured.gigabytes,
                }
                with args.append.open('a') as file:
                    print(json.dumps(row), file=file)
        if args.compare_graphs:
            print(in_new_process(graph_difference, source), flush=True)


if __name__ == '__main__':
    main()
