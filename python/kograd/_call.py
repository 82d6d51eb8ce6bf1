"""The arguments of one call, brought to the library, device and element type of its `x`."""

from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from kograd._errors import AxisError, IndexTypeError
from kograd._foreign import (
    as_integer,
    as_numpy,
    check_unit,
    is_symbolic,
    unmasked,
)
from kograd._libraries import NUMPY, Array, ArrayLike, DType, Inputs, Library, Shape, library_of
from kograd._literals import INT64_MAX, LITERALS, as_indices, fitted
from kograd._operator import Operator

_Given = TypeVar("_Given")

_PYTHON_NUMBERS = (float, int, bool, complex)


class Call:
    __slots__ = ("library", "op", "unit", "x")

    def __init__(self, op: str, x: ArrayLike, name: str = "x", takes_unit: bool = True) -> None:
        """`takes_unit` is false where the result would not be in the unit of `x`."""
        self.op = op
        self.unit: str | None = None
        library = NUMPY if type(x) is np.ndarray else library_of(x)
        if library is None or (library is NUMPY and type(x) is not np.ndarray):
            library, (x, self.unit) = NUMPY, unmasked(x, self.label(name))
            if not takes_unit:
                check_unit(self.unit, None, self.label(name))
        self.library: Library = library
        self.x: Array = library.adopt(x, f"kograd::{op}: {name}")

    def label(self, name: str) -> str:
        return f"kograd::{self.op}: {name}"

    def choice(self, name: str, given: object, choices: Collection[str]) -> str:
        if isinstance(given, str) and given in choices:
            return given
        raise ValueError(f"{self.label(name)} is {given!r}, not one of {', '.join(choices)}")

    def synonym(
        self, name: str, given: object, is_default: bool, other: str, instead: _Given
    ) -> _Given:
        """`instead`, which was passed as `other`, unless `name` was given a value as well."""
        if not is_default:
            raise TypeError(f"{self.label(other)} stands for {name}, which is already {given!r}")
        return instead

    def axis(self, given: ArrayLike) -> int:
        """An axis of `x`, counted from 0. An array of rank 0 acts as if it had one."""
        axis = given if type(given) is int else as_integer(given, self.op, "axis")
        rank: int = self.x.ndim or 1
        if not -rank <= axis < rank:
            raise AxisError(
                f"{self.label('x')} has shape {tuple(self.x.shape)}, so axis {axis} is out of range"
            )
        return axis % rank

    def array(self, given: ArrayLike, label: str, unit: str | None = None) -> Array:
        """An array of the library of `x`, in its own element type."""
        library = self.library
        if type(given) is not type(self.x) or unit is not None:
            self._check_library(given, label)
            given = as_numpy(given, label, unit) if library is NUMPY else given
        return library.adopt(given, label)

    def data(self, given: ArrayLike, name: str, unit: str | None = None) -> Array:
        """An array of the element type of `x`."""
        label, library, dtype = f"kograd::{self.op}: {name}", self.library, self.x.dtype
        if type(given) is type(self.x) and unit is None:
            array = library.adopt(given, label)
        elif not isinstance(given, LITERALS):
            array = self.array(given, label, unit)
        elif library.is_compiling():
            from kograd._compiler import constant

            return constant(given, label, self.x)
        else:
            values = fitted(given, label, library.kind(dtype), dtype, unit)
            return library.from_host(values, self.x, dtype)
        return array if array.dtype == dtype else self.converted(array, dtype, label)

    def converted(self, array: Array, dtype: DType, label: str) -> Array:
        """`array` as `dtype`, if that loses nothing but by rounding."""
        library = self.library
        given, wanted = library.kind(array.dtype), library.kind(dtype)
        if wanted in "fc":
            is_safe = given != "c" or wanted == "c"
        elif library is NUMPY:
            array, is_safe = fitted(array, label, wanted, dtype, None), True
        else:  # To look at the values, the call would have to wait for them.
            is_safe = library.module.promote_types(array.dtype, dtype) == dtype
        if not is_safe:
            raise TypeError(
                f"{label} has the element type {array.dtype}, which {dtype} cannot hold; "
                "convert it first"
            )
        return library.convert(array, dtype)

    def shaped(self, array: Array, name: str, shape: Shape) -> Array:
        """`array`, if it has the shape that the other arguments give."""
        if tuple(array.shape) != tuple(shape):
            raise ValueError(
                f"{self.label(name)} has shape {tuple(array.shape)}, but x {tuple(self.x.shape)} "
                f"and the other arguments give {tuple(shape)}"
            )
        return array

    def value(self, given: ArrayLike) -> Array:
        """The `value` of a put. A number stays on the host, where `native_value` checks it."""
        kind = type(given)
        if self.unit is None:
            if kind is type(self.x) and given.dtype is self.x.dtype:
                return self.library.adopt(given, f"kograd::{self.op}: value")
            if kind in _PYTHON_NUMBERS or is_symbolic(given) or is_symbolic(given, "SymFloat"):
                return given
            if issubclass(kind, np.number) and given.dtype.char in "bBhHiIlLqQefdFD":
                return given.item()
        return self.data(given, "value", self.unit)

    def indices(self, given: ArrayLike, name: str, takes_mask: bool = True) -> Array:
        """Coordinates of 32 or 64 bits, or a mask. Those on the host go to the device of `x`."""
        label, library = f"kograd::{self.op}: {name}", self.library
        if type(given) is type(self.x) and given.dtype in library.coordinate_types:
            return library.adopt(given, label)
        if library is not NUMPY and library_of(given) not in (None, NUMPY):
            source, array = library, self.array(given, label)
        elif library.is_compiling():
            source, array = library, library.module.tensor(given, device=self.x.device)
            array = array if array.numel() else array.long()
        else:
            source, array = NUMPY, as_indices(given, label)
        array = self._widen(source, array, label, takes_mask)
        return array if source is library else library.from_host(array, self.x, None)

    def constants(self, given: ArrayLike, name: str) -> Array:
        """Real numbers that a kernel reads on the host, in a NumPy array or a traced tensor."""
        label, library = self.label(name), library_of(given) or NUMPY
        if self.library.is_compiling() and library is NUMPY:
            torch = self.library.module
            return torch.tensor(given, dtype=torch.float64, device="cpu")
        if library is self.library and library.is_opaque(given):
            values = library.adopt(given, label)
        elif library is NUMPY:
            values = as_numpy(given, label)
        else:
            library, values = (
                NUMPY,
                np.reshape(library.readable(given, label).tolist(), given.shape),
            )
        if library.kind(values.dtype) not in "biuf":
            raise TypeError(f"{label} holds {values.dtype}, not real numbers")
        return values

    def _check_library(self, given: ArrayLike, label: str) -> None:
        if (library_of(given) or NUMPY) is not self.library:
            raise TypeError(
                f"{label} is a {_name_of(given)}, but the call is on {self.library.name}"
            )

    @staticmethod
    def _widen(library: Library, array: Array, label: str, takes_mask: bool) -> Array:
        kind, size = library.kind(array.dtype), array.dtype.itemsize
        if (kind == "b" and takes_mask) or (kind == "i" and size >= 4):
            return array
        if kind not in "iu":
            wanted = "an integer or bool" if takes_mask else "an integer"
            raise IndexTypeError(f"{label} has the element type {array.dtype}, not {wanted}")
        wide = library.convert(array, library.int64)
        # What wrapped must stay out of range.
        return library.module.where(wide < 0, INT64_MAX, wide) if size == 8 else wide

    def output(self, out: Array) -> Array:
        """`out` as kernels can take it, which may be a copy."""
        label = self.label("out")
        if library_of(out) is not self.library or hasattr(out, "_mask"):
            raise TypeError(f"{label} is a {_name_of(out)}, not a plain {self.library.name} array")
        self.library.check_writable(out, label)
        return self.array(out, label, self.unit)

    def put(self, operator: Operator[Any], inputs: Inputs, settings: object, out: Array) -> Array:
        """Run a put, into `out` if that is given. Its first input is `x`, or `x` flattened."""
        library, x = self.library, self.x
        if out is None:
            result = library.run(operator, inputs, settings)[0]
            return result if inputs[0] is x else result.reshape(x.shape)
        written = self.output(out)
        if written.dtype != x.dtype:
            raise TypeError(
                f"{self.label('out')} has the element type {written.dtype}, but x has {x.dtype}"
            )
        if written is not x:
            self.shaped(written, "out", x.shape)
        if inputs[0] is x:
            library.run_into(operator, inputs, settings, written)
        elif library.is_packed(written):
            library.run_into(operator, inputs, settings, written.reshape(-1))
        else:
            written = library.copy(written).reshape(-1)
            library.run_into(operator, inputs, settings, written)
            written = written.reshape(x.shape)
        if written is not out:
            library.store(written, out, self.label("out"))
        return out


def native_value(library: Library, value: Array, like: Array, op: str) -> object:
    """The `value` of a put for the native module, which takes a number as an array on the host."""
    dtype = like.dtype
    if type(value) not in _PYTHON_NUMBERS:
        if value.dtype == dtype or value.ndim:
            return value
        value = value.item()  # PyTorch's dispatcher has carried the number in a tensor.
    return fitted(value, f"kograd::{op}: value", library.kind(dtype), dtype, None)


def _name_of(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
