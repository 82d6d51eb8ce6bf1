"""Prints the microseconds that a call on a few elements takes, for each library that is installed.

On a GPU this is the time until the call returns, which for a put or a take includes the wait for
its index check. With autograd it is that of the call and its backward pass, beside PyTorch's own.
"""

import importlib
import importlib.util
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import kograd
import numpy as np

Convert = Callable[[Any], Any]
Calls = dict[str, Callable[[], Any]]


def libraries() -> dict[str, Convert]:
    found: dict[str, Convert] = {"NumPy": np.asarray}
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        found["PyTorch"] = torch.from_numpy
        if torch.cuda.is_available():
            found["PyTorch CUDA"] = lambda array: torch.from_numpy(array).cuda()
    if importlib.util.find_spec("cupy"):
        found["CuPy"] = importlib.import_module("cupy").asarray
    return found


def operands(convert: Convert) -> tuple[Any, Any]:
    return convert(np.ones((2, 4), np.float32)), convert(np.zeros((2, 4), np.int64))


def calls(convert: Convert, requires_grad: bool = False) -> Calls:
    x, index = operands(convert)
    rows, module = index[0], kograd
    if requires_grad:
        x, module = x.requires_grad_(), importlib.import_module("kograd.torch")
    return {
        "median": lambda: module.median(x, 1),
        "kron": lambda: module.kron(x, x),
        "take_along_axis": lambda: module.take_along_axis(x, index, 1),
        "put_along_axis": lambda: module.put_along_axis(x, index, x, 1, "add"),
        "index_get": lambda: module.index_get(x, rows),
        "index_put": lambda: module.index_put(x, rows, 1.0),
    }


def calls_of_pytorch(convert: Convert) -> Calls:
    x, index = operands(convert)
    x, rows, one = x.requires_grad_(), index[0], x.new_ones(())
    return {
        "median": lambda: x.median(1)[0],
        "kron": lambda: x.kron(x),
        "take_along_axis": lambda: x.gather(1, index),
        "put_along_axis": lambda: x.scatter_add(1, index, x),
        "index_get": lambda: x[rows],
        "index_put": lambda: x.index_put((rows,), one),
    }


def with_backward(forward: Calls) -> Calls:
    def both(call: Callable[[], Any], out_grad: object) -> None:
        call().backward(out_grad)

    return {name: partial(both, call, call().detach()) for name, call in forward.items()}


def main() -> None:
    rows: dict[str, Calls] = {}
    for library, convert in libraries().items():
        rows[library] = calls(convert)
        if library.startswith("PyTorch"):
            rows[f"{library} with autograd"] = with_backward(calls(convert, requires_grad=True))
            rows[f"{library}, its own with autograd"] = with_backward(calls_of_pytorch(convert))
    # The calls take turns, so that a busy moment of the machine does not fall on one of them.
    times = {title: dict.fromkeys(row, float("inf")) for title, row in rows.items()}
    for _ in range(100):
        for title, row in rows.items():
            for name, call in row.items():
                times[title][name] = min(times[title][name], timeit.timeit(call, number=30) / 30)
    for title, best in times.items():
        print(f"{title}:", ", ".join(f"{name} {time * 1e6:.1f}" for name, time in best.items()))


if __name__ == "__main__":
    main()
