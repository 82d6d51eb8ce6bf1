"""From lists, numbers and foreign arrays to NumPy arrays, without losing anything."""

import sys

import numpy as np

from kograd._libraries import DLPACK_CPU, NUMPY, Array, ArrayLike, DType

NUMBERS = (int, float, complex, np.generic)
LITERALS = (*NUMBERS, list, tuple, range)
INT64_MAX = 2**63 - 1


class OutOfRangeError(OverflowError, ValueError):
    """NumPy raises the first of these for an integer that does not fit, and C++ the second."""


def is_masked_array(value: object) -> bool:
    masked = sys.modules.get("numpy.ma")
    return masked is not None and isinstance(value, masked.MaskedArray)


def hides_elements(value: ArrayLike) -> bool:
    """Whether `value`, or an array in this list, has a masked element."""
    if not isinstance(value, list | tuple):
        return is_masked_array(value) and bool(np.ma.is_masked(value))
    nests = any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, value)))
    return nests and any(map(hides_elements, value))


def as_numpy(value: ArrayLike, label: str) -> Array:
    """`numpy.asarray`, unless that would drop a mask or leave a device."""
    if type(value) is np.ndarray:
        return value
    if hides_elements(value):
        raise TypeError(
            f"{label} has masked elements; only the x of nanmedian and nanquantile may have them"
        )
    if isinstance(value, LITERALS) or not hasattr(value, "__dlpack_device__"):
        return np.asarray(value)
    if value.__dlpack_device__()[0] != DLPACK_CPU:
        raise ValueError(
            f"{label} is on a GPU; there, all arrays must be PyTorch's, or all CuPy's, "
            "which from_dlpack gives without a copy"
        )
    return np.asarray(value) if hasattr(value, "__array__") else np.from_dlpack(value)


def holds_huge_integers(values: Array) -> bool:
    """NumPy keeps integers beyond 64 bits as objects."""
    return values.dtype.kind == "O" and all(isinstance(item, int) for item in values.flat)


def extremes(values: Array) -> tuple[int, int]:
    if values.size <= 1:
        number = int(values.item()) if values.size else 0
        return number, number
    return int(values.min()), int(values.max())


def fitted(literal: ArrayLike, label: str, kind: str, dtype: DType) -> Array:
    """A literal in a 64-bit type of `kind`, if `dtype` can hold it but for rounding."""
    if type(literal) is float and kind in "fc":
        return np.array(literal)
    values = as_numpy(literal, label)
    given = "i" if holds_huge_integers(values) else NUMPY.kind(values.dtype)
    if given not in "biufc" or (given == "c" and kind != "c"):
        raise TypeError(f"{label} holds {values.dtype}, which elements of {dtype} cannot")
    if kind in "fc":
        # An int64 stays one, so that it is rounded only once.
        wide = np.complex128 if given == "c" else np.int64 if values.dtype.kind == "i" else float
        return np.asarray(values, wide)

    if given == "f" and not (np.isfinite(values) & (values == np.trunc(values))).all():
        raise TypeError(f"{label} is not whole, but the elements are {dtype}")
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
