"""kron, kron_grad and their peers, on row-major matrices."""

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


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    if not workload.has_peers:
        return []
    xp = peer.xp
    (m, n), (p, q) = workload.x_shape, workload.y_shape
    x = inputs.numbers(peer, 1, (m, n), workload.dtype)
    y = inputs.numbers(peer, 2, (p, q), workload.dtype)

    def broadcast(x: Array, y: Array) -> Array:
        return (x[:, None, :, None] * y[:, None, :]).reshape(m * p, n * q)

    def contract(x: Array, y: Array, out_grad: Array) -> Array:
        g = out_grad.reshape(m, p, n, q)
        return xp.einsum("ikjl,kl->ij", g, y.conj()), xp.einsum("ikjl,ij->kl", g, x.conj())

    def multiply_and_sum(x: Array, y: Array, out_grad: Array) -> Array:
        g = out_grad.reshape(m, p, n, q)
        return (g * y.conj()[:, None, :]).sum((1, 3)), (g * x.conj()[:, None, :, None]).sum((0, 2))

    if workload.step == "forward":
        if isinstance(peer, Kograd):
            return peer.ways("kron", x, y)
        return [Way(peer.bind(product, x, y)) for product in (broadcast, xp.kron)]
    out_grad = inputs.numbers(peer, 0, (m * p, n * q), workload.dtype)
    if isinstance(peer, Kograd):
        return peer.ways("kron_grad", x, y, out_grad)
    # JAX fuses each product into its sum, and would contract in reduced precision.
    by_hand = multiply_and_sum if isinstance(peer, Jax) else contract
    ways = [Way(peer.bind(by_hand, x, y, out_grad))]
    if isinstance(peer, PyTorch):
        ways.append(peer.backward(xp.kron, [x, y], out_grad))
    return ways


KRON = Family(
    name="kron",
    pattern=r"\w+/kron",
    host_peers=[Library, PyTorch],
    gpu_peers=[PyTorchOnGpu, CuPy, Jax],
    list_ways=list_ways,
    describe=describe,
)
