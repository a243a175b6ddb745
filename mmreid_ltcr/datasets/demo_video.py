"""Drawn people who walk past several cameras, with a tracker's output. For the demo and tests."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ..storage.atomic import write_text
from ..tables import format_table
from ..video.boxes import write_mot
from .demo import Camera, Person, draw_person, random_camera, random_person

RATE = 10
_WIDTH, _HEIGHT = 480, 400
#: How many frames a walk past a camera takes, and the way to the next one.
_WALK, _WAY = 40, 25
#: People walk in three rows, one above the other.
_LANES = (4, 138, 272)


def write_video(file: Path, frames: Iterable[np.ndarray]) -> None:
    """Encode (H, W, 3) RGB ``frames``, at ``RATE`` a second."""
    import av

    with av.open(file, 'w') as video:
        stream = video.add_stream('mpeg4', RATE, bit_rate=4_000_000)
        for number, pixels in enumerate(frames):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, 'rgb24')))
        video.mux(stream.encode())


def _walks(count: int, camera: int, rng: np.random.Generator) -> np.ndarray:
    """Each person's true boxes in one camera, as MOT rows."""
    rows = []
    for person in range(count):
        first = 1 + 6 * person + camera * (_WALK + _WAY) + int(rng.integers(5))
        lefts = np.linspace(0, _WIDTH - 56, _WALK)[:: 1 if camera % 2 else -1].round()
        rows += [
            (first + n, person + 1, left, _LANES[person % 3], 56, 124, 1)
            for n, left in enumerate(lefts)
        ]
    return np.array(rows)


def _frames(
    boxes: np.ndarray, people: list[Person], view: Camera, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    for frame in range(1, int(boxes[:, 0].max()) + 1):
        image = Image.new('RGB', (_WIDTH, _HEIGHT), view.wall)
        pen = ImageDraw.Draw(image)
        for top in _LANES:
            pen.rectangle((0, top + 85, _WIDTH, top + 130), view.floor)
        for _, person, left, top, *_ in boxes[boxes[:, 0] == frame]:
            draw_person(pen, people[int(person) - 1], rng, left + 28, top + 3, rng.uniform(0.92, 1))
        tones = (np.arange(256) * view.gain[:, None]).clip(0, 255).astype(int)
        yield np.asarray(image.point(tones.ravel().tolist()))


def draw_site(root: Path, people: int = 40, cameras: int = 3, seed: int = 0) -> Path:
    """Draw videos, their tracks and their true boxes, and return the CSV file that lists them.

    The pretended tracker loses everyone once in each camera, and gives them a new number.
    """
    rng, listed = np.random.default_rng(seed), []
    walkers = [random_person(rng) for _ in range(people)]
    for camera in range(cameras):
        name, boxes = f'camera{camera + 1}', _walks(people, camera, rng)
        write_mot(root / f'{name}_truth.txt', boxes)
        write_video(root / f'{name}.mp4', _frames(boxes, walkers, random_camera(rng), rng))
        later = np.arange(len(boxes)) % _WALK >= rng.integers(10, 30, people).repeat(_WALK)
        boxes[:, 1] = 1 + rng.permutation(2 * people)[2 * boxes[:, 1].astype(int) - 2 + later]
        write_mot(root / f'{name}.txt', boxes)
        listed.append((f'{name}.mp4', f'{name}.txt', name, '2026-03-01 09:00:00'))
    write_text(root / 'videos.csv', format_table(('video', 'tracks', 'camera', 'start'), listed))
    return root / 'videos.csv'
