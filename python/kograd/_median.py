"""median and nanmedian, with their gradients."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from kograd import _native
from kograd._entry import traceable
from kograd._libraries import Array, ArrayLike, Inputs, Library, Results
from kograd._operator import Backward, Batched, Wanted
from kograd._rows import Axis, Rows
from kograd._selection import RowSettings, Selection, reduced_axes

Mode: TypeAlias = Literal["avg", "min"]
Ties: TypeAlias = Literal["auto", "indexed", "evenly"]

MODES = {"avg": 0, "min": 1}
TIES = {"auto": 0, "indexed": 1, "evenly": 2}


@dataclass(slots=True)
class MedianSettings(RowSettings):
    mode: str
    ties: str


class Median(Selection[MedianSettings]):
    settings = MedianSettings

    def has_fractions(self, settings: MedianSettings) -> bool:
        return settings.mode == "avg"

    def launch(
        self,
        library: Library,
        stream: int,
        inputs: Inputs,
        settings: MedianSettings,
        results: Inputs,
    ) -> None:
        _native.median(
            stream, *self.native(library, inputs, settings, results, MODES[settings.mode])
        )

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[MedianSettings], gradients: Inputs
    ) -> None:
        settings = call.settings
        fill, mask = self.missing(library, call.inputs) if self.skips_nan else (None, None)
        _native.median_grad(
            stream,
            self.skips_nan,
            call.inputs[0],
            call.extras[0],
            call.out_grad,
            gradients[0],
            (settings.axes, MODES[settings.mode], TIES[settings.ties], fill, mask, None),
        )

    def saved(self, inputs: Inputs, settings: MedianSettings) -> Inputs:
        return inputs  # The gradient looks for ties.

    def tangent(
        self,
        library: Library,
        inputs: Inputs,
        settings: MedianSettings,
        extras: Inputs,
        tangents: Inputs,
    ) -> Array:
        """The mean tangent of the elements that share the gradient."""
        x, shape = inputs[0], extras[0].shape[:-1]
        call = Backward(x.new_ones(shape), extras, inputs, settings)
        shares = self.gradient(library, call, (True,))[0] != 0
        axes = reduced_axes(x.ndim, settings.axes)
        wide = library.module.promote_types(x.dtype, library.module.float32)
        sums = tangents[0].where(shares, 0).sum(axes, dtype=wide)
        return (sums / shares.sum(axes).clamp(min=1)).to(x.dtype).reshape(shape)

    def batch(
        self, inputs: Inputs, is_batched: Wanted, settings: MedianSettings, size: int
    ) -> Batched | None:
        if settings.axes is None and settings.ties == "auto":
            settings = replace(settings, ties="evenly")  # The batched call lists its axes.
        return super().batch(inputs, is_batched, settings, size)


MEDIAN, NANMEDIAN = Median("median"), Median("nanmedian")


def _read(rows: Rows, mode: Mode, ties: Ties, integers: tuple[bool, bool]) -> MedianSettings:
    rules = rows.choice("mode", mode, MODES), rows.choice("ties", ties, TIES)
    return MedianSettings(rows.axes, rows.keepdim, *integers, *rules)


def _differentiate(
    rows: Rows, operator: Median, out_grad: ArrayLike, mode: Mode, ties: Ties, index: ArrayLike
) -> Array:
    settings, extras = (
        _read(rows, mode, ties, (False, False)),
        (rows.integers(index, "index"), None),
    )
    inputs = rows.x, *rows.missing
    return rows.differentiate(operator, inputs, settings, rows.data(out_grad, "out_grad"), extras)


@traceable
def median(
    x: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    mode: Mode = "avg",
    return_index: bool = False,
    *,
    ties: Ties = "auto",
    out: Array = None,
    dim: Axis = None,
    keepdims: bool | None = None,
) -> Results:
    """The median of `x` over `axis`: an integer, several, or None for all.

    Of an even count, mode "avg" gives the mean of the two middles, as float64 for integers, and
    "min" the lower one. A row that holds a NaN gives NaN.

    With `return_index` the result is `(out, index)`. `index` is int64 with a last axis of 2: the
    positions of the two middles in a stable sort, counted through the reduced axes in row-major
    order.

    `ties` chooses the gradient that PyTorch's autograd takes, as in `median_grad`. The medians go
    into `out` if that is given. `dim` and `keepdims` are other names for `axis` and `keepdim`.
    """
    rows = Rows("median", x, axis, keepdim, dim, keepdims)
    settings = _read(rows, mode, ties, rows.integer_results(return_index))
    return rows.finish(rows.library.run(MEDIAN, (rows.x,), settings), out, return_index)


@traceable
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
    ties: Ties = "auto",
    out: Array = None,
    dim: Axis = None,
    keepdims: bool | None = None,
) -> Results:
    """Like `median`, but of the valid elements.

    An element is missing if it is NaN, equals `fill_value`, is true in `mask`, which broadcasts to
    `x`, or is masked in `x` itself. A row with no valid element gives NaN and the positions -1;
    a result of integers has the fill value there, or 0. `return_count` adds each row's number of
    valid elements as the last result.
    """
    rows = Rows("nanmedian", x, axis, keepdim, dim, keepdims, (mask, fill_value))
    settings = _read(rows, mode, ties, rows.integer_results(return_index, return_count))
    found = rows.library.run(NANMEDIAN, (rows.x, *rows.missing), settings)
    return rows.finish(found, out, return_index, return_count)


@traceable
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
    rows = Rows("median_grad", x, axis, keepdim)
    return _differentiate(rows, MEDIAN, out_grad, mode, ties, index)


@traceable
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
    rows = Rows("nanmedian_grad", x, axis, keepdim, missing=(mask, fill_value))
    return _differentiate(rows, NANMEDIAN, out_grad, mode, ties, index)
