"""IDF1 of MOT text files against the truth at an IoU of 0.5, by py-motmetrics."""

import argparse

import motmetrics
import numpy as np

from mmreid_ltcr.video.boxes import Boxes, read_mot


def idf1(truth: Boxes, found: Boxes) -> float:
    events = motmetrics.MOTAccumulator(auto_id=True)
    for frame in np.union1d(truth.frames, found.frames):
        wanted, given = truth.frames == frame, found.frames == frame
        overlap = motmetrics.distances.boxiou(truth.places[wanted, None], found.places[None, given])
        distances = np.where(overlap < 0.5, np.nan, 1 - overlap)
        events.update(truth.tracks[wanted], found.tracks[given], distances)
    return 100 * motmetrics.metrics.create().compute(events, ['idf1']).idf1.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('truth')
    parser.add_argument('files', nargs='+')
    args = parser.parse_args()
    for file in args.files:
        found = read_mot(file)
        score = idf1(read_mot(args.truth), found)
        print(f'{file}: IDF1 {score:.1f}, {len(set(found.tracks))} identities')


if __name__ == '__main__':
    main()
