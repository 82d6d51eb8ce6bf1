"""PyTorch as a library of arrays, and the choice between a direct call and its dispatcher.

The dispatcher takes several times as long as a short call, so plain tensors go past it while
nothing traces or transforms the program. PyTorch has no public way to ask that last question.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.nn import Parameter
from torch.overrides import has_torch_function_unary

from kograd import _native
from kograd._autograd import record
from kograd._libraries import Array, DType, Inputs, Library, Shape, lies_across
from kograd._operator import Kernel, Operator

# From this size NumPy asks for large pages. PyTorch does not, so kograd does it for its results.
_LARGE_RESULT_BYTES = 4 << 20

_NAMES_OF_KINDS = {
    "b": ["bool"],
    "i": ["int8", "int16", "int32", "int64"],
    "u": ["uint8", "uint16", "uint32", "uint64"],
    "f": ["float16", "bfloat16", "float32", "float64"],
    "c": ["complex64", "complex128"],
}
_KINDS = {getattr(torch, name): kind for kind, names in _NAMES_OF_KINDS.items() for name in names}
_WIDEST_BYTES = 16

_is_transformed = torch._C._are_functorch_transforms_active
_count_dispatch_modes = torch._C._len_torch_dispatch_stack
_is_jit_tracing = torch._C._is_tracing


def _is_traced() -> bool:
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    return get_proxy_mode() is not None


def _needs_record(inputs: Inputs) -> bool | None:
    """Whether autograd may follow a direct call, or None if the call must be dispatched.

    Short calls spend much of their time here, so this calls no other function of Python.
    """
    if is_dynamo_compiling() or _is_transformed() or _count_dispatch_modes():
        return None
    if _is_jit_tracing():  # It cannot record the lists of tensors that some operators take.
        raise RuntimeError("kograd does not support torch.jit.trace; use torch.export")
    # Of the modes that see functions, only a tracer matters. A default device is such a mode too.
    if has_torch_function_unary(inputs[0]) and _is_traced():
        return None
    requires_grad = False
    for item in inputs:
        kind = type(item)
        if kind is Tensor or kind is Parameter:
            try:
                # The elements of a meta tensor or a lazy zero are counted from the address 0.
                if item.data_ptr() <= _WIDEST_BYTES * item.storage_offset():
                    return None
            except RuntimeError:  # A sparse tensor and a wrapper of torch.func have no address.
                return None
            if item.is_neg() or item.is_conj():
                return None
            requires_grad = requires_grad or item.requires_grad
        elif item is not None and issubclass(kind, Tensor):
            return None
    # Looking for a tangent takes long, and there can be one only inside a dual level.
    has_level: bool = forward_ad._current_level >= 0
    return True if requires_grad and torch.is_grad_enabled() else has_level


def check_storage(tensor: Tensor, label: str) -> None:
    """A direct call needs no such check: the native module refuses the device of a dense tensor."""
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError(f"{label} is sparse or nested, but kograd takes dense tensors")
    if not (tensor.is_cuda or tensor.is_cpu or tensor.is_meta):
        raise ValueError(f"{label} is on {tensor.device}, which is neither the CPU nor CUDA")


def _in_large_pages(tensor: Tensor) -> Tensor:
    if tensor.is_cpu:
        _native.prefer_large_pages(tensor.data_ptr(), tensor.nbytes)
    return tensor


class Torch(Library):
    name = "PyTorch"
    module = torch
    int32, int64, float64 = torch.int32, torch.int64, torch.float64
    coordinate_types = int64, int32
    tensor_type = Tensor

    def run(self, kernel: Kernel[Any], inputs: Inputs, settings: object) -> list[Array]:
        needs_record = _needs_record(inputs)
        if needs_record is None:
            from kograd._dispatcher import dispatch  # The first import registers the operators.

            return dispatch(kernel, inputs, settings)
        results = kernel.allocate(self, inputs, settings)
        kernel.launch(self, self.stream(inputs[0]), inputs, settings, results)
        return record(kernel, inputs, settings, results) if needs_record else results

    def run_into(self, put: Operator[Any], inputs: Inputs, settings: object, out: Array) -> None:
        if _needs_record([*inputs, out]) is False:
            super().run_into(put, inputs, settings, out)
            if not out.is_inference():
                torch.autograd.graph.increment_version(out)
            return
        # Autograd and the tracers follow a copy into `out`, even where that is a view. What the
        # gradient reads may share its memory, and must stay as it is now.
        inputs, saved = list(inputs), put.saved(inputs, settings)
        for place in range(put.operand_count or len(inputs)):
            if isinstance(saved[place], Tensor):
                inputs[place] = inputs[place].clone()
        self.store(self.run(put, inputs, settings)[0], out, f"kograd::{put.name}: out")

    def adopt(self, array: Array, label: str) -> Array:
        if array.dtype not in _KINDS or array.is_nested:
            self.check_numbers(array.dtype, label)
            check_storage(array, label)
        return array

    def is_compiling(self) -> bool:
        return bool(is_dynamo_compiling())

    def is_recorded(self, array: Array) -> bool:
        return bool(array.requires_grad and torch.is_grad_enabled())

    def is_opaque(self, array: Array) -> bool:
        return _needs_record([array]) is None

    def readable(self, array: Array, label: str) -> Array:
        is_opaque = self.is_opaque(array)
        array = array.clone() if is_opaque else array  # A copy is never lazy.
        if type(array).__torch_dispatch__ is not Tensor.__torch_dispatch__:
            raise TypeError(
                f"{label} is a {type(array).__name__}, a tensor with rules of its own, whose "
                "elements kograd cannot read"
            )
        check_storage(self.adopt(array, label), label)
        if array.is_meta:
            raise ValueError(f"{label} is on the device meta, but kograd must read its values")
        if _is_transformed() or (is_opaque and _is_traced()):
            raise RuntimeError(
                f"{label} holds a tensor whose values kograd must read at once, which no tracer "
                "and no transform of torch.func can follow; stack a list of tensors into one, and "
                "build a plan beforehand"
            )
        if forward_ad.unpack_dual(array).tangent is not None:
            raise RuntimeError(f"{label} has a tangent, but takes no part in forward mode")
        if self.is_recorded(array):
            raise TypeError(
                f"{label} requires grad, but would get none; detach it, or stack a list of tensors "
                "into one"
            )
        return array

    def share(self, values: Array) -> Array:
        """A lasting tensor over a NumPy array, or the array itself while a mode would wrap that."""
        with torch.inference_mode(False):
            tensor = torch.from_numpy(values)
        return values if self.is_opaque(tensor) else tensor

    def empty(self, like: Array, shape: Shape, dtype: DType | None = None) -> Array:
        # PyTorch reads `size` faster as a keyword.
        array = like.new_empty(size=shape, dtype=dtype)
        return array if array.nbytes < _LARGE_RESULT_BYTES else _in_large_pages(array)

    def empty_like(self, like: Array) -> Array:
        array = torch.empty_like(like)
        return array if array.nbytes < _LARGE_RESULT_BYTES else _in_large_pages(array)

    def from_host(self, values: Array, like: Array, dtype: DType | None) -> Array:
        return torch.from_numpy(values.copy()).to(like.device, dtype)

    def kind(self, dtype: DType) -> str:
        return _KINDS.get(dtype, "?")

    def stream(self, like: Array) -> int:
        # torch.cuda.current_stream would take longer than all the rest of a call.
        return torch._C._cuda_getCurrentRawStream(like.get_device()) if like.is_cuda else 0

    def strides(self, array: Array) -> Shape:
        return tuple(array.stride())

    def is_packed(self, array: Array) -> bool:
        return bool(array.is_contiguous())

    def may_overlap(self, array: Array, other: Array) -> bool:
        one, two = array.untyped_storage(), other.untyped_storage()
        distance: int = two.data_ptr() - one.data_ptr()
        return bool(-two.nbytes() < distance < one.nbytes())

    def arange(self, like: Array, count: int, dtype: DType) -> Array:
        return torch.arange(count, dtype=dtype, device=like.device)

    def convert(self, array: Array, dtype: DType) -> Array:
        return array.to(dtype)

    def copy(self, array: Array) -> Array:
        return array.clone()

    def product_type(self, like: Array, dtype: DType) -> DType:
        # Autocast makes 16-bit floats unasked, and kron_apply has no kernels for them.
        is_narrow = dtype in (torch.float16, torch.bfloat16) and not like.is_meta
        return torch.float32 if is_narrow and torch.is_autocast_enabled(like.device.type) else dtype

    def with_rows_packed(self, array: Array) -> Array:
        copies = array.is_cuda and lies_across(array.shape, array.stride())
        return array.contiguous() if copies else array

    def store(self, array: Array, out: Array, label: str) -> None:
        if out.device != array.device:
            raise ValueError(f"{label} is on {out.device}, but x is on {array.device}")
        out.copy_(array)


class FakeTorch(Torch):
    """Allocates for tensors that have no memory, and whose size may be symbolic."""

    def empty(self, like: Array, shape: Shape, dtype: DType | None = None) -> Array:
        return like.new_empty(shape, dtype=dtype)

    def empty_like(self, like: Array) -> Array:
        return torch.empty_like(like)


TORCH = Torch()
_native.add_array_type(
    Tensor, getattr(Tensor, "__dlpack_c_exchange_api__", None), False, torch.utils.dlpack.to_dlpack
)
