"""The subcommands that put a trained model to work."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..errors import InputError

MODEL = 'a checkpoint, its work dir, or published weights'
IMAGES = 'a folder, a CSV file with a path column, or an image'


def model_command(commands: Any, name: str, summary: str, run: Any) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument('checkpoint', help=MODEL)
    parser.add_argument('--device', help='cpu, cuda or cuda:N; by default a GPU if there is one')
    parser.set_defaults(run=run)
    return parser


def add_cameras(parser: Any) -> None:
    parser.add_argument(
        '--cameras',
        metavar='RULE',
        help=r"'folders' if each subfolder is a camera, or a file-name pattern such as '_c(\d+)'",
    )


def inferencer_from(args: Namespace) -> Any:
    from ..apis import ReIDInferencer
    from ..hardware import keep_freed_memory

    keep_freed_memory()
    return ReIDInferencer(args.checkpoint, args.device, lazy_init=True)


def add_commands(commands: Any) -> None:
    embed = model_command(commands, 'embed', 'write an embedding file for many images', _embed)
    embed.add_argument('--images', required=True, help=IMAGES)
    embed.add_argument('--out', required=True, metavar='FILE.npz', help='a new file')

    cluster = model_command(commands, 'cluster', 'group images by person', _cluster)
    cluster.add_argument(
        '--images', required=True, nargs='+', help=f'{IMAGES}, or an embedding file'
    )
    cluster.add_argument('--out', required=True, metavar='DIR', help='a new folder')
    cluster.add_argument('--eps', type=float, help="use LTCR's clustering at this radius, 0 to 1")
    cluster.add_argument(
        '--margin', type=float, default=0.15, help='higher joins fewer (default: 0.15)'
    )
    cluster.add_argument(
        '--sheets',
        type=int,
        help='at most this many; by default 50, and one for each person on tracks',
    )

    for parser in (embed, cluster):
        add_cameras(parser)

    threshold = model_command(
        commands, 'threshold', 'find the similarity that means "same"', _threshold
    )
    threshold.add_argument(
        '--pairs',
        metavar='CSV',
        help='columns: first, second, same; by default what training found',
    )
    threshold.add_argument('--false-match-rate', type=float, default=0.01, help='default: 0.01')

    export = commands.add_parser('export', help='write an ONNX model, checked against torch')
    export.add_argument('checkpoint', help=MODEL)
    export.add_argument('--out', required=True, metavar='FILE.onnx', help='a new file')
    export.add_argument(
        '--check-on', nargs='+', default=(), metavar='IMAGE', help='default: drawn people'
    )
    export.add_argument(
        '--for',
        dest='consumer',
        choices=('boxmot', 'ultralytics', 'deepstream'),
        help='take the input that this tracker gives; by default uint8 images',
    )
    export.set_defaults(run=_export)

    report = commands.add_parser('report', help='write one HTML page about a run')
    report.add_argument('work_dir')
    report.add_argument('--out', metavar='FILE.html', help='default: WORK_DIR/report.html')
    report.add_argument('--no-pictures', action='store_true', help='show no image of a person')
    report.set_defaults(run=_report)


def _embed(args: Namespace) -> None:
    from ..apis import embed_to_file

    if Path(args.out).suffix != '.npz':
        raise InputError(f'--out must end in .npz, not {args.out!r}.')
    count = embed_to_file(inferencer_from(args), args.images, args.out, args.cameras)
    print(f'Wrote {count:,} embeddings to {args.out}')


def _cluster(args: Namespace) -> None:
    from ..apis import cluster_to_folder, embeddings_of
    from ..clustering import LooseTightLabeler, MatchingLabeler
    from ..storage.atomic import check_new

    check_new(args.out)
    embeddings = embeddings_of(inferencer_from(args), *args.images, cameras=args.cameras)
    labeler: Any = MatchingLabeler(args.margin)
    if args.eps is not None:
        sizes = LooseTightLabeler.sizes_for(len(embeddings.paths))
        labeler = LooseTightLabeler(args.eps, correct=False, **sizes)
    pseudo = cluster_to_folder(embeddings, args.out, labeler, args.sheets)
    outliers = int((pseudo.labels < 0).sum())
    print(f'{pseudo.num_clusters:,} clusters and {outliers:,} outliers: see {args.out}')


def _threshold(args: Namespace) -> None:
    from ..apis import stored_threshold, threshold_from_pairs

    model, rate = inferencer_from(args), args.false_match_rate
    found = (
        threshold_from_pairs(model, args.pairs, rate)
        if args.pairs
        else stored_threshold(model, rate)
    )
    print(
        json.dumps(dict(zip(('threshold', 'false_match_rate', 'true_match_rate'), found)), indent=2)
    )


def _export(args: Namespace) -> None:
    from ..apis import export_onnx

    cosine = export_onnx(args.checkpoint, args.out, args.check_on, args.consumer)
    print(f'Wrote {args.out}; its lowest cosine against torch is {cosine:.7f}')
    if args.consumer == 'deepstream':
        print(f"For the tracker's config: {Path(args.out).with_suffix('.yml')}")


def _report(args: Namespace) -> None:
    from ..apis import write_report

    print(f'Wrote {write_report(args.work_dir, args.out, not args.no_pictures)}')
