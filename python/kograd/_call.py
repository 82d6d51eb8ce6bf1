"""The arguments of one call, brought to the library, device and element type of its `x`."""

from collections.abc import Mapping

import numpy as np

from kograd._foreign import NUMBERS, as_numpy, check_unit, unmasked
from kograd._libraries import NUMPY, Array, ArrayLike, DType, Library, Shape, library_of
from kograd._literals import INT64_MAX, LITERALS, as_indices, fitted


class Call:
    __slots__ = ("library", "op", "stream", "unit", "x")

    def __init__(self, op: str, x: ArrayLike, name: str = "x", takes_unit: bool = True) -> None:
        """`takes_unit` is false where the result would not be in the unit of `x`."""
        self.op = op
        library = library_of(x) or NUMPY
        label = self.label(name)
        self.library: Library = library
        self.unit: str | None = None
        if library is not NUMPY:
            library.check_eager(label)
        elif type(x) is not np.ndarray:
            x, self.unit = unmasked(x, label)
            if not takes_unit:
                check_unit(self.unit, None, label)
        self.x: Array = library.adopt(x, label)
        self.stream = library.stream(self.x)

    def label(self, name: str) -> str:
        return f"kograd::{self.op}: {name}"

    def export(self, array: Array | None) -> object:
        return None if array is None else self.library.export(array)

    def empty(self, shape: Shape, dtype: DType | None = None) -> Array:
        return self.library.empty(self.x, shape, dtype)

    def gradient_of(self, array: Array, is_wanted: bool = True) -> Array:
        return self.library.empty_like(array) if is_wanted else None

    def choice(self, name: str, given: object, choices: Mapping[str, int]) -> int:
        if isinstance(given, str) and given in choices:
            return choices[given]
        raise ValueError(f"{self.label(name)} is {given!r}, not one of {', '.join(choices)}")

    def data(self, given: ArrayLike, name: str, unit: str | None = None) -> Array:
        """An array of the element type of `x`. Lists and numbers are converted, arrays never."""
        label, library, dtype = self.label(name), self.library, self.x.dtype
        if type(given) is not type(self.x) or unit is not None:
            if isinstance(given, LITERALS):
                values = fitted(given, label, library.kind(dtype), dtype, unit)
                return library.from_host(values, self.x, dtype)
            self._check_library(given, label)
            given = as_numpy(given, label, unit) if library is NUMPY else given
        array = library.adopt(given, label)
        if array.dtype != dtype:
            raise TypeError(f"{label} has the element type {array.dtype}, but x has {dtype}")
        return array

    def value(self, given: ArrayLike) -> tuple[object, Shape]:
        """The exported `value` of a put, and its shape. A number stays on the host."""
        if issubclass(type(given), NUMBERS):
            label, dtype = self.label("value"), self.x.dtype
            return fitted(given, label, self.library.kind(dtype), dtype, self.unit), ()
        array = self.data(given, "value", self.unit)
        return self.library.export(array), array.shape

    def indices(self, given: ArrayLike, name: str) -> Array:
        """Coordinates of 32 or 64 bits, or a mask. Those on the host go to the device of `x`."""
        label, library = self.label(name), self.library
        if type(given) is type(self.x) and given.dtype in library.coordinate_types:
            return library.adopt(given, label)
        if library_of(given) in (None, NUMPY) or library is NUMPY:
            array = self._widen(NUMPY, as_indices(given, label), label)
            return array if library is NUMPY else library.from_host(array, self.x, None)
        self._check_library(given, label)
        return self._widen(library, library.adopt(given, label), label)

    def _check_library(self, given: ArrayLike, label: str) -> None:
        if (library_of(given) or NUMPY) is not self.library:
            raise TypeError(
                f"{label} is a {_name_of(given)}, but the call is on {self.library.name}"
            )

    @staticmethod
    def _widen(library: Library, array: Array, label: str) -> Array:
        kind, size = library.kind(array.dtype), array.dtype.itemsize
        if kind == "b" or (kind == "i" and size >= 4):
            return array
        if kind not in "iu":
            raise TypeError(f"{label} has the element type {array.dtype}, not an integer or bool")
        wide = library.to_int64(array)
        if size == 8:
            wide[wide < 0] = INT64_MAX  # What wrapped must stay out of range.
        return wide

    def output(self, out: Array, x: ArrayLike) -> Array:
        """What a put writes into: `out` if C can, or else a new array, which `finish` copies."""
        if out is None:
            return self.library.empty_like(self.x)
        if library_of(out) is not self.library or hasattr(out, "_mask"):
            raise TypeError(
                f"{self.label('out')} is a {_name_of(out)}, not a plain {self.library.name} array"
            )
        self.library.check_writable(out, self.label("out"))
        return self.x if out is x else self.data(out, "out", self.unit)

    def finish(self, written: Array, out: Array) -> Array:
        if out is None:
            return written
        if written is not out:
            # A subclass with a unit would refuse the bare numbers.
            (np.asarray(out) if self.library is NUMPY else out)[...] = written
        self.library.mark_written(out)
        return out


def _name_of(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
