"""The quantiles, kth_value, medians with a fill value or a mask, and their peers.

A peer's call is its own operator where it has one that takes the input, and otherwise a sort. To
skip a fill value or a mask it must first write NaN into a copy, which is timed too.
"""

from collections.abc import Callable

import numpy as np

from ..family import Family
from ..inputs import Inputs
from ..libraries import Array, CuPy, Jax, Kograd, Library, NumPySort, PyTorch, PyTorchOnGpu, Way
from ..results import Description, read_fields
from . import median
from .selection import (
    FILL_VALUE,
    Workload,
    as_rows,
    describe,
    quantiles_by_sorting,
    share_x,
    sort_rows,
)

# Longer rows are too much for torch.quantile in 2.11, and for the one block of threads that
# torch.kthvalue gives a row on a GPU.
TORCH_LONGEST_ROW = 2**24


def refuses_rows(x: Array, length: int) -> bool:
    """Whether this version of PyTorch refuses the quantile of so long a row."""
    try:
        x.reshape(-1)[:length].quantile(0.5)
    except RuntimeError as error:
        return "too large" in str(error)
    return False


def quantile_ways(peer: Library, x: Array, workload: Workload) -> list[Way]:
    name, q = "nanquantile" if workload.nan_share > 0 else "quantile", list(workload.q)
    if isinstance(peer, Kograd):
        if not workload.is_gradient:
            return peer.ways(name, x, q, workload.axes, return_index=workload.step != "forward")
        out, index = peer.library.quantile(x, q, workload.axes, return_index=True)
        return peer.ways("quantile_grad", x, q, peer.xp.ones_like(out), workload.axes, index=index)

    def quantiles(x: Array) -> Array:
        if must_sort:
            return quantiles_by_sorting(peer, x, workload, q)
        if isinstance(peer, PyTorch):
            return getattr(peer.xp, name)(as_rows(peer.xp, x, workload), fractions, -1)
        return getattr(peer.xp, name)(x, fractions, axis=workload.axes)

    fractions = x.new_tensor(q) if isinstance(peer, PyTorch) else peer.xp.asarray(q)
    must_sort = isinstance(peer, NumPySort) or not hasattr(peer.xp, name)
    if isinstance(peer, PyTorch) and workload.dtype not in ("float32", "float64"):
        must_sort = True
    elif isinstance(peer, PyTorch) and workload.row_length > TORCH_LONGEST_ROW:
        must_sort = refuses_rows(x, workload.row_length)
    if workload.is_gradient:
        return [peer.backward(quantiles, [x])] if isinstance(peer, PyTorch) else []
    return [Way(peer.bind(quantiles, x))]


def kth_value_ways(peer: Library, x: Array, workload: Workload, k: int) -> list[Way]:
    if isinstance(peer, Kograd):
        if workload.is_gradient:
            out, index = peer.library.kth_value(x, k, workload.axes, return_index=True)
            out_grad = peer.xp.ones_like(out)
            return peer.ways("kth_value_grad", x, k, out_grad, workload.axes, index=index)
        return peer.ways("kth_value", x, k, workload.axes, return_index=workload.step != "forward")

    is_too_long = isinstance(peer, PyTorchOnGpu) and workload.row_length > TORCH_LONGEST_ROW

    def kth_value(x: Array) -> Array:
        # JAX's partition is a top-k of each side.
        if is_too_long or isinstance(peer, NumPySort | Jax):
            return sort_rows(peer, x, workload)[..., k]
        rows = as_rows(peer.xp, x, workload)
        if isinstance(peer, PyTorch):
            return rows.kthvalue(k + 1).values
        return peer.xp.partition(rows, k)[..., k]

    if workload.is_gradient:
        return [peer.backward(kth_value, [x])] if isinstance(peer, PyTorch) else []
    return [Way(peer.bind(kth_value, x))]


def missing_data_ways(peer: Library, inputs: Inputs, x: Array, workload: Workload) -> list[Way]:
    mask = None
    if workload.marker == "mask":
        if workload.column_major:
            return []
        mask = inputs.missing(peer, workload.shape, workload.nan_share)
    if isinstance(peer, Kograd):
        missing = {"fill_value": FILL_VALUE} if mask is None else {"mask": mask}
        index = workload.step != "forward"
        return peer.ways("nanmedian", x, workload.axes, return_index=index, **missing)
    nanmedian: Callable[[Array], Array] = median.forward(peer, workload)

    def with_nans(x: Array, mask: Array) -> Array:
        return nanmedian(peer.xp.where(x == FILL_VALUE if mask is None else mask, np.nan, x))

    return [Way(peer.bind(with_nans, x, mask))]


def selection_ways(peer: Library, inputs: Inputs, x: Array, workload: Workload) -> list[Way]:
    if workload.q:
        return quantile_ways(peer, x, workload)
    if workload.k is not None:
        return kth_value_ways(peer, x, workload, workload.k)
    if workload.marker != "nan":
        return missing_data_ways(peer, inputs, x, workload)
    return median.median_ways(peer, x, workload)


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    return selection_ways(peer, inputs, share_x(peer, inputs, workload), workload)


QUANTILE = Family(
    name="quantile",
    pattern=r"\w+/(quantile|kth|fill|mask)-",
    host_peers=[Library, PyTorch, NumPySort],
    gpu_peers=[PyTorchOnGpu, CuPy, Jax],
    list_ways=list_ways,
    describe=describe,
    variant_columns={"baseline": "One median"},
)
