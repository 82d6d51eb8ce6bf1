"""What median, quantile and kth_value share: axes, missing data, and the arrays of results."""

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias

import numpy as np

from kograd._call import Call
from kograd._foreign import as_integer, check_unit, contents_of, unmasked
from kograd._libraries import NUMPY, Array, ArrayLike, Results, Shape, library_of
from kograd._literals import INT64_MAX

if TYPE_CHECKING:
    from kograd._native import Selection

Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None


class Rows(Call):
    """A call that reduces `x` to one value for each row, in an array of `shape`."""

    __slots__ = ("_axes", "_fill", "_is_masked", "_mask", "shape", "skips_nan")

    def __init__(
        self,
        op: str,
        x: ArrayLike,
        axis: Axis,
        keepdim: bool,
        fill_value: ArrayLike = None,
        mask: ArrayLike = None,
    ) -> None:
        self.skips_nan = op.startswith("nan")
        own_mask = None
        if self.skips_nan and type(x) is not np.ndarray and library_of(x) in (None, NUMPY):
            values, own_mask, unit = contents_of(x, f"kograd::{op}: x")
            super().__init__(op, values)
            self.unit = unit
        else:
            super().__init__(op, x)
        self._is_masked = own_mask is not None
        self._axes = None if axis is None else self._read_axes(axis)
        self.shape = self._reduce(self.x.shape, keepdim)
        self._fill = None if fill_value is None else self._read_fill(fill_value)
        self._mask = None if mask is None else self._read_mask(mask)
        if own_mask is not None and (own_mask.ndim or own_mask):
            self._mask = own_mask if self._mask is None else np.asarray(own_mask | self._mask)

    def _read_axes(self, axis: ArrayLike) -> tuple[int, ...]:
        if type(axis) is int:
            return (axis,)
        try:
            listed = axis if np.iterable(axis) else [axis]
            axes = tuple([as_integer(item, self.op, "axis") for item in listed])
        except TypeError:
            raise TypeError(f"{self.label('axis')} is {axis!r}, not integers or None") from None
        if not axes:
            raise ValueError(f"{self.label('axis')} is empty; write None to reduce every axis")
        return axes

    def _reduce(self, shape: Shape, keepdim: bool) -> Shape:
        """For wrong axes any shape will do, as the library checks them first."""
        rank = len(shape)
        if self._axes is None or rank == 0:
            return (1,) * rank if keepdim else ()
        reduced = [axis % rank for axis in self._axes]
        if keepdim:
            return tuple([1 if axis in reduced else n for axis, n in enumerate(shape)])
        return tuple([n for axis, n in enumerate(shape) if axis not in reduced])

    def _read_fill(self, given: ArrayLike) -> Array | None:
        label = self.label("fill_value")
        values, unit = (
            unmasked(given, label) if library_of(given) in (None, NUMPY) else (given, None)
        )
        if unit is not None:  # A bare number is what x stores.
            check_unit(unit, self.unit, label)
        number = values.item() if math.prod(values.shape) == 1 else None
        if not isinstance(number, int | float | np.floating):
            raise TypeError(f"{label} is {given!r}, not a real number")
        if isinstance(number, int) and -INT64_MAX - 1 <= number <= INT64_MAX:
            return np.array(number, np.int64)
        if isinstance(number, int) and (self.is_integer() or abs(number) > sys.float_info.max):
            raise ValueError(f"{label} is {number}, which is out of range for {self.x.dtype}")
        # Files often name NaN as their fill value, and NaNs are skipped anyway.
        return None if math.isnan(number) else np.array(number, np.float64)

    def _read_mask(self, given: ArrayLike) -> Array:
        mask = self.indices(given, "mask")
        if self.library.kind(mask.dtype) != "b":
            raise TypeError(f"{self.label('mask')} must hold bool")
        return mask

    def is_integer(self) -> bool:
        return self.library.kind(self.x.dtype) in "iu"

    def settings(self, rule: int = 0, ties: int = 0, count: Array | None = None) -> "Selection":
        return self._axes, rule, ties, self._fill, self.export(self._mask), self.export(count)

    def new_out(self, shape: Shape, has_fractions: bool) -> Array:
        is_wider = has_fractions and self.is_integer()
        return self.empty(shape, self.library.float64 if is_wider else None)

    def new_integers(self, shape: Shape, is_wanted: bool) -> Array | None:
        return self.empty(shape, self.library.int64) if is_wanted else None

    def new_count(self, is_wanted: bool) -> Array | None:
        return self.new_integers(self.shape, is_wanted or self._is_masked)

    def integers(self, given: ArrayLike, name: str) -> Array:
        """An `index` or `count` that a forward call returned."""
        array = self.indices(given, name)
        is_narrow = array.dtype.itemsize == 4
        return self.library.to_int64(array) if is_narrow else array

    def out_grad(self, given: ArrayLike, shape: Shape) -> Array:
        array = self.data(given, "out_grad")
        if array.shape != shape:
            raise ValueError(
                f"{self.label('out_grad')} has shape {tuple(array.shape)}, but x "
                f"{tuple(self.x.shape)}, axis and keepdim give {shape}"
            )
        return array

    def results(
        self, out: Array, index: Array, count: Array, return_count: bool = False
    ) -> Results:
        if self._is_masked:
            out = np.ma.MaskedArray(out, np.broadcast_to(count == 0, out.shape).copy())
        result = self.library.result
        if index is None and not return_count:
            return result(out)
        wanted = out, index, count if return_count else None
        return tuple([result(array) for array in wanted if array is not None])
