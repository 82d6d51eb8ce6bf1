"""Runs an operator or its gradient under vmap, by the operator's rule or else in a loop."""

from collections.abc import Sequence
from typing import Any

import torch

from kograd._libraries import Array, Inputs
from kograd._operator import Backward, Gradient, Kernel, Operator, Wanted, with_batch
from kograd._torch_library import TORCH


def _fold_forward(
    operator: Operator[Any], inputs: Inputs, is_batched: Wanted, settings: object, size: int
) -> list[Array] | None:
    folded = operator.batch(inputs, is_batched, settings, size)
    if folded is None:
        return None
    results = TORCH.run(operator, folded.inputs, folded.settings)
    return [result.movedim(axis, 0) for result, axis in zip(results, folded.axes, strict=False)]


def _fold_gradient(
    gradient: Gradient[Any],
    inputs: Inputs,
    is_batched: Wanted,
    options: tuple[object, Wanted],
    size: int,
) -> list[Array] | None:
    settings, wanted = options
    first = gradient.first_operand
    # Each element of the batch has a gradient of its own, even for an operand that they share.
    must_vary = [*[True] * first, *wanted]
    inputs, is_batched = list(inputs), list(is_batched)
    for place, varies in enumerate(must_vary):
        if varies and inputs[place] is not None:
            inputs[place] = with_batch(inputs[place], is_batched[place], size)
            is_batched[place] = True
    folded = gradient.operator.batch(inputs[first:], is_batched[first:], settings, size)
    if folded is None:
        return None
    out_grad, *extras = [
        None if tensor is None else tensor.movedim(0, axis)
        for tensor, axis in zip(inputs[:first], [folded.axes[0], *folded.extra_axes], strict=True)
    ]
    found = gradient(TORCH, Backward(out_grad, extras, folded.inputs, folded.settings), wanted)
    return [
        None if part is None else part.movedim(folded.operand_axis, 0).reshape(operand.shape)
        for part, operand in zip(found, inputs[first:], strict=False)
    ]


def _loop(
    kernel: Kernel[Any], inputs: Inputs, is_batched: Wanted, settings: object, size: int
) -> list[Array]:
    if size == 0:
        raise ValueError(f"kograd::{kernel.name}: vmap over these arguments needs a batch above 0")
    columns = [
        tensor.unbind() if varies else [tensor] * size
        for tensor, varies in zip(inputs, is_batched, strict=True)
    ]
    found = [TORCH.run(kernel, each, settings) for each in zip(*columns, strict=True)]
    return [None if parts[0] is None else torch.stack(parts) for parts in zip(*found, strict=True)]


def run_batched(
    kernel: Kernel[Any], inputs: Inputs, axes: Sequence[int | None], settings: object, size: int
) -> list[Array]:
    """The results, with the batch as their first axis. The inputs have it at `axes`."""
    is_batched = [axis is not None for axis in axes]
    inputs = [
        tensor if axis is None else tensor.movedim(axis, 0)
        for tensor, axis in zip(inputs, axes, strict=True)
    ]
    fold: Any = _fold_gradient if isinstance(kernel, Gradient) else _fold_forward
    results: list[Array] | None = fold(kernel, inputs, is_batched, settings, size)
    return _loop(kernel, inputs, is_batched, settings, size) if results is None else results
