"""Reads the arguments that median, quantile and kth_value share, and returns their results."""

import math
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from kograd._call import Call
from kograd._foreign import as_integer, check_unit, contents_of, unmasked
from kograd._libraries import NUMPY, Array, ArrayLike, Inputs, Results, Shape, library_of
from kograd._operator import Backward
from kograd._selection import RowSettings, Selection, reduced_shape

Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None


class Rows(Call):
    """A call that reduces `x` to one value for each row."""

    __slots__ = ("_is_masked", "axes", "keepdim", "missing")

    def __init__(
        self,
        op: str,
        x: ArrayLike,
        axis: Axis,
        keepdim: bool,
        dim: Axis = None,
        keepdims: bool | None = None,
        missing: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> None:
        """`missing` is the mask and the fill value of an operator that skips NaNs."""
        own_mask = None
        if missing is not None and type(x) is not np.ndarray and library_of(x) in (None, NUMPY):
            values, own_mask, unit = contents_of(x, f"kograd::{op}: x")
            Call.__init__(self, op, values)
            self.unit = unit
        else:
            Call.__init__(self, op, x)
        self._is_masked = own_mask is not None
        if dim is not None:
            axis = self.synonym("axis", axis, axis is None, "dim", dim)
        if keepdims is not None:
            keepdim = self.synonym("keepdim", keepdim, not keepdim, "keepdims", keepdims)
        self.axes = None if axis is None else self._read_axes(axis)
        self.keepdim = keepdim if type(keepdim) is bool else self._read_keepdim(keepdim)
        self.missing = () if missing is None else self._read_missing(*missing, own_mask)

    def _read_axes(self, axis: ArrayLike) -> list[int]:
        if type(axis) is int:
            return [self.axis(axis)]
        try:
            listed = axis if isinstance(axis, (tuple, list)) or np.iterable(axis) else [axis]
            axes = [as_integer(item, self.op, "axis") for item in listed]
        except TypeError:
            raise TypeError(f"{self.label('axis')} is {axis!r}, not integers or None") from None
        if not axes:
            raise ValueError(f"{self.label('axis')} is empty; write None to reduce every axis")
        return [self.axis(item) for item in axes]

    def _read_keepdim(self, given: ArrayLike) -> bool:
        if getattr(given, "ndim", 0):  # NumPy has `out` in this place.
            raise TypeError(f"{self.label('keepdim')} is an array; pass an output as out=")
        return bool(given)

    def _read_missing(self, mask: ArrayLike, fill: ArrayLike, own_mask: Array) -> Inputs:
        if mask is not None:
            mask = self.indices(mask, "mask")
            if self.library.kind(mask.dtype) != "b":
                raise TypeError(f"{self.label('mask')} must hold bool")
        if own_mask is not None and (own_mask.ndim or own_mask):
            mask = own_mask if mask is None else np.asarray(own_mask | mask)
        return mask, fill if fill is None or type(fill) in (int, float) else self._read_fill(fill)

    def _read_fill(self, given: ArrayLike) -> Array:
        label, values = self.label("fill_value"), given
        if library_of(given) in (None, NUMPY):
            values, unit = unmasked(given, label)
            if unit is not None:  # A bare number is what x stores.
                check_unit(unit, self.unit, label)
        if math.prod(values.shape) != 1:
            raise TypeError(f"{label} is {given!r}, not a real number")
        values = self.constants(values, "fill_value").reshape(())
        return values.item() if library_of(values) is NUMPY else values

    def integer_results(
        self, return_index: bool, return_count: bool = False, reads_count: bool = False
    ) -> tuple[bool, bool]:
        """Whether to find the index and the count. Autograd needs the last if it `reads_count`."""
        is_recorded = self.library.is_recorded(self.x)
        with_count = return_count or self._is_masked or (is_recorded and reads_count)
        return bool(return_index or is_recorded), bool(with_count)

    def finish(
        self, found: Inputs, out: Array, return_index: bool, return_count: bool = False
    ) -> Results:
        """What the public function returns, from the results that a `Selection` has `found`."""
        values, result = found[0], self.library.result
        if out is not None:
            values = self._store(values, out)
        elif self._is_masked:
            is_empty = np.broadcast_to(found[-1] == 0, values.shape).copy()
            values = result(np.ma.MaskedArray(values, is_empty))
        else:
            values = result(values)
        if not (return_index or return_count):
            return values
        wanted = (1, return_index), (-1, return_count)
        return values, *[result(found[place]) for place, is_wanted in wanted if is_wanted]

    def _store(self, values: Array, out: Array) -> Array:
        label = self.label("out")
        if self._is_masked:
            raise TypeError(f"{label} would lose the mask of the result, as x has one")
        written = self.output(out)
        if values.ndim or written.shape != (1,):  # NumPy lets a single result have an axis.
            self.shaped(written, "out", values.shape)
        self.library.store(self.converted(values, written.dtype, label), out, label)
        return out

    def shape(self) -> Shape:
        """That of a result with one value for each row."""
        return reduced_shape(self.x.shape, self.axes, self.keepdim)

    def integers(self, given: ArrayLike, name: str) -> Array:
        """An `index` or `count` that a forward call returned, or None."""
        if given is None:
            return None
        array = self.indices(given, name)
        is_narrow = array.dtype.itemsize == 4
        return self.library.convert(array, self.library.int64) if is_narrow else array

    def differentiate(
        self,
        operator: Selection[Any],
        inputs: Inputs,
        settings: RowSettings,
        out_grad: Array,
        extras: Inputs,
    ) -> Array:
        """The gradient of `x`. Those of the index and the count that are None are found again."""
        library, (index, count) = self.library, extras
        if index is None or (count is None and operator.gradient_reads_count(settings)):
            self.shaped(out_grad, "out_grad", operator.leading_shape(inputs) + self.shape())
            found = operator.find_extras(library, inputs, settings, ())
            index, count = (
                found[0] if index is None else index,
                found[1] if count is None else count,
            )
        call = Backward(out_grad, (index, count), inputs, settings)
        return operator.gradient(library, call, (True,))[0]
