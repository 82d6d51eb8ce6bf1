"""Median, quantiles, scatter, gather and Kronecker products, each with its gradient.

The arrays of NumPy, PyTorch and CuPy go in without a copy, and a result is of its input's kind.
Work on a GPU is queued on the current stream. On tensors the functions are PyTorch operators, with
autograd, `torch.func`, `torch.compile` and `torch.export`.

A wrong element type raises TypeError; a wrong shape, axis, option or device ValueError; and an
index out of range IndexError.
"""

from kograd import _native
from kograd._along_axis import (
    put_along_axis,
    put_along_axis_grad,
    take_along_axis,
    take_along_axis_grad,
)
from kograd._indexing import index_get, index_get_grad, index_put, index_put_grad
from kograd._kron import kron, kron_apply, kron_apply_grad, kron_grad
from kograd._kth_value import kth_value, kth_value_grad
from kograd._median import median, median_grad, nanmedian, nanmedian_grad
from kograd._plan import ScatterPlan
from kograd._quantile import (
    nanpercentile,
    nanquantile,
    nanquantile_grad,
    percentile,
    quantile,
    quantile_grad,
)
from kograd._settings import (
    get_num_threads,
    get_summation,
    release_workspace,
    set_num_threads,
    set_summation,
)

__version__ = ".".join(str(_native.version() // unit % 100) for unit in (10000, 100, 1))

__all__ = [
    "ScatterPlan",
    "get_num_threads",
    "get_summation",
    "index_get",
    "index_get_grad",
    "index_put",
    "index_put_grad",
    "kron",
    "kron_apply",
    "kron_apply_grad",
    "kron_grad",
    "kth_value",
    "kth_value_grad",
    "median",
    "median_grad",
    "nanmedian",
    "nanmedian_grad",
    "nanpercentile",
    "nanquantile",
    "nanquantile_grad",
    "percentile",
    "put_along_axis",
    "put_along_axis_grad",
    "quantile",
    "quantile_grad",
    "release_workspace",
    "set_num_threads",
    "set_summation",
    "take_along_axis",
    "take_along_axis_grad",
]
