"""The run report as HTML that needs no other file, no script and no network."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from ..storage.images import BrokenImagesError, decode_images

GENERATOR = '<meta name="generator" content="mmreid-ltcr report">'
#: Image files, each with a caption.
Group = Sequence[tuple[str, str]]

_TITLES = {
    'loss': 'Loss',
    'clusters': 'Clusters',
    'outliers': 'Outliers (should fall)',
    'silhouette': 'Mean silhouette (should rise)',
    'largest_share': "Largest cluster's share",
    'eps': 'Radius',
    'credible': 'Credible samples',
    'mAP': 'mAP',
    'rank1': 'Rank-1',
    'fmi': 'FMI against true identities',
    'label_noise': 'Label noise',
}
_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em;
       color: #222; background: #fff; overflow-wrap: anywhere }
.verdict { font-size: 17px; padding: 0.8em; background: #f3f3f3; border-left: 4px solid #555 }
h3 { font-size: 13px; font-weight: normal; margin: 0.8em 0 0.2em; color: #555 }
.curves img { width: 245px } .strip, .group { display: flex; flex-wrap: wrap }
.strip { gap: 4px 28px } .group { gap: 4px }
figure { margin: 0; font-size: 11px; text-align: center }
figure img { display: block } code { border: 1px solid #ddd; padding: 1px 3px; display: block }
"""


class Strip(NamedTuple):
    title: str
    groups: Sequence[Group]


class Section(NamedTuple):
    title: str
    note: str
    strips: Sequence[Strip]


def _inline(kind: str, content: io.BytesIO, text: str) -> str:
    data, text = base64.b64encode(content.getvalue()).decode(), escape(text)
    return f'<img src="data:image/{kind};base64,{data}" alt="{text}" title="{text}">'


def _curve(title: str, values: Mapping[int, float]) -> str:
    from matplotlib.figure import Figure  # Every other command starts sooner without it.

    figure = Figure(figsize=(3.2, 2), layout='constrained')
    axes = figure.subplots()
    axes.plot(*zip(*sorted(values.items())), marker='.')
    axes.set_title(title, fontsize=10)
    axes.locator_params(axis='x', integer=True)
    axes.grid(alpha=0.3)
    figure.savefig(content := io.BytesIO(), format='svg')
    return _inline('svg+xml', content, f'{title}: last {values[max(values)]:.4g}')


def _figure(path: str, caption: str, pictures: bool) -> str:
    name = Path(path).name
    shown = f'<code>{escape(name)}</code>'
    if pictures:
        try:
            pixels = decode_images([path], (112, 56))[0].transpose(1, 2, 0)
        except BrokenImagesError:
            caption = 'unreadable'
        else:
            Image.fromarray(pixels).save(content := io.BytesIO(), 'JPEG', quality=85)
            shown = _inline('jpeg', content, name)
    return f'<figure>{shown}<figcaption>{escape(caption)}</figcaption></figure>'


def _section(section: Section, pictures: bool) -> str:
    parts = [f'<h2>{escape(section.title)}</h2><p>{escape(section.note)}</p>']
    for title, groups in section.strips:
        figures = (''.join(_figure(*item, pictures) for item in group) for group in groups)
        inner = ''.join(f'<div class="group">{group}</div>' for group in figures)
        parts.append(f'<h3>{escape(title)}</h3><div class="strip">{inner}</div>')
    return '\n'.join(parts)


def render_page(
    name: str,
    verdict: str,
    curves: Mapping[str, Mapping[int, float]],
    sections: Sequence[Section],
    pictures: bool,
) -> str:
    """The page for the run ``name``. ``curves`` holds values by epoch."""
    plots = ''.join(_curve(title, curves[key]) for key, title in _TITLES.items() if key in curves)
    return '\n'.join(
        [
            f'<!doctype html><html lang="en"><meta charset="utf-8">{GENERATOR}',
            '<meta name="viewport" content="width=device-width">',
            f'<title>{escape(name)}</title><style>{_STYLE}</style><h1>{escape(name)}</h1>',
            f'<p class="verdict">{escape(verdict)}</p>' if verdict else '',
            f'<h2>By epoch</h2><div class="curves">{plots}</div>',
            *(_section(section, pictures) for section in sections),
            '</html>\n',
        ]
    )
