"""The peers' inputs: the distributions of data.hpp, drawn by NumPy."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .libraries import Array, Library

# Each slot starts this much further into the one draw of uniform numbers.
SLOT_OFFSET = 1009


class Inputs:
    """Keeps its draws and their uploads: a large one takes longer than the calls on it."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._draws: dict[Hashable, NDArray[Any]] = {}
        self._uploads: dict[Hashable, Array] = {}

    def _draw(self, key: Hashable, count: int, draw: Callable[[int], NDArray[Any]]) -> NDArray[Any]:
        if key not in self._draws or len(self._draws[key]) < count:
            self._draws[key] = draw(count + 4 * SLOT_OFFSET)
        return self._draws[key][:count]

    def _upload(
        self, library: Library, key: Hashable, shape: Sequence[int], make: Callable[[int], Array]
    ) -> Array:
        count = math.prod(shape)
        key = (library.module, key, count)
        if key not in self._uploads:
            # On a host, tensors that shared memory would share the cache too.
            flat = make(count)
            self._uploads[key] = library.upload(flat if library.on_gpu else flat.copy())
        return self._uploads[key].reshape(tuple(shape))

    def normal(self, count: int) -> NDArray[Any]:
        return self._draw("normal", count, lambda n: self._random.standard_normal(n, np.float32))

    def uniform(self, count: int, slot: int = 0) -> NDArray[Any]:
        """In (-1, 1), and never 0."""

        def draw(count: int) -> NDArray[Any]:
            numbers = self._random.random(count, np.float32)
            numbers *= 2
            numbers -= 1 - 2**-24
            return numbers

        return self._draw("uniform", count + slot * SLOT_OFFSET, draw)[slot * SLOT_OFFSET :]

    def numbers(self, library: Library, slot: int, shape: Sequence[int], dtype: str) -> Array:
        """The tensors of one call need different slots."""
        kind = np.dtype(dtype)
        part = np.finfo(kind).dtype

        def make(count: int) -> NDArray[Any]:
            parts = self.uniform(count * kind.itemsize // part.itemsize, slot)
            return parts.astype(part, copy=False).view(kind)

        return self._upload(library, ("numbers", slot, dtype), shape, make)

    def indices(self, library: Library, slot: int, shape: Sequence[int], extent: int) -> Array:
        key = ("indices", slot, extent)

        def make(count: int) -> NDArray[Any]:
            return self._draw(key, count, lambda n: self._random.integers(extent, size=n))

        return self._upload(library, key, shape, make)

    def mask(self, library: Library, shape: Sequence[int]) -> Array:
        """Exactly half is set, rounded down."""

        def make(count: int) -> NDArray[Any]:
            half = self.uniform(count // 2, slot=3) < 0
            return np.concatenate([half, ~half, np.zeros(count % 2, bool)])

        return self._upload(library, "mask", shape, make)
