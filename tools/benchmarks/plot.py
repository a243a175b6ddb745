"""Plot time and memory against N, from the file that ``clustering.py --append`` wrote."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

LABELS = {
    'fastreid': 'fastreid + scikit-learn: Jaccard and DBSCAN',
    'graph': 'ours: Jaccard and DBSCAN',
    'ltcr': 'ours: a whole LTCR round',
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('results', type=Path)
    parser.add_argument('picture')
    args = parser.parse_args()
    rows = sorted(map(json.loads, args.results.read_text().splitlines()), key=lambda r: r['count'])
    figure = Figure(figsize=(10, 4), layout='constrained')
    panels = figure.subplots(1, 2)
    for panel, (field, title) in zip(
        panels, {'seconds': 'Seconds', 'gigabytes': 'Peak GB'}.items()
    ):
        for case, label in LABELS.items():
            own = [row for row in rows if row['case'] == case]
            panel.loglog(
                [row['count'] for row in own], [row[field] for row in own], 'o-', label=label
            )
        panel.set(xlabel='Samples', title=title)
        panel.grid(alpha=0.3)
    panels[0].legend(fontsize=8, loc='lower right')
    figure.savefig(args.picture, dpi=100)


if __name__ == '__main__':
    main()
