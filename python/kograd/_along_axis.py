"""put_along_axis and take_along_axis, with their gradients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, SupportsIndex, TypeAlias, TypeVar

from kograd import _native
from kograd._call import Call, native_value
from kograd._entry import traceable
from kograd._errors import IndexShapeError
from kograd._libraries import Array, ArrayLike, Inputs, Library, Shape
from kograd._operator import (
    Backward,
    Batched,
    Operator,
    SymInt,
    Wanted,
    shape_of,
    with_batch,
    with_rank,
)
from kograd._plan import ScatterPlan, plan_of
from kograd._products import products_of_others

Reduce: TypeAlias = Literal[
    "assign", "add", "mul", "mean", "amin", "amax", "sum", "prod", "min", "max"
]

REDUCTIONS = {"assign": 0, "add": 1, "mul": 2, "mean": 3, "amin": 4, "amax": 5}
_SYNONYMS = {"sum": "add", "prod": "mul", "min": "amin", "max": "amax"}
_WORDS = {name: name for name in REDUCTIONS} | _SYNONYMS
_LINEAR = ("assign", "add", "mean")


@dataclass(slots=True)
class TakeSettings:
    axis: int
    broadcast: bool
    planned_shape: Sequence[SymInt] | None  # That of the index, if the input is a plan's handle


@dataclass(slots=True)
class PutSettings(TakeSettings):
    reduce: str
    include_self: bool


Settings = TypeVar("Settings", bound=TakeSettings)


def _index_shape(index: Array, settings: TakeSettings) -> Shape:
    return index.shape if settings.planned_shape is None else tuple(settings.planned_shape)


def _selection_shape(x: Array, index: Array, settings: TakeSettings) -> Shape:
    shape, extents = _index_shape(index, settings), x.shape
    if not settings.broadcast or len(shape) != len(extents) or not shape:
        return shape
    axis = settings.axis % len(shape)
    return tuple([extents[d] if d != axis and n == 1 else n for d, n in enumerate(shape)])


class AlongAxis(Operator[Settings]):
    """The index, or the handle of a plan, is the last input."""

    def native(
        self,
        index: Array,
        settings: TakeSettings,
        reduce: str = "assign",
        include_self: bool = True,
    ) -> tuple[object, int, int, bool, bool]:
        """The index and the settings, as the native module takes them."""
        is_planned = settings.planned_shape is not None
        where = plan_of(index, self.name) if is_planned else index
        return where, settings.axis, REDUCTIONS[reduce], include_self, settings.broadcast

    @staticmethod
    def blame_index(error: ValueError, inputs: Inputs, settings: TakeSettings) -> None:
        """NumPy raises an IndexError where the extents off the axis do not broadcast."""
        shape, extents = _index_shape(inputs[-1], settings), inputs[0].shape
        if len(shape) == len(extents):
            pairs = enumerate(zip(shape, extents, strict=True))
            if any(d != settings.axis and n != m and 1 not in (n, m) for d, (n, m) in pairs):
                raise IndexShapeError(*error.args) from None

    def batch(
        self, inputs: Inputs, is_batched: Wanted, settings: Settings, size: int
    ) -> Batched | None:
        x = with_batch(inputs[0], is_batched[0], size)
        rank = x.ndim - 1
        if rank == 0 or settings.planned_shape is not None:  # A plan serves one shape of x.
            return None
        pairs = list(zip(inputs[1:-1], is_batched[1:-1], strict=True))
        if any(value.ndim > rank + varies for value, varies in pairs):
            return None  # The loop refuses a value with too many axes.
        values = [with_rank(value, rank, True) if varies else value for value, varies in pairs]
        inputs = x, *values, with_batch(inputs[-1], is_batched[-1], size)
        return Batched(inputs, replace(settings, axis=settings.axis % rank + 1))


class Take(AlongAxis[TakeSettings]):
    settings = TakeSettings
    inputs = ("Tensor x", "Tensor index")

    def allocate(self, library: Library, inputs: Inputs, settings: TakeSettings) -> list[Array]:
        shape = inputs[1].shape  # The handle of a plan has one element too.
        if 1 in shape:
            return self.allocate_fake(library, inputs, settings)
        return [library.empty(inputs[0], shape)]

    def allocate_fake(
        self, library: Library, inputs: Inputs, settings: TakeSettings
    ) -> list[Array]:
        return [library.empty(inputs[0], _selection_shape(inputs[0], inputs[1], settings))]

    def launch(
        self, library: Library, stream: int, inputs: Inputs, settings: TakeSettings, results: Inputs
    ) -> None:
        native = self.native(inputs[1], settings)
        try:
            _native.take_along_axis(stream, inputs[0], results[0], native)
        except ValueError as error:
            self.blame_index(error, inputs, settings)
            raise

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[TakeSettings], gradients: Inputs
    ) -> None:
        native = self.native(call.inputs[1], call.settings)
        _native.take_along_axis_grad(stream, call.out_grad, gradients[0], native)

    def tangent(
        self,
        library: Library,
        inputs: Inputs,
        settings: TakeSettings,
        extras: Inputs,
        tangents: Inputs,
    ) -> Array:
        return library.run(self, (tangents[0], inputs[1]), settings)[0]


def _spread(value: Array, shape: Shape) -> Array:
    """A value as the points of a selection of `shape` read it, without any excess."""
    value = with_rank(value, len(shape))
    for axis, extent in enumerate(shape):
        if value.shape[axis] not in (1, extent):
            value = value.narrow(axis, 0, extent)
    return value.expand(shape)


def _collect(library: Library, points: Array, shape: Shape) -> Array:
    """The transpose of `_spread`, for a value of `shape`."""
    extents = (*[1] * (points.ndim - len(shape)), *shape)
    sums = points.sum_to_size(
        [1 if n == 1 else m for n, m in zip(extents, points.shape, strict=True)]
    )
    excess = [n - m for n, m in zip(extents, sums.shape, strict=True)]
    if any(excess):
        ends = [end for count in reversed(excess) for end in (0, count)]
        sums = library.module.nn.functional.pad(sums, ends)
    return sums.reshape(shape)


def _as_tensor(library: Library, value: Array, x: Array) -> Array:
    """`value` may be a number, or a tensor on the host that carries one."""
    return library.module.as_tensor(value, dtype=x.dtype, device=x.device)


class Put(AlongAxis[PutSettings]):
    settings = PutSettings
    inputs = ("Tensor x", "Tensor value", "Tensor index")
    operand_count = 2

    def launch(
        self, library: Library, stream: int, inputs: Inputs, settings: PutSettings, results: Inputs
    ) -> None:
        x, value, index = inputs
        native = self.native(index, settings, settings.reduce, settings.include_self)
        value = native_value(library, value, x, self.name)
        try:
            _native.put_along_axis(stream, x, value, results[0], native)
        except ValueError as error:
            self.blame_index(error, inputs, settings)
            raise

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[PutSettings], gradients: Inputs
    ) -> None:
        (x, value, index), settings = call.inputs, call.settings
        native = self.native(index, settings, settings.reduce, settings.include_self)
        if settings.reduce in _LINEAR:
            x = value = None
        else:
            value = native_value(library, value, x, self.gradient.name)
        x_grad, value_grad = gradients
        _native.put_along_axis_grad(stream, x, value, call.out_grad, x_grad, value_grad, native)

    def saved(self, inputs: Inputs, settings: PutSettings) -> Inputs:
        return super().saved(inputs, settings) if settings.reduce in _LINEAR else inputs

    def tangent(
        self,
        library: Library,
        inputs: Inputs,
        settings: PutSettings,
        extras: Inputs,
        tangents: Inputs,
    ) -> Array:
        (x, value, index), moved = inputs, list(tangents)
        if settings.reduce not in _LINEAR:
            # The gradient of the sum of the result has each operand's weight in its target.
            shape = _selection_shape(x, index, settings)
            spread = x, _spread(_as_tensor(library, value, x), shape), index
            call = Backward(x.new_ones(()).expand(x.shape), (), spread, settings)
            weights = self.gradient(library, call, [tangent is not None for tangent in tangents])
            moved[1] = None if moved[1] is None else _spread(moved[1], shape)
            for place, weight in enumerate(weights):
                if weight is not None and settings.reduce == "mul":
                    moved[place] = weight.conj() * moved[place]
                elif weight is not None:  # A loser adds nothing, even if its tangent is infinite.
                    moved[place] = weight * moved[place].where(weight != 0, 0)
            settings = replace(settings, reduce="add", include_self=True)
        start = library.module.zeros_like(x) if moved[0] is None else moved[0]
        return library.run(self, (start, 0 if moved[1] is None else moved[1], index), settings)[0]

    def is_curved(self, settings: PutSettings) -> bool:
        return settings.reduce == "mul"

    def curvature(
        self, library: Library, call: Backward[PutSettings], tangents: Inputs, wanted: Wanted
    ) -> Inputs:
        """Each gradient is `out_grad` times the conjugated product of the other operands."""
        (x, value, index), settings, torch = call.inputs, call.settings, library.module
        shape, axis = _selection_shape(x, index, settings), settings.axis % (x.ndim or 1)
        along = TakeSettings(axis, settings.broadcast, settings.planned_shape)

        def take(tensor: Array) -> Array:
            return library.run(TAKE, (tensor, index), along)[0]

        targets = take(library.coordinates(x, x.shape, axis, library.int64))
        factors = _spread(_as_tensor(library, value, x), shape)
        moves = torch.zeros_like(factors) if tangents[1] is None else _spread(tangents[1], shape)
        # The points along an axis on which x stretches share their targets too.
        axes = [d for d, extent in enumerate(x.shape) if d == axis or extent == 1]
        others, change = products_of_others(library, targets, factors, moves, axes)
        of_x = None
        if settings.include_self:
            change = take(x) * change
            if tangents[0] is not None:
                change = change + take(tangents[0]) * others
            if wanted[0] and tangents[1] is not None:
                adding = replace(settings, reduce="add")
                sums = library.run(self, (torch.zeros_like(x), others * moves, index), adding)[0]
                of_x = call.out_grad * sums.conj()
        if not wanted[1]:
            return of_x, None
        return of_x, _collect(library, take(call.out_grad) * change.conj(), shape_of(value))


TAKE, PUT = Take("take_along_axis"), Put("put_along_axis")


def _read(
    call: Call, index: ArrayLike, axis: ArrayLike, dim: ArrayLike, broadcast: bool
) -> tuple[Array, Array, int, bool, Shape | None]:
    """`x`, flattened if the call asks for that, the index, and the fields of `TakeSettings`."""
    x, planned_shape = call.x, None
    if issubclass(type(index), ScatterPlan):
        planned_shape, index = index._index_shape, index._as_input(call.library)
    else:
        index = call.indices(index, "index", takes_mask=False)
    if dim is not None:
        axis = call.synonym("axis", axis, axis == -1, "dim", dim)
    if axis is None:
        return x.reshape(-1), index, 0, bool(broadcast), planned_shape
    if not broadcast and x.ndim == 0 and planned_shape is None and index.ndim == 1:
        x = x.reshape(1)  # As in torch.gather
    return x, index, call.axis(axis), bool(broadcast), planned_shape


def _read_put(
    op: str,
    x: ArrayLike,
    index: ArrayLike,
    value: ArrayLike,
    axis: ArrayLike,
    dim: ArrayLike,
    broadcast: bool,
    reduce: Reduce,
    include_self: bool,
) -> tuple[Call, Inputs, PutSettings]:
    call = Call(op, x, "x", reduce not in ("mul", "prod"))
    x, index, axis, broadcast, planned_shape = _read(call, index, axis, dim, broadcast)
    rule = _WORDS[call.choice("reduce", reduce, _WORDS)]
    settings = PutSettings(axis, broadcast, planned_shape, rule, bool(include_self))
    return call, (x, call.value(value), index), settings


@traceable
def put_along_axis(
    x: ArrayLike,
    index: ArrayLike,
    value: ArrayLike,
    axis: SupportsIndex | None = -1,
    reduce: Reduce = "assign",
    include_self: bool = True,
    out: Array = None,
    *,
    broadcast: bool = True,
    dim: SupportsIndex | None = None,
) -> Array:
    """`x` with `value` put at the coordinates `index` along `axis`, or in all of `x` for None.

    `index` has the rank of `x`, or is a `ScatterPlan`. Values that meet in one element are combined
    by `reduce`, with the element of `x` first if `include_self`; under "assign" the last one wins.
    Off the axis, an extent of 1 in `x` or `index` stretches. Without `broadcast`, `index` may be
    smaller than `x` and addresses its leading part.

    The result is a new array, or `out`. `out=x` updates in place, at a cost that follows `index`.
    `dim` is another name for `axis`, and "sum", "prod", "min" and "max" are other names for "add",
    "mul", "amin" and "amax".
    """
    call, inputs, settings = _read_put(
        "put_along_axis", x, index, value, axis, dim, broadcast, reduce, include_self
    )
    return call.put(PUT, inputs, settings, out)


@traceable
def put_along_axis_grad(
    x: ArrayLike,
    index: ArrayLike,
    value: ArrayLike,
    out_grad: ArrayLike,
    axis: SupportsIndex | None = -1,
    reduce: Reduce = "assign",
    include_self: bool = True,
    *,
    broadcast: bool = True,
) -> tuple[Array, Array]:
    """The gradients `(x_grad, value_grad)`, given that of the result of `put_along_axis`.

    Under "assign" only the last of several values takes the gradient, under "amin" and "amax" tied
    operands share it, and under "mul" each takes the product of the others.
    """
    call, inputs, settings = _read_put(
        "put_along_axis_grad", x, index, value, axis, None, broadcast, reduce, include_self
    )
    out_grad = call.data(out_grad, "out_grad")
    if inputs[0] is not call.x:
        out_grad = call.shaped(out_grad, "out_grad", call.x.shape).reshape(-1)
    backward = Backward(out_grad, (), inputs, settings)
    x_grad, value_grad = PUT.gradient(call.library, backward, (True, True))
    return x_grad if inputs[0] is call.x else x_grad.reshape(call.x.shape), value_grad


@traceable
def take_along_axis(
    x: ArrayLike,
    index: ArrayLike,
    axis: SupportsIndex | None = -1,
    *,
    broadcast: bool = True,
    dim: SupportsIndex | None = None,
) -> Array:
    """The elements of `x` at the coordinates `index` along `axis`, or in all of `x` for None.

    `index` has the rank of `x`, or is a `ScatterPlan`. Off the axis, an extent of 1 in either
    stretches. Without `broadcast`, `index` may be smaller than `x` and addresses its leading part.
    `dim` is another name for `axis`.
    """
    call = Call("take_along_axis", x)
    x, index, axis, broadcast, planned_shape = _read(call, index, axis, dim, broadcast)
    return call.library.run(TAKE, (x, index), TakeSettings(axis, broadcast, planned_shape))[0]


@traceable
def take_along_axis_grad(
    x: ArrayLike,
    index: ArrayLike,
    out_grad: ArrayLike,
    axis: SupportsIndex | None = -1,
    *,
    broadcast: bool = True,
) -> Array:
    """The gradient of `x`, whose values are not read, given that of `take_along_axis`."""
    call = Call("take_along_axis_grad", x)
    x, index, axis, broadcast, planned_shape = _read(call, index, axis, None, broadcast)
    settings = TakeSettings(axis, broadcast, planned_shape)
    backward = Backward(call.data(out_grad, "out_grad"), (), (x, index), settings)
    x_grad = TAKE.gradient(call.library, backward, (True,))[0]
    return x_grad if x is call.x else x_grad.reshape(call.x.shape)
