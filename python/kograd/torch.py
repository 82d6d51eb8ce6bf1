"""kograd's operators with PyTorch's autograd, for first derivatives.

Each takes the arguments of its namesake in `kograd`, and its gradient is that of the `_grad`
function there. The medians also take `ties`. Forward mode, `torch.func` and tracing raise an error,
and `torch.compile` breaks its graph at each call.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, SupportsIndex

from torch import Tensor

import kograd
from kograd import ScatterPlan, _along_axis, _indexing, _kron
from kograd._along_axis import Reduce
from kograd._autograd import Backward, frozen, is_recorded, record, stand_in
from kograd._eager import eager
from kograd._indexing import Key
from kograd._kron import Marks
from kograd._libraries import Array, ArrayLike, Results
from kograd._median import TIES, Mode, Ties
from kograd._quantile import Method, read_q
from kograd._rows import Axis

__all__ = [
    "ScatterPlan",
    "index_get",
    "index_put",
    "kron",
    "kron_apply",
    "kth_value",
    "median",
    "nanmedian",
    "nanquantile",
    "put_along_axis",
    "quantile",
    "take_along_axis",
]

_Recorded = tuple[Sequence[Any], Sequence[Any], Backward]


def _chosen(results: tuple[Any, ...], return_index: bool, return_count: bool = False) -> Results:
    """Those of out, index and count that the caller asked for."""
    chosen = [results[0], *results[1:2] * bool(return_index), *results[2:] * bool(return_count)]
    return tuple(chosen) if len(chosen) > 1 else results[0]


def _check_ties(op: str, ties: Ties) -> None:
    """The gradient would notice too late."""
    if ties not in TIES:
        raise ValueError(f"kograd::{op}: ties is {ties!r}, not one of {', '.join(TIES)}")


@eager
def median(
    x: Tensor,
    axis: Axis = None,
    keepdim: bool = False,
    mode: Mode = "avg",
    return_index: bool = False,
    *,
    ties: Ties = "auto",
) -> Results:
    """`kograd.median`, with the gradient that `ties` chooses in `kograd.median_grad`."""
    _check_ties("median", ties)
    if not is_recorded(x):
        return kograd.median(x, axis, keepdim, mode, return_index)
    axis, keepdim = frozen((axis, keepdim))

    def backward(out_grad: Tensor, _: Sequence[bool], x: Tensor, index: Tensor) -> list[Tensor]:
        return [kograd.median_grad(x, out_grad, axis, keepdim, mode, ties, index)]

    def forward() -> _Recorded:
        results = kograd.median(x, axis, keepdim, mode, True)
        return results, (x, results[1]), backward

    return _chosen(record("median", forward, x), return_index)


@eager
def nanmedian(
    x: Tensor,
    axis: Axis = None,
    keepdim: bool = False,
    mode: Mode = "avg",
    return_index: bool = False,
    *,
    ties: Ties = "auto",
    fill_value: ArrayLike = None,
    mask: ArrayLike = None,
    return_count: bool = False,
) -> Results:
    """`kograd.nanmedian`, with the gradient that `ties` chooses in `kograd.median_grad`."""
    _check_ties("nanmedian", ties)
    select = partial(kograd.nanmedian, x, axis, keepdim, mode, fill_value=fill_value, mask=mask)
    if not is_recorded(x):
        return select(return_index, return_count=return_count)
    axis, keepdim, fill_value = frozen((axis, keepdim, fill_value))

    def backward(
        out_grad: Tensor, _: Sequence[bool], x: Tensor, index: Tensor, mask: ArrayLike
    ) -> list[Tensor]:
        return [
            kograd.nanmedian_grad(
                x, out_grad, axis, keepdim, mode, ties, index, fill_value=fill_value, mask=mask
            )
        ]

    def forward() -> _Recorded:
        results = select(True, return_count=return_count)
        return results, (x, results[1], mask), backward

    return _chosen(record("nanmedian", forward, x), return_index, return_count)


@eager
def quantile(
    x: Tensor,
    q: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    method: Method = "linear",
    return_index: bool = False,
) -> Results:
    """`kograd.quantile`, with the gradient of `x`. `q` has none."""
    q = read_q(q, "kograd::quantile: q")
    if not is_recorded(x):
        return kograd.quantile(x, q, axis, keepdim, method, return_index)
    axis, keepdim = frozen((axis, keepdim))

    def backward(out_grad: Tensor, _: Sequence[bool], x: Tensor, index: Tensor) -> list[Tensor]:
        return [kograd.quantile_grad(x, q, out_grad, axis, keepdim, method, index)]

    def forward() -> _Recorded:
        results = kograd.quantile(x, q, axis, keepdim, method, True)
        return results, (stand_in(x), results[1]), backward

    return _chosen(record("quantile", forward, x), return_index)


@eager
def nanquantile(
    x: Tensor,
    q: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    method: Method = "linear",
    return_index: bool = False,
    *,
    fill_value: ArrayLike = None,
    mask: ArrayLike = None,
    return_count: bool = False,
) -> Results:
    """`kograd.nanquantile`, with the gradient of `x`. `q` has none."""
    q = read_q(q, "kograd::nanquantile: q")
    select = partial(
        kograd.nanquantile, x, q, axis, keepdim, method, fill_value=fill_value, mask=mask
    )
    if not is_recorded(x):
        return select(return_index, return_count=return_count)
    axis, keepdim = frozen((axis, keepdim))

    def backward(
        out_grad: Tensor, _: Sequence[bool], x: Tensor, index: Tensor, count: Tensor
    ) -> list[Tensor]:
        return [kograd.nanquantile_grad(x, q, out_grad, axis, keepdim, method, index, count=count)]

    def forward() -> _Recorded:
        results = select(True, return_count=True)
        return results, (stand_in(x), *results[1:]), backward

    return _chosen(record("nanquantile", forward, x), return_index, return_count)


@eager
def kth_value(
    x: Tensor,
    k: SupportsIndex,
    axis: Axis = None,
    keepdim: bool = False,
    return_index: bool = False,
) -> Results:
    """`kograd.kth_value`, with its gradient."""
    if not is_recorded(x):
        return kograd.kth_value(x, k, axis, keepdim, return_index)
    k, axis, keepdim = frozen((k, axis, keepdim))

    def backward(out_grad: Tensor, _: Sequence[bool], x: Tensor, index: Tensor) -> list[Tensor]:
        return [kograd.kth_value_grad(x, k, out_grad, axis, keepdim, index)]

    def forward() -> _Recorded:
        results = kograd.kth_value(x, k, axis, keepdim, True)
        return results, (stand_in(x), results[1]), backward

    return _chosen(record("kth_value", forward, x), return_index)


def _record_one(
    op: str,
    run: Callable[[], Tensor],
    saved: Sequence[Any],
    backward: Backward,
    *operands: ArrayLike,
) -> Tensor:
    """For an operator with one result, whose gradient needs only its arguments."""
    return record(op, lambda: ((run(),), saved, backward), *operands)[0]


def _apart(x: Tensor, out: Tensor) -> Tensor:
    """`x` as it is now, even after the result has been stored."""
    return x.clone() if out is x else x


def _store(op: str, result: Tensor, out: Array) -> Tensor:
    """Autograd follows a copy into `out`, where it could not follow kograd's own writing."""
    if out is None:
        return result
    if not isinstance(out, Tensor) or out.dtype != result.dtype:
        raise TypeError(f"kograd::{op}: out must be a tensor of {result.dtype}")
    if out.shape != result.shape or out.device != result.device:
        raise ValueError(f"kograd::{op}: out must have the shape and the device of x")
    return out.copy_(result)


@eager
def put_along_axis(
    x: Tensor,
    index: ArrayLike,
    value: ArrayLike,
    axis: SupportsIndex,
    reduce: Reduce = "assign",
    include_self: bool = True,
    out: Tensor | None = None,
    *,
    broadcast: bool = True,
) -> Tensor:
    """`kograd.put_along_axis`, with the gradients of `x` and `value`."""
    put = partial(
        kograd.put_along_axis, x, index, value, axis, reduce, include_self, broadcast=broadcast
    )
    if not is_recorded(x, value, out):
        return put(out)
    options = frozen((axis, broadcast, reduce, include_self))

    def backward(
        out_grad: Tensor, wanted: Sequence[bool], x: ArrayLike, index: ArrayLike, value: ArrayLike
    ) -> Sequence[Any]:
        return _along_axis.put_gradients(x, index, value, out_grad, options, wanted)

    if reduce not in ("mul", "amin", "amax"):
        saved = stand_in(x), index, stand_in(value)
    else:
        saved = x if out is None else _apart(x, out), index, value
    return _store(
        "put_along_axis", _record_one("put_along_axis", put, saved, backward, x, value), out
    )


@eager
def take_along_axis(
    x: Tensor, index: ArrayLike, axis: SupportsIndex, *, broadcast: bool = True
) -> Tensor:
    """`kograd.take_along_axis`, with the gradient of `x`."""
    take = partial(kograd.take_along_axis, x, index, axis, broadcast=broadcast)
    if not is_recorded(x):
        return take()
    axis, broadcast = frozen((axis, broadcast))

    def backward(out_grad: Tensor, _: Sequence[bool], x: Tensor, index: ArrayLike) -> list[Tensor]:
        return [kograd.take_along_axis_grad(x, index, out_grad, axis, broadcast=broadcast)]

    return _record_one("take_along_axis", take, (stand_in(x), index), backward, x)


def _items_of(key: Key) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


@eager
def index_put(
    x: Tensor, key: Key, value: ArrayLike, accumulate: bool = False, out: Tensor | None = None
) -> Tensor:
    """`kograd.index_put`, with the gradients of `x` and `value`."""
    put = partial(kograd.index_put, x, key, value, accumulate)
    if not is_recorded(x, value, out):
        return put(out)
    accumulate = frozen(accumulate)

    def backward(
        out_grad: Tensor, wanted: Sequence[bool], x: Tensor, value: ArrayLike, *key: Key
    ) -> Sequence[Any]:
        return _indexing.put_gradients(x, key, value, out_grad, accumulate, wanted)

    saved = stand_in(x), stand_in(value), *_items_of(key)
    return _store("index_put", _record_one("index_put", put, saved, backward, x, value), out)


@eager
def index_get(x: Tensor, key: Key) -> Tensor:
    """`kograd.index_get`, with the gradient of `x`."""
    get = partial(kograd.index_get, x, key)
    if not is_recorded(x):
        return get()

    def backward(out_grad: Tensor, _: Sequence[bool], x: Tensor, *key: Key) -> list[Tensor]:
        return [kograd.index_get_grad(x, key, out_grad)]

    return _record_one("index_get", get, (stand_in(x), *_items_of(key)), backward, x)


@eager
def kron(x: Tensor, y: Tensor) -> Tensor:
    """`kograd.kron`, with both gradients."""
    if not is_recorded(x, y):
        return kograd.kron(x, y)

    def backward(out_grad: Tensor, wanted: Sequence[bool], x: Tensor, y: Tensor) -> Sequence[Any]:
        return _kron.kron_gradients(x, y, out_grad, wanted)

    return _record_one("kron", partial(kograd.kron, x, y), (x, y), backward, x, y)


@eager
def kron_apply(
    factors: Sequence[Tensor],
    x: Tensor,
    axis: SupportsIndex = 0,
    transpose: Marks = False,
    conjugate: Marks = False,
) -> Tensor:
    """`kograd.kron_apply`, with the gradients of `x` and of every factor."""
    operands, options = (x, *factors), (axis, transpose, conjugate)
    apply = partial(kograd.kron_apply, operands[1:], x, *options)
    if not is_recorded(*operands):
        return apply()
    options = frozen(options)

    def backward(
        out_grad: Tensor, wanted: Sequence[bool], x: Tensor, *factors: Tensor
    ) -> Sequence[Any]:
        return _kron.apply_gradients(factors, x, out_grad, options, wanted)

    return _record_one("kron_apply", apply, operands, backward, *operands)
