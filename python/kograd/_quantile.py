"""quantile, nanquantile and kth_value, with their gradients."""

from typing import Literal, SupportsIndex, TypeAlias

from kograd import _native
from kograd._eager import eager
from kograd._foreign import as_integer, as_numpy
from kograd._libraries import NUMPY, Array, ArrayLike, Results, Shape, library_of
from kograd._rows import Axis, Rows

Method: TypeAlias = Literal["linear", "lower", "higher", "nearest", "midpoint"]
Q: TypeAlias = float | list[float]

METHODS = {"linear": 0, "lower": 1, "higher": 2, "nearest": 3, "midpoint": 4}


def read_q(q: ArrayLike, label: str) -> Q:
    """A float, or a list of them."""
    if type(q) is float:
        return q
    library = library_of(q) or NUMPY
    if library is not NUMPY:
        library.check_eager(label)
        q = library.adopt(q, label).tolist()
    values = as_numpy(q, label)
    if NUMPY.kind(values.dtype) not in "biuf":
        raise TypeError(f"{label} holds {values.dtype}, not real numbers")
    if values.ndim > 1:
        raise ValueError(f"{label} has shape {values.shape}, but must be a number or a list")
    listed: Q = values.astype(float).tolist()
    return listed


def _shape_of(rows: Rows, q: Q) -> Shape:
    return (len(q), *rows.shape) if isinstance(q, list) else rows.shape


def _select(
    rows: Rows, q: Q, method: Method, wants_index: bool, wants_count: bool
) -> tuple[Array, Array, Array]:
    rule, shape = rows.choice("method", method, METHODS), _shape_of(rows, q)
    out = rows.new_out(shape, has_fractions=method in ("linear", "midpoint"))
    index = rows.new_integers((*shape, 2), wants_index)
    count = rows.new_count(wants_count)
    export, settings = rows.export, rows.settings(rule, count=count)
    _native.quantile(
        rows.stream, rows.skips_nan, export(rows.x), q, export(out), export(index), settings
    )
    return out, index, count


def _differentiate(
    rows: Rows,
    q: ArrayLike,
    out_grad: ArrayLike,
    method: Method,
    index: ArrayLike,
    count: ArrayLike,
) -> Array:
    q, rule = read_q(q, rows.label("q")), rows.choice("method", method, METHODS)
    lacks_count = count is None and rows.skips_nan and method == "linear"
    if index is None or lacks_count:
        _, found, counted = _select(rows, q, method, index is None, lacks_count)
        index, count = found if index is None else index, counted if lacks_count else count
        out_grad = rows.out_grad(out_grad, _shape_of(rows, q))
    else:
        out_grad = rows.data(out_grad, "out_grad")
    x_grad, export = rows.gradient_of(rows.x), rows.export
    settings = rows.settings(rule, count=None if count is None else rows.integers(count, "count"))
    arrays = export(rows.integers(index, "index")), export(out_grad), export(x_grad)
    _native.quantile_grad(rows.stream, rows.skips_nan, q, *arrays, settings)
    return x_grad


@eager
def quantile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    method: Method = "linear",
    return_index: bool = False,
) -> Results:
    """The quantiles `q`, each in [0, 1], of `x` over `axis`, by one of NumPy's methods.

    A list of quantiles gives the result a first axis. The result has the type of `x`, or float64
    for integers under "linear" and "midpoint". A row that holds a NaN gives NaN.

    With `return_index` the result is `(out, index)`. `index` is int64 with a last axis of 2: the
    positions of the lower and the upper element that make each value.
    """
    rows = Rows("quantile", x, axis, keepdim)
    return rows.results(*_select(rows, read_q(q, rows.label("q")), method, return_index, False))


@eager
def nanquantile(
    x: ArrayLike,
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
    """Like `quantile`, but of the valid elements, as in `nanmedian`. The count has no axis of q."""
    rows = Rows("nanquantile", x, axis, keepdim, fill_value, mask)
    found = _select(rows, read_q(q, rows.label("q")), method, return_index, return_count)
    return rows.results(*found, return_count)


@eager
def quantile_grad(
    x: ArrayLike,
    q: ArrayLike,
    out_grad: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    method: Method = "linear",
    index: ArrayLike = None,
) -> Array:
    """The gradient of `x`, given that of `quantile(x, q, axis, keepdim, method)`.

    The two elements that make a value share its gradient by their weights; ties take no share. The
    `index` of the forward call saves finding them again.
    """
    return _differentiate(Rows("quantile_grad", x, axis, keepdim), q, out_grad, method, index, None)


@eager
def nanquantile_grad(
    x: ArrayLike,
    q: ArrayLike,
    out_grad: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    method: Method = "linear",
    index: ArrayLike = None,
    *,
    count: ArrayLike = None,
    fill_value: ArrayLike = None,
    mask: ArrayLike = None,
) -> Array:
    """The gradient of `nanquantile`, by the rule of `quantile_grad`. Missing elements get 0.

    To save the forward pass, method "linear" needs its `count` as well as its `index`.
    """
    rows = Rows("nanquantile_grad", x, axis, keepdim, fill_value, mask)
    return _differentiate(rows, q, out_grad, method, index, count)


def _select_kth(rows: Rows, k: SupportsIndex, wants_index: bool) -> tuple[Array, Array]:
    out, index = rows.empty(rows.shape), rows.new_integers(rows.shape, wants_index)
    export, k = rows.export, as_integer(k, rows.op, "k")
    _native.kth_value(rows.stream, export(rows.x), k, export(out), export(index), rows.settings())
    return out, index


@eager
def kth_value(
    x: ArrayLike,
    k: SupportsIndex,
    axis: Axis = None,
    keepdim: bool = False,
    return_index: bool = False,
) -> Results:
    """Element `k` of `x` sorted over `axis`: 0 is the least, -1 the greatest, and NaNs come last.

    With `return_index` the result is `(out, index)`, with its position in a stable sort.
    """
    rows = Rows("kth_value", x, axis, keepdim)
    return rows.results(*_select_kth(rows, k, return_index), None)


@eager
def kth_value_grad(
    x: ArrayLike,
    k: SupportsIndex,
    out_grad: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    index: ArrayLike = None,
) -> Array:
    """The gradient of `kth_value`: `out_grad` at the positions `index`, which are found if None."""
    rows = Rows("kth_value_grad", x, axis, keepdim)
    if index is None:
        index, out_grad = _select_kth(rows, k, True)[1], rows.out_grad(out_grad, rows.shape)
    else:
        index, out_grad = rows.integers(index, "index"), rows.data(out_grad, "out_grad")
    x_grad, export = rows.gradient_of(rows.x), rows.export
    _native.kth_value_grad(
        rows.stream, export(index), export(out_grad), export(x_grad), rows.settings()
    )
    return x_grad
