"""quantile and percentile, with their forms that skip NaNs and their gradients."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from kograd import _native
from kograd._entry import traceable
from kograd._libraries import NUMPY, Array, ArrayLike, Inputs, Library, Results, Shape, library_of
from kograd._operator import Backward, shape_of
from kograd._rows import Axis, Rows
from kograd._selection import RowSettings, Selection, at_positions, reduced_axes

Method: TypeAlias = Literal["linear", "lower", "higher", "nearest", "midpoint"]

METHODS = {"linear": 0, "lower": 1, "higher": 2, "nearest": 3, "midpoint": 4}


@dataclass(slots=True)
class QuantileSettings(RowSettings):
    method: str
    is_percent: bool


class Quantile(Selection[QuantileSettings]):
    """`q` is a float, a list of them, or a tensor of rank 0 or 1."""

    settings = QuantileSettings
    inputs = ("Tensor x", "Tensor q")

    def leading_shape(self, inputs: Inputs) -> Shape:
        q = inputs[1]
        return (len(q),) if type(q) is list else tuple(shape_of(q))

    def has_fractions(self, settings: QuantileSettings) -> bool:
        return settings.method in ("linear", "midpoint")

    def gradient_reads_count(self, settings: QuantileSettings) -> bool:
        return self.skips_nan and settings.method == "linear"

    def _fractions(self, q: Array, settings: QuantileSettings) -> float | list[float]:
        given: float | list[float] = q if isinstance(q, float | list) else q.double().tolist()
        if not settings.is_percent:
            return given
        for percent in given if isinstance(given, list) else [given]:
            if not 0 <= percent <= 100:
                op = self.name.replace("quantile", "percentile")
                raise ValueError(f"kograd::{op}: q is {percent}, but must be in [0, 100]")
        return [percent / 100 for percent in given] if isinstance(given, list) else given / 100

    def launch(
        self,
        library: Library,
        stream: int,
        inputs: Inputs,
        settings: QuantileSettings,
        results: Inputs,
    ) -> None:
        q, rule = self._fractions(inputs[1], settings), METHODS[settings.method]
        skips_nan, x, out, index, native = self.native(library, inputs, settings, results, rule)
        _native.quantile(stream, skips_nan, x, q, out, index, native)

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[QuantileSettings], gradients: Inputs
    ) -> None:
        settings, (index, count) = call.settings, call.extras
        _native.quantile_grad(
            stream,
            self.skips_nan,
            self._fractions(call.inputs[1], settings),
            index,
            call.out_grad,
            gradients[0],
            (settings.axes, METHODS[settings.method], 0, None, None, count),
        )

    def tangent(
        self,
        library: Library,
        inputs: Inputs,
        settings: QuantileSettings,
        extras: Inputs,
        tangents: Inputs,
    ) -> Array:
        """The tangents of the two elements, with the weights that they have in the result."""
        (index, count), tangent, leading = extras, tangents[0], self.leading_shape(inputs)
        lower, upper = at_positions(library, tangent, settings.axes, index, len(leading)).unbind(-1)
        weight = 0.5
        if settings.method == "linear":
            if count is None:
                count = 1
                for axis in reduced_axes(tangent.ndim, settings.axes):
                    count *= tangent.shape[axis]
            q = library.module.as_tensor(inputs[1], dtype=library.float64, device=index.device)
            q = q.reshape(leading + (1,) * (lower.ndim - len(leading)))
            place = (q / 100 if settings.is_percent else q) * (count - 1)
            weight = place - place.floor()
        between = ((1 - weight) * lower + weight * upper).to(tangent.dtype)
        return lower.where(index[..., 0] == index[..., 1], between)


QUANTILE, NANQUANTILE = Quantile("quantile"), Quantile("nanquantile")


def _read_q(rows: Rows, q: ArrayLike) -> tuple[Array, Shape]:
    """`q` flattened for the operator, which needs at least one, and the shape that it had."""
    if type(q) is float:
        return q, ()
    values = rows.constants(q, "q")
    shape = tuple(values.shape)
    if 0 in shape:
        return [0.0], shape
    values = values.reshape(-1) if len(shape) > 1 else values
    return values.astype(float).tolist() if library_of(values) is NUMPY else values, shape


def _select(
    rows: Rows,
    q: ArrayLike,
    method: Method,
    out: Array,
    return_index: bool,
    return_count: bool = False,
) -> Results:
    operator, (q, shape) = NANQUANTILE if rows.missing else QUANTILE, _read_q(rows, q)
    rule, is_percent = rows.choice("method", method, METHODS), rows.op.endswith("percentile")
    settings = QuantileSettings(rows.axes, rows.keepdim, False, False, rule, is_percent)
    settings.with_index, settings.with_count = rows.integer_results(
        return_index, return_count, operator.gradient_reads_count(settings)
    )
    found = rows.library.run(operator, (rows.x, q, *rows.missing), settings)
    if len(shape) > 1 or shape == (0,):
        for place in range(1 + settings.with_index):
            array = found[place][:0] if 0 in shape else found[place]
            found[place] = array.reshape((*shape, *array.shape[1:]))
    return rows.finish(found, out, return_index, return_count)


def _differentiate(
    rows: Rows,
    q: ArrayLike,
    out_grad: ArrayLike,
    method: Method,
    index: ArrayLike,
    count: ArrayLike,
) -> Array:
    operator, (q, shape) = NANQUANTILE if rows.missing else QUANTILE, _read_q(rows, q)
    rule = rows.choice("method", method, METHODS)
    settings = QuantileSettings(rows.axes, rows.keepdim, False, False, rule, False)
    out_grad, index = rows.data(out_grad, "out_grad"), rows.integers(index, "index")
    if len(shape) > 1 or shape == (0,):
        rows.shaped(out_grad, "out_grad", shape + rows.shape())
        if 0 in shape:
            return rows.library.module.zeros_like(rows.x)
        out_grad = out_grad.reshape((len(q), *rows.shape()))
        if index is not None:
            rows.shaped(index, "index", (*shape, *rows.shape(), 2))
            index = index.reshape((*out_grad.shape, 2))
    inputs, extras = (rows.x, q, *rows.missing), (index, rows.integers(count, "count"))
    return rows.differentiate(operator, inputs, settings, out_grad, extras)


@traceable
def quantile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    method: Method = "linear",
    return_index: bool = False,
    *,
    out: Array = None,
    dim: Axis = None,
    keepdims: bool | None = None,
) -> Results:
    """The quantiles `q`, each in [0, 1], of `x` over `axis`, by one of NumPy's methods.

    The result has the axes of `q` first. It has the type of `x`, or float64 for integers under
    "linear" and "midpoint". A row that holds a NaN gives NaN. `q` has no gradient.

    With `return_index` the result is `(out, index)`. `index` is int64 with a last axis of 2: the
    positions of the lower and the upper element that make each value.

    `out`, `dim` and `keepdims` are as in `median`.
    """
    return _select(Rows("quantile", x, axis, keepdim, dim, keepdims), q, method, out, return_index)


@traceable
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
    out: Array = None,
    dim: Axis = None,
    keepdims: bool | None = None,
) -> Results:
    """Like `quantile`, but of the valid elements, as in `nanmedian`. The count has no axis of q."""
    rows = Rows("nanquantile", x, axis, keepdim, dim, keepdims, (mask, fill_value))
    return _select(rows, q, method, out, return_index, return_count)


@traceable
def percentile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    method: Method = "linear",
    return_index: bool = False,
    *,
    out: Array = None,
    dim: Axis = None,
    keepdims: bool | None = None,
) -> Results:
    """`quantile` at `q / 100`, for each `q` in [0, 100]."""
    rows = Rows("percentile", x, axis, keepdim, dim, keepdims)
    return _select(rows, q, method, out, return_index)


@traceable
def nanpercentile(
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
    out: Array = None,
    dim: Axis = None,
    keepdims: bool | None = None,
) -> Results:
    """`nanquantile` at `q / 100`, for each `q` in [0, 100]."""
    rows = Rows("nanpercentile", x, axis, keepdim, dim, keepdims, (mask, fill_value))
    return _select(rows, q, method, out, return_index, return_count)


@traceable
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


@traceable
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
    rows = Rows("nanquantile_grad", x, axis, keepdim, missing=(mask, fill_value))
    return _differentiate(rows, q, out_grad, method, index, count)
