"""The error for bad input, and the checks that raise it."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real


class InputError(ValueError):
    """Data, weights or settings that cannot be used. The message names the remedy."""


@contextmanager
def damage_named(file: object, remedy: str) -> Iterator[None]:
    """Turn whatever a reader raises on a damaged ``file`` into one line."""
    try:
        yield
    except InputError, FileNotFoundError, PermissionError:
        raise
    except Exception as error:
        cause = type(error).__name__
        raise InputError(
            f'{file} is truncated, damaged, or another kind of file ({cause}). {remedy}'
        ) from error


def check_count(name: str, value: object, low: int = 1) -> int:
    """Return ``value`` if it is a whole number of at least ``low``."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < low:
        raise InputError(f'{name} must be a whole number of at least {low}, not {value!r}.')
    return int(value)


def check_range(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Return ``value`` if it is a number from ``low`` to ``high``, both included."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        bounds = f'of at least {low}' if high == math.inf else f'from {low} to {high}'
        raise InputError(f'{name} must be a number {bounds}, not {value!r}.')
    return float(value)


def check_choice(name: str, value: str, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of ``choices``."""
    if value not in choices:
        raise InputError(f'{name} must be one of {", ".join(map(repr, choices))}, not {value!r}.')
    return value
