"""File names that look alike and differ in their bytes."""

import os
import unicodedata


def as_on_disk(path: str) -> str:
    """``path``, with each part's accents composed or apart as the file system has them."""
    if path.isascii() or os.path.exists(path):
        return path
    folder, name = os.path.split(path)
    folder = as_on_disk(folder) if folder != path else folder
    forms = (name, unicodedata.normalize('NFC', name), unicodedata.normalize('NFD', name))
    return next(filter(os.path.exists, (os.path.join(folder, form) for form in forms)), path)


def readable(text: str) -> str:
    """``text`` for people, with the bytes of a file name that is not UTF-8 written as escapes."""
    return text.encode(errors='surrogateescape').decode(errors='backslashreplace')
