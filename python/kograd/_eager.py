"""Keeps torch.compile out of kograd, so that a call breaks the graph and then runs as usual."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_REASON = "kograd's operators cannot be part of a graph"


def eager(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """`torch.compiler.disable`, put off until the program has loaded the compiler itself."""
    modules = sys.modules
    disabled: Callable[_Parameters, _Result] | None = None

    @wraps(function)
    def call(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        nonlocal disabled
        if "torch._dynamo" not in modules:
            return function(*arguments, **keywords)
        torch = modules["torch"]
        if torch.compiler.is_dynamo_compiling():
            torch._dynamo.skip_frame()  # All operators share this code, but not its closure.
        if disabled is None:
            disabled = torch.compiler.disable(function)
        return disabled(*arguments, **keywords)

    # With these marks the compiler breaks its graph at the call, without looking inside.
    vars(call).update(_torchdynamo_disable=True, _torchdynamo_disable_msg=_REASON)
    return call
