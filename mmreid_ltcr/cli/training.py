"""The subcommands that train and score: ``train``, ``test`` and ``summary``."""

import json
import os
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from typing import Any

from ..errors import InputError
from .inference import MODEL, add_cameras, inferencer_from


class _Options(Action):
    """mmengine's ``DictAction``, imported only when the option is given."""

    def __call__(self, parser: ArgumentParser, args: Namespace, values: Any, _: Any = None) -> None:
        from mmengine import DictAction

        for value in values:
            if '=' not in value:
                parser.error(f'--cfg-options takes KEY=VALUE, not {value!r}')
        DictAction(self.option_strings, self.dest)(parser, args, values)


def add_config_arguments(parser: ArgumentParser, optional: bool = False) -> None:
    """The arguments of every subcommand that runs a config."""
    parser.add_argument(
        'config',
        nargs='?' if optional else None,
        help='a config file, or a shipped one such as demo/ltcr.py',
    )
    parser.add_argument('--data-root', metavar='DIR', help="the data set's folder, or its parent")
    parser.add_argument('--work-dir', metavar='DIR', help='where logs and results go')
    parser.add_argument('--cache-dir', metavar='DIR', help="for a large set's decoded images")
    parser.add_argument('--device', help='cpu, cuda or cuda:N; by default a GPU if there is one')
    parser.add_argument('--seed', type=int, help="by default the config's, which is 0")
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
    parser.add_argument('--local-rank', '--local_rank', help=SUPPRESS)  # mim's launcher passes it.


def _add_own_images(parser: ArgumentParser, summary: str) -> Any:
    group = parser.add_argument_group('your own images, instead of a config')
    group.add_argument('--images', help=summary)
    add_cameras(group)
    return group


def _check_source(args: Namespace, *only_with_images: str) -> None:
    if bool(args.config) == bool(args.images):
        raise InputError('Give either a config or --images.')
    for name in only_with_images if args.config else ('data_root',):
        if getattr(args, name) is not None:
            partner = '--images' if args.config else 'a config'
            raise InputError(f'--{name.replace("_", "-")} goes with {partner}.')


def _options(args: Namespace) -> dict[str, Any]:
    """Take the device that the arguments ask for, and return their changes to the config."""
    from ..compat import set_default_device
    from ..hardware import check_gpu_is_usable, keep_freed_memory

    if args.device is None:
        check_gpu_is_usable()
    set_default_device(args.device)
    keep_freed_memory()
    seed = {} if args.seed is None else {'randomness.seed': args.seed}
    return {'launcher': args.launcher, **seed, **(args.cfg_options or {})}


def config_from(args: Namespace, weights: str | None = None) -> Any:
    """The config that the arguments of ``add_config_arguments`` describe."""
    from ..apis import load_config

    folders = {name: getattr(args, name) for name in ('data_root', 'work_dir', 'cache_dir')}
    return load_config(args.config, weights=weights, options=_options(args), **folders)


def add_train(commands: Any) -> None:
    parser = commands.add_parser('train', help='train a model, from a config or on your own images')
    add_config_arguments(parser, optional=True)
    parser.add_argument(
        '--weights',
        metavar='FILE',
        help='the first weights: a file, hf-hub:osnet_x0_25 or hf-hub:timm/NAME',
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
        '--amp', action='store_true', help='use 16 bits even where the hardware only emulates them'
    )
    parser.add_argument('--no-validate', action='store_true', help='do not score the model')
    own = _add_own_images(parser, 'a folder of crops, or a CSV file with a path column')
    own.add_argument('--epochs', type=int, help='default: 20 on a CPU, 50 on a GPU')
    own.add_argument(
        '--quick',
        action='store_true',
        default=None,
        help='train only the last stage: about a minute',
    )
    parser.set_defaults(run=_train)


def _half_precision() -> str:
    import torch
    from mmengine.device import get_device

    from ..hardware import has_fast_bfloat16

    device = torch.device(get_device())
    return 'float16' if device.type == 'cuda' and not has_fast_bfloat16(device) else 'bfloat16'


def _train(args: Namespace) -> None:
    _check_source(args, 'cameras', 'epochs', 'quick')
    if args.images and not args.work_dir:
        raise InputError('--images needs a --work-dir for the results.')
    from ..apis import config_for_images, train
    from ..apis.config import change

    if args.images:
        options = _options(args)
        choices = {
            name: getattr(args, name)
            for name in ('epochs', 'cameras', 'weights', 'cache_dir', 'resume')
        }
        config = config_for_images(args.images, args.work_dir, quick=bool(args.quick), **choices)
        change(config, options)
    else:
        config = config_from(args, args.weights)
    if args.amp:
        config.model.precision = _half_precision()
    if args.no_validate:
        config.merge_from_dict(dict.fromkeys(('val_cfg', 'val_dataloader', 'val_evaluator')))
    train(config, args.resume)


def add_test(commands: Any) -> None:
    parser = commands.add_parser(
        'test', help="score a checkpoint on a config's test set or your own"
    )
    add_config_arguments(parser, optional=True)
    parser.add_argument('checkpoint', help=MODEL)
    parser.add_argument('--rerank', action='store_true', help='apply k-reciprocal re-ranking')
    parser.add_argument('--out', metavar='FILE', help='a new file for the scores, as JSON')
    _add_own_images(parser, 'a CSV file with path and person columns')
    parser.set_defaults(run=_test)


def _test(args: Namespace) -> None:
    _check_source(args, 'cameras')
    from mmengine.dist import is_main_process

    from ..apis import score_images, test
    from ..storage.atomic import check_new, write_text

    if args.out:
        check_new(args.out)
    if args.images:
        scores = score_images(inferencer_from(args), args.images, args.cameras, args.rerank)
        print(json.dumps(scores, indent=2))
    else:
        config = config_from(args)
        if args.rerank:
            config.merge_from_dict({'test_evaluator.rerank': True})
        scores = test(config, args.checkpoint)
    if args.out and is_main_process():
        write_text(args.out, json.dumps(scores, indent=2) + '\n')


def add_summary(commands: Any) -> None:
    parser = commands.add_parser('summary', help="several runs' scores, with mean and range")
    parser.add_argument('work_dirs', nargs='+', metavar='WORK_DIR')
    parser.set_defaults(run=_summary)


def _summary(args: Namespace) -> None:
    from ..apis import summarise_runs

    print(summarise_runs(args.work_dirs))
