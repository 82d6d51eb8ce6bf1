"""Decides what torch.compile does when it meets a function of kograd.

Neither decorator loads the compiler, which takes seconds. Each waits until the program has.
"""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def _guarded(
    function: Callable[_Parameters, _Result], place_of_x: int | None
) -> Callable[_Parameters, _Result]:
    modules = sys.modules
    disabled: Callable[_Parameters, _Result] | None = None

    def call(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        nonlocal disabled
        if "torch._dynamo" not in modules:
            return function(*arguments, **keywords)
        compiler = modules["torch"].compiler
        if compiler.is_dynamo_compiling():
            from kograd import _compiler

            if place_of_x is not None and _compiler.is_traceable(place_of_x, arguments, keywords):
                return function(*arguments, **keywords)
            return _compiler.run_eagerly(function, arguments, keywords)
        if disabled is None:
            disabled = compiler.disable(function)
        return disabled(*arguments, **keywords)

    # The compiler keeps few graphs for one code object, so the functions must not share theirs.
    call.__code__ = call.__code__.replace(co_name=function.__name__)
    return wraps(function)(call)


def traceable(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """The compiler follows a call whose `x` is a tensor, and breaks its graph at any other."""
    return _guarded(function, list(inspect.signature(function).parameters).index("x"))


def eager(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """The compiler breaks its graph at every call."""
    return _guarded(function, None)
