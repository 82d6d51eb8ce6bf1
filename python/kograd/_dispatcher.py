"""Registers every operator and its gradient as `torch.ops.kograd`, and calls them there."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function

from kograd._autograd import as_tensor, check_constants, record
from kograd._batching import run_batched
from kograd._entry import eager
from kograd._libraries import Array, Input, Inputs, Library
from kograd._literals import INT64_MAX
from kograd._operator import OPERATORS, Kernel
from kograd._torch_library import TORCH, FakeTorch, check_storage

Returned: TypeAlias = Any  # A tensor, or a tuple or a list of them, as the schema says
BatchInfo: TypeAlias = Any  # What vmap tells a rule, such as the size of the batch

_LIBRARY = torch.library.Library("kograd", "DEF")
_FAKE = FakeTorch()


def _on_host(values: Input, like: Tensor) -> Tensor:
    """A number or a list of floats, in a type that holds it exactly. The kernel converts it."""
    if isinstance(values, complex):
        dtype = torch.complex128
    elif isinstance(values, (int, torch.SymInt)):
        is_huge = TORCH.kind(like.dtype) in "fc" and abs(values) > INT64_MAX
        dtype = torch.float64 if is_huge else torch.int64
    else:
        dtype = torch.float64
    return torch.tensor(values, dtype=dtype, device="cpu")


def _as_argument(item: Input, like: Tensor) -> Tensor | None:
    if item is None or isinstance(item, Tensor):
        return item
    if isinstance(item, np.ndarray):
        return torch.from_numpy(item)
    if isinstance(item, (int, float, complex, list, torch.SymInt, torch.SymFloat)):
        return _on_host(item, like)
    return as_tensor(item, like)


def _is_variadic(kernel: Kernel[Any]) -> bool:
    return "[]" in kernel.inputs[-1]


def _read_inputs(kernel: Kernel[Any], arguments: Sequence[Any]) -> list[Any]:
    *fixed, last = arguments[: len(kernel.inputs)]
    return [*fixed, *last] if _is_variadic(kernel) else [*fixed, last]


def _read(kernel: Kernel[Any], arguments: Sequence[Any]) -> tuple[list[Any], Any]:
    """The inputs and the settings, from the arguments of PyTorch's schema."""
    return _read_inputs(kernel, arguments), kernel.unflatten(arguments[len(kernel.inputs) :])


def _read_results(kernel: Kernel[Any], settings: object, returned: Returned) -> list[Array]:
    results = [returned] if isinstance(returned, Tensor) else list(returned)
    if isinstance(settings, tuple):  # Those of a gradient end with what is wanted.
        return [
            results[place] if is_wanted else None for place, is_wanted in enumerate(settings[1])
        ]
    return results


def _as_returned(kernel: Kernel[Any], results: Inputs) -> Returned:
    if kernel.returns == "Tensor[]":
        return list(results)
    return tuple(results) if len(results) > 1 else results[0]


def _filled(results: Inputs, like: Tensor) -> list[Tensor]:
    """An operator cannot return None, so a gradient that is not wanted is an empty tensor."""
    return [like.new_empty(0) if result is None else result for result in results]


def dispatch(kernel: Kernel[Any], inputs: Inputs, settings: object) -> list[Array]:
    """`Library.run`, through PyTorch's dispatcher."""
    for item in inputs:
        if isinstance(item, Tensor):
            check_storage(item, f"kograd::{kernel.name}: an array")
    arguments: list[Any] = [_as_argument(item, inputs[0]) for item in inputs]
    if _is_variadic(kernel):
        last = len(kernel.inputs) - 1
        arguments = [*arguments[:last], arguments[last:]]
    operator = getattr(torch.ops.kograd, kernel.name).default
    return _read_results(kernel, settings, operator(*arguments, *kernel.flatten(settings)))


@eager
def _run(kernel: Kernel[Any], *arguments: object) -> Returned:
    inputs, settings = _read(kernel, arguments)
    return _as_returned(kernel, _filled(Library.run(TORCH, kernel, inputs, settings), inputs[0]))


def _run_fake(kernel: Kernel[Any], *arguments: object) -> Returned:
    inputs, settings = _read(kernel, arguments)
    device = inputs[0].device
    # One meta tensor among real ones leads here too, and the results would stay unwritten.
    for tensor in inputs:
        if tensor is not None and tensor.device != device and tensor.device.type != "cpu":
            raise ValueError(
                f"kograd::{kernel.name}: one tensor is on {device}, but another on {tensor.device}"
            )
    return _as_returned(kernel, _filled(kernel.allocate_fake(_FAKE, inputs, settings), inputs[0]))


@eager
def _run_recorded(kernel: Kernel[Any], keys: torch.DispatchKeySet, *arguments: object) -> Returned:
    """Goes on below autograd as `torch.library.register_autograd` does, and records the call."""
    inputs, settings = _read(kernel, arguments)
    check_constants(kernel, inputs)
    operator = getattr(torch.ops.kograd, kernel.name).default
    with torch._C._AutoDispatchBelowAutograd():
        returned = operator.redispatch(keys & torch._C._after_autograd_keyset, *arguments)
    with enable_single_level_autograd_function():
        recorded = record(kernel, inputs, settings, _read_results(kernel, settings, returned))
    plain = [returned] if isinstance(returned, Tensor) else returned
    pairs = zip(recorded, plain, strict=True)
    return _as_returned(kernel, [empty if result is None else result for result, empty in pairs])


@eager
def _run_batched(
    kernel: Kernel[Any], info: BatchInfo, axes: Sequence[Any], *arguments: object
) -> Returned:
    inputs, settings = _read(kernel, arguments)
    results = run_batched(kernel, inputs, _read_inputs(kernel, axes), settings, info.batch_size)
    result_axes = [None if result is None else 0 for result in results]
    return _as_returned(kernel, _filled(results, inputs[0])), _as_returned(kernel, result_axes)


def _refuse_old_vmap(name: str, *_: object) -> None:
    raise RuntimeError(
        f"{name} has a list of operands, which PyTorch cannot batch under is_grads_batched or "
        "vectorize; use jacrev, jacfwd or vmap of torch.func"
    )


def _register(kernel: Kernel[Any]) -> None:
    # A call may wait for its check of an index, which a CUDA graph cannot capture.
    tags = [torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides, torch.Tag.cudagraph_unsafe]
    if kernel.has_data_dependent_shape:
        tags.append(torch.Tag.dynamic_output_shape)
    parameters = ", ".join([*kernel.inputs, *kernel.schema_of_settings()])
    _LIBRARY.define(f"{kernel.name}({parameters}) -> {kernel.returns}", tags=tags)
    for device in "CPU", "CUDA":
        _LIBRARY.impl(kernel.name, partial(_run, kernel), device)
    _LIBRARY.impl(kernel.name, partial(_run_recorded, kernel), "Autograd", with_keyset=True)
    name = f"kograd::{kernel.name}"
    torch.library.register_fake(name, partial(_run_fake, kernel), lib=_LIBRARY)
    torch.library.register_vmap(name, partial(_run_batched, kernel), lib=_LIBRARY)


for _operator in OPERATORS:
    for _kernel in _operator, _operator.gradient:
        _register(_kernel)
        if _operator.operand_count is None:
            _LIBRARY.impl(
                _kernel.name, partial(_refuse_old_vmap, f"kograd::{_kernel.name}"), "Batched"
            )
