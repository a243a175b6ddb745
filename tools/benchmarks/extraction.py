"""``extract`` beside decoding alone, on a video and on the same repeated ten times."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from mmreid_ltcr.video.boxes import read_mot, write_mot

#: Decoding as a tracker does it, into arrays; and the least that decoding can mean.
DECODERS = {
    'OpenCV, to arrays': 'import cv2\nv = cv2.VideoCapture(sys.argv[1])\nwhile v.read()[0]: pass',
    'PyAV, no arrays': 'import av\nv = av.open(sys.argv[1])\n'
    'v.streams.video[0].codec_context.thread_type = "AUTO"\nfor _ in v.decode(video=0): pass',
}


def whole(*arguments: object) -> tuple[float, float]:
    """A Python command's seconds, and its peak memory in MB."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def repeated(video: Path, tracks: Path, times: int, folder: Path) -> tuple[Path, Path]:
    frames = 0
    with av.open(longer := folder / f'{times}{video.suffix}', 'w') as out:
        for turn in range(times):
            with av.open(video) as source:
                own = source.streams.video[0]
                stream = out.add_stream_from_template(own) if turn == 0 else out.streams.video[0]
                for packet in (packet for packet in source.demux(own) if packet.size):
                    packet.pts, packet.dts = (
                        (t or 0) + turn * (own.duration or 0) for t in (packet.pts, packet.dts)
                    )
                    packet.stream, frames = stream, frames + (turn == 0)
                    out.mux(packet)
    rows = read_mot(tracks).rows
    shift = np.array([frames, rows[:, 1].max(), 0, 0, 0, 0, 0])
    write_mot(longer.with_suffix('.txt'), np.vstack([rows + n * shift for n in range(times)]))
    return longer, longer.with_suffix('.txt')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('video', type=Path)
    parser.add_argument('tracks', type=Path, help='MOT text')
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for times in (1, 10):
            video, tracks = repeated(args.video, args.tracks, times, Path(name))
            words = 'extract', video, '--tracks', tracks, '--out', Path(name, f'site{times}')
            seconds, memory = whole('-m', 'mmreid_ltcr', *words)
            print(f'{times}x the video: extract takes {seconds:.2f} s and {memory:.0f} MB')
            for title, code in DECODERS.items():
                alone = whole('-c', f'import sys\n{code}', video)[0]
                print(f'  {title}: {alone:.2f} s; extract takes {seconds / alone:.2f}x that')


if __name__ == '__main__':
    main()
