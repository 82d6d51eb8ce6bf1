"""What differs between the arrays of NumPy, PyTorch and CuPy.

PyTorch and CuPy are never imported here: whoever holds one of their arrays has done that.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from kograd import _native

# The three libraries share no base class, and two of them are optional.
Array: TypeAlias = Any  # An array of NumPy, PyTorch or CuPy
ArrayLike: TypeAlias = Any  # That, a number, or nested lists of numbers
Results: TypeAlias = Any  # An array, or a tuple of them if `return_index` or `return_count` asks
DType: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]

DLPACK_CPU, DLPACK_CUDA = 1, 2
DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "V": 4, "c": 5, "b": 6}

# From this size NumPy asks for large pages. PyTorch does not, so kograd does it for its results.
_LARGE_RESULT_BYTES = 4 << 20

NO_TRACING = (
    "kograd's operators cannot be part of a graph: call them eagerly, or under torch.compile with "
    "graph breaks"
)

# The most common element types of NumPy and CuPy, which need no further look.
_PLAIN_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQefd"))


class Library(ABC):
    """A `label`, such as "kograd::median: x", starts the message of an error."""

    name: str
    export: Callable[..., object]  # Describes an adopted array to the native module, for one call
    int64: DType = np.dtype(np.int64)
    float64: DType = np.dtype(np.float64)
    coordinate_types: tuple[DType, ...] = (int64, np.dtype(np.int32))

    @abstractmethod
    def adopt(self, array: Array, label: str) -> Array:
        """Return `array`, or a copy if its memory does not hold its values as C would."""

    @abstractmethod
    def empty(self, like: Array, shape: Shape, dtype: DType | None) -> Array:
        """Allocate on the device of `like`, and with its element type unless `dtype` is given."""

    @abstractmethod
    def empty_like(self, like: Array) -> Array:
        """Allocate in the order of the axes of `like`."""

    @abstractmethod
    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        """Bring a NumPy array to the device of `like`, as `dtype` if that is given."""

    def kind(self, dtype: DType) -> str:
        """One of NumPy's letters b, i, u, f and c, or another for what is no number."""
        kind: str = dtype.kind
        return "f" if kind == "V" and dtype.name == "bfloat16" else kind

    def stream(self, like: Array) -> int:
        """The address of the current CUDA stream; 0 on the CPU."""
        return 0

    def to_int64(self, array: Array) -> Array:
        return array.astype(np.int64)

    def with_rows_packed(self, array: Array) -> Array:
        """A row-major copy of a GPU's array that lies across its rows. A CPU gains nothing."""
        return array

    def check_eager(self, label: str) -> None:
        """Refuse a call while the library traces or transforms the program."""
        return

    def check_writable(self, array: Array, label: str) -> None:
        """Refuse an `out` that must not be written."""
        return

    def mark_written(self, array: Array) -> None:
        """Tell the library that an `out` has changed."""
        return

    def result(self, array: Array) -> Array:
        """What the library's own reductions would return for `array`."""
        return array

    def check_numbers(self, dtype: DType, label: str) -> None:
        kind = self.kind(dtype)
        if kind not in "biufc" or dtype.itemsize > (16 if kind == "c" else 8):
            raise TypeError(f"{label} has the element type {dtype}, which kograd does not take")


def _lies_across(shape: Shape, strides: Shape) -> bool:
    steps = [abs(stride) for n, stride in zip(shape, strides, strict=True) if n > 1]
    return 0 < min(steps, default=0) < steps[-1]


def describe(array: Array, address: int, device_type: int, device: int) -> object:
    dtype = array.dtype
    code = DLPACK_CODES[dtype.kind]
    return array, address, array.shape, array.strides, code, dtype.itemsize, device_type, device


class NumPy(Library):
    name = "NumPy"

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

    def export(self, array: Array) -> object:
        if array.dtype.kind != "V":
            return array
        return describe(array, array.ctypes.data, DLPACK_CPU, 0)  # NumPy cannot export bfloat16.

    def empty(self, like: Array, shape: Shape, dtype: DType | None) -> Array:
        return np.empty(shape, like.dtype if dtype is None else dtype)

    def empty_like(self, like: Array) -> Array:
        return np.empty_like(like)

    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        return np.asarray(values, dtype)

    def check_writable(self, array: Array, label: str) -> None:
        if not array.flags.writeable:
            raise ValueError(f"{label} is read-only")

    def result(self, array: Array) -> Array:
        return array if array.ndim else array[()]


class Torch(Library):
    name = "PyTorch"

    def __init__(self) -> None:
        torch = self._torch = sys.modules["torch"]
        self.int64, self.float64 = torch.int64, torch.float64
        self.coordinate_types = torch.int64, torch.int32
        self.export = torch.utils.dlpack.to_dlpack
        self._forward_ad = torch.autograd.forward_ad
        self._is_jit_tracing = torch._C._is_tracing
        self._is_transformed = torch._C._are_functorch_transforms_active
        self._count_dispatch_modes = torch._C._len_torch_dispatch_stack
        self._has_function_mode = torch._C._is_torch_function_mode_enabled
        names = {
            "b": ["bool"],
            "i": ["int8", "int16", "int32", "int64"],
            "u": ["uint8", "uint16", "uint32", "uint64"],
            "f": ["float16", "bfloat16", "float32", "float64"],
            "c": ["complex64", "complex128"],
        }
        self._kinds = {getattr(torch, name): kind for kind in names for name in names[kind]}

    def check_eager(self, label: str) -> None:
        """A tracer would see that a result is allocated, but not that it is written."""
        has_mode = self._count_dispatch_modes() or self._has_function_mode()
        if self._is_jit_tracing() or (has_mode and self._has_tracing_mode()):
            raise RuntimeError(f"{label} is being traced, but {NO_TRACING}")
        if self._is_transformed():
            raise RuntimeError(f"{label} is under torch.func, which kograd does not support")

    def check_no_tangent(self, array: Array, label: str) -> None:
        forward_ad = self._forward_ad
        if forward_ad._current_level >= 0 and forward_ad.unpack_dual(array).tangent is not None:
            raise RuntimeError(f"{label} has a tangent, but kograd has no forward mode")

    def _has_tracing_mode(self) -> bool:
        """Other modes, such as a default device or a count of FLOPs, do no harm."""
        core = self._torch._C
        keys = core._TorchDispatchModeKey.__members__.values()
        is_pre_dispatch: bool = core._dispatch_tls_is_dispatch_key_included(
            core.DispatchKey.PreDispatch
        )
        return is_pre_dispatch or any(core._get_dispatch_mode(key) is not None for key in keys)

    def adopt(self, array: Array, label: str) -> Array:
        if self._forward_ad._current_level >= 0:  # Only then can there be a tangent.
            self.check_no_tangent(array, label)
        if array.requires_grad and self._torch.is_grad_enabled():
            raise TypeError(
                f"{label} requires grad, but would get none; detach it, or pass it to kograd.torch "
                "as a tensor that has a gradient there"
            )
        if array.dtype not in self._kinds:
            self.check_numbers(array.dtype, label)
        if array.layout is not self._torch.strided or array.is_nested:
            raise TypeError(f"{label} is sparse or nested, but kograd takes dense tensors")
        if not (array.is_cuda or array.is_cpu):
            raise ValueError(f"{label} is on {array.device}, which is neither the CPU nor CUDA")
        return array.resolve_conj().resolve_neg() if array.is_conj() or array.is_neg() else array

    def empty(self, like: Array, shape: Shape, dtype: DType | None) -> Array:
        # PyTorch reads `size` faster as a keyword.
        return self._in_large_pages(like.new_empty(size=shape, dtype=dtype))

    def empty_like(self, like: Array) -> Array:
        return self._in_large_pages(self._torch.empty_like(like))

    @staticmethod
    def _in_large_pages(array: Array) -> Array:
        if array.nbytes >= _LARGE_RESULT_BYTES and array.is_cpu:
            _native.prefer_large_pages(array.data_ptr(), array.nbytes)
        return array

    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        return self._torch.from_numpy(values.copy()).to(like.device, dtype)

    def kind(self, dtype: DType) -> str:
        return self._kinds.get(dtype, "?")

    def stream(self, like: Array) -> int:
        # torch.cuda.current_stream would take longer than all the rest of a call.
        return self._torch._C._cuda_getCurrentRawStream(like.get_device()) if like.is_cuda else 0

    def to_int64(self, array: Array) -> Array:
        return array.to(self.int64)

    def with_rows_packed(self, array: Array) -> Array:
        copies = array.is_cuda and _lies_across(array.shape, array.stride())
        return array.contiguous() if copies else array

    def mark_written(self, array: Array) -> None:
        if not array.is_inference():
            self._torch.autograd.graph.increment_version(array)


class CuPy(Library):
    name = "CuPy"

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def adopt(self, array: Array, label: str) -> Array:
        if array.dtype not in _PLAIN_TYPES:
            self.check_numbers(array.dtype, label)
        return array

    def export(self, array: Array) -> object:
        # Not through DLPack, where CuPy divides a negative stride as an unsigned number.
        memory = array.data
        return describe(array, memory.ptr, DLPACK_CUDA, memory.device_id)

    def empty(self, like: Array, shape: Shape, dtype: DType | None) -> Array:
        return self._cupy.ndarray(shape, like.dtype if dtype is None else dtype)

    def empty_like(self, like: Array) -> Array:
        if like.flags.c_contiguous:
            return self._cupy.ndarray(like.shape, like.dtype)
        return self._cupy.empty_like(like)

    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        return self._cupy.asarray(np.asarray(values, dtype))

    def with_rows_packed(self, array: Array) -> Array:
        return array.copy(order="C") if _lies_across(array.shape, array.strides) else array

    def stream(self, like: Array) -> int:
        address: int = self._cupy.cuda.get_current_stream().ptr
        return address


NUMPY = NumPy()


@lru_cache
def torch_library() -> Torch:
    return Torch()


@lru_cache
def _cupy_library() -> CuPy:
    return CuPy()


@lru_cache
def _library_of_type(kind: type[Any]) -> Library | None:
    if issubclass(kind, np.ndarray):
        return NUMPY
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and issubclass(kind, torch.Tensor):
        if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(
                f"kograd: a {kind.__name__} is a tensor with rules of its own, whose elements "
                f"kograd cannot read; if it comes from tracing, {NO_TRACING}"
            )
        return torch_library()
    if cupy is not None and issubclass(kind, cupy.ndarray):
        return _cupy_library()
    return None


def library_of(value: object) -> Library | None:
    """The library of which `value` is an array, if there is one."""
    kind: Any = type(value)  # mypy does not know that a class is hashable.
    return _library_of_type(kind)
