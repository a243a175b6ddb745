"""mAP, CMC and mINP under the Market-1501 protocol, from the ranks of the matches alone."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from ..clustering.arrays import Features, per_sample, unit_rows
from ..errors import InputError
from ..hardware import inner_products, kernel, map_blocks
from .rerank import Reranker

Ids = Tensor | ArrayLike

#: Distances held at once.
_BLOCK_DISTANCES = 1 << 23


@kernel()
def _rank(distances: np.ndarray, item: int) -> int:
    """Where ``item`` would stand, from 1, after a stable sort."""
    own, before, after = distances[item], distances[:item], distances[item:]
    ahead = np.int32(0)
    for other in range(len(before)):
        ahead = np.int32(ahead + (before[other] <= own))
    for other in range(len(after)):
        ahead = np.int32(ahead + (after[other] < own))
    return int(ahead) + 1


@kernel()
def _score_queries(
    distances: np.ndarray,
    query_ids: np.ndarray,
    query_cameras: np.ndarray,
    gallery_ids: np.ndarray,
    gallery_cameras: np.ndarray,
) -> np.ndarray:
    """(B, 3): each query's AP, INP and first matching rank; all 0 if it has no match."""
    scores = np.zeros((len(distances), 3))
    same = np.empty(len(gallery_ids), np.int64)
    ranks = np.empty(len(gallery_ids), np.int64)
    for query, row in enumerate(distances):
        count = 0
        for item in range(len(gallery_ids)):
            if gallery_ids[item] == query_ids[query]:
                if gallery_cameras[item] == query_cameras[query]:
                    row[item] = np.inf
                elif row[item] < np.inf:
                    same[count] = item
                    count += 1
        for match in range(count):
            ranks[match] = _rank(row, same[match])
        ranks[:count].sort()
        for match in range(count):
            scores[query, 0] += (match + 1) / ranks[match] / count
        if count:
            scores[query, 1], scores[query, 2] = count / ranks[count - 1], ranks[0]
    return scores


def _shared_codes(query: Ids, gallery: Ids, counts: tuple[int, int], name: str) -> list[np.ndarray]:
    """Numbers from 0 for the values, which may be text, of both sides."""
    values = [
        per_sample(query, counts[0], f'query_{name}'),
        per_sample(gallery, counts[1], f'gallery_{name}'),
    ]
    return np.split(np.unique(np.concatenate(values), return_inverse=True)[1], [counts[0]])


def _is_minus_one(values: Ids, count: int, name: str) -> np.ndarray:
    return np.isin(per_sample(values, count, name).astype(str), ('-1', '-1.0'))


def _camera_codes(
    query: Ids | None, gallery: Ids | None, counts: tuple[int, int]
) -> tuple[list[np.ndarray], bool]:
    """Camera numbers, and whether matches from a query's own camera can go unnoticed.

    Camera -1 is unknown. With one camera or none, no query shares a camera with the gallery.
    """
    if query is not None and gallery is not None:
        codes = _shared_codes(query, gallery, counts, 'cameras')
        unknown = [_is_minus_one(*side, 'cameras') for side in zip((query, gallery), counts)]
        if len(np.unique(np.concatenate(codes)[~np.concatenate(unknown)])) > 1:
            codes[0][unknown[0]], codes[1][unknown[1]] = -1, -2
            return codes, bool(unknown[0].any() or unknown[1].any())
    elif query is not None or gallery is not None:
        raise InputError('Give cameras for both the queries and the gallery, or for neither.')
    return [np.zeros(counts[0], np.int64), np.ones(counts[1], np.int64)], True


class Scores(dict[str, float]):
    """Scores in percent. ``counts`` says what they counted."""

    counts: dict[str, int]


def evaluate_retrieval(
    query_features: Features,
    gallery_features: Features,
    query_ids: Ids,
    gallery_ids: Ids,
    query_cameras: Ids | None = None,
    gallery_cameras: Ids | None = None,
    rerank: bool = False,
    places: np.ndarray | None = None,
) -> Scores:
    """Score how well each query finds its person in the gallery.

    Gallery images with both the query's identity and its camera are left out of its ranking, and
    a query with no match left is skipped. Of equal distances the earlier gallery image ranks
    first. Identity -1 is junk, which is left out, and camera -1 is unknown. Only one block of
    distances is held at a time.

    Args:
        query_features: (Q, D) array or tensor of any float type. It is normalised here.
        gallery_features: (G, D), likewise.
        query_ids: (Q,) identities, as numbers or names.
        gallery_ids: (G,) identities.
        query_cameras: (Q,) cameras, as numbers or names.
        gallery_cameras: (G,) cameras.
        rerank: Whether to apply k-reciprocal re-ranking first.
        places: (Q,) where each query is itself in the gallery, which must then hold no junk.

    Returns:
        ``mAP``, ``rank1``, ``rank5``, ``rank10`` and ``mINP``, in percent. Its ``counts`` has the
        ``queries`` scored, the ``skipped_queries``, the ``gallery``'s size, and
        ``same_camera_matches``: 1 if those could not all be left out, else 0.
    """
    queries = unit_rows(query_features, 'query_features')
    gallery = unit_rows(gallery_features, 'gallery_features').to(queries.device)
    if queries.shape[1] != gallery.shape[1]:
        raise InputError(
            f'The queries have {queries.shape[1]} dimensions and the gallery {gallery.shape[1]}. '
            'Embed both with the same model.'
        )
    counts = len(queries), len(gallery)
    ids = _shared_codes(query_ids, gallery_ids, counts, 'ids')
    cameras, unsure = _camera_codes(query_cameras, gallery_cameras, counts)
    if unsure:
        warnings.warn(
            'The images come from one camera, or none is given for some, so matches from the same '
            'camera count. The scores are not comparable with cross-camera scores.',
            stacklevel=2,
        )
    if (junk := _is_minus_one(gallery_ids, counts[1], 'gallery_ids')).any() and not junk.all():
        gallery, ids[1], cameras[1] = gallery[~junk], ids[1][~junk], cameras[1][~junk]
    twos = gallery.new_full([len(gallery)], 2)
    reranker = Reranker(queries, gallery) if rerank else None

    def score(block: np.ndarray) -> list[np.ndarray]:
        distances = inner_products(-2 * queries[block], gallery, twos).cpu().numpy()
        if places is not None:
            distances[np.arange(len(block)), places[block]] = np.inf

        def score_part(part: slice) -> np.ndarray:
            rows = block[part]
            final = reranker(rows, distances[part]) if reranker else distances[part]
            return _score_queries(final, ids[0][rows], cameras[0][rows], ids[1], cameras[1])

        return map_blocks(score_part, len(block), 64)

    step = max(_BLOCK_DISTANCES // len(gallery), 128)
    blocks = np.split(np.arange(len(queries)), range(step, len(queries), step))
    scores = np.concatenate([part for block in blocks for part in score(block)])
    precision, penalty, first = scores[scores[:, 2] > 0].T
    if not len(first):
        raise InputError(
            'No query has a match in the gallery from another camera. '
            'Check that both use the same identities, and check the cameras.'
        )
    ranks = {f'rank{k}': first <= k for k in (1, 5, 10)}
    shares = {'mAP': precision, **ranks, 'mINP': penalty}
    result = Scores({name: 100 * float(values.mean()) for name, values in shares.items()})
    result.counts = {
        'queries': len(first),
        'skipped_queries': len(queries) - len(first),
        'gallery': len(gallery),
        'same_camera_matches': int(unsure),
    }
    return result
