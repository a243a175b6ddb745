"""Evaluation and re-ranking beside torchreid."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from common import Measured, describe_machine, gaussian_people, in_new_process, measure, peer

from mmreid_ltcr.clustering.arrays import unit_rows
from mmreid_ltcr.evaluation import evaluate_retrieval

#: Queries, gallery images, cameras and dimensions.
SIZES = {'market': (3_368, 15_913, 6, 512), 'msmt17': (11_659, 82_161, 15, 384)}


def load(source: str) -> list[np.ndarray]:
    """The arguments of ``evaluate_retrieval``."""
    if Path(source).is_file():
        stored = np.load(source)
        columns = [stored[name] for name in ('features', 'person_ids', 'camera_ids')]
        is_query = stored['is_query']
    else:
        queries, gallery, cameras, dim = SIZES[source]
        count = queries + gallery
        columns = [*gaussian_people(count, dim), np.arange(count) % cameras]
        is_query = np.arange(count) < queries
    return [column[side] for column in columns for side in (is_query, ~is_query)]


def torchreid(data: list[np.ndarray], rerank: bool, cython: bool = False) -> dict[str, float]:
    between = peer('torchreid.reid.metrics.distance').compute_distance_matrix
    queries, gallery = unit_rows(data[0]), unit_rows(data[1])
    if rerank:  # It squares what it is given.
        pairs = (queries, gallery), (queries, queries), (gallery, gallery)
        plain = (between(*pair).clamp_min_(0).sqrt_().numpy() for pair in pairs)
        distances = peer('torchreid.reid.utils.rerank').re_ranking(*plain)
    else:
        distances = between(queries, gallery).numpy()
    ranking = peer('torchreid.reid.metrics.rank')
    if cython and not ranking.IS_CYTHON_AVAI:
        raise SystemExit("Build torchreid's rank_cylib first.")
    curve, mean_precision = ranking.evaluate_rank(distances, *data[2:], use_cython=cython)
    return {'mAP': 100 * mean_precision, **{f'rank{k}': 100 * curve[k - 1] for k in (1, 5, 10)}}


def run_case(case: str, source: str, rerank: bool) -> Measured:
    def work(data: list[Any]) -> dict[str, float]:
        if case == 'ours':
            return evaluate_retrieval(*data, rerank=rerank)  # type: ignore[misc]
        return torchreid(data, rerank, cython=case == 'cython')

    data = load(source)
    work([column[:100] for column in (data[1], data[1], data[3], data[3], data[5], data[5] + 1)])
    return measure(lambda: work(data))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        'source',
        help='market or msmt17 for synthetic features of that size, or an .npz file with features, '
        'person_ids, camera_ids and is_query',
    )
    parser.add_argument('--rerank', action='store_true')
    parser.add_argument('--peers', nargs='*', choices=('python', 'cython'), default=['python'])
    args = parser.parse_args()
    print(describe_machine())
    ours = in_new_process(run_case, 'ours', args.source, args.rerank)
    for case in ('ours', *args.peers):
        found = ours if case == 'ours' else in_new_process(run_case, case, args.source, args.rerank)
        scores = '  '.join(f'{name} {value:.3f}' for name, value in found.result.items())
        print(f'{case}: {found} ({found.seconds / ours.seconds:.1f}x ours)  {scores}', flush=True)


if __name__ == '__main__':
    main()
