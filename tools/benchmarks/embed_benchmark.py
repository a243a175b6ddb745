"""Embed a benchmark with a checkpoint, into the .npz files that the other benchmarks read."""

import argparse

import numpy as np

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.registry import DATASETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('checkpoint')
    parser.add_argument('out')
    parser.add_argument('--data-root', required=True)
    parser.add_argument('--dataset', default='Market1501')
    parser.add_argument('--split', default='train', choices=('train', 'test'))
    args = parser.parse_args()
    settings = {'data_root': args.data_root, 'split': args.split, 'lazy_init': True}
    samples = DATASETS.build({'type': args.dataset, **settings}).load_data_list()
    columns = {name: np.array([sample[name] for sample in samples]) for name in samples[0]}
    features = ReIDInferencer(args.checkpoint).embed(columns['img_path'])
    with open(args.out, 'xb') as file:
        np.savez(
            file,
            features=features,
            person_ids=columns['gt_label'],
            camera_ids=columns['camera_id'],
            is_query=columns['is_query'],
            paths=columns['img_path'],
        )


if __name__ == '__main__':
    main()
