"""kron and kron_apply, with their gradients."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, SupportsIndex, TypeAlias, TypeVar

import numpy as np

from kograd import _native
from kograd._call import Call
from kograd._entry import traceable
from kograd._foreign import as_numpy
from kograd._libraries import NUMPY, Array, ArrayLike, Inputs, Library, Shape, library_of
from kograd._literals import LITERALS
from kograd._operator import Backward, Batched, Operator, Wanted, total, with_rank

Marks: TypeAlias = bool | Sequence[bool]
Settings = TypeVar("Settings")

# kron copies a column-major factor of this many elements, if the other has at least the second.
_LEAST_COPIED_SIZE, _LEAST_USES = 1 << 18, 4


class Multilinear(Operator[Settings]):
    """Every input is an operand, in which the result is linear or, if conjugated, antilinear."""

    def saved(self, inputs: Inputs, settings: Settings) -> Inputs:
        return inputs

    @staticmethod
    def _with_each_tangent(inputs: Inputs, tangents: Inputs) -> list[tuple[int, Inputs]]:
        return [
            (place, [*inputs[:place], tangent, *inputs[place + 1 :]])
            for place, tangent in enumerate(tangents)
            if tangent is not None
        ]

    def tangent(
        self, library: Library, inputs: Inputs, settings: Settings, extras: Inputs, tangents: Inputs
    ) -> Array:
        terms = self._with_each_tangent(inputs, tangents)
        return total([library.run(self, operands, settings)[0] for _, operands in terms])

    def is_curved(self, settings: Settings) -> bool:
        return True

    def curvature(
        self, library: Library, call: Backward[Settings], tangents: Inputs, wanted: Wanted
    ) -> Inputs:
        terms = []
        for moved, operands in self._with_each_tangent(call.inputs, tangents):
            # A gradient does not depend on its own operand.
            others = [is_wanted and place != moved for place, is_wanted in enumerate(wanted)]
            if any(others):
                backward = Backward(call.out_grad, (), operands, call.settings)
                terms.append(self.gradient(library, backward, others))
        return [total([term[place] for term in terms]) for place in range(len(wanted))]


@dataclass(slots=True)
class KronSettings:
    """`kron` has none."""


class Kron(Multilinear[KronSettings]):
    settings = KronSettings
    inputs = ("Tensor x", "Tensor y")
    operand_count = 2

    def allocate(self, library: Library, inputs: Inputs, settings: KronSettings) -> list[Array]:
        x_shape, y_shape = inputs[0].shape, inputs[1].shape
        if excess := len(x_shape) - len(y_shape):
            x_shape, y_shape = (*[1] * -excess, *x_shape), (*[1] * excess, *y_shape)
        return [library.empty(inputs[0], tuple(map(operator.mul, x_shape, y_shape)))]

    def launch(
        self, library: Library, stream: int, inputs: Inputs, settings: KronSettings, results: Inputs
    ) -> None:
        (x, y), out = inputs, results[0]
        if out.nbytes >= _LEAST_COPIED_SIZE * _LEAST_USES:
            x, y = self._for_reuse(library, x, y), self._for_reuse(library, y, x)
        _native.kron(stream, x, y, out)

    @staticmethod
    def _for_reuse(library: Library, factor: Array, other: Array) -> Array:
        """The result is row-major, so each use of a column-major factor would transpose it anew."""
        size, uses = math.prod(factor.shape), math.prod(other.shape)
        pays = size >= _LEAST_COPIED_SIZE and uses >= _LEAST_USES
        return library.with_rows_packed(factor) if pays else factor

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[KronSettings], gradients: Inputs
    ) -> None:
        _native.kron_grad(stream, call.inputs[0], call.inputs[1], call.out_grad, *gradients)

    def batch(
        self, inputs: Inputs, is_batched: Wanted, settings: KronSettings, size: int
    ) -> Batched | None:
        """The batch is an axis of one factor, on which the other has the extent 1."""
        if all(is_batched):
            return None
        pairs = list(zip(inputs, is_batched, strict=True))
        rank = max(factor.ndim - varies for factor, varies in pairs)
        return Batched([with_rank(factor, rank, varies) for factor, varies in pairs], settings)


@dataclass(slots=True)
class ApplySettings:
    axis: int
    transpose: Sequence[bool]
    conjugate: Sequence[bool]


class KronApply(Multilinear[ApplySettings]):
    settings = ApplySettings
    inputs = ("Tensor x", "Tensor?[] factors")
    operand_count = None

    def allocate(self, library: Library, inputs: Inputs, settings: ApplySettings) -> list[Array]:
        return [library.empty(inputs[0], self._out_shape(inputs, settings))]

    @staticmethod
    def _out_shape(inputs: Inputs, settings: ApplySettings) -> Shape:
        """Refuses a wrong `x` here, as the native module would blame the `out` made from it."""
        shape, axis = list(inputs[0].shape), settings.axis
        factors = [
            tuple(matrix.shape[::-1] if is_transposed else matrix.shape)
            for matrix, is_transposed in zip(inputs[1:], settings.transpose, strict=True)
        ]
        if not factors or any(len(factor) != 2 for factor in factors):
            shape[axis] = 0  # The native module names the factor.
            return tuple(shape)
        length = math.prod([columns for _, columns in factors])
        if shape[axis] != length:
            raise ValueError(
                f"kograd::kron_apply: x has shape {tuple(shape)}, but the factors "
                f"{', '.join(map(str, factors))} need vectors of {length} along axis {axis}"
            )
        shape[axis] = math.prod([rows for rows, _ in factors])
        return tuple(shape)

    def launch(
        self,
        library: Library,
        stream: int,
        inputs: Inputs,
        settings: ApplySettings,
        results: Inputs,
    ) -> None:
        factors = zip(inputs[1:], settings.transpose, settings.conjugate, repeat(None))
        _native.kron_apply(stream, factors, inputs[0], results[0], settings.axis)

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[ApplySettings], gradients: Inputs
    ) -> None:
        (x, *matrices), settings = call.inputs, call.settings
        factors = zip(matrices, settings.transpose, settings.conjugate, gradients[1:], strict=True)
        _native.kron_apply_grad(stream, factors, x, call.out_grad, gradients[0], settings.axis)

    def batch(
        self, inputs: Inputs, is_batched: Wanted, settings: ApplySettings, size: int
    ) -> Batched | None:
        """A batch of vectors is a matrix of rows."""
        if any(is_batched[1:]) or inputs[0].ndim != 2:
            return None
        return Batched(inputs, replace(settings, axis=1))


KRON, KRON_APPLY = Kron("kron"), KronApply("kron_apply")
_NO_SETTINGS = KronSettings()


def _read_operands(op: str, names: Sequence[str], operands: Inputs) -> tuple[Call, list[Array]]:
    """Operands of equal standing, in the type to which their library promotes them.

    Beside NumPy arrays a literal promotes too, and elsewhere it takes the type of the arrays.
    """
    is_literal = [isinstance(operand, LITERALS) for operand in operands]
    lead = is_literal.index(False) if False in is_literal else 0
    call = Call(op, operands[lead], names[lead], takes_unit=False)
    library, dtype, arrays = call.library, call.x.dtype, list(operands)
    arrays[lead] = call.x
    for place, name in enumerate(names):
        if place != lead and (library is NUMPY or not is_literal[place]):
            arrays[place] = call.array(operands[place], call.label(name))
            dtype = library.module.promote_types(dtype, arrays[place].dtype)
    if op.startswith("kron_apply"):
        dtype = library.product_type(call.x, dtype)
    arrays[lead] = call.x = library.convert(call.x, dtype)
    return call, [call.data(array, name) for array, name in zip(arrays, names, strict=True)]


def _read_pair(op: str, x: ArrayLike, y: ArrayLike) -> tuple[Call, Inputs]:
    if type(x) is type(y) and library_of(x) is not None and x.dtype == y.dtype:
        call = Call(op, x, takes_unit=False)
        return call, (call.x, call.data(y, "y"))
    return _read_operands(op, "xy", (x, y))


@traceable
def kron(x: ArrayLike, y: ArrayLike) -> Array:
    """The Kronecker product, of any rank. The operand of lower rank is padded with leading 1s."""
    call, inputs = _read_pair("kron", x, y)
    return call.library.result(call.library.run(KRON, inputs, _NO_SETTINGS)[0])


@traceable
def kron_grad(x: ArrayLike, y: ArrayLike, out_grad: ArrayLike) -> tuple[Array, Array]:
    """The gradients `(x_grad, y_grad)`, given that of `kron(x, y)`, in the type of that product.

    Complex gradients follow PyTorch's convention: the other operand is conjugated.
    """
    call, inputs = _read_pair("kron_grad", x, y)
    backward = Backward(call.data(out_grad, "out_grad"), (), inputs, _NO_SETTINGS)
    x_grad, y_grad = KRON.gradient(call.library, backward, (True, True))
    return x_grad, y_grad


def _read_marks(call: Call, name: str, marks: Marks, count: int) -> list[bool]:
    if isinstance(marks, (int, np.bool_)):
        return [bool(marks)] * count
    if any(isinstance(mark, str) for mark in marks):  # The "N" of BLAS would be true.
        raise TypeError(f"{call.label(name)} is {marks!r}, but must hold bools")
    if len(marks) != count:
        raise ValueError(f"{call.label(name)} has {len(marks)} entries for {count} factors")
    return [bool(mark) for mark in marks]


def _read_product(
    op: str, factors: Inputs, x: ArrayLike, axis: SupportsIndex, transpose: Marks, conjugate: Marks
) -> tuple[Call, Inputs, ApplySettings]:
    operands, count = [x, *factors], len(factors)
    if all(library_of(operand) is None for operand in operands):
        # There is no product of integers, so lists of them stand for floats.
        label = f"kograd::{op}: x"
        x = NUMPY.adopt(as_numpy(x, label), label)
        operands[0] = x.astype(float) if x.dtype.kind in "biu" else x
    call, inputs = _read_operands(op, ["x", *["a factor"] * count], operands)
    call.x = inputs[0]
    if call.x.ndim not in (1, 2):
        raise ValueError(
            f"{call.label('x')} has shape {tuple(call.x.shape)}, but must have 1 or 2 axes"
        )
    transposes = _read_marks(call, "transpose", transpose, count)
    conjugates = _read_marks(call, "conjugate", conjugate, count)
    return call, inputs, ApplySettings(call.axis(axis), transposes, conjugates)


@traceable
def kron_apply(
    factors: Sequence[Any],
    x: ArrayLike,
    axis: SupportsIndex = 0,
    transpose: Marks = False,
    conjugate: Marks = False,
) -> Array:
    """`kron(A1, ..., An) @ x` for the matrices `factors`, without forming their product.

    `x` is a vector, or a matrix with vectors along `axis`: 0 for columns, 1 for rows. `transpose`
    and `conjugate` are each one bool for all factors, or a list with one for each. The operands
    must promote to float32, float64, complex64 or complex128.
    """
    call, inputs, settings = _read_product("kron_apply", factors, x, axis, transpose, conjugate)
    return call.library.run(KRON_APPLY, inputs, settings)[0]


@traceable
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
    call, inputs, settings = _read_product(
        "kron_apply_grad", factors, x, axis, transpose, conjugate
    )
    backward = Backward(call.data(out_grad, "out_grad"), (), inputs, settings)
    x_grad, *factor_grads = KRON_APPLY.gradient(call.library, backward, [True] * len(inputs))
    return factor_grads, x_grad
