"""median and nanmedian, with their gradients."""

from typing import Literal, TypeAlias

from kograd import _native
from kograd._eager import eager
from kograd._libraries import Array, ArrayLike, Results
from kograd._rows import Axis, Rows

Mode: TypeAlias = Literal["avg", "min"]
Ties: TypeAlias = Literal["auto", "indexed", "evenly"]

MODES = {"avg": 0, "min": 1}
TIES = {"auto": 0, "indexed": 1, "evenly": 2}


def _select(
    rows: Rows, mode: Mode, wants_index: bool, wants_count: bool
) -> tuple[Array, Array, Array]:
    rule = rows.choice("mode", mode, MODES)
    out = rows.new_out(rows.shape, has_fractions=mode == "avg")
    index = rows.new_integers((*rows.shape, 2), wants_index)
    count = rows.new_count(wants_count)
    export, settings = rows.export, rows.settings(rule, count=count)
    _native.median(
        rows.stream, rows.skips_nan, export(rows.x), export(out), export(index), settings
    )
    return out, index, count


def _differentiate(
    rows: Rows, out_grad: ArrayLike, mode: Mode, ties: Ties, index: ArrayLike
) -> Array:
    settings = rows.settings(rows.choice("mode", mode, MODES), rows.choice("ties", ties, TIES))
    if index is None:
        _, index, _ = _select(rows, mode, True, False)
        out_grad = rows.out_grad(out_grad, rows.shape)
    else:
        index, out_grad = rows.integers(index, "index"), rows.data(out_grad, "out_grad")
    x_grad, export = rows.gradient_of(rows.x), rows.export
    arrays = export(rows.x), export(index), export(out_grad), export(x_grad)
    _native.median_grad(rows.stream, rows.skips_nan, *arrays, settings)
    return x_grad


@eager
def median(
    x: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    mode: Mode = "avg",
    return_index: bool = False,
) -> Results:
    """The median of `x` over `axis`: an integer, several, or None for all.

    Of an even count, mode "avg" gives the mean of the two middles, as float64 for integers, and
    "min" the lower one. A row that holds a NaN gives NaN.

    With `return_index` the result is `(out, index)`. `index` is int64 with a last axis of 2: the
    positions of the two middles in a stable sort, counted through the reduced axes in row-major
    order.
    """
    rows = Rows("median", x, axis, keepdim)
    return rows.results(*_select(rows, mode, return_index, False))


@eager
def nanmedian(
    x: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    mode: Mode = "avg",
    return_index: bool = False,
    *,
    fill_value: ArrayLike = None,
    mask: ArrayLike = None,
    return_count: bool = False,
) -> Results:
    """Like `median`, but of the valid elements.

    An element is missing if it is NaN, equals `fill_value`, is true in `mask`, which broadcasts to
    `x`, or is masked in `x` itself. A row with no valid element gives NaN and the positions -1;
    a result of integers has the fill value there, or 0. `return_count` adds each row's number of
    valid elements as the last result.
    """
    rows = Rows("nanmedian", x, axis, keepdim, fill_value, mask)
    return rows.results(*_select(rows, mode, return_index, return_count), return_count)


@eager
def median_grad(
    x: ArrayLike,
    out_grad: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    mode: Mode = "avg",
    ties: Ties = "auto",
    index: ArrayLike = None,
) -> Array:
    """The gradient of `x`, given that of `median(x, axis, keepdim, mode)` in the type of `x`.

    Under `ties` "indexed" the middles share it, and under "evenly" also all elements that equal the
    exact median. "auto" is "indexed" for mode "min" along exactly one axis, and otherwise "evenly".
    The `index` of the forward call saves finding the middles again.
    """
    return _differentiate(Rows("median_grad", x, axis, keepdim), out_grad, mode, ties, index)


@eager
def nanmedian_grad(
    x: ArrayLike,
    out_grad: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    mode: Mode = "avg",
    ties: Ties = "auto",
    index: ArrayLike = None,
    *,
    fill_value: ArrayLike = None,
    mask: ArrayLike = None,
) -> Array:
    """The gradient of `nanmedian`, by the rule of `median_grad`. Missing elements get 0."""
    rows = Rows("nanmedian_grad", x, axis, keepdim, fill_value, mask)
    return _differentiate(rows, out_grad, mode, ties, index)
