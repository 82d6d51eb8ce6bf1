"""The peers of median, nanmedian and their gradients.

A forward call is the library's own operator, with whatever rearranging it needs. PyTorch's gives
the lower middle, which is no more work than the mean. Of a gradient only the backward pass is
timed: by autograd in PyTorch, and as array expressions in the others.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..family import Family, spell_shape
from ..inputs import Inputs
from ..libraries import (
    Array,
    Bottleneck,
    Call,
    CuPy,
    Jax,
    Library,
    NumPySort,
    PyTorch,
    PyTorchOnGpu,
    Way,
)
from ..results import Description, read_fields


@dataclass(frozen=True)
class Workload:
    """See median_workloads.cpp."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    nan_share: float
    step: str
    dtype: str
    data: str
    column_major: bool

    @property
    def row_length(self) -> int:
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def is_flat(self) -> bool:
        return len(self.axes) == len(self.shape)


def describe(description: Description) -> str:
    workload = read_fields(Workload, description)
    axes = ", ".join(map(str, workload.axes))
    nans = f", {workload.nan_share:.0%} NaN" if workload.nan_share > 0 else ""
    return f"{workload.dtype} {spell_shape(workload.shape)}, along {axes}{nans}"


@functools.lru_cache(maxsize=1)
def make_x(inputs: Inputs, workload: Workload) -> NDArray[Any]:
    count = math.prod(workload.shape)
    order: Any = "F" if workload.column_major else "C"
    x = inputs.normal(count).reshape(workload.shape, order=order)
    if workload.data == "few_valued":
        x = np.rint(3 * x)
    elif workload.data == "all_equal":
        x = np.ones_like(x)
    elif workload.data == "sorted":
        row_shape = [n if axis in workload.axes else 1 for axis, n in enumerate(x.shape)]
        row = np.linspace(-4, 4, workload.row_length, dtype=np.float32)
        x = np.zeros_like(x) + row.reshape(row_shape)
    if workload.nan_share > 0:
        missing = inputs.uniform(count).reshape(x.shape, order=order) < 2 * workload.nan_share - 1
        x = np.where(missing, np.float32("nan"), x)
    if workload.dtype == "int8":
        x = np.rint(30 * x).clip(-128, 127)
    return np.asarray(x, dtype=workload.dtype, order=order)


def as_rows(xp: ModuleType, x: Array, workload: Workload) -> Array:
    """`x` with its reduced axes merged into the last one. Copies only if it must."""
    kept = [n for axis, n in enumerate(workload.shape) if axis not in workload.axes]
    last = tuple(range(len(kept), x.ndim))
    return xp.moveaxis(x, workload.axes, last).reshape([*kept, workload.row_length])


def median_by_sorting(x: Array, workload: Workload) -> Array:
    rows = np.array(as_rows(np, x, workload), order="C")
    rows.sort()
    count = np.full((*rows.shape[:-1], 1), workload.row_length)
    if workload.nan_share > 0:
        count -= np.count_nonzero(np.isnan(rows), axis=-1, keepdims=True)
    lower, upper = (np.take_along_axis(rows, n // 2, -1) for n in (count - 1, count))
    return (lower + upper) / 2


def forward(peer: Library, workload: Workload) -> Callable[[Array], Array]:
    if isinstance(peer, NumPySort):
        return lambda x: median_by_sorting(x, workload)
    module = peer.library if isinstance(peer, Bottleneck) else peer.xp
    median = module.nanmedian if workload.nan_share > 0 else module.median
    if isinstance(peer, Bottleneck):
        return lambda x: median(as_rows(np, x, workload), axis=-1)
    if workload.is_flat:
        return lambda x: median(x)
    if not isinstance(peer, PyTorch):
        return lambda x: median(x, axis=workload.axes)
    if len(workload.axes) == 1:
        return lambda x: median(x, workload.axes[0]).values
    return lambda x: median(as_rows(peer.xp, x, workload), -1).values


def backward_by_hand(peer: Library, x: Array, workload: Workload) -> Call:
    xp = peer.xp
    rows = as_rows(xp, x, workload).reshape(-1, workload.row_length)
    count, length = rows.shape

    def share_evenly(rows: Array, out: Array, out_grad: Array) -> Array:
        ties = rows == out
        counts = xp.count_nonzero(ties, axis=None if count == 1 else 1)
        return ties * (out_grad.T / counts).astype(rows.dtype).T

    def send_to_index(index: Array, out_grad: Array) -> Array:
        if isinstance(peer, Jax):
            return xp.where(xp.arange(length) == index[:, None], out_grad, 0)
        x_grad = xp.zeros((count, length), dtype=out_grad.dtype)
        x_grad[xp.arange(count), index] = out_grad[:, 0]
        return x_grad

    # The time does not depend on which element of random data is the median.
    out_grad = xp.ones_like(rows[:, :1])
    if workload.step == "gradient_evenly":
        return peer.bind(share_evenly, rows, rows[:, :1].copy(), out_grad)
    return peer.bind(send_to_index, xp.arange(count) % length, out_grad)


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    x = peer.upload(make_x(inputs, workload))
    if not workload.step.startswith("gradient"):
        return [Way(peer.bind(forward(peer, workload), x))]
    if isinstance(peer, PyTorch):
        # Its tie rule follows from the axes: evenly over all of them, else indexed.
        fits = (workload.step == "gradient_evenly") == workload.is_flat and x.is_floating_point()
        return [Way(peer.backward(forward(peer, workload), [x]))] if fits else []
    if isinstance(peer, Bottleneck | NumPySort):
        return []
    return [Way(backward_by_hand(peer, x, workload))]


MEDIAN = Family(
    name="median",
    pattern=r"sweep/|\w+/median",
    host_peers=[Library, PyTorch, Bottleneck, NumPySort],
    gpu_peers=[PyTorchOnGpu, CuPy, Jax],
    list_ways=list_ways,
    describe=describe,
    workspace_head="Workspace",
    workspace_format=".1%",
)
