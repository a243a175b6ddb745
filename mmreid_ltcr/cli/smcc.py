"""The subcommands of SMCC: ``smcc`` and ``translate``."""

from argparse import Namespace
from typing import Any

from .training import add_config_arguments, config_from


def _add_source_root(parser: Any) -> None:
    parser.add_argument(
        '--source-root', metavar='DIR', help="the source set's folder, if it is not in --data-root"
    )


def add_smcc(commands: Any) -> None:
    parser = commands.add_parser('smcc', help="run SMCC's stages, skipping the finished ones")
    add_config_arguments(parser)
    _add_source_root(parser)
    parser.add_argument(
        '--stage', choices=('spgan', 'translate', 'source', 'adapt'), help='run just this stage'
    )
    parser.add_argument(
        '--stages-dir',
        metavar='DIR',
        help='where the stages before adaptation go (default: WORK_DIR/stages); runs can share it',
    )
    parser.set_defaults(run=_smcc)


def _smcc(args: Namespace) -> None:
    from ..apis import run_stages

    run_stages(config_from(args), args.stage, args.stages_dir, args.data_root, args.source_root)


def add_translate(commands: Any) -> None:
    parser = commands.add_parser('translate', help="redraw a source set in its target's style")
    add_config_arguments(parser)
    _add_source_root(parser)
    parser.add_argument('checkpoint', help="the SPGAN's checkpoint")
    parser.add_argument('--out', required=True, metavar='DIR', help='a new folder for the images')
    parser.set_defaults(run=_translate)


def _translate(args: Namespace) -> None:
    from ..apis import translate

    config = config_from(args)
    if args.source_root:
        config.merge_from_dict({'train_dataloader.dataset.source.data_root': args.source_root})
    translate(config, args.checkpoint, args.out)
