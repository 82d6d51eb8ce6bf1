"""From lists and numbers to elements and indices, without losing anything."""

import math
from functools import lru_cache

import numpy as np

from kograd._errors import OutOfRangeError
from kograd._foreign import NUMBERS, as_numpy
from kograd._libraries import NUMPY, Array, ArrayLike, DType

LITERALS = (*NUMBERS, list, tuple, range)
INT64_MAX = 2**63 - 1

# The magnitudes from which a number rounds to infinity.
_LIMITS = {
    "float16": 2.0**16 - 2.0**4,
    "bfloat16": 2.0**128 - 2.0**119,
    "float32": 2.0**128 - 2.0**103,
    "complex64": 2.0**128 - 2.0**103,
}
_LEAST_LIMIT = min(_LIMITS.values())


def holds_huge_integers(values: Array) -> bool:
    """NumPy keeps integers beyond 64 bits as objects."""
    return values.dtype.kind == "O" and all(isinstance(item, int) for item in values.flat)


def extremes(values: Array) -> tuple[int, int]:
    if values.size <= 1:
        number = int(values.item()) if values.size else 0
        return number, number
    return int(values.min()), int(values.max())


@lru_cache
def _limit_of(dtype: DType) -> float:
    return _LIMITS.get(str(dtype).removeprefix("torch."), math.inf)


def _check_stays_finite(values: Array, label: str, dtype: DType) -> None:
    limit = _limit_of(dtype)
    if limit == math.inf or (values.ndim == 0 and math.hypot(values.real, values.imag) < limit):
        return
    sizes = np.abs([values.real, values.imag], dtype=float)
    largest = sizes.max(initial=0, where=np.isfinite(sizes))
    if largest >= limit:
        raise OutOfRangeError(f"{label} reaches {largest:g}, which is out of range for {dtype}")


def fitted(literal: ArrayLike, label: str, kind: str, dtype: DType, unit: str | None) -> Array:
    """A literal in a 64-bit type of `kind`, if `dtype` can hold it but for rounding."""
    if type(literal) is float and kind in "fc" and unit is None and abs(literal) < _LEAST_LIMIT:
        return np.array(literal)
    values = as_numpy(literal, label, unit)
    given = "i" if holds_huge_integers(values) else NUMPY.kind(values.dtype)
    if given not in "biufc" or (given == "c" and kind != "c"):
        raise TypeError(f"{label} holds {values.dtype}, which elements of {dtype} cannot")
    if kind in "fc":
        # An int64 stays one, so that it is rounded only once.
        wide = np.complex128 if given == "c" else np.int64 if values.dtype.kind == "i" else float
        values = np.asarray(values, wide)
        _check_stays_finite(values, label, dtype)
        return values

    if given == "f" and not (np.isfinite(values) & (values == np.trunc(values))).all():
        raise TypeError(f"{label} is not whole, but the elements are {dtype}")
    if given == "f" and values.ndim and max(map(abs, extremes(values))) >= 2**53:
        # NumPy rounds the integers of a list that also holds a float.
        values = np.vectorize(int, [object])(np.array(literal, object))
    bits = 1 if kind == "b" else 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if kind == "i" else 0
    for number in extremes(values):
        if not least <= number < least + 2**bits:
            raise OutOfRangeError(f"{label} holds {number}, which is out of range for {dtype}")
    return np.asarray(values, np.int64)


def as_indices(value: ArrayLike, label: str) -> Array:
    """A NumPy array of what should be coordinates or a mask. An empty list holds coordinates."""
    values = as_numpy(value, label)
    if values.size == 0 and isinstance(value, LITERALS) and values.dtype.kind == "f":
        return values.astype(np.int64)
    if holds_huge_integers(values):
        if max(map(abs, extremes(values))) > INT64_MAX:
            raise IndexError(f"{label} holds an integer beyond 64 bits, which is out of range")
        return values.astype(np.int64)
    return NUMPY.adopt(values, label)
