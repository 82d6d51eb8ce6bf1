"""kth_value, with its gradient."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsIndex, TypeAlias

from kograd import _native
from kograd._entry import traceable
from kograd._foreign import as_integer
from kograd._libraries import Array, ArrayLike, Inputs, Library, Results
from kograd._operator import Backward, SymInt
from kograd._rows import Axis, Rows
from kograd._selection import RowSettings, Selection, at_positions

Ranks: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


@dataclass(slots=True)
class KthSettings(RowSettings):
    k: SymInt


class KthValue(Selection[KthSettings]):
    settings = KthSettings
    positions = ()

    def launch(
        self, library: Library, stream: int, inputs: Inputs, settings: KthSettings, results: Inputs
    ) -> None:
        _, x, out, index, native = self.native(library, inputs, settings, results, 0)
        _native.kth_value(stream, x, settings.k, out, index, native)

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[KthSettings], gradients: Inputs
    ) -> None:
        settings = (call.settings.axes, 0, 0, None, None, None)
        _native.kth_value_grad(stream, call.extras[0], call.out_grad, gradients[0], settings)

    def tangent(
        self,
        library: Library,
        inputs: Inputs,
        settings: KthSettings,
        extras: Inputs,
        tangents: Inputs,
    ) -> Array:
        return at_positions(library, tangents[0], settings.axes, extras[0][..., None], 0).squeeze(
            -1
        )


KTH_VALUE = KthValue("kth_value")


def _is_list(k: ArrayLike) -> bool:
    return type(k) is not int and (isinstance(k, (list, tuple, range)) or getattr(k, "ndim", 0) > 0)


def _read(rows: Rows, k: ArrayLike, with_index: bool) -> KthSettings:
    return KthSettings(rows.axes, rows.keepdim, with_index, False, as_integer(k, rows.op, "k"))


@traceable
def kth_value(
    x: ArrayLike,
    k: Ranks,
    axis: Axis = None,
    keepdim: bool = False,
    return_index: bool = False,
    *,
    out: Array = None,
    dim: Axis = None,
    keepdims: bool | None = None,
) -> Results:
    """Element `k` of `x` sorted over `axis`: 0 is the least, -1 the greatest, and NaNs come last.

    A list of `k` gives the result a first axis, and takes one pass over `x` for each. With
    `return_index` the result is `(out, index)`, with the positions in a stable sort.

    `out`, `dim` and `keepdims` are as in `median`.
    """
    rows = Rows("kth_value", x, axis, keepdim, dim, keepdims)
    library, (with_index, _) = rows.library, rows.integer_results(return_index)
    if not _is_list(k):
        found = library.run(KTH_VALUE, (rows.x,), _read(rows, k, with_index))
        return rows.finish(found, out, return_index)
    listed: ArrayLike = k
    each = [library.run(KTH_VALUE, (rows.x,), _read(rows, one, with_index)) for one in listed]
    if each:
        found = [library.module.stack(list(parts)) for parts in zip(*each, strict=True)]
    else:
        found = [library.empty(rows.x, (0, *rows.shape()), kind) for kind in (None, library.int64)]
    return rows.finish(found, out, return_index)


@traceable
def kth_value_grad(
    x: ArrayLike,
    k: Ranks,
    out_grad: ArrayLike,
    axis: Axis = None,
    keepdim: bool = False,
    index: ArrayLike = None,
) -> Array:
    """The gradient of `kth_value`: `out_grad` at the positions `index`, which are found if None."""
    rows = Rows("kth_value_grad", x, axis, keepdim)
    out_grad, index = rows.data(out_grad, "out_grad"), rows.integers(index, "index")

    def differentiate(one: ArrayLike, part: Array, positions: Array) -> Array:
        settings = _read(rows, one, False)
        return rows.differentiate(KTH_VALUE, (rows.x,), settings, part, (positions, None))

    if not _is_list(k):
        return differentiate(k, out_grad, index)
    listed: ArrayLike = k
    rows.shaped(out_grad, "out_grad", (len(listed), *rows.shape()))
    if index is not None:
        rows.shaped(index, "index", out_grad.shape)
    x_grad = rows.library.module.zeros_like(rows.x)
    for place, one in enumerate(listed):
        positions = None if index is None else index[place, ...]
        x_grad = x_grad + differentiate(one, out_grad[place, ...], positions)
    return x_grad
