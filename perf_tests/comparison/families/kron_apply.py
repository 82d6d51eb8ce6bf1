"""kron_apply and its gradient, beside one matrix product for each factor in PyTorch."""

import math
from dataclasses import dataclass
from itertools import groupby

from ..family import Family, spell_shape
from ..inputs import Inputs
from ..libraries import Array, Kograd, Library, PyTorch, PyTorchOnGpu, Way
from ..results import Description, read_fields


@dataclass(frozen=True)
class Workload:
    """See apply_workloads.cpp."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]
    batch: int
    step: str
    dtype: str
    axis: int

    @property
    def factor_shapes(self) -> list[tuple[int, int]]:
        return list(zip(self.rows, self.columns, strict=True))

    def vectors_shape(self, extents: tuple[int, ...]) -> tuple[int, int]:
        length = math.prod(extents)
        return (self.batch, length) if self.axis == 1 else (length, self.batch)


def describe(description: Description) -> str:
    workload = read_fields(Workload, description)
    runs = groupby(workload.factor_shapes)
    factors = ", ".join(f"{len(list(run))} of {spell_shape(shape)}" for shape, run in runs)
    return f"{workload.dtype}, {factors}, {workload.batch} vectors"


def apply_ways(peer: Library, inputs: Inputs, workload: Workload) -> list[Way]:
    shapes, dtype = workload.factor_shapes, workload.dtype
    out_shape = workload.vectors_shape(workload.rows)
    x = inputs.numbers(peer, 0, workload.vectors_shape(workload.columns), dtype)
    factors = [inputs.numbers(peer, 2 + n, shape, dtype) for n, shape in enumerate(shapes)]
    leading = workload.batch if workload.axis == 1 else 1

    def in_place(x: Array, *factors: Array) -> Array:
        """Each product leaves the axes where they are."""
        before = leading
        for factor in factors:
            x = x.reshape(before, factor.shape[1], -1)
            x = x[..., 0] @ factor.T if x.shape[2] == 1 else factor @ x
            before *= factor.shape[0]
        return x.reshape(out_shape)

    def rotating(x: Array, *factors: Array) -> Array:
        """Each product moves its axis to the end, so that it is a few large ones and no copy."""
        for factor in factors:
            x = x.reshape(leading, factor.shape[1], -1).mT.bmm(factor.T.expand(leading, -1, -1))
        x = x.reshape(workload.batch, -1)
        return x if workload.axis == 1 else x.T

    if workload.step == "forward":
        if isinstance(peer, Kograd):
            return peer.ways("kron_apply", factors, x, axis=workload.axis)
        return [Way(peer.bind(apply, x, *factors)) for apply in (rotating, in_place)]
    out_grad = inputs.numbers(peer, 1, out_shape, dtype)
    if isinstance(peer, Kograd):
        return peer.ways("kron_apply_grad", factors, x, out_grad, axis=workload.axis)
    assert isinstance(peer, PyTorch)
    return [peer.backward(apply, [x, *factors], out_grad) for apply in (rotating, in_place)]


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    return [] if workload.step == "x_gradient" else apply_ways(peer, inputs, workload)


KRON_APPLY = Family(
    name="kron-apply",
    pattern=r"\w+/apply-",
    host_peers=[PyTorch],
    gpu_peers=[PyTorchOnGpu],
    list_ways=list_ways,
    describe=describe,
)
