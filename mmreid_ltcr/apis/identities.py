"""Who is who: images grouped by person, as a table and as pictures."""

from typing import Any

from ..clustering import MatchingLabeler, PseudoLabels
from ..clustering.arrays import members_of
from ..labelling import site_labelling
from ..storage.atomic import StrPath, atomic_path, check_new, write_text
from ..storage.embeddings import Embeddings
from ..tables import format_table
from ..visualization.sheets import save_sheet, sheet_of_files

_CLUSTERS_PER_SHEET = 20


def cluster_to_folder(
    embeddings: Embeddings, out: StrPath, labeler: Any = None, sheets: int = 50
) -> PseudoLabels:
    """Write ``clusters.csv`` and up to ``sheets`` contact sheets, largest clusters first."""
    check_new(out)
    labelling = site_labelling(labeler or MatchingLabeler())
    pseudo, paths = labelling(embeddings.vectors, embeddings.samples).pseudo, embeddings.paths
    assert pseudo.silhouette is not None
    rows = zip(paths, pseudo.labels, (f'{value:.3f}' for value in pseudo.silhouette))
    clusters = sorted(enumerate(members_of(pseudo.labels)), key=lambda pair: -len(pair[1]))
    with atomic_path(out) as draft:
        write_text(draft / 'clusters.csv', format_table(('path', 'cluster', 'silhouette'), rows))
        for page, start in zip(range(1, sheets + 1), range(0, len(clusters), _CLUSTERS_PER_SHEET)):
            shown = clusters[start : start + _CLUSTERS_PER_SHEET]
            titles = [f'cluster {label}\n{len(members)} images' for label, members in shown]
            files = [[paths[index] for index in members] for _, members in shown]
            save_sheet(sheet_of_files(files, titles), draft / f'sheet_{page:03d}.jpg')
    return pseudo
