"""A drawn set of people seen by several cameras, for the demo, the tests and the docs."""

import colorsys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from PIL import Image, ImageDraw

from ..errors import InputError
from ..registry import DATASETS
from ..storage.atomic import write_text
from .benchmarks import Benchmark
from .layouts import FolderLayout

Colour = tuple[int, ...]
_WIDTH, _HEIGHT = 64, 128


class Person(NamedTuple):
    skin: Colour
    hair: Colour
    shirt: Colour
    trim: Colour
    trousers: Colour
    bag: Colour
    pattern: int
    shorts: bool
    build: float


class Camera(NamedTuple):
    wall: Colour
    floor: Colour
    gain: np.ndarray


def _colour(rng: np.random.Generator, saturation: float = 0.9, low: float = 0.25) -> Colour:
    shade = rng.random(), saturation * rng.uniform(0.3, 1), rng.uniform(low, 1)
    return tuple(int(255 * channel) for channel in colorsys.hsv_to_rgb(*shade))


def random_person(rng: np.random.Generator) -> Person:
    skin = tuple(
        int(channel * tone) for tone in [rng.uniform(0.45, 1)] for channel in (240, 195, 160)
    )
    hair = tuple(
        int(channel * tone) for tone in [rng.uniform(0.1, 1)] for channel in (170, 130, 80)
    )
    shirt, trim, trousers, bag = (_colour(rng) for _ in range(4))
    return Person(
        skin, hair, shirt, trim, trousers, bag, int(rng.integers(4)), rng.random() < 0.3,
        rng.uniform(11, 16),
    )  # fmt: skip


def random_camera(rng: np.random.Generator) -> Camera:
    return Camera(_colour(rng, 0.2, 0.5), _colour(rng, 0.2, 0.4), rng.uniform(0.85, 1.1, 3))


def draw_person(
    pen: Any, person: Person, rng: np.random.Generator, centre: float, top: float, scale: float
) -> None:
    """In a random pose, ``118 * scale`` pixels tall."""
    half, stride = person.build, rng.uniform(0, 5)

    def box(x0: float, y0: float, x1: float, y1: float) -> tuple[float, ...]:
        left, right = sorted((centre + x0 * scale, centre + x1 * scale))
        return left, top + y0 * scale, right, top + y1 * scale

    for side in (-1, 1):
        inner, outer = side * (1 + stride), side * (half - 2 + stride)
        pen.rectangle(box(inner, 62, outer, 114), person.skin)
        pen.rectangle(box(inner, 62, outer, 86 if person.shorts else 112), person.trousers)
        pen.rectangle(box(inner, 112, outer, 118), (40, 40, 45))
        pen.rectangle(box(side * half, 24, side * (half + 5), 62), person.skin)
        pen.rectangle(box(side * half, 22, side * (half + 5), 42), person.shirt)
    pen.rectangle(box(-half, 21, half, 66), person.shirt)
    stripes = [(-half, y, half, y + 4) for y in (28, 40, 52)]
    for patch in ([], stripes, [(-3, 21, 3, 66)], [(-7, 32, 7, 48)])[person.pattern]:
        pen.rectangle(box(*patch), person.trim)
    pen.ellipse(box(-8, 0, 8, 17), person.hair)
    pen.ellipse(box(-6, 6, 6, 21), person.skin if rng.random() < 0.5 else person.hair)
    if side := int(rng.integers(-1, 2)):
        pen.rectangle(box(side * (half - 3), 50, side * (half + 8), 70), person.bag)


def _photograph(person: Person, camera: Camera, rng: np.random.Generator) -> Image.Image:
    image = Image.new('RGB', (_WIDTH, _HEIGHT), camera.wall)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, rng.uniform(50, 100), _WIDTH, _HEIGHT), camera.floor)
    for _ in range(2):
        corner = rng.uniform(-10, (_WIDTH, _HEIGHT))
        pen.rectangle((*corner, *corner + rng.uniform(6, 26, 2)), _colour(rng, 0.6))
    draw_person(pen, person, rng, rng.uniform(27, 37), rng.uniform(0, 10), rng.uniform(0.88, 1.02))
    pixels = np.asarray(image) * camera.gain * rng.uniform(0.85, 1.1)
    return Image.fromarray(rng.normal(pixels, 5).clip(0, 255).astype(np.uint8))


def draw_people(
    root: Path, identities: int = 80, shots: int = 16, cameras: int = 4, seed: int = 0
) -> None:
    """Draw a set in Market-1501's layout: ``identities`` to train on, and as many to test on."""
    rng, layout = np.random.default_rng(seed), FolderLayout()
    views = [random_camera(rng) for _ in range(cameras)]
    for folder in (layout.train, layout.query, layout.gallery):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for identity in range(2 * identities):
        person = random_person(rng)
        for shot in range(shots):
            tested = layout.query if shot < cameras else layout.gallery
            folder = layout.train if identity < identities else tested
            name = f'{identity + 1:04d}_c{shot % cameras + 1}_{shot:03d}.jpg'
            _photograph(person, views[shot % cameras], rng).save(root / folder / name, quality=90)


@DATASETS.register_module()
class DemoPeople(Benchmark):
    """Drawn people. They are drawn into a subfolder of ``data_root`` when that is missing.

    Args:
        data_root: The folder that holds the subfolder.
        identities: People to train on; as many others are the test set.
        shots: Images of each person.
        cameras: How many cameras see each person.
        seed: Another seed gives other people and cameras, and so another domain.
        **kwargs: The arguments of ``Benchmark``.
    """

    def __init__(
        self,
        data_root: str = 'data',
        identities: int = 80,
        shots: int = 16,
        cameras: int = 4,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        if shots <= cameras:
            raise InputError(f'shots must exceed cameras ({cameras}), or the gallery is empty.')
        root = Path(data_root).expanduser() / f'demo_{identities}x{shots}_c{cameras}_seed{seed}'
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / '.lock'):
            if not (finished := root / 'README.txt').exists():
                draw_people(root, identities, shots, cameras, seed)
                write_text(finished, 'People drawn by mmreid-ltcr. None of them is real.\n')
        super().__init__(data_root=str(root), **kwargs)
