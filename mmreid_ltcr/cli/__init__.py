"""The ``mmreid-ltcr`` command. Torch loads only once the arguments have been parsed."""

import argparse
import sys
from collections.abc import Sequence

from .. import __version__
from ..errors import InputError
from . import run, smcc


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit code. A user's mistake is one line on stderr."""
    parser = argparse.ArgumentParser(
        prog='mmreid-ltcr', description='Person re-identification without identity labels.'
    )
    parser.add_argument('--version', action='version', version=__version__)
    commands = parser.add_subparsers(required=True, metavar='COMMAND')
    run.add_train(commands)
    run.add_test(commands)
    smcc.add_smcc(commands)
    smcc.add_translate(commands)
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except (InputError, OSError) as error:
        print(f'error: {error}', file=sys.stderr)
        return 1
    return 0
