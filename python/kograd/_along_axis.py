"""put_along_axis and take_along_axis, with their gradients and plans."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, SupportsIndex, TypeAlias

from kograd import _native
from kograd._call import Call
from kograd._eager import eager
from kograd._foreign import as_integer
from kograd._libraries import Array, ArrayLike, Shape, library_of
from kograd._literals import as_indices

if TYPE_CHECKING:
    from kograd._native import AlongAxis

Reduce: TypeAlias = Literal["assign", "add", "mul", "mean", "amin", "amax"]

REDUCTIONS = {"assign": 0, "add": 1, "mul": 2, "mean": 3, "amin": 4, "amax": 5}


class ScatterPlan:
    """An `index` that is checked and sorted once, for many calls on arrays of shape `x_shape`.

    It stands in for `index` in `put_along_axis`, `take_along_axis` and their gradients, which then
    never wait for the GPU and give the same bits on every backend. It lives on the device of
    `index` and does not see later changes to it.
    """

    __slots__ = ("_index_shape", "_plan")

    @eager
    def __init__(
        self, index: ArrayLike, x_shape: Sequence[SupportsIndex], axis: SupportsIndex
    ) -> None:
        if library_of(index) is None:
            index = as_indices(index, "kograd::ScatterPlan: index")
        call = Call("ScatterPlan", index, "index", takes_unit=False)
        index = call.indices(call.x, "index")
        shape = tuple(as_integer(extent, call.op, "x_shape") for extent in x_shape)
        axis = as_integer(axis, call.op, "axis")
        self._plan = _native.Plan(call.stream, call.export(index), shape, axis)
        self._index_shape: Shape = tuple(index.shape)

    def __deepcopy__(self, memo: object) -> "ScatterPlan":
        """A plan never changes, so the copies of a model can share it."""
        return self

    @property
    def nbytes(self) -> int:
        """The memory that the plan holds."""
        return self._plan.bytes()


def _read(
    call: Call,
    index: ArrayLike,
    axis: SupportsIndex,
    broadcast: bool,
    reduce: Reduce = "assign",
    include_self: bool = True,
) -> tuple["AlongAxis", Shape]:
    """The settings of the native module, and the shape of the index."""
    where: object
    if isinstance(index, ScatterPlan):
        where, shape = index._plan, index._index_shape
    else:
        array = call.indices(index, "index")
        where, shape = call.export(array), array.shape
    rule, axis = call.choice("reduce", reduce, REDUCTIONS), as_integer(axis, call.op, "axis")
    return (where, axis, rule, bool(include_self), bool(broadcast)), shape


@eager
def put_along_axis(
    x: ArrayLike,
    index: ArrayLike,
    value: ArrayLike,
    axis: SupportsIndex,
    reduce: Reduce = "assign",
    include_self: bool = True,
    out: Array = None,
    *,
    broadcast: bool = True,
) -> Array:
    """`x` with `value` put at the coordinates `index` along `axis`.

    `index` has the rank of `x`, or is a `ScatterPlan`. Values that meet in one element are combined
    by `reduce`, with the element of `x` first if `include_self`; under "assign" the last one wins.
    Off the axis, an extent of 1 in `index` stretches over `x`. Without `broadcast`, `index` may be
    smaller than `x` and addresses its leading part.

    The result is a new array, or `out`. `out=x` updates in place, at a cost that follows `index`.
    """
    call = Call("put_along_axis", x, takes_unit=reduce != "mul")
    settings, _ = _read(call, index, axis, broadcast, reduce, include_self)
    value, _ = call.value(value)
    written = call.output(out, x)
    _native.put_along_axis(call.stream, call.export(call.x), value, call.export(written), settings)
    return call.finish(written, out)


def put_gradients(
    x: ArrayLike,
    index: ArrayLike,
    value: ArrayLike,
    out_grad: ArrayLike,
    options: tuple[SupportsIndex, bool, Reduce, bool],
    wanted: Sequence[bool],
) -> tuple[Array, Array]:
    """`options` are axis, broadcast, reduce and include_self. What is not `wanted` is None."""
    call = Call("put_along_axis_grad", x, takes_unit=options[2] != "mul")
    settings, _ = _read(call, index, *options)
    (value, value_shape), out_grad = call.value(value), call.data(out_grad, "out_grad")
    x_grad = call.gradient_of(call.x, wanted[0])
    value_grad = call.empty(value_shape) if wanted[1] else None
    export = call.export
    arrays = export(call.x), value, export(out_grad), export(x_grad), export(value_grad)
    _native.put_along_axis_grad(call.stream, *arrays, settings)
    return x_grad, value_grad


@eager
def put_along_axis_grad(
    x: ArrayLike,
    index: ArrayLike,
    value: ArrayLike,
    out_grad: ArrayLike,
    axis: SupportsIndex,
    reduce: Reduce = "assign",
    include_self: bool = True,
    *,
    broadcast: bool = True,
) -> tuple[Array, Array]:
    """The gradients `(x_grad, value_grad)`, given that of the result of `put_along_axis`.

    Under "assign" only the last of several values takes the gradient, under "amin" and "amax" tied
    operands share it, and under "mul" each takes the product of the others.
    """
    options = axis, broadcast, reduce, include_self
    return put_gradients(x, index, value, out_grad, options, (True, True))


@eager
def take_along_axis(
    x: ArrayLike, index: ArrayLike, axis: SupportsIndex, *, broadcast: bool = True
) -> Array:
    """The elements of `x` at the coordinates `index` along `axis`.

    `index` has the rank of `x`, or is a `ScatterPlan`. Off the axis, an extent of 1 in either
    stretches. Without `broadcast`, `index` may be smaller than `x` and addresses its leading part.
    """
    call = Call("take_along_axis", x)
    settings, shape = _read(call, index, axis, broadcast)
    rank = call.x.ndim
    if broadcast and 1 in shape and len(shape) == rank:
        indexed, extents = settings[1] % rank, call.x.shape
        shape = tuple(extents[d] if n == 1 and d != indexed else n for d, n in enumerate(shape))
    out = call.empty(shape)
    _native.take_along_axis(call.stream, call.export(call.x), call.export(out), settings)
    return out


@eager
def take_along_axis_grad(
    x: ArrayLike,
    index: ArrayLike,
    out_grad: ArrayLike,
    axis: SupportsIndex,
    *,
    broadcast: bool = True,
) -> Array:
    """The gradient of `x`, whose values are not read, given that of `take_along_axis`."""
    call = Call("take_along_axis_grad", x)
    settings, _ = _read(call, index, axis, broadcast)
    out_grad, x_grad = call.data(out_grad, "out_grad"), call.gradient_of(call.x)
    _native.take_along_axis_grad(call.stream, call.export(out_grad), call.export(x_grad), settings)
    return x_grad
