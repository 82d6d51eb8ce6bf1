"""Prints the microseconds that a call on a few elements takes, for each library that is installed.

On a GPU this is the time until the call returns, which for a put or a take includes the wait for
its index check.
"""

import importlib
import importlib.util
import timeit
from collections.abc import Callable
from typing import Any

import kograd
import numpy as np

Convert = Callable[[Any], Any]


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


def calls(convert: Convert) -> dict[str, Callable[[], object]]:
    x, index = convert(np.ones((2, 4), np.float32)), convert(np.zeros((2, 4), np.int64))
    rows = index[0]
    return {
        "median": lambda: kograd.median(x, 1),
        "kron": lambda: kograd.kron(x, x),
        "take_along_axis": lambda: kograd.take_along_axis(x, index, 1),
        "put_along_axis": lambda: kograd.put_along_axis(x, index, x, 1, "add"),
        "index_get": lambda: kograd.index_get(x, rows),
        "index_put": lambda: kograd.index_put(x, rows, 1.0),
    }


def main() -> None:
    for library, convert in libraries().items():
        times = {
            name: min(timeit.repeat(call, number=100, repeat=30)) / 100
            for name, call in calls(convert).items()
        }
        print(f"{library}:", ", ".join(f"{name} {time * 1e6:.1f}" for name, time in times.items()))


if __name__ == "__main__":
    main()
