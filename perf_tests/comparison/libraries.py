"""The peers, as far as all families treat them alike."""

import functools
import importlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = Any
Call = Callable[[], object]


@dataclass(frozen=True)
class Way:
    """One formulation of a workload. A peer's time is that of its fastest."""

    call: Call
    # False if results may differ between runs, or are wrong at duplicate indices or at zeros.
    is_exact: bool = True


class Library:
    """One with NumPy's interface. Constructing one that is absent raises ImportError."""

    name = "NumPy"
    module = "numpy"
    on_gpu = False
    is_threaded = False
    # Whether a first call does work that later ones do not.
    warms_up = False

    def __init__(self) -> None:
        self.library = importlib.import_module(self.module)
        self.xp = self.library

    @property
    def version(self) -> str:
        return str(self.library.__version__)

    def take_turn(self, threads: int) -> None:
        """Makes the library's global settings those of this peer."""

    def wait(self, result: object) -> None:
        """Returns when the device has finished `result`."""

    def release_memory(self) -> None:
        """Leaves the device's memory to the next peer."""

    def upload(self, x: NDArray[Any]) -> Array:
        return x

    def bind(self, function: Callable[..., Array], *arguments: Array) -> Call:
        return lambda: function(*arguments)


class NumPySort(Library):
    """No operator, but the median that a user could write by hand: NumPy's sort is vectorised."""

    name = "NumPy sort"


class Bottleneck(Library):
    name = "Bottleneck"
    module = "bottleneck"

    def __init__(self) -> None:
        super().__init__()
        self.xp = np


class PyTorch(Library):
    name = "PyTorch"
    module = "torch"
    is_threaded = True
    warms_up = True
    is_deterministic = False

    def take_turn(self, threads: int) -> None:
        self.library.set_num_threads(threads)

    def upload(self, x: NDArray[Any]) -> Array:
        return self.library.from_numpy(x)

    def backward(
        self, function: Callable[..., Array], inputs: Sequence[Array], out_grad: Array | None = None
    ) -> Call:
        """Autograd's pass back through `function`. The first call also runs forward."""

        @functools.cache
        def forward() -> tuple[Array, list[Array], Array]:
            leaves = [x.detach().requires_grad_() for x in inputs]
            out = function(*leaves)
            return out, leaves, self.xp.ones_like(out) if out_grad is None else out_grad

        return lambda: self.library.autograd.grad(*forward(), retain_graph=True)


class PyTorchOnGpu(PyTorch):
    on_gpu = True

    def __init__(self) -> None:
        super().__init__()
        if not self.library.cuda.is_available():
            raise ImportError("this PyTorch sees no GPU")
        # The deterministic mode would also fill every new tensor.
        settings: Any = importlib.import_module("torch.utils.deterministic")
        settings.fill_uninitialized_memory = False

    def take_turn(self, threads: int) -> None:
        self.library.use_deterministic_algorithms(self.is_deterministic)

    def wait(self, result: object) -> None:
        self.library.cuda.synchronize()

    def release_memory(self) -> None:
        self.library.cuda.empty_cache()

    def upload(self, x: NDArray[Any]) -> Array:
        return super().upload(x).cuda()


class DeterministicPyTorch(PyTorchOnGpu):
    name = "PyTorch deterministic"
    is_deterministic = True


class CuPy(Library):
    name = "CuPy"
    module = "cupy"
    on_gpu = True
    warms_up = True

    def wait(self, result: object) -> None:
        self.library.cuda.runtime.deviceSynchronize()

    def release_memory(self) -> None:
        self.library.get_default_memory_pool().free_all_blocks()

    def upload(self, x: NDArray[Any]) -> Array:
        return self.xp.asarray(x)


class Jax(Library):
    name = "JAX"
    module = "jax"
    on_gpu = True
    warms_up = True

    def __init__(self) -> None:
        # By default JAX takes most of the GPU's memory at once.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        super().__init__()
        self.xp = importlib.import_module("jax.numpy")
        self.library.config.update("jax_enable_x64", True)
        if self.on_gpu and self.library.default_backend() != "gpu":
            raise ImportError("this JAX sees no GPU")

    def wait(self, result: object) -> None:
        self.library.block_until_ready(result)

    def upload(self, x: NDArray[Any]) -> Array:
        return self.xp.asarray(x)

    def bind(self, function: Callable[..., Array], *arguments: Array) -> Call:
        return super().bind(self.library.jit(function), *arguments)
