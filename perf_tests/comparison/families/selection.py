"""What the medians and the quantiles share: their workloads, their data and selection by a sort."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Literal

import numpy as np

from ..family import spell_shape
from ..inputs import Inputs
from ..libraries import Array, Library, NumPySort, PyTorch
from ..results import Description, read_fields

# As in data.hpp.
FILL_VALUE = -999.0


@dataclass(frozen=True)
class Workload:
    """See select_case.hpp."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    nan_share: float
    step: str
    dtype: str
    data: str
    column_major: bool
    marker: str = "nan"
    q: tuple[float, ...] = ()
    k: int | None = None

    @property
    def row_length(self) -> int:
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def is_flat(self) -> bool:
        return len(self.axes) == len(self.shape)

    @property
    def is_gradient(self) -> bool:
        return self.step.startswith("gradient")


def describe(description: Description) -> str:
    workload = read_fields(Workload, description)
    axes = ", ".join(map(str, workload.axes))
    marker = {"nan": "NaN", "fill": "filled", "mask": "masked"}[workload.marker]
    missing = f", {workload.nan_share:.0%} {marker}" if workload.nan_share > 0 else ""
    return f"{workload.dtype} {spell_shape(workload.shape)}, along {axes}{missing}"


def draw_x(inputs: Inputs, workload: Workload) -> Array:
    """Its elements, in the order of memory."""
    count, xp = math.prod(workload.shape), inputs.owner.xp
    x = inputs.normal(count)
    if workload.data == "few_valued":
        x = (3 * x).round()
    elif workload.data == "all_equal":
        x = xp.ones_like(x)
    elif workload.data == "sorted":
        row_shape = [n if axis in workload.axes else 1 for axis, n in enumerate(workload.shape)]
        row = np.linspace(-4, 4, workload.row_length, dtype=np.float32).reshape(row_shape)
        order: Literal["F", "C"] = "F" if workload.column_major else "C"
        x = inputs.owner.upload(np.broadcast_to(row, workload.shape).flatten(order))
    if workload.nan_share > 0 and workload.marker != "mask":
        marker = FILL_VALUE if workload.marker == "fill" else math.nan
        x = xp.where(inputs.draw_missing(count, workload.nan_share), marker, x)
    if workload.dtype == "int8":
        x = (30 * x).round().clip(-128, 127)
    return inputs.owner.convert(x, workload.dtype)


def share_x(library: Library, inputs: Inputs, workload: Workload) -> Array:
    key = (workload.data, workload.dtype, workload.nan_share, workload.marker)
    layout = (workload.shape, workload.axes) if workload.data == "sorted" else None
    shape = workload.shape[::-1] if workload.column_major else workload.shape
    x = inputs.share(library, (key, layout), shape, lambda _: draw_x(inputs, workload))
    axes = tuple(range(x.ndim))
    return library.xp.moveaxis(x, axes, axes[::-1]) if workload.column_major else x


def as_rows(xp: ModuleType, x: Array, workload: Workload) -> Array:
    """`x` with its reduced axes merged into the last one. Copies only if it must."""
    kept = [n for axis, n in enumerate(workload.shape) if axis not in workload.axes]
    last = tuple(range(len(kept), x.ndim))
    return xp.moveaxis(x, workload.axes, last).reshape([*kept, workload.row_length])


def sort_rows(peer: Library, x: Array, workload: Workload) -> Array:
    rows = as_rows(peer.xp, x, workload)
    if isinstance(peer, NumPySort):
        rows = np.array(rows, order="C")
        rows.sort()
        return rows
    return rows.sort().values if isinstance(peer, PyTorch) else peer.xp.sort(rows)


def quantiles_by_sorting(peer: Library, x: Array, workload: Workload, q: Sequence[float]) -> Array:
    """Linear, and skipping NaN if the workload has any."""
    xp, rows = peer.xp, sort_rows(peer, x, workload)
    take = xp.take_along_dim if isinstance(peer, PyTorch) else xp.take_along_axis
    # In double precision, which a long row's ranks need.
    last = xp.full_like(rows[..., :1], workload.row_length - 1, dtype=xp.float64)
    if workload.nan_share > 0:
        last = (last - xp.isnan(rows).sum(-1)[..., None]).clip(0, None)
    places = xp.concatenate([fraction * last for fraction in q], -1)
    ranks = (xp.asarray(to_rank(places), dtype=xp.int64) for to_rank in (xp.floor, xp.ceil))
    lower, upper = (take(rows, rank, -1) for rank in ranks)
    weights = xp.asarray(places - xp.floor(places), dtype=rows.dtype)
    return xp.moveaxis(lower + weights * (upper - lower), -1, 0)
