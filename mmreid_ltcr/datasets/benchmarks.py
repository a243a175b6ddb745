"""The public Re-ID benchmarks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmengine.logging import print_log

from ..errors import InputError, check_choice
from ..registry import DATASETS
from .base import ReIDDataset
from .layouts import FolderLayout, Layout, ListLayout

_SPLITS = {'train': ('train',), 'test': ('query', 'gallery')}


@DATASETS.register_module()
class Benchmark(ReIDDataset):
    """Any set in Market-1501's layout, and the base of the named benchmarks.

    Args:
        data_root: The set's own folder, or a folder above it.
        split: ``'train'``, or ``'test'`` for the queries followed by the gallery.
        identity_range: ``(start, stop)`` keeps that slice of the sorted identities.
        **kwargs: The arguments of ``ReIDDataset``.
    """

    #: What the name of the set's folder starts with, ignoring case and punctuation.
    keyword = ''
    layouts: Sequence[Layout] = (FolderLayout(),)
    #: The published numbers of training, query and gallery images.
    counts: Sequence[int] = ()

    def __init__(
        self,
        data_root: str = 'data',
        split: str = 'train',
        identity_range: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> None:
        self.parts = _SPLITS[check_choice('split', split, _SPLITS)]
        self.identity_range = identity_range
        super().__init__(data_root=str(data_root), **kwargs)

    def load_data_list(self) -> list[dict]:
        root, layout = self._locate()
        name = f'{type(self).__name__} {layout.version}'.strip()
        published = dict(zip(('train', 'query', 'gallery'), self.counts))
        samples: list[dict] = []
        for part in self.parts:
            entries = layout.read(root, part)
            if not entries:
                raise InputError(f'{name} in {root} has no {part} images. Unpack the set again.')
            expected = published.get(part, len(entries))
            note = f' (the published set has {expected:,})' if expected != len(entries) else ''
            print_log(f'{name} in {root}: {len(entries):,} {part} images{note}', 'current')
            samples += [
                dict(
                    img_path=path,
                    gt_label=person,
                    camera_id=camera,
                    is_query=part == 'query',
                    time=time,
                )
                for path, person, camera, time in entries
            ]
        samples = self._numbered(samples)
        if self.identity_range:
            print_log(f'identity_range={self.identity_range} keeps {len(samples):,}', 'current')
        return samples

    def _numbered(self, samples: list[dict]) -> list[dict]:
        """The samples in ``identity_range``, with identities from 0, as a classifier needs them."""
        people = sorted({sample['gt_label'] for sample in samples})
        kept = people[slice(*self.identity_range)] if self.identity_range else people
        if not kept:
            raise InputError(
                f'identity_range={self.identity_range} keeps none of {len(people)} identities.'
            )
        number = {person: index for index, person in enumerate(kept)}
        return [s | {'gt_label': number[s['gt_label']]} for s in samples if s['gt_label'] in number]

    def _folders(self, folder: Path, depth: int = 2) -> Iterator[Path]:
        """``folder``, and the folders below it that are named after the set."""
        yield folder
        for child in sorted(folder.iterdir()) if depth and self.keyword else ():
            if re.sub(r'\W|_', '', child.name).lower().startswith(self.keyword) and child.is_dir():
                yield from self._folders(child, depth - 1)

    def _locate(self) -> tuple[Path, Layout]:
        given = Path(self.data_root).expanduser().absolute()
        name = type(self).__name__
        remedy = (
            f"Give --data-root (or the data set's data_root) the folder of {name} or its parent."
        )
        if not given.is_dir():
            raise InputError(f'There is no folder {given}. {remedy}')

        def needs(layout: Layout) -> list[str]:
            return list(dict.fromkeys(need for part in self.parts for need in layout.needs(part)))

        found: dict[Path, tuple[Path, Layout]] = {}
        for folder in self._folders(given):
            for layout in self.layouts:
                if all((folder / need).exists() for need in needs(layout)):
                    found.setdefault(folder.resolve(), (folder, layout))
        if not found:
            wanted = ' or '.join(' + '.join(needs(layout)) for layout in self.layouts)
            raise InputError(f'{given} does not hold {name}: it lacks {wanted}. {remedy}')
        if len(found) > 1 and given.resolve() not in found:
            places = ' and '.join(str(folder) for folder, _ in found.values())
            raise InputError(f'{name} is in {places}. Give --data-root the one to use.')
        return next(iter(found.values()))


@DATASETS.register_module()
class Market1501(Benchmark):
    """Market-1501 (Zheng et al., 2015)."""

    keyword = 'market'
    counts = (12_936, 3_368, 15_913)


@DATASETS.register_module()
class MSMT17(Benchmark):
    """MSMT17 (Wei et al., 2018): V1, V2 with its blurred faces, or repacked like Market-1501."""

    keyword = 'msmt'
    layouts = (
        ListLayout('train', 'test', 'V1'),
        ListLayout('mask_train_v2', 'mask_test_v2', 'V2'),
        FolderLayout(version='repacked'),
    )
    counts = (32_621, 11_659, 82_161)


@DATASETS.register_module()
class DukeMTMC(Benchmark):
    """DukeMTMC-reID (Zheng et al., 2017). The authors of DukeMTMC have withdrawn it."""

    keyword = 'duke'
    counts = (16_522, 2_228, 17_661)


@DATASETS.register_module()
class CUHK03(Benchmark):
    """CUHK03 (Li et al., 2014) in the NP split, with ``'detected'`` or ``'labeled'`` ``boxes``."""

    keyword = 'cuhk03'

    def __init__(self, boxes: str = 'detected', **kwargs: Any) -> None:
        check_choice('boxes', boxes, ('detected', 'labeled'))
        plain = FolderLayout()
        train, query, gallery = (
            f'{boxes}/{name}' for name in (plain.train, plain.query, plain.gallery)
        )
        self.layouts = (FolderLayout(train, query, gallery, boxes), plain)
        self.counts = (7_365, 1_400, 5_332) if boxes == 'detected' else ()
        super().__init__(**kwargs)


@DATASETS.register_module()
class PersonX(Benchmark):
    """PersonX (Sun and Zheng, 2019)."""

    keyword = 'personx'
    counts = (9_840, 5_136, 30_816)


@DATASETS.register_module()
class VeRi776(Benchmark):
    """VeRi-776 (Liu et al., 2016), of vehicles."""

    keyword = 'veri'
    layouts = (FolderLayout('image_train', 'image_query', 'image_test'),)
    counts = (37_778, 1_678, 11_579)
