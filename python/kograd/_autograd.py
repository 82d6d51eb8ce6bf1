"""Enters one call of an operator into PyTorch's graph."""

import copy
from collections.abc import Callable, Sequence
from types import EllipsisType, NoneType
from typing import Any, TypeAlias

import numpy as np
import torch

from kograd._eager import eager
from kograd._foreign import NUMBERS, contents_of
from kograd._libraries import Array, ArrayLike, library_of, torch_library

Context: TypeAlias = Any  # PyTorch's FunctionCtx, which takes any attribute
# From the gradient of the first result, which operands want theirs, and the saved tensors.
Backward: TypeAlias = Callable[..., Sequence[Any]]
# Returns the results, what to save, and the function for the gradients of the operands.
Forward: TypeAlias = Callable[[], tuple[Sequence[Any], Sequence[Any], Backward]]

_IMMUTABLE = (NoneType, *NUMBERS, str, range, EllipsisType)


def is_recorded(*operands: ArrayLike) -> bool:
    """Whether autograd will ask for a gradient of one of `operands`."""
    return torch.is_grad_enabled() and any(
        isinstance(operand, torch.Tensor) and operand.requires_grad for operand in operands
    )


def stand_in(operand: ArrayLike) -> Array:
    """For an operand whose values the gradient does not read: its shape, without its memory."""
    if isinstance(operand, torch.Tensor):
        return operand.new_empty(()).expand(operand.shape)
    return operand


def _check_operands(label: str, *operands: ArrayLike) -> None:
    """Inside a Function both modes of autograd are off, so an operator would miss these faults."""
    library = torch_library()
    library.check_eager(label)
    for operand in operands:
        if isinstance(operand, torch.Tensor):
            library.check_no_tangent(operand, label)
        elif isinstance(operand, list | tuple):
            contents_of(operand, label)


class _Operator(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Context, forward: Forward, *operands: ArrayLike) -> tuple[Any, ...]:
        results, saved, ctx.differentiate = forward()
        # PyTorch notices a saved tensor that changes. Lists and NumPy arrays are copied instead.
        are_tensors = [isinstance(item, torch.Tensor) for item in saved]
        ctx.others = [
            None if is_tensor else frozen(item)
            for item, is_tensor in zip(saved, are_tensors, strict=True)
        ]
        ctx.save_for_backward(
            *[
                item if is_tensor else None
                for item, is_tensor in zip(saved, are_tensors, strict=True)
            ]
        )
        ctx.mark_non_differentiable(*results[1:])
        ctx.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    @eager
    def backward(ctx: Context, out_grad: Array, *_: object) -> tuple[Any, ...]:
        if out_grad is None:
            return (None,) * len(ctx.needs_input_grad)
        label = "kograd.torch: the gradient of a result"
        _check_operands(label, out_grad)
        if torch._C._functorch.is_legacy_batchedtensor(out_grad):
            raise RuntimeError(f"{label} is batched by vmap, which kograd does not support")
        saved = [
            other if tensor is None else tensor
            for tensor, other in zip(ctx.saved_tensors, ctx.others, strict=True)
        ]
        wanted = ctx.needs_input_grad[1:]
        if not is_recorded(out_grad, *saved):
            return None, *ctx.differentiate(out_grad, wanted, *saved)
        return None, *_Gradient.apply(ctx.differentiate, wanted, out_grad, *saved)


class _Gradient(torch.autograd.Function):
    """A gradient inside a graph, which refuses a second derivative instead of making it 0."""

    @staticmethod
    def forward(
        ctx: Context,
        differentiate: Backward,
        wanted: Sequence[bool],
        out_grad: Array,
        *saved: ArrayLike,
    ) -> tuple[Any, ...]:
        return tuple(differentiate(out_grad, wanted, *saved))

    @staticmethod
    def backward(ctx: Context, *_: object) -> tuple[Any, ...]:
        raise RuntimeError("kograd.torch has first derivatives only")


def frozen(item: ArrayLike) -> ArrayLike:
    """A copy of an argument for the backward pass, out of reach of the caller's later changes."""
    if issubclass(type(item), _IMMUTABLE):
        return item
    if isinstance(item, tuple):
        return tuple(map(frozen, item))
    if isinstance(item, list):
        return list(map(frozen, item))
    if isinstance(item, slice):
        return slice(*frozen((item.start, item.stop, item.step)))
    if isinstance(item, torch.Tensor):
        return item.detach().clone()
    # deepcopy fails on some of these, such as a variable of a netCDF file.
    is_foreign = library_of(item) is None and (
        hasattr(item, "__array__") or hasattr(item, "__dlpack__") or isinstance(item, memoryview)
    )
    return np.asarray(item).copy() if is_foreign else copy.deepcopy(item)


def record(op: str, forward: Forward, *operands: ArrayLike) -> tuple[Any, ...]:
    """Run `forward`, whose first result depends on `operands` and whose others are integers."""
    _check_operands(f"kograd::{op}: an operand", *operands)
    results: tuple[Any, ...] = _Operator.apply(forward, *operands)
    return results
