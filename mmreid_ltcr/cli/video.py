"""The subcommand that turns videos and tracks into crops."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..errors import InputError


def add_extract(commands: Any) -> None:
    summary = "cut a tracker's boxes out of videos"
    parser = commands.add_parser('extract', help=summary, description=summary)
    parser.add_argument(
        'video',
        help='a video, a folder of frames, or a CSV file of video, tracks, camera and start',
    )
    parser.add_argument(
        '--tracks',
        help="MOT text, a folder of Ultralytics' labels, COCO JSON, or a CSV file of boxes",
    )
    parser.add_argument('--out', required=True, metavar='DIR', help='a new folder')
    parser.add_argument('--camera', default='', help="default: the video's name")
    parser.add_argument(
        '--start', metavar='TIME', help="the first frame's, in seconds or as a date"
    )
    parser.add_argument('--fps', type=float, default=25, help='of a folder of frames (default: 25)')
    parser.add_argument(
        '--first-frame',
        type=int,
        help="the tracks' number for the first frame (default: 1, or 0 if they have a frame 0)",
    )
    parser.set_defaults(run=_extract)


def _extract(args: Namespace) -> None:
    from ..apis import extract_crops
    from ..tables.times import seconds_of
    from ..video.recordings import Recording, read_recordings

    source = Path(args.video).expanduser()
    if source.suffix.lower() in ('.csv', '.tsv'):
        if args.tracks or args.camera or args.start:
            raise InputError(
                f'{source} gives the tracks, cameras and starts. Leave out those options.'
            )
        recordings = read_recordings(source)
    elif args.tracks:
        start = seconds_of([args.start])[0] if args.start else math.nan
        recordings = [Recording(source, Path(args.tracks).expanduser(), args.camera, start)]
    else:
        raise InputError('A video needs --tracks: the boxes that a tracker found in it.')
    count = extract_crops(recordings, args.out, args.fps, args.first_frame)
    print(f'Wrote {count:,} crops, listed in {Path(args.out, "crops.csv")}')
