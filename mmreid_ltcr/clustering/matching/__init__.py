"""A labeler that needs no knowledge of how many images a person has."""

from .labeler import MatchingLabeler

__all__ = ['MatchingLabeler']
