"""kron and kron_apply, with their gradients."""

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

import numpy as np

from kograd import _native
from kograd._call import Call
from kograd._eager import eager
from kograd._foreign import as_integer, as_numpy
from kograd._libraries import NUMPY, Array, ArrayLike, library_of
from kograd._literals import LITERALS

if TYPE_CHECKING:
    from kograd._native import Factors

Marks: TypeAlias = bool | Sequence[bool]

# kron copies a column-major factor of this many elements, if the other has at least the second.
_LEAST_COPIED_SIZE, _LEAST_USES = 1 << 18, 4


def _read_operands(
    op: str, names: Sequence[str], operands: Sequence[Any]
) -> tuple[Call, list[Array]]:
    """Operands of equal standing. Beside NumPy arrays, literals promote as in `numpy.kron`."""
    is_literal = [isinstance(operand, LITERALS) for operand in operands]
    lead = is_literal.index(False) if False in is_literal else 0
    call = Call(op, operands[lead], names[lead], takes_unit=False)
    if call.library is NUMPY and any(is_literal):
        call, operands = _promote(call, names, operands, is_literal)
        return call, list(operands)
    return call, [
        call.x if place == lead else call.data(operand, names[place])
        for place, operand in enumerate(operands)
    ]


def _promote(
    call: Call, names: Sequence[str], operands: Sequence[Any], is_literal: list[bool]
) -> tuple[Call, list[Array]]:
    arrays = [
        NUMPY.adopt(as_numpy(operand, call.label(name)), call.label(name))
        if literal
        else call.data(operand, name)
        for name, operand, literal in zip(names, operands, is_literal, strict=True)
    ]
    dtype = np.result_type(*[array.dtype for array in arrays])
    arrays = [array.astype(dtype, copy=False) for array in arrays]
    return Call(call.op, arrays[0]), arrays


def _read_pair(op: str, x: ArrayLike, y: ArrayLike) -> tuple[Call, Array, Array]:
    # isinstance would look up `__class__` for each type that fails.
    if issubclass(type(x), LITERALS) or issubclass(type(y), LITERALS):
        call, (x, y) = _read_operands(op, "xy", (x, y))
        return call, x, y
    call = Call(op, x, takes_unit=False)
    return call, call.x, call.data(y, "y")


def _for_reuse(call: Call, factor: Array, other: Array) -> Array:
    """The result is row-major, so each use of a column-major factor would transpose it anew."""
    pays = math.prod(factor.shape) >= _LEAST_COPIED_SIZE and math.prod(other.shape) >= _LEAST_USES
    return call.library.with_rows_packed(factor) if pays else factor


@eager
def kron(x: ArrayLike, y: ArrayLike) -> Array:
    """The Kronecker product, of any rank. The operand of lower rank is padded with leading 1s."""
    call, x, y = _read_pair("kron", x, y)
    x_shape, y_shape = x.shape, y.shape
    if excess := len(x_shape) - len(y_shape):
        x_shape, y_shape = (*[1] * -excess, *x_shape), (*[1] * excess, *y_shape)
    shape = tuple(map(operator.mul, x_shape, y_shape))
    out = call.empty(shape)
    if math.prod(shape) >= _LEAST_COPIED_SIZE * _LEAST_USES:
        x, y = _for_reuse(call, x, y), _for_reuse(call, y, x)
    _native.kron(call.stream, call.export(x), call.export(y), call.export(out))
    return call.library.result(out)


def kron_gradients(
    x: ArrayLike, y: ArrayLike, out_grad: ArrayLike, wanted: Sequence[bool]
) -> tuple[Array, Array]:
    """What is not `wanted` is None."""
    call, x, y = _read_pair("kron_grad", x, y)
    out_grad, export = call.data(out_grad, "out_grad"), call.export
    x_grad, y_grad = call.gradient_of(x, wanted[0]), call.gradient_of(y, wanted[1])
    _native.kron_grad(
        call.stream, export(x), export(y), export(out_grad), export(x_grad), export(y_grad)
    )
    return x_grad, y_grad


@eager
def kron_grad(x: ArrayLike, y: ArrayLike, out_grad: ArrayLike) -> tuple[Array, Array]:
    """The gradients `(x_grad, y_grad)`, given that of `kron(x, y)`.

    Complex gradients follow PyTorch's convention: the other operand is conjugated.
    """
    return kron_gradients(x, y, out_grad, (True, True))


class _Product:
    """The arguments of `kron_apply` and of its gradient."""

    def __init__(
        self, op: str, factors: Sequence[Any], x: ArrayLike, transpose: Marks, conjugate: Marks
    ) -> None:
        operands = [x, *factors]
        names = ["x", *["a factor"] * len(factors)]
        if all(library_of(operand) is None for operand in operands):
            # There is no product of integers, so lists of them stand for floats.
            label = f"kograd::{op}: x"
            x = NUMPY.adopt(as_numpy(x, label), label)
            operands[0] = x.astype(float) if x.dtype.kind in "biu" else x
        self.call, (self.x, *self.matrices) = _read_operands(op, names, operands)
        self.transposes = self._each("transpose", transpose)
        self.conjugates = self._each("conjugate", conjugate)

    def _each(self, name: str, marks: Marks) -> list[bool]:
        count = len(self.matrices)
        if isinstance(marks, int | np.bool_):
            return [bool(marks)] * count
        if any(isinstance(mark, str) for mark in marks):  # The "N" of BLAS would be true.
            raise TypeError(f"{self.call.label(name)} is {marks!r}, but must hold bools")
        if len(marks) != count:
            raise ValueError(
                f"{self.call.label(name)} has {len(marks)} entries for {count} factors"
            )
        return list(map(bool, marks))

    def out_shape(self, axis: int) -> tuple[int, ...]:
        """Refuses a wrong `x` here, as the library would blame the `out` that follows from it."""
        shape = list(self.x.shape)
        given = f"{self.call.label('x')} has shape {tuple(shape)}"
        if len(shape) not in (1, 2):
            raise ValueError(f"{given}, but must have 1 or 2 axes")
        if not -len(shape) <= axis < len(shape):
            raise ValueError(f"{given}, so axis {axis} is out of range")
        factors = [
            tuple(matrix.shape[::-1] if is_transposed else matrix.shape)
            for matrix, is_transposed in zip(self.matrices, self.transposes, strict=True)
        ]
        if not factors or any(len(factor) != 2 for factor in factors):
            shape[axis] = 0  # The library names the factor.
            return tuple(shape)
        length = math.prod([columns for _, columns in factors])
        if shape[axis] != length:
            raise ValueError(
                f"{given}, but the factors {', '.join(map(str, factors))} need vectors of"
                f" {length} along axis {axis}"
            )
        shape[axis] = math.prod([rows for rows, _ in factors])
        return tuple(shape)

    def export(self, gradients: Sequence[Array]) -> "Factors":
        export = self.call.export
        matrices, exported = map(export, self.matrices), map(export, gradients)
        return list(zip(matrices, self.transposes, self.conjugates, exported, strict=True))


@eager
def kron_apply(
    factors: Sequence[Any],
    x: ArrayLike,
    axis: SupportsIndex = 0,
    transpose: Marks = False,
    conjugate: Marks = False,
) -> Array:
    """`kron(A1, ..., An) @ x` for the matrices `factors`, without forming their product.

    `x` is a vector, or a matrix with vectors along `axis`: 0 for columns, 1 for rows. `transpose`
    and `conjugate` are each one bool for all factors, or a list with one for each. The elements are
    float32, float64, complex64 or complex128.
    """
    product = _Product("kron_apply", factors, x, transpose, conjugate)
    call, axis = product.call, as_integer(axis, "kron_apply", "axis")
    out = call.empty(product.out_shape(axis))
    listed = product.export([None] * len(product.matrices))
    _native.kron_apply(call.stream, listed, call.export(product.x), call.export(out), axis)
    return out


def apply_gradients(
    factors: Sequence[Any],
    x: ArrayLike,
    out_grad: ArrayLike,
    options: tuple[SupportsIndex, Marks, Marks],
    wanted: Sequence[bool],
) -> list[Array]:
    """The gradients of `x` and then of each factor. `options` are axis, transpose and conjugate."""
    product = _Product("kron_apply_grad", factors, x, *options[1:])
    call, export = product.call, product.call.export
    out_grad = call.data(out_grad, "out_grad")
    gradients = list(map(call.gradient_of, [product.x, *product.matrices], wanted))
    arrays = export(product.x), export(out_grad), export(gradients[0])
    axis = as_integer(options[0], call.op, "axis")
    _native.kron_apply_grad(call.stream, product.export(gradients[1:]), *arrays, axis)
    return gradients


@eager
def kron_apply_grad(
    factors: Sequence[Any],
    x: ArrayLike,
    out_grad: ArrayLike,
    axis: SupportsIndex = 0,
    transpose: Marks = False,
    conjugate: Marks = False,
) -> tuple[list[Array], Array]:
    """The gradients `(factor_grads, x_grad)`, given that of the result of `kron_apply`.

    The gradient of a factor is that of the matrix as it was passed, summed over the vectors.
    """
    wanted = [True] * (len(factors) + 1)
    x_grad, *factor_grads = apply_gradients(
        factors, x, out_grad, (axis, transpose, conjugate), wanted
    )
    return factor_grads, x_grad
