"""Settings without the places of files, for what may leave the machine."""

import os
import re
from collections.abc import Mapping
from typing import Any

_PATH_KEY = re.compile(r'(dir|root|file|path|prefix|source|load_from|weights|checkpoint)$')
_PUBLIC = ('hf-hub:', 'https://')


def without_paths(value: Any, key: object = '') -> Any:
    """``value``, with ``'<path>'`` for each text in it that may name a local file or folder."""
    if isinstance(value, Mapping):
        return {name: without_paths(inner, name) for name, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(without_paths(inner, key) for inner in value)
    if isinstance(value, os.PathLike):
        return '<path>'
    if isinstance(value, str) and value and not value.startswith(_PUBLIC):
        return '<path>' if _PATH_KEY.search(str(key)) or re.search(r'[/\\]', value) else value
    return value
