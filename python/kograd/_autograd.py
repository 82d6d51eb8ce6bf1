"""Enters a call that has run into PyTorch's graph, for reverse and forward mode at any order.

An operator gives its gradient, its tangent and its curvature. The derivatives of the gradient
follow from those: it is linear in `out_grad`, with the tangent as its transpose, and it changes
with the operands by the curvature.

`torch.library.register_autograd` would drop tangents, and the `jvp` of a public `Function` drops
those of an enclosing `torch.func.jvp`. So this works as PyTorch's own operators do, on one level of
torch.func at a time, which takes the two private names that are imported here.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.autograd.forward_ad import _set_fwd_grad_enabled, unpack_dual
from torch.autograd.function import _SingleLevelFunction

from kograd._entry import eager
from kograd._libraries import Array, Input, Inputs, torch_library
from kograd._operator import Backward, Gradient, Kernel, Operator, Unread, shape_of, total

Context: TypeAlias = Any  # PyTorch's FunctionCtx, which takes any attribute


def as_tensor(item: Input, like: Tensor) -> Array:
    """An `Unread` as a tensor of its shape, with the memory of one element."""
    if type(item) is not Unread:
        return item
    return torch.zeros((), dtype=like.dtype, device=like.device).expand(item.shape)


def _save(ctx: Context, items: Inputs) -> None:
    """PyTorch keeps the tensors, so that it notices one that changes. Other items never change."""
    others, places, tensors = list(items), [], []
    for place, item in enumerate(items):
        if issubclass(type(item), Tensor):
            others[place] = None
            places.append(place)
            tensors.append(item)
    ctx.items, ctx.places = others, places
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)
    ctx.set_materialize_grads(False)


def _restore(ctx: Context) -> list[Any]:
    items: list[Any] = ctx.items.copy()
    for place, tensor in zip(ctx.places, ctx.saved_tensors, strict=True):
        items[place] = tensor
    return items


def _as_tensors(items: Inputs, directions: Inputs) -> list[Any]:
    like = next(direction for direction in directions if direction is not None)
    return [as_tensor(item, like) for item in items]


def _restore_primals(ctx: Context, tangents: Inputs) -> list[Any]:
    """The saved items without the tangents of this level, but with those of enclosing ones."""
    items = _restore(ctx)
    for place in ctx.places:
        if items[place].is_floating_point() or items[place].is_complex():
            items[place] = unpack_dual(items[place], level=0).primal
    return _as_tensors(items, tangents)


def _label_of_input(operator: Operator[Any], place: int) -> str:
    name = operator.inputs[min(place, len(operator.inputs) - 1)].split()[-1]
    return f"kograd::{operator.name}: {name}"


def check_constants(kernel: Kernel[Any], inputs: Inputs) -> None:
    """Refuse an input that is no operand, but for which autograd would ask for a gradient."""
    if isinstance(kernel, Gradient):
        return check_constants(kernel.operator, inputs[kernel.first_operand :])
    if isinstance(kernel, Operator) and torch.is_grad_enabled():
        for place in range(kernel.operand_count or len(inputs), len(inputs)):
            if inputs[place] is not None and inputs[place].requires_grad:
                label = _label_of_input(kernel, place)
                raise TypeError(f"{label} requires grad, but would get none; detach it")
    return None


def _of_operands(operator: Operator[Any], tangents: Inputs) -> Inputs:
    """The tangents of the operands, given those of all inputs."""
    count = operator.operand_count or len(tangents)
    for place in range(count, len(tangents)):
        if tangents[place] is not None:
            label = _label_of_input(operator, place)
            raise RuntimeError(f"{label} has a tangent, but takes no part in forward mode")
    return tangents[:count]


def _has_any(tensors: Inputs) -> bool:
    return any(tensor is not None for tensor in tensors)


def _with_extras(ctx: Context, items: Inputs) -> tuple[Inputs, Inputs]:
    """The inputs and the extras of an operator, from what its node saved."""
    inputs, integers = items[: ctx.input_count], items[ctx.input_count :]
    return inputs, ctx.operator.find_extras(torch_library(), inputs, ctx.settings, integers)


class _OperatorNode(_SingleLevelFunction):
    """The first argument of either node holds the kernel, its settings and its results."""

    @staticmethod
    def forward(ctx: Context, call: tuple[Operator[Any], Any, Inputs], *inputs: Input) -> Array:
        operator, settings, results = call
        ctx.operator, ctx.settings, ctx.input_count = operator, settings, len(inputs)
        _save(ctx, [*operator.saved(inputs, settings), *results[1:]])
        return results[0]

    @staticmethod
    @eager
    def backward(ctx: Context, out_grad: Array) -> tuple[Any, ...]:
        operator, needs = ctx.operator, ctx.needs_input_grad[1:]
        if out_grad is None:
            return (None,) * (1 + len(needs))
        inputs, extras = _with_extras(ctx, _restore(ctx))
        call, wanted = (
            Backward(out_grad, extras, inputs, ctx.settings),
            needs[: operator.operand_count],
        )
        gradients = operator.gradient(torch_library(), call, wanted)
        return None, *gradients, *[None] * (len(needs) - len(wanted))

    @staticmethod
    @eager
    def jvp(ctx: Context, _: None, *tangents: Array) -> Array:
        tangents_of_operands = _of_operands(ctx.operator, tangents)
        with _set_fwd_grad_enabled(True):
            inputs, extras = _with_extras(ctx, _restore_primals(ctx, tangents))
            return ctx.operator.tangent(
                torch_library(), inputs, ctx.settings, extras, tangents_of_operands
            )


class _GradientNode(_SingleLevelFunction):
    @staticmethod
    def forward(ctx: Context, call: tuple[Gradient[Any], Any, Inputs], *inputs: Input) -> Inputs:
        gradient, (settings, ctx.wanted), results = call
        ctx.gradient, ctx.settings = gradient, settings
        operator, first = gradient.operator, gradient.first_operand
        out_grad = inputs[0] if operator.is_curved(settings) else Unread(inputs[0].shape)
        _save(ctx, [out_grad, *inputs[1:first], *operator.saved(inputs[first:], settings)])
        return tuple(results)

    @staticmethod
    @eager
    def backward(ctx: Context, *directions: Array) -> tuple[Any, ...]:
        gradient, needs = ctx.gradient, ctx.needs_input_grad[1:]
        found: list[Array] = [None] * len(needs)
        if not _has_any(directions):
            return None, *found
        operator, library = gradient.operator, torch_library()
        call = gradient.split(_as_tensors(_restore(ctx), directions), ctx.settings)
        if needs[0]:
            found[0] = operator.tangent(
                library, call.inputs, call.settings, call.extras, directions
            )
        operands = slice(gradient.first_operand, gradient.first_operand + len(directions))
        if operator.is_curved(call.settings) and any(needs[operands]):
            found[operands] = operator.curvature(library, call, directions, needs[operands])
        return None, *found

    @staticmethod
    @eager
    def jvp(ctx: Context, _: None, *tangents: Array) -> tuple[Any, ...]:
        gradient, wanted, library = ctx.gradient, ctx.wanted, torch_library()
        operator = gradient.operator
        directions = _of_operands(operator, tangents[gradient.first_operand :])
        with _set_fwd_grad_enabled(True):
            call = gradient.split(_restore_primals(ctx, tangents), ctx.settings)
            terms = []
            if operator.is_curved(call.settings) and _has_any(directions):
                terms.append(operator.curvature(library, call, directions, wanted))
            if tangents[0] is not None:
                moved = Backward(tangents[0], call.extras, call.inputs, call.settings)
                terms.append(gradient(library, moved, wanted))
            found = [total([term[place] for term in terms]) for place in range(len(wanted))]
            # Each result must have a tangent as soon as any input has one.
            return tuple(
                call.out_grad.new_zeros(shape_of(operand)) if is_wanted and part is None else part
                for operand, is_wanted, part in zip(call.inputs, wanted, found, strict=False)
            )


@cache
def _node_of(kernel: Kernel[Any]) -> Callable[..., Array]:
    """A class for each kernel, so that a `grad_fn` has its name."""
    base = _GradientNode if isinstance(kernel, Gradient) else _OperatorNode
    node: Any = type(f"Kograd{kernel.name.title().replace('_', '')}", (base,), {})
    apply: Callable[..., Array] = node.apply
    return apply


def record(kernel: Kernel[Any], inputs: Inputs, settings: object, results: Inputs) -> list[Array]:
    """The `results` that `kernel` gave, with their derivatives."""
    recorded = _node_of(kernel)((kernel, settings, results), *inputs)
    return list(recorded) if type(recorded) is tuple else [recorded, *results[1:]]
