"""The ``mmreid-ltcr`` command. Torch loads only once the arguments have been parsed."""

import argparse
import atexit
import gc
import io
import logging
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..errors import InputError
from . import gallery, inference, smcc, training, video


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f'error: {message}. See `{self.prog} --help`.\n')


def _skip_last_collection() -> None:
    if 'onnx' not in sys.modules:  # Its bindings would report what is left as leaks.
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit code. A user's mistake is one line on stderr."""
    if argv is None:  # The process is ours. Much of torch's import and exit is garbage collection.
        gc.set_threshold(100_000)
        atexit.register(_skip_last_collection)
    parser = _Parser(
        prog='mmreid-ltcr', description='Person re-identification without identity labels.'
    )
    parser.add_argument('--version', action='version', version=__version__)
    commands = parser.add_subparsers(required=True, metavar='COMMAND')
    video.add_extract(commands)
    training.add_train(commands)
    training.add_test(commands)
    training.add_summary(commands)
    inference.add_commands(commands)
    gallery.add_commands(commands)
    smcc.add_smcc(commands)
    smcc.add_translate(commands)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file name that is not UTF-8 keeps its bytes.
        sys.stdout.reconfigure(errors='surrogateescape')
    notes = logging.getLogger('mmreid_ltcr')
    notes.handlers, notes.propagate = [logging.StreamHandler(sys.stderr)], False
    notes.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: print(f'warning: {text}', file=sys.stderr)
            args.run(args)
    except (InputError, OSError) as error:
        print(f'error: {error}', file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print('interrupted', file=sys.stderr)
        return 130
    return 0
