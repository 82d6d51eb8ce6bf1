"""kograd and its peers, as far as all families treat them alike."""

import functools
import importlib
import math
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
    # Whether its first call does work that later ones do not, even on a host.
    warms_up: bool = False


class Library:
    """One with NumPy's interface. Constructing one that is absent raises ImportError."""

    name = "NumPy"
    module = "numpy"
    on_gpu = False
    # A call is stopped after this long. NumPy's nanquantile loops over the rows in Python.
    most_seconds = 1.0
    # On a host, a first call that takes longer than this counts: warming up matters little to it.
    longest_warm_up = 0.1

    def __init__(self) -> None:
        self.library = importlib.import_module(self.module)
        self.xp = self.library

    @property
    def version(self) -> str:
        return str(self.library.__version__)

    def take_turn(self) -> None:
        """Makes the library's global settings those of this peer."""

    def wait(self, result: object) -> None:
        """Returns when the device has finished `result`."""

    def release_memory(self) -> None:
        """Leaves the device's memory to the next peer."""

    def upload(self, x: NDArray[Any]) -> Array:
        return self.xp.asarray(x)

    def convert(self, x: Array, dtype: str) -> Array:
        """Always a copy: tensors that shared memory would share the cache too."""
        return x.astype(dtype)

    def view(self, x: Array) -> Array:
        """This library's array on the memory of `x`, which any library may have uploaded."""
        return self.xp.from_dlpack(x) if self.on_gpu else x

    def bind(self, function: Callable[..., Array], *arguments: Array) -> Call:
        return lambda: function(*arguments)


class NumPySort(Library):
    """No operator, but a selection that a user could write by hand: NumPy's sort is vectorised."""

    name = "NumPy sort"


class Bottleneck(Library):
    name = "Bottleneck"
    module = "bottleneck"

    def __init__(self) -> None:
        super().__init__()
        self.xp = np


class SciPy(Library):
    name = "SciPy"
    module = "scipy"
    most_seconds = math.inf

    def __init__(self) -> None:
        super().__init__()
        self.sparse = importlib.import_module("scipy.sparse")


class SciPyAnyFormat(SciPy):
    """Leaves a product in the format that it is made in, COO or BSR, where kograd gives CSR."""

    name = "SciPy any format"


class PyTorch(Library):
    name = "PyTorch"
    module = "torch"
    most_seconds = math.inf
    # Its first call of an operator loads code and starts threads.
    longest_warm_up = 0.5
    is_deterministic = False

    def convert(self, x: Array, dtype: str) -> Array:
        return x.to(getattr(self.library, dtype), copy=True)

    def view(self, x: Array) -> Array:
        return x if isinstance(x, self.library.Tensor) else self.library.from_dlpack(x)

    def backward(
        self, function: Callable[..., Array], inputs: Sequence[Array], out_grad: Array | None = None
    ) -> Way:
        """Autograd's pass back through `function`. The first call also runs forward."""

        @functools.cache
        def forward() -> tuple[Array, list[Array], Array]:
            leaves = [x.detach().requires_grad_() for x in inputs]
            out = function(*leaves)
            return out, leaves, self.xp.ones_like(out) if out_grad is None else out_grad

        return Way(lambda: self.library.autograd.grad(*forward(), retain_graph=True), warms_up=True)


class PyTorchOnGpu(PyTorch):
    on_gpu = True

    def __init__(self) -> None:
        super().__init__()
        if not self.library.cuda.is_available():
            raise ImportError("this PyTorch sees no GPU")
        # The deterministic mode would also fill every new tensor.
        settings: Any = importlib.import_module("torch.utils.deterministic")
        settings.fill_uninitialized_memory = False

    def take_turn(self) -> None:
        self.library.use_deterministic_algorithms(self.is_deterministic)

    def wait(self, result: object) -> None:
        self.library.cuda.synchronize()

    def release_memory(self) -> None:
        self.library.cuda.empty_cache()

    def upload(self, x: NDArray[Any]) -> Array:
        return self.library.from_numpy(x).cuda()


class DeterministicPyTorch(PyTorchOnGpu):
    name = "PyTorch deterministic"
    is_deterministic = True


class CuPy(Library):
    name = "CuPy"
    module = "cupy"
    on_gpu = True
    most_seconds = math.inf

    def wait(self, result: object) -> None:
        self.library.cuda.runtime.deviceSynchronize()

    def release_memory(self) -> None:
        self.library.get_default_memory_pool().free_all_blocks()


class Jax(Library):
    name = "JAX"
    module = "jax"
    on_gpu = True
    most_seconds = math.inf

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

    def bind(self, function: Callable[..., Array], *arguments: Array) -> Call:
        return super().bind(self.library.jit(function), *arguments)


class Kograd(Library):
    """The Python package, on the arrays of `owner`, which also allocates its results."""

    name = "kograd"
    module = "kograd"
    most_seconds = math.inf

    def __init__(self, owner: Library) -> None:
        super().__init__()
        if isinstance(owner, Jax):
            raise ImportError("on a GPU it needs the arrays of PyTorch or CuPy")
        self.owner, self.xp, self.on_gpu = owner, owner.xp, owner.on_gpu

    def take_turn(self) -> None:
        self.owner.take_turn()

    def wait(self, result: object) -> None:
        self.owner.wait(result)

    def release_memory(self) -> None:
        self.owner.release_memory()

    def view(self, x: Array) -> Array:
        return x

    def ways(self, name: str, *arguments: object, **options: object) -> list[Way]:
        call = functools.partial(getattr(self.library, name), *arguments, **options)
        return [Way(call, warms_up=True)]
