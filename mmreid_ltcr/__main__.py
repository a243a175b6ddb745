"""``python -m mmreid_ltcr``, which is how torchrun starts the command."""

import sys

from .cli import main

sys.exit(main())
