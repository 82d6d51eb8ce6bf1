"""The inputs that kograd and the peers share: the distributions of data.hpp."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .libraries import Array, Library

# Each slot starts this much further into the one draw of uniform numbers.
SLOT_OFFSET = 1009
# More than any one call has.
KEPT_TENSORS = 8
# As in data.hpp.
MESH_SIDE = 256


class Inputs:
    """NumPy draws the random numbers once, and the owner makes the tensors from them.

    It keeps the latest tensors, since making a large one takes longer than the calls on it.
    """

    def __init__(self, owner: Library) -> None:
        self.owner = owner
        self._random = np.random.default_rng(0)
        self._draws: dict[Hashable, Array] = {}
        self._tensors: dict[Hashable, Array] = {}

    def _draw(self, key: Hashable, count: int, draw: Callable[[int], NDArray[Any]]) -> Array:
        if key not in self._draws or len(self._draws[key]) < count:
            # With room for other slots, and for shapes that are nearly as large.
            self._draws[key] = self.owner.upload(draw(count + count // 64 + 8 * SLOT_OFFSET))
        return self._draws[key][:count]

    def share(
        self, library: Library, key: Hashable, shape: Sequence[int], make: Callable[[int], Array]
    ) -> Array:
        """The library's view of the owner's one vector `make(count)`, which `key` names."""
        count = math.prod(shape)
        flat = self._tensors.pop((key, count), None)
        if flat is None:
            self.owner.wait(flat := make(count))
        self._tensors[key, count] = flat
        if len(self._tensors) > KEPT_TENSORS:
            del self._tensors[next(iter(self._tensors))]
        return library.view(flat.reshape(tuple(shape)))

    def normal(self, count: int) -> Array:
        return self._draw("normal", count, lambda n: self._random.standard_normal(n, np.float32))

    def uniform(self, count: int, slot: int = 0) -> Array:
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

        def make(count: int) -> Array:
            parts = self.uniform(count * kind.itemsize // part.itemsize, slot)
            return self.owner.convert(parts, part.name).view(getattr(self.owner.xp, dtype))

        return self.share(library, ("numbers", slot, dtype), shape, make)

    def indices(self, library: Library, slot: int, shape: Sequence[int], extent: int) -> Array:
        key = ("indices", slot, extent)

        def make(count: int) -> Array:
            return self._draw(key, count, lambda n: self._random.integers(extent, size=n))

        return self.share(library, key, shape, make)

    def mesh_corners(self, library: Library, shape: Sequence[int]) -> Array:
        """The eight nodes of each hexahedron, cell after cell."""

        def number_nodes(extents: tuple[int, int, int]) -> NDArray[Any]:
            k, j, i = np.indices(extents).reshape(3, -1)
            return np.asarray((k * (MESH_SIDE + 1) + j) * (MESH_SIDE + 1) + i)

        def make(count: int) -> Array:
            cells = number_nodes((count // (8 * MESH_SIDE**2), MESH_SIDE, MESH_SIDE))
            return self.owner.upload(np.ravel(cells[:, None] + number_nodes((2, 2, 2))))

        return self.share(library, "mesh", shape, make)

    def missing(self, library: Library, shape: Sequence[int], share: float) -> Array:
        return self.share(library, share, shape, lambda count: self.draw_missing(count, share))

    def draw_missing(self, count: int, share: float) -> Array:
        return self.uniform(count) < 2 * share - 1

    def mask(self, library: Library, shape: Sequence[int]) -> Array:
        """Exactly half is set, rounded down."""

        def make(count: int) -> Array:
            half = self.uniform(count // 2, slot=3) < 0
            return self.owner.xp.concatenate([half, ~half, self.uniform(count % 2) > 1])

        return self.share(library, "mask", shape, make)
