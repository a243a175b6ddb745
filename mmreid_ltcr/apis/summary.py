"""Several finished runs as one table."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from ..errors import InputError, damage_named
from ..storage.atomic import StrPath
from .written_config import last_written

_SCORES = {'mAP': 'mAP', 'rank1': 'Rank-1'}
_SEED = re.compile(r'^randomness = dict\([^)]*?\bseed=(\w+)', re.MULTILINE)
#: What may differ between the configs of one row. A value's later lines are indented.
_INCIDENTAL = re.compile(r'^(#|(randomness|work_dir|launcher) =).*\n(\s.*\n)*', re.MULTILINE)


class _Run(NamedTuple):
    folder: Path
    seed: str
    settings: str
    scores: list[float]


def _read_run(folder: Path) -> _Run:
    if not (file := folder / 'metrics.json').is_file():
        raise InputError(f'{folder} has no metrics.json. Give the work dirs of finished runs.')
    with damage_named(file, 'Score the run again with `train --resume`.'):
        stored = json.loads(file.read_bytes())
        scores = [float(stored[name]) for name in _SCORES]
    seed = _SEED.search(text := last_written(folder))
    return _Run(folder, seed[1] if seed else 'None', _INCIDENTAL.sub('', text), scores)


def _spread(values: tuple[float, ...]) -> str:
    span = f' ({min(values):.1f} to {max(values):.1f})' if len(values) > 1 else ''
    return f'{mean(values):.1f}{span}'


def summarise_runs(work_dirs: Iterable[StrPath]) -> str:
    """A Markdown table of last-epoch scores. Runs that differ only in their seed share a row."""
    rows: dict[str, list[_Run]] = {}
    folders: dict[Path, Path] = {}
    for folder in map(Path, work_dirs):
        folders.setdefault(folder.resolve(), folder)  # A run that is named twice counts once.
    for run in map(_read_run, folders.values()):
        rows.setdefault(run.settings, []).append(run)
    table = [['Runs', 'Seeds', *_SCORES.values()], ['---'] * (2 + len(_SCORES))]
    for runs in rows.values():
        title = ', '.join(f'`{run.folder}`' for run in runs)
        seeds = ', '.join(run.seed for run in runs)
        table.append([title, seeds, *map(_spread, zip(*(run.scores for run in runs)))])
    return '\n'.join('| ' + ' | '.join(c.replace('|', r'\|') for c in row) + ' |' for row in table)
