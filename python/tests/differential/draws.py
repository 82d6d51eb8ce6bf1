"""Random operands. Hypothesis draws their form and a seed, from which NumPy draws the elements."""

import math

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

FLOATS = ("float32", "float64")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "int64")
COMPLEX = ("complex64", "complex128")
# On both sides of the lengths at which the kernels change.
LONG_EXTENTS = (16, 33, 64, 65, 257, 1025, 5000)


def for_random_calls(examples=45):
    """Runs a test on the same examples every time. It takes them from its argument `data`."""
    fixed = settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    return lambda test: fixed(given(data=st.data())(test))


class Draws:
    def __init__(self, data):
        self.draw = data.draw
        self.random = np.random.default_rng(self.between(0, 2**32))

    def between(self, least, most):
        return self.draw(st.integers(least, most))

    def one_of(self, *choices):
        return self.draw(st.sampled_from(choices))

    def flag(self):
        return self.draw(st.booleans())

    def shape(self, least_rank=1, most_rank=4, may_be_long=True):
        shape = self.draw(st.lists(st.integers(1, 4), min_size=least_rank, max_size=most_rank))
        if shape and may_be_long and self.flag():
            shape[self.axis(len(shape))] = self.one_of(*LONG_EXTENTS)
            shape = [n if n > 4 or math.prod(shape) < 20_000 else 1 + n // 3 for n in shape]
        return tuple(shape)

    def axis(self, rank):
        return self.between(-rank, rank - 1)

    def axes(self, rank):
        """None, an axis or a tuple of them."""
        some = self.draw(st.lists(st.integers(0, rank - 1), min_size=1, unique=True))
        return self.one_of(self.axis(rank), tuple(some), None)

    def laid_out(self, x):
        """The same elements, row-major, column-major, reversed or with gaps."""
        layout = self.one_of("C", "F", "reversed", "gaps")
        if x.ndim == 0 or layout in ("C", "F"):
            return np.array(x, order="F" if layout == "F" else "C")
        return np.flip(np.flip(x).copy()) if layout == "reversed" else x.repeat(2, -1)[..., ::2]

    def whole(self, shape, dtype, most=4):
        """Small whole numbers: they tie often, and their sums are exact in any order."""
        kind = np.dtype(dtype).kind
        real, imaginary = self.random.integers(0 if kind in "ub" else -most, most + 1, (2, *shape))
        return self.laid_out(np.array(real + 1j * imaginary if kind == "c" else real, dtype))

    def distinct(self, shape, dtype):
        count = math.prod(shape)
        return self.laid_out(
            ((self.random.permutation(count) - count / 3) / 7).astype(dtype).reshape(shape)
        )

    def numbers(self, shape, dtype):
        """Tied, or spread widely."""
        if self.flag():
            return self.whole(shape, dtype)
        if np.dtype(dtype).kind == "f":
            return self.distinct(shape, dtype)
        limits = np.iinfo(dtype)
        # Beyond 2^52 NumPy rounds each integer before it takes their mean.
        spread = self.random.integers(max(limits.min, -(2**52)), min(limits.max, 2**52), shape)
        return self.laid_out(spread.astype(dtype))

    def mask(self, shape):
        return self.random.random(shape) < self.one_of(0.3, 0.0, 0.01, 0.9)

    def with_some(self, x, *values):
        """Puts each of `values` into some elements of a floating `x`."""
        for value in values if x.dtype.kind == "f" else ():
            x[self.mask(x.shape)] = value
        return x

    def indices(self, shape, extent, may_be_negative=True):
        indices = self.random.integers(-extent if may_be_negative else 0, extent, shape)
        return self.laid_out(indices)
