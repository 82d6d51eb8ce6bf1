"""What differs between the arrays of NumPy, PyTorch and CuPy.

PyTorch and CuPy are never imported before the program has: whoever holds one of their arrays has.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from kograd import _native

if TYPE_CHECKING:
    from kograd._operator import Kernel, Operator
    from kograd._torch_library import Torch

# The three libraries share no base class, and two of them are optional.
Array: TypeAlias = Any  # An array of NumPy, PyTorch or CuPy
ArrayLike: TypeAlias = Any  # That, a number, or nested lists of numbers
Results: TypeAlias = Any  # An array, or a tuple of them if `return_index` or `return_count` asks
DType: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
Input: TypeAlias = Any  # An array that a kernel takes, or what stands for one
Inputs: TypeAlias = Sequence[Input]

DLPACK_CPU, DLPACK_CUDA = 1, 2
DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "V": 4, "c": 5, "b": 6}

# The most common element types of NumPy and CuPy, which need no further look.
_PLAIN_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQefd"))


class Library(ABC):
    """A `label`, such as "kograd::median: x", starts the message of an error."""

    name: str
    module: Any  # The library itself, for the functions that all three spell alike
    int32: DType = np.dtype(np.int32)
    int64: DType = np.dtype(np.int64)
    float64: DType = np.dtype(np.float64)
    coordinate_types: tuple[DType, ...] = (int64, int32)

    @abstractmethod
    def adopt(self, array: Array, label: str) -> Array:
        """Return `array`, or a copy that `run` can take."""

    @abstractmethod
    def empty(self, like: Array, shape: Shape, dtype: DType | None = None) -> Array:
        """Allocate on the device of `like`, and with its element type unless `dtype` is given."""

    @abstractmethod
    def empty_like(self, like: Array) -> Array:
        """Allocate in the order of the axes of `like`."""

    @abstractmethod
    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        """Bring a NumPy array to the device of `like`, as `dtype` if that is given."""

    def run(self, kernel: "Kernel[Any]", inputs: Inputs, settings: object) -> list[Array]:
        """The results of `kernel`, in new arrays."""
        results = kernel.allocate(self, inputs, settings)
        kernel.launch(self, self.stream(inputs[0]), inputs, settings, results)
        return results

    def run_into(self, put: "Operator[Any]", inputs: Inputs, settings: object, out: Array) -> None:
        """Write the one result of `put` into `out`, which may share memory with the inputs."""
        stream = self.stream(out)
        try:
            return put.launch(self, stream, inputs, settings, [out])
        except ValueError:
            # The kernels decide overlap exactly and before they write, so they are asked first.
            overlaps = [library_of(item) is self and self.may_overlap(item, out) for item in inputs]
            overlaps[0] &= inputs[0] is not out
            if not any(overlaps):
                raise
        pairs = zip(inputs, overlaps, strict=True)
        inputs = [self.copy(item) if is_shared else item for item, is_shared in pairs]
        return put.launch(self, stream, inputs, settings, [out])

    def is_compiling(self) -> bool:
        """Whether torch.compile is reading this code, which then cannot call NumPy."""
        return False

    def is_recorded(self, array: Array) -> bool:
        """Whether autograd is known to follow `array`."""
        return False

    def is_opaque(self, array: Array) -> bool:
        """Whether only a kernel may read the values of `array`, as it is traced or transformed."""
        return False

    def readable(self, array: Array, label: str) -> Array:
        """As `adopt`, for values that leave the library. Nothing may be following them."""
        return self.adopt(array, label)

    def kind(self, dtype: DType) -> str:
        """One of NumPy's letters b, i, u, f and c, or another for what is no number."""
        kind: str = dtype.kind
        return "f" if kind == "V" and dtype.name == "bfloat16" else kind

    def stream(self, like: Array) -> int:
        """The address of the current CUDA stream; 0 on the CPU."""
        return 0

    def strides(self, array: Array) -> Shape:
        """In bytes or in elements, as the library counts them."""
        return tuple(array.strides)

    def is_packed(self, array: Array) -> bool:
        """Whether `array` is row-major without gaps, so that any reshape is a view."""
        return bool(array.flags.c_contiguous)

    def may_overlap(self, array: Array, other: Array) -> bool:
        return bool(self.module.may_share_memory(array, other))

    def arange(self, like: Array, count: int, dtype: DType) -> Array:
        return self.module.arange(count, dtype=dtype)

    def coordinates(self, like: Array, shape: Shape, axis: int, dtype: DType) -> Array:
        """An array of `shape` whose elements are their own coordinates along `axis`."""
        extents = [n if d == axis else 1 for d, n in enumerate(shape)]
        line = self.arange(like, shape[axis] if shape else 1, dtype)
        return self.module.broadcast_to(line.reshape(extents), shape)

    def convert(self, array: Array, dtype: DType) -> Array:
        return array.astype(dtype, copy=False)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def product_type(self, like: Array, dtype: DType) -> DType:
        """The type in which to multiply matrices of `dtype` on the device of `like`."""
        return dtype

    def with_rows_packed(self, array: Array) -> Array:
        """A row-major copy of a GPU's array that lies across its rows. A CPU gains nothing."""
        return array

    def check_writable(self, array: Array, label: str) -> None:
        """Refuse an `out` that must not be written."""
        return

    def store(self, array: Array, out: Array, label: str) -> None:
        """Copy `array` into `out`, which has its shape."""
        out[...] = array

    def result(self, array: Array) -> Array:
        """What the library's own reductions would return for `array`."""
        return array

    def check_numbers(self, dtype: DType, label: str) -> None:
        kind = self.kind(dtype)
        if kind not in "biufc" or dtype.itemsize > (16 if kind == "c" else 8):
            raise TypeError(f"{label} has the element type {dtype}, which kograd does not take")


def lies_across(shape: Shape, strides: Shape) -> bool:
    steps = [abs(stride) for n, stride in zip(shape, strides, strict=True) if n > 1]
    return 0 < min(steps, default=0) < steps[-1]


def _describe(array: Array, address: int, device_type: int, device: int) -> object:
    dtype = array.dtype
    code = DLPACK_CODES[dtype.kind]
    return address, array.shape, array.strides, code, dtype.itemsize, device_type, device


class NumPy(Library):
    name = "NumPy"
    module = np

    def __init__(self) -> None:
        _native.add_array_type(np.ndarray, None, True, self._describe)

    def adopt(self, array: Array, label: str) -> Array:
        dtype = array.dtype
        if dtype in _PLAIN_TYPES and array.flags.aligned:
            return array
        self.check_numbers(dtype, label)
        # A complex field of a record is aligned even where its stride is no whole element.
        is_stepped = all(stride % dtype.itemsize == 0 for stride in array.strides)
        if dtype.isnative and array.flags.aligned and is_stepped:
            return array
        return array.astype(dtype.newbyteorder("="))

    @staticmethod
    def _describe(array: Array) -> object:
        """For bfloat16, which NumPy cannot export."""
        return _describe(array, array.ctypes.data, DLPACK_CPU, 0)

    def empty(self, like: Array, shape: Shape, dtype: DType | None = None) -> Array:
        return np.empty(shape, like.dtype if dtype is None else dtype)

    def empty_like(self, like: Array) -> Array:
        return np.empty_like(like)

    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        return np.asarray(values, dtype)

    def check_writable(self, array: Array, label: str) -> None:
        if not array.flags.writeable:
            raise ValueError(f"{label} is read-only")

    def store(self, array: Array, out: Array, label: str) -> None:
        np.asarray(out)[...] = array  # A subclass with a unit would refuse the bare numbers.

    def result(self, array: Array) -> Array:
        return array if array.ndim else array[()]


class CuPy(Library):
    name = "CuPy"

    def __init__(self) -> None:
        self.module = sys.modules["cupy"]
        _native.add_array_type(self.module.ndarray, None, False, self._describe)

    def adopt(self, array: Array, label: str) -> Array:
        if array.dtype not in _PLAIN_TYPES:
            self.check_numbers(array.dtype, label)
        return array

    @staticmethod
    def _describe(array: Array) -> object:
        # Not through DLPack, where CuPy divides a negative stride as an unsigned number.
        memory = array.data
        return _describe(array, memory.ptr, DLPACK_CUDA, memory.device_id)

    def empty(self, like: Array, shape: Shape, dtype: DType | None = None) -> Array:
        return self.module.ndarray(shape, like.dtype if dtype is None else dtype)

    def empty_like(self, like: Array) -> Array:
        if like.flags.c_contiguous:
            return self.module.ndarray(like.shape, like.dtype)
        return self.module.empty_like(like)

    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        return self.module.asarray(np.asarray(values, dtype))

    def with_rows_packed(self, array: Array) -> Array:
        return array.copy(order="C") if lies_across(array.shape, array.strides) else array

    def stream(self, like: Array) -> int:
        address: int = self.module.cuda.get_current_stream().ptr
        return address


NUMPY = NumPy()

_modules = sys.modules
_torch: "Torch | None" = None  # torch.compile can read a global, but warns about a cached function.


def torch_library() -> "Torch":
    global _torch
    if _torch is None:
        from kograd._torch_library import TORCH

        _torch = TORCH
    return _torch


@lru_cache
def _cupy_library() -> CuPy:
    return CuPy()


def library_of(value: object) -> Library | None:
    """The library of which `value` is an array, if there is one."""
    kind = type(value)  # isinstance would look up `__class__` for each type that fails.
    if _torch is not None and kind is _torch.tensor_type:
        return _torch
    if issubclass(kind, np.ndarray):
        return NUMPY
    torch = _modules.get("torch")
    if torch is not None and issubclass(kind, torch.Tensor):
        return torch_library() if _torch is None else _torch
    cupy = _modules.get("cupy")
    if cupy is not None and issubclass(kind, cupy.ndarray):
        return _cupy_library()
    return None
