"""The subcommands that run a config: ``train`` and ``test``."""

import os
from argparse import Action, ArgumentParser, Namespace
from typing import Any

from ..errors import InputError


class _Options(Action):
    """mmengine's ``DictAction``, imported only when the option is given."""

    def __call__(self, parser: ArgumentParser, args: Namespace, values: Any, _: Any = None) -> None:
        from mmengine import DictAction

        for value in values:
            if '=' not in value:
                parser.error(f'--cfg-options takes KEY=VALUE, not {value!r}')
        DictAction(self.option_strings, self.dest)(parser, args, values)


def add_config_arguments(parser: ArgumentParser) -> None:
    """The arguments of every subcommand that runs a config."""
    parser.add_argument('config', help='a config file, or a shipped one such as demo/ltcr.py')
    parser.add_argument('--data-root', metavar='DIR', help="the data set's folder, or its parent")
    parser.add_argument('--work-dir', metavar='DIR', help='where logs and results go')
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action=_Options,
        metavar='KEY=VALUE',
        help='changes to the config, such as train_cfg.max_epochs=10',
    )
    parser.add_argument(
        '--launcher',
        choices=('none', 'pytorch', 'slurm'),
        default='pytorch' if 'TORCHELASTIC_RUN_ID' in os.environ else 'none',
        help='what started the processes; torchrun is noticed without this',
    )


def config_from(args: Namespace, weights: str | None = None) -> Any:
    """The config that the arguments of ``add_config_arguments`` describe."""
    from ..apis import load_config

    options = {'launcher': args.launcher, **(args.cfg_options or {})}
    return load_config(
        args.config,
        data_root=args.data_root,
        work_dir=args.work_dir,
        weights=weights,
        options=options,
    )


def add_train(commands: Any) -> None:
    parser = commands.add_parser('train', help='train a model')
    add_config_arguments(parser)
    parser.add_argument(
        '--weights',
        metavar='FILE',
        help="the backbone's first weights: a file, or hf-hub:timm/NAME",
    )
    parser.add_argument(
        '--resume',
        nargs='?',
        const=True,
        default=False,
        metavar='CHECKPOINT',
        help="continue from a checkpoint, by default the work dir's last",
    )
    parser.add_argument(
        '--amp', action='store_true', help='use bfloat16 even where the hardware only emulates it'
    )
    parser.add_argument('--no-validate', action='store_true', help='do not score the model')
    parser.set_defaults(run=_train)


def _train(args: Namespace) -> None:
    from ..apis import train

    config = config_from(args, args.weights)
    if args.amp:
        config.model.precision = 'bfloat16'
    if args.no_validate:
        config.merge_from_dict(dict.fromkeys(('val_cfg', 'val_dataloader', 'val_evaluator')))
    train(config, args.resume)


def add_test(commands: Any) -> None:
    parser = commands.add_parser('test', help="score a checkpoint on a config's test set")
    add_config_arguments(parser)
    parser.add_argument('checkpoint', help='a file that training saved')
    parser.add_argument('--rerank', action='store_true', help='apply k-reciprocal re-ranking')
    parser.add_argument('--out', metavar='FILE', help='a new file for the scores, as JSON')
    parser.set_defaults(run=_test)


def _test(args: Namespace) -> None:
    import json

    from mmengine.dist import is_main_process

    from ..apis import test
    from ..storage.atomic import write_text

    if args.out and os.path.exists(args.out):
        raise InputError(f'{args.out} exists. Remove it, or give --out another name.')
    config = config_from(args)
    if args.rerank:
        config.merge_from_dict({'test_evaluator.rerank': True})
    scores = test(config, args.checkpoint)
    if args.out and is_main_process():
        write_text(args.out, json.dumps(scores, indent=2) + '\n')
