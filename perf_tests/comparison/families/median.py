"""median, nanmedian, their gradients and their peers.

A forward call is the library's own operator, with whatever rearranging it needs. PyTorch's gives
the lower middle, which is no more work than the mean. Of a gradient only the backward pass is
timed: by autograd in PyTorch, and as array expressions in the others.
"""

from collections.abc import Callable

import numpy as np

from ..family import Family
from ..inputs import Inputs
from ..libraries import (
    Array,
    Bottleneck,
    Call,
    CuPy,
    Jax,
    Kograd,
    Library,
    NumPySort,
    PyTorch,
    PyTorchOnGpu,
    Way,
)
from ..results import Description, read_fields
from .selection import Workload, as_rows, describe, quantiles_by_sorting, share_x


def forward(peer: Library, workload: Workload) -> Callable[[Array], Array]:
    if isinstance(peer, NumPySort):
        return lambda x: quantiles_by_sorting(peer, x, workload, [0.5])[0]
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
        return ties * xp.asarray(out_grad.T / counts, dtype=rows.dtype).T

    def send_to_index(index: Array, out_grad: Array) -> Array:
        if isinstance(peer, Jax):
            return xp.where(xp.arange(length) == index[:, None], out_grad, 0)
        x_grad = xp.zeros((count, length), dtype=out_grad.dtype)
        x_grad[xp.arange(count), index] = out_grad[:, 0]
        return x_grad

    # The time does not depend on which element of random data is the median.
    out_grad = xp.ones_like(rows[:, :1])
    if workload.step == "gradient_evenly":
        return peer.bind(share_evenly, rows, rows[:, :1] + 0, out_grad)
    return peer.bind(send_to_index, xp.arange(count) % length, out_grad)


def by_kograd(kograd: Kograd, x: Array, workload: Workload) -> list[Way]:
    name = "nanmedian" if workload.nan_share > 0 else "median"
    if not workload.is_gradient:
        return kograd.ways(name, x, workload.axes, return_index=workload.step != "forward")
    out, index = getattr(kograd.library, name)(x, workload.axes, mode="min", return_index=True)
    ties = workload.step.removeprefix("gradient_")
    arguments = (x, kograd.xp.ones_like(out), workload.axes)
    return kograd.ways(name + "_grad", *arguments, mode="min", ties=ties, index=index)


def median_ways(peer: Library, x: Array, workload: Workload) -> list[Way]:
    if isinstance(peer, Kograd):
        return by_kograd(peer, x, workload)
    if not workload.is_gradient:
        return [Way(peer.bind(forward(peer, workload), x))]
    if isinstance(peer, PyTorch):
        # Its tie rule follows from the axes: evenly over all of them, else indexed.
        is_even = workload.step == "gradient_evenly"
        if is_even == workload.is_flat and x.is_floating_point():
            return [peer.backward(forward(peer, workload), [x])]
        return [Way(backward_by_hand(peer, x, workload))] if is_even else []
    if isinstance(peer, Bottleneck | NumPySort):
        return []
    return [Way(backward_by_hand(peer, x, workload))]


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    return median_ways(peer, share_x(peer, inputs, workload), workload)


MEDIAN = Family(
    name="median",
    pattern=r"sweep/|\w+/median",
    host_peers=[Library, PyTorch, Bottleneck, NumPySort],
    gpu_peers=[PyTorchOnGpu, CuPy, Jax],
    list_ways=list_ways,
    describe=describe,
)
