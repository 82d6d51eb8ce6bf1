"""Each library's scatters and gathers, for one way to address a tensor.

A key is a tuple of arrays. By the address it holds:

- along_axis: one index of the rank of x;
- slices: one vector of positions along the axis;
- points: a vector of rows and one of columns;
- mask: one mask, whose first axis is the axis.

Only PyTorch takes a rank above 2, puts under a mask, updates in place and leaves out x.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..libraries import Array, CuPy, Jax, Library, PyTorch

Key = tuple[Array, ...]
Get = Callable[[Array, Key], Array]


@dataclass(frozen=True)
class Put:
    # Of x, the key and the value.
    function: Callable[[Array, Key, Array], Array]
    is_exact: bool


@dataclass(frozen=True)
class Addressing:
    """With NumPy's interface. Each list holds the formulations that can be the fastest."""

    peer: Library
    address: str
    axis: int
    x_shape: tuple[int, ...]
    entry_shape: tuple[int, ...]
    in_place: bool = False
    include_self: bool = True

    def subscript(self, key: Key) -> tuple[object, ...]:
        return (slice(None),) * self.axis + key if self.address in ("slices", "mask") else key

    def offsets(self, key: Key) -> Array:
        """Into the flattened x: indexing by one array is faster than by two."""
        if len(self.x_shape) == 1:
            return key[0]
        rows, columns = self.x_shape
        if self.address == "points":
            return key[0] * columns + key[1]
        index = key[0] if key[0].ndim == 2 or self.axis == 1 else key[0][:, None]
        if self.axis == 0:
            return index * columns + self.peer.xp.arange(columns)
        return index + self.peer.xp.arange(0, rows * columns, columns)[:, None]

    def gets(self) -> list[Get]:
        if self.address == "mask":
            return [lambda x, key: x[key[0]], lambda x, key: x.compress(key[0])]
        if self.address == "slices":
            return [lambda x, key: x.take(key[0], self.axis)]
        return [lambda x, key: x.reshape(-1).take(self.offsets(key))]

    def puts(self, reduce: str) -> list[Put]:
        xp = self.peer.xp

        def assign(x: Array, key: Key, value: Array) -> Array:
            out = x.copy()
            if self.address == "slices":
                out[self.subscript(key)] = value
            else:
                out.reshape(-1)[self.offsets(key)] = value
            return out

        def combine(x: Array, key: Key, value: Array) -> Array:
            out = x.copy()
            ufunc = getattr(xp, {"add": "add", "mul": "multiply", "amax": "maximum"}[reduce])
            # NumPy's `at` is fast only on vectors.
            if self.address == "slices" and self.peer.on_gpu:
                ufunc.at(out, self.subscript(key), value)
            else:
                values = value.reshape(-1) if value.ndim > 0 else value
                ufunc.at(out.reshape(-1), self.offsets(key).reshape(-1), values)
            return out

        if reduce == "mul" and isinstance(self.peer, CuPy):
            return []
        return [Put(assign if reduce == "assign" else combine, not self.peer.on_gpu)]


class JaxAddressing(Addressing):
    def gets(self) -> list[Get]:
        xp = self.peer.xp
        if self.address == "mask":
            return [lambda x, key: x[xp.nonzero(key[0], size=self.entry_shape[0])]]
        if self.address == "along_axis":
            return [lambda x, key: xp.take_along_axis(x, key[0], self.axis)]
        return [lambda x, key: x[self.subscript(key)]]

    def puts(self, reduce: str) -> list[Put]:
        method = {"assign": "set", "add": "add", "mul": "multiply", "amax": "max"}[reduce]

        def update(x: Array, key: Key, value: Array) -> Array:
            return getattr(x.at[self.subscript(key)], method)(value)

        def update_lines(x: Array, key: Key, value: Array) -> Array:
            across = 1 - self.axis
            in_axes = (across, across, across if value.ndim > 0 else None)
            return self.peer.library.vmap(update, in_axes, across)(x, key, value)

        return [Put(update_lines if self.address == "along_axis" else update, is_exact=False)]


class TorchAddressing(Addressing):
    peer: PyTorch

    def stretch(self, key: Key) -> Array:
        """The index of `gather` and `scatter`."""
        trailing = (1,) * (len(self.x_shape) - 1 - self.axis)
        index = key[0].reshape(-1, *trailing) if self.address == "slices" else key[0]
        return index.expand(self.entry_shape)

    def gets(self) -> list[Get]:
        def index(x: Array, key: Key) -> Array:
            return x[self.subscript(key)]

        def gather(x: Array, key: Key) -> Array:
            return x.gather(self.axis, self.stretch(key))

        ways: dict[str, list[Get]] = {
            "along_axis": [gather],
            "slices": [lambda x, key: x.index_select(self.axis, key[0]), gather, index],
            "points": [index],
            "mask": [index],
        }
        if len(self.entry_shape) == 1:
            ways["mask"].append(lambda x, key: x.masked_select(key[0]))
        return ways[self.address]

    def puts(self, reduce: str) -> list[Put]:
        adds = reduce == "add"

        def method(x: Array, name: str) -> Callable[..., Array]:
            bound: Callable[..., Array] = getattr(x, name + "_" * self.in_place)
            return bound

        def scatter(x: Array, key: Key, value: Array) -> Array:
            arguments = (self.axis, self.stretch(key), value.expand(self.entry_shape))
            if reduce == "assign" or (adds and self.include_self):
                return method(x, "scatter_add" if adds else "scatter")(*arguments)
            name = {"add": "sum", "mul": "prod"}.get(reduce, reduce)
            return method(x, "scatter_reduce")(*arguments, name, include_self=self.include_self)

        def by_slices(x: Array, key: Key, value: Array) -> Array:
            put = method(x, "index_add" if adds else "index_copy")
            return put(self.axis, key[0], value.expand(self.entry_shape))

        def by_subscript(x: Array, key: Key, value: Array) -> Array:
            return method(x, "index_put")(key, value, accumulate=adds)

        def by_mask(x: Array, key: Key, value: Array) -> Array:
            trailing = (1,) * (len(self.x_shape) - self.axis - key[0].ndim)
            put = method(x, "masked_scatter" if value.ndim else "masked_fill")
            return put(key[0].reshape(*key[0].shape, *trailing), value)

        def by_counting(x: Array, key: Key, value: Array) -> Array:
            return x + key[0].bincount(value.expand(self.entry_shape), minlength=len(x))

        # What PyTorch documents for use_deterministic_algorithms.
        on_gpu, is_deterministic = self.peer.on_gpu, self.peer.is_deterministic
        is_serial = is_deterministic or (not on_gpu and self.peer.xp.get_num_threads() == 1)
        subscript = Put(by_subscript, is_serial or (on_gpu and adds))
        if self.address == "points":
            return [subscript]
        if self.address == "mask":
            return [Put(by_mask, True)] * (not adds) + [Put(by_subscript, True)] * (self.axis == 0)
        ways = [Put(scatter, is_serial or not on_gpu or reduce in ("amin", "amax"))]
        if self.address == "slices" and reduce in ("assign", "add") and self.include_self:
            ways.append(Put(by_slices, is_serial or (not on_gpu and adds)))
            if len(self.x_shape) > 1 and self.axis == 0:
                ways.append(subscript)
            if len(self.x_shape) == 1 and adds and not is_deterministic and not self.in_place:
                ways.append(Put(by_counting, not on_gpu))
        return ways


def addressing_of(peer: Library) -> type[Addressing]:
    if isinstance(peer, PyTorch):
        return TorchAddressing
    return JaxAddressing if isinstance(peer, Jax) else Addressing
