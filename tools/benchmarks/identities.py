"""What ``cluster`` finds among a benchmark's test people, beside others on the same embeddings.

FEATURES is from embed_benchmark.py. A track is one person in one camera and video file.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import pair_confusion_matrix

from mmreid_ltcr.clustering import LooseTightLabeler, MatchingLabeler
from mmreid_ltcr.clustering.arrays import group_sums, unit_rows
from mmreid_ltcr.clustering.tracks import units_of
from mmreid_ltcr.datasets.layouts import market_times
from mmreid_ltcr.evaluation import label_quality
from mmreid_ltcr.labelling import site_labelling
from mmreid_ltcr.samples import Samples, numbered


def pairwise_f1(labels: np.ndarray, people: np.ndarray) -> float:
    (_, wrong), (missed, right) = pair_confusion_matrix(people, units_of(labels))
    return 2 * right / (2 * right + wrong + missed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('features')
    stored = dict(np.load(parser.parse_args().features))
    kept = (stored['person_ids'] > 0) & ~stored['is_query']  # Person 0 is the distractors.
    rows, people, cameras, paths = (
        stored[name][kept] for name in ('features', 'person_ids', 'camera_ids', 'paths')
    )
    names = [Path(path).name for path in paths]
    times = np.array(list(map(market_times(names).get, names)))  # A test split gives none.
    label, samples = site_labelling(MatchingLabeler()), Samples(camera=cameras.astype(str))
    for name, labels in {
        'LooseTightLabeler': LooseTightLabeler(correct=False)(rows).labels,
        'cluster, with cameras': label(rows, samples).pseudo.labels,
    }.items():
        print(f'{name}: 1 - FMI = {1 - label_quality(labels, people)["fmi"]:.3f}')
    tracks = numbered(re.findall(r'\d+_c\d+s\d+', path)[-1] for path in paths)
    ours = label(rows, samples.replace(track=tracks, time=times)).pseudo.labels
    tree = linkage(unit_rows(group_sums(rows, tracks)), 'average', 'cosine')
    cuts = (fcluster(tree, height, 'distance')[tracks] for height in np.arange(0.02, 1, 0.01))
    print(f'cluster, with tracks and times: pairwise F1 {pairwise_f1(ours, people):.3f}')
    print(f'average linkage at its best threshold: {max(pairwise_f1(c, people) for c in cuts):.3f}')


if __name__ == '__main__':
    main()
