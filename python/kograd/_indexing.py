"""index_put and index_get, with their gradients."""

from collections.abc import Sequence
from types import EllipsisType, NoneType
from typing import Any, TypeAlias

import numpy as np

from kograd import _native
from kograd._call import Call
from kograd._eager import eager
from kograd._foreign import as_integer
from kograd._libraries import Array, ArrayLike, library_of

Key: TypeAlias = Any  # Whatever may stand between NumPy's brackets

_PLAIN_ITEMS = (int, slice, NoneType, EllipsisType)
_PLAIN_BOUNDS = frozenset([int, NoneType])


def _read_slice(call: Call, item: slice) -> slice:
    bounds = item.start, item.stop, item.step
    if _PLAIN_BOUNDS.issuperset(map(type, bounds)):
        return item
    name = "a bound of a slice"
    return slice(*[None if bound is None else as_integer(bound, call.op, name) for bound in bounds])


def _read_item(call: Call, item: Key) -> Key:
    if library_of(item) is None:
        if isinstance(item, _PLAIN_ITEMS):
            return _read_slice(call, item) if isinstance(item, slice) else item
        if isinstance(item, np.bool_):
            return bool(item)
        if hasattr(item, "__index__") and np.ndim(item) == 0:
            return as_integer(item, call.op, "an item of the key")
    return call.indices(item, "an item of the key")


def _read_key(call: Call, key: Key) -> list[Any]:
    if not isinstance(key, tuple):
        return [_read_item(call, key)]
    return [_read_item(call, item) for item in key]


def _export_key(call: Call, items: list[Any]) -> list[object]:
    export = call.library.export
    return [item if issubclass(type(item), _PLAIN_ITEMS) else export(item) for item in items]


@eager
def index_put(
    x: ArrayLike, key: Key, value: ArrayLike, accumulate: bool = False, out: Array = None
) -> Array:
    """`x` after NumPy's `x[key] = value`, or with `accumulate` after `numpy.add.at`.

    `key` is a NumPy subscript, such as `numpy.s_[rows, :, 1:9:2]`. Of several values for one
    element the last wins. The result is a new array, or `out`; `out=x` updates in place.
    """
    call = Call("index_put", x)
    items, (value, _) = _export_key(call, _read_key(call, key)), call.value(value)
    written = call.output(out, x)
    _native.index_put(
        call.stream, call.export(call.x), items, value, call.export(written), bool(accumulate)
    )
    return call.finish(written, out)


def put_gradients(
    x: ArrayLike,
    key: Key,
    value: ArrayLike,
    out_grad: ArrayLike,
    accumulate: bool,
    wanted: Sequence[bool],
) -> tuple[Array, Array]:
    """What is not `wanted` is None."""
    call = Call("index_put_grad", x)
    items, (_, value_shape) = _export_key(call, _read_key(call, key)), call.value(value)
    out_grad, x_grad = call.data(out_grad, "out_grad"), call.gradient_of(call.x, wanted[0])
    value_grad = call.empty(value_shape) if wanted[1] else None
    arrays = call.export(out_grad), call.export(x_grad), call.export(value_grad)
    _native.index_put_grad(call.stream, items, *arrays, bool(accumulate))
    return x_grad, value_grad


@eager
def index_put_grad(
    x: ArrayLike, key: Key, value: ArrayLike, out_grad: ArrayLike, accumulate: bool = False
) -> tuple[Array, Array]:
    """The gradients `(x_grad, value_grad)`, given that of the result of `index_put`.

    Without `accumulate`, only the last of several values for one element takes the gradient.
    """
    return put_gradients(x, key, value, out_grad, accumulate, (True, True))


@eager
def index_get(x: ArrayLike, key: Key) -> Array:
    """NumPy's `x[key]`, always as a copy. `key` is a subscript such as `numpy.s_[rows, ::-1]`."""
    call = Call("index_get", x)
    items, export = _read_key(call, key), call.library.export
    out = call.empty(_native.indexed_shape(call.stream, export(call.x), _export_key(call, items)))
    _native.index_get(call.stream, export(call.x), _export_key(call, items), export(out))
    return call.library.result(out)


@eager
def index_get_grad(x: ArrayLike, key: Key, out_grad: ArrayLike) -> Array:
    """The gradient of `x`, whose values are not read, given that of `index_get`."""
    call = Call("index_get_grad", x)
    items = _export_key(call, _read_key(call, key))
    out_grad, x_grad = call.data(out_grad, "out_grad"), call.gradient_of(call.x)
    _native.index_get_grad(call.stream, items, call.export(out_grad), call.export(x_grad))
    return x_grad
