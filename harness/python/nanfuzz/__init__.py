"""Finds the inputs on which a min/max reduction gives a wrong value, index or NaN."""

from nanfuzz._check import CannotTestError, FindingsError, check
from nanfuzz._target import target

__all__ = ["CannotTestError", "FindingsError", "check", "target"]
