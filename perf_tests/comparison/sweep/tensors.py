"""The tensors of one point, made by PyTorch where they are used."""

import functools
import math
from collections.abc import Callable, Hashable, Sequence

from ..inputs import SLOT_OFFSET, Inputs
from ..libraries import Array, Kograd, Library, PyTorch

LAYOUTS = ("right", "left", "padded", "stepped", "mixed")
INDICES = ("uniform", "equal", "sorted", "zipf", "permutation", "local", "spaced")
MASKS = ("half", "rare", "common", "runs")
# Scatters consecutive numbers over a range.
PRIME = 1_000_003
KEPT_PERMUTATIONS = 4
# Those of the numbers come first.
INDEX_SLOT, LOW_BITS_SLOT, MASK_SLOT, MISSING_SLOT = 30, 32, 34, 35


class Draws:
    """Random numbers that all points share, as drawing takes longer than the calls."""

    def __init__(self, owner: PyTorch) -> None:
        self.owner, self.torch = owner, owner.xp
        self.device = "cuda" if owner.on_gpu else "cpu"
        self.permutation = functools.lru_cache(KEPT_PERMUTATIONS)(
            functools.partial(self.torch.randperm, device=self.device)
        )
        self._pools: dict[str, Array] = {}

    def _take(self, name: str, shape: Sequence[int], slot: int) -> Array:
        first = slot * SLOT_OFFSET
        end = first + math.prod(shape)
        if name not in self._pools or len(self._pools[name]) < end:
            self.torch.manual_seed(len(name))
            self._pools[name] = getattr(self.torch, name)(2 * end, device=self.device)
        return self._pools[name][first:end].reshape(tuple(shape))

    def normal(self, shape: Sequence[int]) -> Array:
        return self._take("randn", shape, 0)

    def uniform(self, shape: Sequence[int], slot: int) -> Array:
        """In [0, 1)."""
        return self._take("rand", shape, slot)

    def positions(self, shape: Sequence[int], axes: Sequence[int]) -> Array:
        """Counts through `axes`, and broadcasts along the others."""
        extents = [n if axis in axes else 1 for axis, n in enumerate(shape)]
        return self.torch.arange(math.prod(extents), device=self.device).reshape(extents)


def lay_out(values: Array, dtype: object, layout: str) -> Array:
    """A copy. "padded" and "stepped" are [..., 1:-2] and [..., ::2] of a larger tensor."""
    if values.ndim == 0:
        return values.to(dtype, copy=True)
    *leading, last = values.shape
    if layout == "left":
        tensor = values.new_empty(values.shape[::-1], dtype=dtype)
        tensor = tensor.permute(*reversed(range(values.ndim)))
    elif layout == "padded":
        tensor = values.new_empty((*leading, last + 3), dtype=dtype)[..., 1:-2]
    elif layout == "stepped":
        tensor = values.new_empty((*leading, 2 * last), dtype=dtype)[..., ::2]
    else:
        tensor = values.new_empty(values.shape, dtype=dtype)
    return tensor.copy_(values)


class Tensors(Inputs):
    """All have one layout, but "mixed" is "left" for slot 0 of the numbers and else "right"."""

    def __init__(
        self,
        draws: Draws,
        layout: str,
        *,
        indices: str = "uniform",
        index_dtype: str = "int64",
        index_axis: int = 0,
        near_one: bool = False,
    ) -> None:
        super().__init__(draws.owner)
        self.draws, self._torch, self._layout = draws, draws.torch, layout
        self._indices, self._index_dtype, self._index_axis = indices, index_dtype, index_axis
        self._near_one = near_one
        self._made: dict[Hashable, Array] = {}

    def keep(self, library: Library, key: Hashable, dtype: str, make: Callable[[], Array]) -> Array:
        """The library's view of the one tensor of `make()`, which `key` names."""
        if (key, dtype) not in self._made:
            is_first = isinstance(key, tuple) and key[:2] == ("numbers", 0)
            layout = "left" if self._layout == "mixed" and is_first else self._layout
            self._made[key, dtype] = lay_out(make(), getattr(self._torch, dtype), layout)
        tensor = self._made[key, dtype]
        return tensor if isinstance(library, PyTorch | Kograd) else tensor.numpy()

    def numbers(self, library: Library, slot: int, shape: Sequence[int], dtype: str) -> Array:
        def make() -> Array:
            parts = self.draws.uniform([*shape, 2] if "complex" in dtype else shape, slot) - 0.5
            if dtype == "bool":
                return parts > 0
            if "int" in dtype:
                return (parts * 100).int()
            if "complex" in dtype:
                parts = self._torch.view_as_complex(parts)
            return 1 + parts / 1024 if self._near_one else parts

        return self.keep(library, ("numbers", slot, tuple(shape)), dtype, make)

    def indices(self, library: Library, slot: int, shape: Sequence[int], extent: int) -> Array:
        draws, axis = self.draws, self._index_axis if len(shape) > 1 else 0

        def uniform(count: int) -> Array:
            numbers = draws.uniform(shape, INDEX_SLOT + slot).double()
            if count > 2**20:  # One float has too few bits.
                numbers += draws.uniform(shape, LOW_BITS_SLOT + slot).double() * 2**-24
            return numbers.mul_(count).long().clamp_(max=count - 1)

        def rising() -> Array:
            return draws.positions(shape, [axis]) * extent // shape[axis]

        def permuted() -> Array:
            others = [other for other in range(len(shape)) if other != axis]
            places = draws.positions(shape, [axis]) + PRIME * draws.positions(shape, others)
            return draws.permutation(extent)[places % extent]

        makers: dict[str, Callable[[], Array]] = {
            "uniform": lambda: uniform(extent),
            "equal": lambda: draws.positions(shape, []) + extent // 2,
            "sorted": rising,
            "zipf": lambda: (
                (extent ** draws.uniform(shape, INDEX_SLOT + slot)).long() * PRIME % extent
            ),
            "permutation": permuted,
            "local": lambda: (rising() + uniform(64)) % extent,
            "spaced": lambda: uniform(max(extent // 256, 1)) * 256,
        }
        dtype = self._index_dtype if isinstance(library, Kograd) else "int64"
        make = makers[self._indices]
        return self.keep(library, ("indices", slot), dtype, lambda: make().expand(tuple(shape)))

    def mask(self, library: Library, shape: Sequence[int]) -> Array:
        def make() -> Array:
            if self._indices == "runs":
                return self.draws.positions(shape, range(len(shape))) // 1000 % 2 == 0
            share = {"half": 0.5, "rare": 0.01, "common": 0.99}[self._indices]
            return self.draws.uniform(shape, MASK_SLOT) < share

        return self.keep(library, "mask", "bool", make)

    def missing(self, library: Library, shape: Sequence[int], share: float) -> Array:
        draws = self.draws.uniform(shape, MISSING_SLOT)
        return self.keep(library, "missing", "bool", lambda: draws < share)
