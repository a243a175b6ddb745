"""SPGAN, which translates a source set into the style of a target set."""

from .model import SPGAN

__all__ = ['SPGAN']
