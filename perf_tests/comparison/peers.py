"""The other libraries' ways to do a workload.

A forward call is the library's own operator, with whatever rearranging it needs. PyTorch's gives
the lower middle, which is no more work than the mean. Of a gradient only the backward pass is
timed: by autograd in PyTorch, and as array expressions in the others.
"""

import importlib
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .results import Workload

Array = Any
Call = Callable[[], object]


def as_rows(xp: ModuleType, x: Array, workload: Workload) -> Array:
    """`x` with its reduced axes merged into the last one. Copies only if it must."""
    kept = [n for axis, n in enumerate(workload.shape) if axis not in workload.axes]
    last = tuple(range(len(kept), x.ndim))
    return xp.moveaxis(x, tuple(workload.axes), last).reshape([*kept, workload.row_length])


def median_of(library: ModuleType, workload: Workload) -> Callable[..., Array]:
    median: Callable[..., Array] = library.nanmedian if workload.nan_share > 0 else library.median
    return median


class Peer:
    """A library with NumPy's interface. Constructing one that is absent raises ImportError."""

    name = "NumPy"
    module = "numpy"
    is_threaded = False

    def __init__(self) -> None:
        self.library = importlib.import_module(self.module)
        self.xp = self.library

    @property
    def version(self) -> str:
        return str(self.library.__version__)

    def use_threads(self, count: int) -> None:
        """Matters only if `is_threaded`."""

    def wait(self, result: object) -> None:
        """Returns when the device has finished `result`."""

    def release_memory(self) -> None:
        """Leaves the device's memory to the next peer."""

    def upload(self, x: NDArray[Any]) -> Array:
        return self.xp.asarray(x)

    def bind(self, function: Callable[..., Array], *arguments: Array) -> Call:
        return lambda: function(*arguments)

    def forward(self, x: Array, workload: Workload) -> Call:
        axis = None if len(workload.axes) == x.ndim else tuple(workload.axes)
        return self.bind(lambda x: median_of(self.xp, workload)(x, axis=axis), x)

    def backward(self, x: Array, workload: Workload) -> Call | None:
        rows = as_rows(self.xp, x, workload).reshape(-1, workload.row_length)
        # The time does not depend on which element of random data is the median.
        out_grad = self.xp.ones_like(rows[:, :1])
        if workload.step == "gradient_evenly":
            return self.bind(self.share_evenly, rows, rows[:, :1].copy(), out_grad)
        index = self.xp.arange(rows.shape[0]) % workload.row_length
        return self.bind(lambda i, g: self.send_to_index(rows.shape, i, g), index, out_grad)

    def share_evenly(self, rows: Array, out: Array, out_grad: Array) -> Array:
        ties = rows == out
        axis = None if len(rows) == 1 else 1
        return ties * (out_grad.T / self.xp.count_nonzero(ties, axis=axis)).astype(rows.dtype).T

    def send_to_index(self, shape: tuple[int, int], index: Array, out_grad: Array) -> Array:
        x_grad = self.xp.zeros(shape, dtype=out_grad.dtype)
        x_grad[self.xp.arange(shape[0]), index] = out_grad[:, 0]
        return x_grad


class ForwardOnly(Peer):
    def backward(self, x: Array, workload: Workload) -> Call | None:
        return None


class NumPySort(ForwardOnly):
    """No operator, but what a user could write by hand: NumPy's sort is vectorised."""

    name = "NumPy sort"

    def forward(self, x: Array, workload: Workload) -> Call:
        def median() -> Array:
            rows = np.array(as_rows(np, x, workload), order="C")
            rows.sort()
            count = np.full((*rows.shape[:-1], 1), workload.row_length)
            if workload.nan_share > 0:
                count -= np.count_nonzero(np.isnan(rows), axis=-1, keepdims=True)
            lower, upper = (np.take_along_axis(rows, n // 2, -1) for n in (count - 1, count))
            return (lower + upper) / 2

        return median


class Bottleneck(ForwardOnly):
    name = "Bottleneck"
    module = "bottleneck"

    def upload(self, x: NDArray[Any]) -> Array:
        return x

    def forward(self, x: Array, workload: Workload) -> Call:
        return lambda: median_of(self.library, workload)(as_rows(np, x, workload), axis=-1)


class PyTorch(Peer):
    name = "PyTorch"
    module = "torch"
    is_threaded = True

    def use_threads(self, count: int) -> None:
        self.library.set_num_threads(count)

    def upload(self, x: NDArray[Any]) -> Array:
        return self.library.from_numpy(x)

    def forward(self, x: Array, workload: Workload) -> Callable[[], Array]:
        median = median_of(self.library, workload)
        if len(workload.axes) == x.ndim:
            return lambda: median(x)
        if len(workload.axes) == 1:
            return lambda: median(x, workload.axes[0]).values
        return lambda: median(as_rows(self.library, x, workload), -1).values

    def backward(self, x: Array, workload: Workload) -> Call | None:
        # Its tie rule follows from the axes: evenly over all of them, else indexed.
        is_evenly = workload.step == "gradient_evenly"
        if is_evenly != (len(workload.axes) == x.ndim) or not x.is_floating_point():
            return None
        out = self.forward(x.requires_grad_(), workload)()
        out_grad = self.library.ones_like(out)
        return lambda: self.library.autograd.grad(out, x, out_grad, retain_graph=True)


class PyTorchOnGpu(PyTorch):
    def __init__(self) -> None:
        super().__init__()
        if not self.library.cuda.is_available():
            raise ImportError("this PyTorch sees no GPU")

    def wait(self, result: object) -> None:
        self.library.cuda.synchronize()

    def release_memory(self) -> None:
        self.library.cuda.empty_cache()

    def upload(self, x: NDArray[Any]) -> Array:
        return super().upload(x).cuda()


class CuPy(Peer):
    name = "CuPy"
    module = "cupy"

    def wait(self, result: object) -> None:
        self.library.cuda.runtime.deviceSynchronize()

    def release_memory(self) -> None:
        self.library.get_default_memory_pool().free_all_blocks()


class Jax(Peer):
    name = "JAX"
    module = "jax"

    def __init__(self) -> None:
        # By default JAX takes most of the GPU's memory at once.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        super().__init__()
        self.xp = importlib.import_module("jax.numpy")
        self.library.config.update("jax_enable_x64", True)
        if self.library.default_backend() != "gpu":
            raise ImportError("this JAX sees no GPU")

    def wait(self, result: object) -> None:
        self.library.block_until_ready(result)

    def bind(self, function: Callable[..., Array], *arguments: Array) -> Call:
        return super().bind(self.library.jit(function), *arguments)

    def send_to_index(self, shape: tuple[int, int], index: Array, out_grad: Array) -> Array:
        return self.xp.where(self.xp.arange(shape[1]) == index[:, None], out_grad, 0)


HOST_PEERS: list[type[Peer]] = [Peer, PyTorch, Bottleneck, NumPySort]
GPU_PEERS: list[type[Peer]] = [PyTorchOnGpu, CuPy, Jax]
