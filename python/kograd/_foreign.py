"""From the arrays of other packages, and lists of them, to NumPy's, with their masks and units.

`numpy.asarray` would drop both. None of those packages is imported here.
"""

import array
import operator
import sys
from collections.abc import Sequence
from functools import reduce
from numbers import Number
from typing import Literal, NamedTuple

import numpy as np

from kograd._libraries import DLPACK_CPU, NUMPY, Array, ArrayLike, library_of

NUMBERS = (int, float, complex, np.generic)

# Sequences that cannot hold an array.
_FLAT = (range, str, bytes, bytearray, memoryview, array.array)


class Contents(NamedTuple):
    values: Array  # A plain ndarray
    mask: Array = None  # Bools that broadcast to the values; None if the type has no mask
    unit: str | None = None


def _is_nested(value: object) -> bool:
    return isinstance(value, list | tuple | Sequence) and not isinstance(value, _FLAT)


def _is_plain(value: ArrayLike) -> bool:
    """Whether `value` holds nothing but numbers and plain ndarrays."""
    if isinstance(value, NUMBERS) or type(value) is np.ndarray:
        return True
    if not _is_nested(value):
        return False
    are_numbers = all(issubclass(kind, NUMBERS) for kind in set(map(type, value)))
    return are_numbers or all(map(_is_plain, value))


def _stack(items: Sequence[ArrayLike], label: str) -> Contents:
    parts = [contents_of(item, label) for item in items]
    units = {part.unit for part in parts}
    if len(units) > 1:
        named = " and ".join(sorted(map(_name_unit, units)))
        raise TypeError(f"{label} mixes items with {named}; convert them to one unit")
    values = np.asarray([part.values for part in parts])
    if all(part.mask is None for part in parts):
        return Contents(values, None, units.pop())
    mask = np.zeros(values.shape, bool)
    for place, part in enumerate(parts):
        if part.mask is not None:
            mask[place] = part.mask
    return Contents(values, mask, units.pop())


def _convert(value: ArrayLike, label: str) -> Array:
    """An ndarray, or the subclass that `value` chooses."""
    if not hasattr(value, "__dlpack_device__") or isinstance(value, np.ndarray):
        return np.asanyarray(value)
    if value.__dlpack_device__()[0] != DLPACK_CPU:
        raise ValueError(
            f"{label} is on a GPU; there, all arrays must be PyTorch's, or all CuPy's, "
            "which from_dlpack gives without a copy"
        )
    return np.asanyarray(value) if hasattr(value, "__array__") else np.from_dlpack(value)


def _mask_of(holder: object, values: Array, label: str) -> Array:
    """What `numpy.ma.getmask` reads. `mask` will not do: in a netCDF4.Variable it is a switch."""
    found = getattr(holder, "_mask", None)
    if found is None:
        return None
    mask = np.asarray(found)
    if mask.dtype != bool or mask.shape not in ((), values.shape):
        raise TypeError(f"{label} has a mask, but does not convert to numbers with a bool for each")
    return mask


def _unit_of(holder: object) -> str | None:
    """As astropy, Pint and unyt have it. Text, a number or a column of that name is no unit."""
    for name in "unit", "units":
        unit = getattr(holder, name, None)
        if not (unit is None or isinstance(unit, str | bytes | Number) or hasattr(unit, "shape")):
            return None if str(unit) in ("", "dimensionless") else str(unit)
    return None


def _name_unit(unit: str | None) -> str:
    return "no unit" if unit is None else f"the unit {unit}"


def contents_of(value: ArrayLike, label: str) -> Contents:
    """The values, mask and unit of anything that NumPy can convert on the CPU."""
    if _is_plain(value):
        return Contents(np.asarray(value))
    if _is_nested(value) and not hasattr(value, "__array__"):
        return _stack(value, label)
    library = library_of(value) or NUMPY
    if library is not NUMPY:
        return Contents(_convert(library.readable(value, label), label))
    if hasattr(type(value), "__torch_function__"):
        raise TypeError(
            f"{label} only stands for a tensor, as in torch.fx.symbolic_trace; "
            "trace with torch.export or make_fx"
        )
    if hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None:
        return contents_of(value.compute(), label)  # Dask's own conversion drops the mask.

    converted = _convert(value, label)
    values = np.asarray(converted)
    holders = [value] if converted is value else [value, converted]
    if getattr(type(value), "data", np.ndarray.data) is not np.ndarray.data:
        holders.append(value.data)  # A masked array, or one of xarray, may hide a unit there.
    masks = [mask for holder in holders if (mask := _mask_of(holder, values, label)) is not None]
    mask = np.asarray(reduce(operator.or_, masks)) if masks else None
    return Contents(values, mask, next(filter(None, map(_unit_of, holders)), None))


def unmasked(value: ArrayLike, label: str) -> tuple[Array, str | None]:
    """The values and the unit of what must have no masked element."""
    values, mask, unit = contents_of(value, label)
    if mask is not None and mask.any():
        raise TypeError(
            f"{label} has masked elements; only the x of nanmedian, nanquantile and nanpercentile "
            "may have them"
        )
    return values, unit


def check_unit(given: str | None, wanted: str | None, label: str) -> None:
    if given != wanted:
        raise TypeError(
            f"{label} has {_name_unit(given)}, but must have {_name_unit(wanted)}; "
            "kograd does not convert units"
        )


def as_numpy(value: ArrayLike, label: str, unit: str | None = None) -> Array:
    """`numpy.asarray` of what has no masked element, is on the CPU, and is in `unit`."""
    if unit is None and (type(value) is np.ndarray or isinstance(value, NUMBERS)):
        return np.asarray(value)
    values, given = unmasked(value, label)
    check_unit(given, unit, label)
    return values


def is_symbolic(value: object, kind: Literal["SymInt", "SymFloat"] = "SymInt") -> bool:
    """Whether `value` is what a tracer of PyTorch has in place of a number that may change."""
    torch = sys.modules.get("torch")
    return torch is not None and type(value) is getattr(torch, kind)


def as_integer(value: ArrayLike, op: str, name: str) -> int:
    """`operator.index`, which by itself would read through a mask, and fix a symbolic integer."""
    if type(value) is int or is_symbolic(value):
        integer: int = value
        return integer
    if library_of(value) in (None, NUMPY):
        as_numpy(value, f"kograd::{op}: {name}")
    return operator.index(value)
