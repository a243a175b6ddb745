#!/usr/bin/env python
"""The same as ``mmreid-ltcr test``."""

import sys

from mmreid_ltcr.cli import main

if __name__ == '__main__':
    sys.exit(main(['test', *sys.argv[1:]]))
