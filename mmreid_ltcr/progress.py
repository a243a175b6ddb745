"""A progress bar, where someone is watching."""

import sys
from collections.abc import Iterable, Iterator


def with_progress[T](items: Iterable[T], title: str, total: int) -> Iterator[T]:
    """``items``, with a bar on stderr if that is a terminal."""
    if not sys.stderr.isatty():
        return iter(items)
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return iter(track(items, escape(title), total, console=Console(stderr=True), transient=True))
