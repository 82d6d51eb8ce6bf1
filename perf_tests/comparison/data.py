"""The peers' inputs: the distributions of data.hpp, drawn by NumPy."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .results import Workload


class Inputs:
    """Makes inputs of up to `most_elements`, all from one draw: a large one takes seconds."""

    def __init__(self, most_elements: int) -> None:
        self._size = most_elements
        self._random = np.random.default_rng(0)

    @functools.cached_property
    def _normal(self) -> NDArray[np.float32]:
        return self._random.standard_normal(self._size, dtype=np.float32)

    @functools.cached_property
    def _uniform(self) -> NDArray[np.float32]:
        return self._random.random(self._size, dtype=np.float32)

    def make(self, workload: Workload) -> NDArray[Any]:
        count = math.prod(workload.shape)
        order: Any = "F" if workload.column_major else "C"
        x = self._normal[:count].reshape(workload.shape, order=order)
        if workload.data == "few_valued":
            x = np.rint(3 * x)
        elif workload.data == "all_equal":
            x = np.ones_like(x)
        elif workload.data == "sorted":
            row_shape = [n if axis in workload.axes else 1 for axis, n in enumerate(x.shape)]
            row = np.linspace(-4, 4, workload.row_length, dtype=np.float32)
            x = np.zeros_like(x) + row.reshape(row_shape)
        if workload.nan_share > 0:
            missing = self._uniform[:count].reshape(x.shape, order=order) < workload.nan_share
            x = np.where(missing, np.float32("nan"), x)
        if workload.dtype == "int8":
            x = np.rint(30 * x).clip(-128, 127)
        return np.asarray(x, dtype=workload.dtype, order=order)
