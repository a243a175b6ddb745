#!/usr/bin/env python
"""The same as ``mmreid-ltcr train``."""

import sys

from mmreid_ltcr.cli import main

if __name__ == '__main__':
    sys.exit(main(['train', *sys.argv[1:]]))
