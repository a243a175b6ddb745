"""A round of labelling with cameras, tracks and times, beside LTCR's round on the same features."""

import argparse

import numpy as np
from common import (
    Measured,
    agreement_of,
    describe_machine,
    gaussian_people,
    in_new_process,
    measure,
)

from mmreid_ltcr.clustering import LooseTightLabeler, MatchingLabeler
from mmreid_ltcr.clustering.arrays import unit_rows
from mmreid_ltcr.labelling import Cluster, Labelling, site_labelling
from mmreid_ltcr.samples import Samples


def run_case(case: str, count: int) -> tuple[Measured, float]:
    features, people = gaussian_people(count, 384)
    rng, rows = np.random.default_rng(0), unit_rows(features)
    cameras = rng.integers(15, size=count)  # A person's images in one camera are a track.
    times = rng.uniform(0, 1e6, people.max() + 1)[people] + 60 * cameras + rng.uniform(0, 9, count)
    samples = Samples(camera=cameras.astype(str), track=15 * people + cameras, time=times)
    labelling = site_labelling(MatchingLabeler())
    if case == 'ltcr':
        labelling, samples = Labelling([Cluster(LooseTightLabeler())]), Samples(count)
    few = np.flatnonzero(people < 100)
    labelling(rows[few], samples.take(few))  # Numba's compilation is not timed.
    measured = measure(lambda: labelling(rows, samples).pseudo.labels)
    return measured, agreement_of(people, measured.result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--count', type=int, default=326_000)
    count = parser.parse_args().count
    print(describe_machine())
    for case in ('site', 'ltcr'):
        measured, truth = in_new_process(run_case, case, count)
        print(f'{case}: {measured}; ARI {truth:.3f} against the truth', flush=True)


if __name__ == '__main__':
    main()
