"""What kograd needs only while torch.compile reads its functions.

The compiler runs an import instead of tracing it, so importing this also registers the operators.
"""

from collections.abc import Callable
from types import EllipsisType, NoneType
from typing import Any, TypeVar

import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

import kograd._dispatcher  # noqa: F401
from kograd._libraries import Array, ArrayLike, DType, torch_library
from kograd._literals import fitted
from kograd._plan import ScatterPlan

_Result = TypeVar("_Result")

_NUMBERS = (int, float, complex)
_TRACEABLE = (*_NUMBERS, torch.Tensor, ScatterPlan, str, slice, range, NoneType, EllipsisType)
_TORCH = torch_library()


def _holds_only(item: object, types: tuple[type, ...]) -> bool:
    if isinstance(item, (list, tuple)):
        return all(_holds_only(part, types) for part in item)
    return isinstance(item, types)


def is_traceable(place_of_x: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether `x` is a tensor, and no argument needs NumPy to be read."""
    x = arguments[place_of_x] if place_of_x < len(arguments) else keywords.get("x")
    return isinstance(x, torch.Tensor) and _holds_only([*arguments, *keywords.values()], _TRACEABLE)


def _run(
    function: Callable[..., _Result], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> _Result:
    return function(*arguments, **keywords)


run_eagerly: Callable[[Callable[..., _Result], tuple[Any, ...], dict[str, Any]], _Result] = (
    torch.compiler.disable(_run)
)


def _fitted_list(literal: ArrayLike, label: str, dtype: DType) -> ArrayLike:
    return fitted(literal, label, _TORCH.kind(dtype), dtype, None).tolist()


_fitted_constant = torch.compiler.assume_constant_result(_fitted_list)


def _specialized(literal: ArrayLike) -> ArrayLike:
    """The compiler may have made a variable of a number. This has it check the value instead."""
    if isinstance(literal, (list, tuple, range)):
        return tuple([_specialized(item) for item in literal])
    return literal if isinstance(literal, complex) else guard_scalar(literal)


def constant(literal: ArrayLike, label: str, like: Array) -> Array:
    """A literal as a tensor of the type of `like`. NumPy checks its numbers while compiling."""
    if _holds_only(literal, (*_NUMBERS, range)):
        values = _fitted_constant(_specialized(literal), label, like.dtype)
    else:
        values = run_eagerly(_fitted_list, (literal, label, like.dtype), {})
    return torch.tensor(values, dtype=like.dtype, device=like.device)
