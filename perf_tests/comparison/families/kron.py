"""kron, kron_grad and their peers."""

import math
from dataclasses import dataclass

from ..family import Family, spell_shape
from ..inputs import Inputs
from ..libraries import Array, CuPy, Jax, Kograd, Library, PyTorch, PyTorchOnGpu, Way
from ..results import Description, read_fields


@dataclass(frozen=True)
class Workload:
    """See kron_workloads.cpp."""

    x_shape: tuple[int, ...]
    y_shape: tuple[int, ...]
    step: str
    dtype: str
    column_major: bool

    @property
    def has_peers(self) -> bool:
        are_matrices = len(self.x_shape) == len(self.y_shape) == 2
        return are_matrices and self.step in ("forward", "gradients") and not self.column_major


def describe(description: Description) -> str:
    workload = read_fields(Workload, description)
    return f"{workload.dtype} {spell_shape(workload.x_shape)} by {spell_shape(workload.y_shape)}"


def kron_ways(peer: Library, inputs: Inputs, workload: Workload) -> list[Way]:
    """For factors of equal rank."""
    xp = peer.xp
    x = inputs.numbers(peer, 1, workload.x_shape, workload.dtype)
    y = inputs.numbers(peer, 2, workload.y_shape, workload.dtype)
    pairs = list(zip(workload.x_shape, workload.y_shape, strict=True))
    out_shape = [math.prod(pair) for pair in pairs]
    # Each axis of the product splits into one of x and one of y.
    split = [extent for pair in pairs for extent in pair]
    axes = list(range(len(split)))
    x_axes, y_axes = axes[::2], axes[1::2]
    from_x, from_y = (slice(None), None) * len(pairs), (None, slice(None)) * len(pairs)

    def broadcast(x: Array, y: Array) -> Array:
        return (x[from_x] * y[from_y]).reshape(out_shape)

    def contract(x: Array, y: Array, out_grad: Array) -> Array:
        g = out_grad.reshape(split)
        x_grad = xp.einsum(g, axes, y.conj(), y_axes, x_axes)
        return x_grad, xp.einsum(g, axes, x.conj(), x_axes, y_axes)

    def multiply_and_sum(x: Array, y: Array, out_grad: Array) -> Array:
        g = out_grad.reshape(split)
        return (g * y.conj()[from_y]).sum(tuple(y_axes)), (g * x.conj()[from_x]).sum(tuple(x_axes))

    if workload.step == "forward":
        if isinstance(peer, Kograd):
            return peer.ways("kron", x, y)
        return [Way(peer.bind(product, x, y)) for product in (broadcast, xp.kron)]
    out_grad = inputs.numbers(peer, 0, out_shape, workload.dtype)
    if isinstance(peer, Kograd):
        return peer.ways("kron_grad", x, y, out_grad)
    # JAX fuses each product into its sum, and would contract in reduced precision.
    by_hand = multiply_and_sum if isinstance(peer, Jax) else contract
    ways = [Way(peer.bind(by_hand, x, y, out_grad))]
    if isinstance(peer, PyTorch):
        ways.append(peer.backward(xp.kron, [x, y], out_grad))
    return ways


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    return kron_ways(peer, inputs, workload) if workload.has_peers else []


KRON = Family(
    name="kron",
    pattern=r"\w+/kron",
    host_peers=[Library, PyTorch],
    gpu_peers=[PyTorchOnGpu, CuPy, Jax],
    list_ways=list_ways,
    describe=describe,
)
