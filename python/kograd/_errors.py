"""Errors for which NumPy and kograd's C++ raise different types. A caller may catch either."""

import numpy as np

# This is a ValueError and an IndexError. NumPy 1.24 has it at its top level.
AxisError: type[ValueError] = getattr(np, "exceptions", np).AxisError


class OutOfRangeError(OverflowError, ValueError):
    """A number does not fit the element type."""


class IndexShapeError(IndexError, ValueError):
    """An index or a key does not fit the shape of another argument."""


class IndexTypeError(IndexError, TypeError):
    """An index has an element type that cannot address anything."""
