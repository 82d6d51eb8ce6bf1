"""The scatter and gather operators and their peers.

Of a gradient only the backward pass is timed: by autograd in PyTorch, and as array expressions,
which may use the forward result.
"""

import functools
import math
from dataclasses import dataclass, replace

from ..family import Family, spell_shape
from ..inputs import Inputs
from ..libraries import (
    Array,
    CuPy,
    DeterministicPyTorch,
    Jax,
    Kograd,
    Library,
    PyTorch,
    PyTorchOnGpu,
    Way,
)
from ..results import Description, read_fields
from .addressing import Key, Put, addressing_of

# The reductions whose gradients in PyTorch can be faster as expressions than by autograd.
BY_HAND = ("mean", "mul", "amax")


@dataclass(frozen=True)
class Workload:
    """See scatter_case.hpp."""

    address: str
    x_shape: tuple[int, ...]
    index_shape: tuple[int, ...]
    entry_shape: tuple[int, ...]
    axis: int
    reduce: str
    gathers: bool
    is_gradient: bool
    scalar_value: bool
    in_place: bool
    column_major: bool
    dtype: str
    index_dtype: str
    index_data: str
    summation: str
    planning: str = "none"
    include_self: bool = True

    @property
    def scatters(self) -> bool:
        return self.gathers == self.is_gradient

    @property
    def has_peers(self) -> bool:
        if self.in_place or self.column_major or self.planning == "build":
            return False
        if self.index_data not in ("uniform", "hexahedra") or self.index_dtype != "int64":
            return False
        if self.address == "mask":
            return self.is_gradient != self.gathers and self.reduce == "assign"
        reductions = ("assign", "mean", "mul", "amax") if self.is_gradient else ("assign", "add")
        return self.reduce in reductions and not self.scalar_value


def describe(description: Description) -> str:
    workload = read_fields(Workload, description)
    index = spell_shape(workload.index_shape)
    entries = {
        "along_axis": f"index {index} along {workload.axis}",
        "slices": f"{index} {'rows' if workload.axis == 0 else 'columns'}",
        "points": f"{index} points",
        "mask": "half set",
    }
    return f"{workload.dtype} {spell_shape(workload.x_shape)}, {entries[workload.address]}"


class Ways:
    """Of one peer, for one workload."""

    def __init__(self, peer: Library, inputs: Inputs, workload: Workload) -> None:
        self.peer, self.workload = peer, workload
        self.numbers = functools.partial(inputs.numbers, peer, dtype=workload.dtype)
        address, axis, shape = workload.address, workload.axis, workload.index_shape
        if address == "along_axis" and math.prod(shape) == shape[axis]:
            address, shape = "slices", (shape[axis],)
        shapes = (workload.x_shape, workload.entry_shape)
        options = (workload.in_place, workload.include_self)
        self.addressing = addressing_of(peer)(peer, address, axis, *shapes, *options)
        self.key: Key
        if address == "mask":
            self.key = (inputs.mask(peer, shape),)
        elif workload.index_data == "hexahedra":
            self.key = (inputs.mesh_corners(peer, shape),)
        else:
            extents = workload.x_shape if address == "points" else [workload.x_shape[axis]]
            self.key = tuple(inputs.indices(peer, slot, shape, n) for slot, n in enumerate(extents))

    @property
    def x(self) -> Array:
        return self.numbers(0, self.workload.x_shape)

    @property
    def entries(self) -> Array:
        return self.numbers(1, self.workload.entry_shape)

    @property
    def value(self) -> Array:
        return self.numbers(1, ()) if self.workload.scalar_value else self.entries

    @property
    def out_grad(self) -> Array:
        return self.numbers(2, self.workload.x_shape)

    def by_kograd(self, kograd: Kograd) -> list[Way]:
        workload, where = self.workload, self.addressing.subscript(self.key)
        kograd.library.set_summation(workload.summation)
        options: dict[str, object]
        if workload.address == "along_axis":
            name = "take_along_axis" if workload.gathers else "put_along_axis"
            where = self.key[0].reshape(workload.index_shape)
            if workload.planning == "replay":
                where = kograd.library.ScatterPlan(where, workload.x_shape, workload.axis)
            options = {"axis": workload.axis}
            if not workload.gathers:
                options |= {"reduce": workload.reduce, "include_self": workload.include_self}
        else:
            name = "index_get" if workload.gathers else "index_put"
            options = {} if workload.gathers else {"accumulate": workload.reduce == "add"}
        operands = [self.x, where]
        if not workload.gathers:
            operands.append(self.value)
        if workload.in_place:
            options["out"] = self.x
        if workload.is_gradient:
            operands.append(self.entries if workload.gathers else self.out_grad)
        return kograd.ways(name + "_grad" * workload.is_gradient, *operands, **options)

    def gather(self) -> list[Way]:
        return [Way(self.peer.bind(get, self.x, self.key)) for get in self.addressing.gets()]

    def scatter(self) -> list[Way]:
        return [
            Way(self.peer.bind(put.function, self.x, self.key, self.value), put.is_exact)
            for put in self.addressing.puts(self.workload.reduce)
        ]

    def gather_gradient(self) -> list[Way]:
        peer, is_mask = self.peer, self.workload.address == "mask"
        add = self.addressing.puts("assign" if is_mask else "add")[0]
        if isinstance(peer, PyTorch):
            get = self.addressing.gets()[0]
            way = peer.backward(lambda x: get(x, self.key), [self.x], self.entries)
            return [replace(way, is_exact=add.is_exact)]

        def gradient(key: Key, out_grad: Array) -> Array:
            return add.function(peer.xp.zeros(self.workload.x_shape, out_grad.dtype), key, out_grad)

        return [Way(peer.bind(gradient, self.key, self.entries), add.is_exact)]

    def mask_gradient(self) -> list[Way]:
        peer, mask = self.peer, self.key[0]
        if isinstance(peer, PyTorch):
            inputs = [self.x, self.numbers(1, ())]
            forwards = (lambda x, v: peer.xp.where(mask, v, x), lambda x, v: x.masked_fill(mask, v))
            return [peer.backward(forward, inputs, self.out_grad) for forward in forwards]

        def gradients(mask: Array, g: Array) -> Array:
            return peer.xp.where(mask, 0, g), peer.xp.where(mask, g, 0).sum()

        return [Way(peer.bind(gradients, mask, self.out_grad))]

    def by_autograd(self, peer: PyTorch, put: Put) -> Way:
        reduce = self.workload.reduce
        inputs = [self.x, self.value]
        way = peer.backward(lambda x, v: put.function(x, self.key, v), inputs, self.out_grad)
        # Under assign it gives the gradient to every duplicate. Counts are exact in any order.
        is_exact = {"assign": self.workload.address == "mask", "mul": put.is_exact}
        return replace(way, is_exact=is_exact.get(reduce, True))

    def by_hand(self) -> list[Way]:
        xp, reduce = self.peer.xp, self.workload.reduce
        get, add = self.addressing.gets()[0], self.addressing.puts("add")[0].function
        puts = self.addressing.puts("add" if reduce == "mean" else reduce)
        if not puts:
            return []
        put = puts[0].function
        zero = xp.zeros_like(self.numbers(1, ()))

        def assign(key: Key, g: Array, zero: Array) -> Array:
            return put(g, key, zero), get(g, key)

        def mean(key: Key, g: Array, one: Array) -> Array:
            share = g / add(xp.ones_like(g), key, one)
            return share, get(share, key)

        def mul(key: Key, g: Array, x: Array, value: Array, out: Array) -> Array:
            scaled = g * out.conj()
            return scaled / x.conj(), get(scaled, key) / value.conj()

        def amax(key: Key, g: Array, x: Array, value: Array, out: Array) -> Array:
            x_wins = xp.asarray(x == out, dtype=g.dtype)
            value_wins = xp.asarray(value == get(out, key), dtype=g.dtype)
            share = g / add(x_wins, key, value_wins)
            return x_wins * share, value_wins * get(share, key)

        bind, key, g = self.peer.bind, self.key, self.out_grad
        if reduce == "assign":
            return [Way(bind(assign, key, g, zero), is_exact=False)]
        if reduce == "mean":
            return [Way(bind(mean, key, g, zero + 1))]
        operands = (self.x, self.entries, bind(put, self.x, key, self.entries)())
        return [Way(bind(mul if reduce == "mul" else amax, key, g, *operands), reduce == "amax")]

    def scatter_gradient(self) -> list[Way]:
        workload = self.workload
        masks_all = workload.address == "mask" and workload.index_shape == workload.x_shape
        if masks_all and workload.scalar_value:
            return self.mask_gradient()
        if not isinstance(self.peer, PyTorch):
            return self.by_hand()
        ways = [self.by_autograd(self.peer, put) for put in self.addressing.puts(workload.reduce)]
        # Under assign and add the expressions are what autograd runs.
        is_plain = workload.include_self and not workload.scalar_value
        return self.by_hand() + ways if is_plain and workload.reduce in BY_HAND else ways


def scatter_ways(peer: Library, inputs: Inputs, workload: Workload) -> list[Way]:
    if isinstance(peer, DeterministicPyTorch) and not workload.scatters:
        return []
    ways = Ways(peer, inputs, workload)
    if isinstance(peer, Kograd):
        return ways.by_kograd(peer)
    if workload.gathers:
        return ways.gather_gradient() if workload.is_gradient else ways.gather()
    return ways.scatter_gradient() if workload.is_gradient else ways.scatter()


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    return scatter_ways(peer, inputs, workload) if workload.has_peers else []


SCATTER = Family(
    name="scatter",
    pattern=r"\w+/(put|take|index)-",
    host_peers=[Library, PyTorch],
    gpu_peers=[PyTorchOnGpu, DeterministicPyTorch, CuPy, Jax],
    list_ways=list_ways,
    describe=describe,
    workspace_head="Workspace, bytes an index",
    workspace_format=".1f",
)

SCATTER_PLAN = replace(
    SCATTER,
    name="scatter-plan",
    pattern=r"\w+/plan-",
    variant_columns={"baseline": "`fastest`", "no-plan": "`repeatable`", "build": "Building"},
)
