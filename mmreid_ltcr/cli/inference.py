"""The subcommands that put a trained model to work."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..errors import InputError

MODEL = 'a checkpoint, its work dir, or published weights'
_IMAGES = 'a folder, a CSV file with a path column, or an image'


def _command(commands: Any, name: str, summary: str, run: Any) -> ArgumentParser:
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
    embed = _command(commands, 'embed', 'write an embedding file for many images', _embed)
    embed.add_argument('--images', required=True, help=_IMAGES)
    embed.add_argument('--out', required=True, metavar='FILE.npz', help='a new file')

    search = _command(commands, 'search', 'find the most similar gallery images', _search)
    for name in ('--query', '--gallery'):
        search.add_argument(name, required=True, nargs='+', help=f'{_IMAGES}, or an embedding file')
    search.add_argument('--top', type=int, default=10, help='results for each query (default: 10)')
    search.add_argument('--format', choices=('table', 'csv', 'json'), help='default: table')
    search.add_argument('--out', metavar='FILE', help='a new .csv, .json, .txt, .jpg or .png file')

    cluster = _command(commands, 'cluster', 'group images by person', _cluster)
    cluster.add_argument(
        '--images', required=True, nargs='+', help=f'{_IMAGES}, or an embedding file'
    )
    cluster.add_argument('--out', required=True, metavar='DIR', help='a new folder')
    cluster.add_argument('--eps', type=float, help="use LTCR's clustering at this radius, 0 to 1")
    cluster.add_argument(
        '--margin', type=float, default=0.15, help='higher joins fewer (default: 0.15)'
    )
    cluster.add_argument('--sheets', type=int, default=50, help='at most this many (default: 50)')

    for parser in (embed, search, cluster):
        add_cameras(parser)

    threshold = _command(commands, 'threshold', 'find the similarity that means "same"', _threshold)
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


def _search(args: Namespace) -> None:
    from ..apis import embeddings_of
    from ..storage.atomic import check_new, write_text
    from ..visualization import matches

    kind = args.format or (Path(args.out).suffix[1:].lower() if args.out else 'table')
    if kind not in (*matches.TEXT_FORMATS, 'jpg', 'png'):
        raise InputError(f'--out must end in .csv, .json, .txt, .jpg or .png, not {args.out!r}.')
    if args.out:
        check_new(args.out)
    model = inferencer_from(args)
    queries, gallery = (
        embeddings_of(model, *side, cameras=args.cameras) for side in (args.query, args.gallery)
    )
    hits = matches.hits_of(queries.paths, gallery.paths, *model.search(queries, gallery, args.top))
    if kind not in matches.TEXT_FORMATS:
        matches.save_picture(hits, args.out)
    elif args.out:
        write_text(args.out, matches.TEXT_FORMATS[kind](hits))
    else:
        print(matches.TEXT_FORMATS[kind](hits), end='')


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

    cosine = export_onnx(args.checkpoint, args.out, args.check_on)
    print(f'Wrote {args.out}; its lowest cosine against torch is {cosine:.7f}')


def _report(args: Namespace) -> None:
    from ..apis import write_report

    print(f'Wrote {write_report(args.work_dir, args.out, not args.no_pictures)}')
