"""One search in a large gallery, beside faiss's flat index."""

import argparse

import faiss
import numpy as np
from common import describe_machine, gaussian_people, measure

from mmreid_ltcr import Gallery, ReIDInferencer
from mmreid_ltcr.samples import Samples
from mmreid_ltcr.storage.embeddings import Embeddings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('checkpoint')
    parser.add_argument('--count', type=int, default=1_000_000)
    args = parser.parse_args()
    model = ReIDInferencer(args.checkpoint)
    rows, people = gaussian_people(args.count, model.embed([]).shape[1])
    faiss.normalize_L2(rows)
    numbers = np.arange(args.count)
    samples = Samples(
        path=[f'/{n}.jpg' for n in numbers], camera=(numbers % 6).astype(str), time=numbers
    )
    gallery = Gallery(model, Embeddings.of(samples, rows, model.model_id, people.astype(str)))
    query = Embeddings.of(samples.take(numbers[:1]), rows[:1], model.model_id)
    (index := faiss.IndexFlatIP(rows.shape[1])).add(rows)
    print(describe_machine())
    print(
        'the first search, which sets the threshold:', measure(lambda: gallery.search(query), False)
    )
    flat = measure(lambda: index.search(rows[:1], 11)).seconds
    for title, work in {
        'a search': lambda: gallery.search(query),
        'limited by camera and time': lambda: gallery.search(query, cameras='2', since=9),
    }.items():
        seconds = measure(work).seconds
        print(f"{title}: {seconds:.3f} s, {seconds / flat:.2f}x faiss's {flat:.3f} s")


if __name__ == '__main__':
    main()
