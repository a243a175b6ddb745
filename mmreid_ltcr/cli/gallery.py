"""The subcommands that keep a gallery of people, and search one."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..errors import InputError
from .inference import IMAGES, add_cameras, inferencer_from, model_command


def add_commands(commands: Any) -> None:
    search = model_command(commands, 'search', 'find the most similar gallery images', _search)
    for name in ('--query', '--gallery'):
        search.add_argument(name, required=True, nargs='+', help=f'{IMAGES}, or an embedding file')
    search.add_argument('--top', type=int, default=10, help='results for each query (default: 10)')
    search.add_argument('--format', choices=('table', 'csv', 'json'), help='default: table')
    search.add_argument('--out', metavar='FILE', help='a new .csv, .json, .txt, .jpg or .png file')
    search.add_argument('--camera', nargs='+', metavar='NAME', help='only what these cameras saw')
    search.add_argument('--since', metavar='TIME', help='only from then on')
    search.add_argument('--until', metavar='TIME', help='only up to then')
    search.add_argument(
        '--threshold', type=float, help="what names a person; default: the gallery's"
    )

    gallery = commands.add_parser('gallery', help='add, remove or list the people of a gallery')
    actions = gallery.add_subparsers(required=True, metavar='ACTION')
    add = model_command(actions, 'add', 'add images, also to a new gallery', _add)
    remove = actions.add_parser('remove', help="erase a person's name and embeddings")
    listing = actions.add_parser('list', help="count each person's images")
    for parser, run in ((add, _add), (remove, _remove), (listing, _list)):
        parser.add_argument('gallery', metavar='GALLERY.npz')
        parser.set_defaults(run=run)
    add.add_argument('--images', required=True, nargs='+', help=f'{IMAGES}, or an embedding file')
    add.add_argument('--person', metavar='NAME', help="default: the CSV file's person column")
    remove.add_argument('--person', metavar='NAME', required=True)
    for parser in (search, add):
        add_cameras(parser)


def _search(args: Namespace) -> None:
    from ..apis import Gallery, embeddings_of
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
    if not queries.paths:
        raise InputError('--query holds no images.')
    limits = {name: getattr(args, name) for name in ('since', 'until', 'threshold')}
    answers = Gallery(model, gallery).search(queries, args.top, cameras=args.camera, **limits)
    rows = matches.rows_of(queries.paths, answers, any(gallery.people))
    if kind not in matches.TEXT_FORMATS:
        matches.save_picture(rows, args.out)
    elif args.out:
        write_text(args.out, matches.TEXT_FORMATS[kind](rows))
    else:
        print(matches.TEXT_FORMATS[kind](rows), end='')


def _add(args: Namespace) -> None:
    from ..apis import Gallery, embeddings_of

    if Path(args.gallery).suffix != '.npz':
        raise InputError(f'A gallery must end in .npz, not {args.gallery!r}.')
    gallery = Gallery(model := inferencer_from(args), args.gallery)
    images = embeddings_of(model, *args.images, cameras=args.cameras, named=args.person is None)
    count = gallery.add(images, args.person)
    total = f'{len(gallery):,}, of {len(gallery.people()):,} people'
    print(f'Added {count:,} images. The gallery has {total}')


def _existing(args: Namespace) -> Any:
    from ..apis import Gallery

    if not Path(args.gallery).is_file():
        raise InputError(f'There is no gallery {args.gallery}.')
    return Gallery(None, args.gallery)


def _remove(args: Namespace) -> None:
    count = _existing(args).remove(args.person)
    print(f'Erased {count:,} embeddings of {args.person}. The image files are untouched')


def _list(args: Namespace) -> None:
    from ..tables import format_table

    print(format_table(('person', 'images'), _existing(args).people().items()), end='')
