"""The wall clock of whole Market-250 runs, beside a peer's command for the same work."""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import describe_machine


def timed(command: str | list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, shell=isinstance(command, str), check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--data-root', required=True)
    parser.add_argument('--configs', nargs='+', default=['ltcr/r18_market250.py'])
    parser.add_argument('--precisions', nargs='+', default=['auto', 'float32'])
    parser.add_argument('--peer', help='a shell command; see docs/benchmarks.md')
    args = parser.parse_args()
    theirs = timed(args.peer) if args.peer else None
    lines = [describe_machine()] + ([f'peer: {theirs:.0f} s'] if theirs else [])
    for config, precision in itertools.product(args.configs, args.precisions):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, '-m', 'mmreid_ltcr', 'train', config]
            command += ['--data-root', args.data_root, '--work-dir', folder]
            seconds = timed([*command, '--cfg-options', f'model.precision={precision}'])
            scores = json.loads(Path(folder, 'metrics.json').read_text())
        ratio = f', {theirs / seconds:.2f}x the peer' if theirs else ''
        lines.append(f'{config}, {precision}: {seconds:.0f} s{ratio}; mAP {scores["mAP"]:.1f}')
    print('\n'.join(lines))


if __name__ == '__main__':
    main()
