"""scipy.sparse.kron, beside the benchmark's time: the Python package has no sparse matrices."""

from dataclasses import dataclass

import numpy as np

from ..family import Family
from ..inputs import Inputs
from ..libraries import Array, Library, SciPy, SciPyAnyFormat, Way
from ..results import Description, read_fields


@dataclass(frozen=True)
class Workload:
    """See sparse/sparse_workloads.cpp."""

    extents: tuple[int, int]
    row_entries: tuple[int, int]
    is_gradient: bool

    @property
    def factors(self) -> list[tuple[int, int]]:
        return list(zip(self.extents, self.row_entries, strict=True))


def describe(description: Description) -> str:
    factors = read_fields(Workload, description).factors
    return " by ".join(f"{extent} rows of {entries}" for extent, entries in factors)


def make_matrix(peer: SciPy, inputs: Inputs, slot: int, extent: int, row_entries: int) -> Array:
    distance = extent // row_entries
    columns = np.add.outer(np.arange(extent) % distance, distance * np.arange(row_entries))
    row_map = row_entries * np.arange(extent + 1, dtype=np.int32)
    values = inputs.numbers(peer, slot, [columns.size], "float64")
    arrays = (values, columns.ravel().astype(np.int32), row_map)
    return peer.sparse.csr_array(arrays, shape=(extent, extent))


def list_ways(peer: Library, inputs: Inputs, description: Description) -> list[Way]:
    workload = read_fields(Workload, description)
    if not isinstance(peer, SciPy) or workload.is_gradient:
        return []
    a, b = (make_matrix(peer, inputs, n, *factor) for n, factor in enumerate(workload.factors))
    kron = peer.sparse.kron
    if isinstance(peer, SciPyAnyFormat):
        return [Way(lambda: kron(a, b))]
    ways = [Way(lambda: kron(a, b, format="csr"))]
    # Asked for no format, it takes a dense second factor as blocks.
    is_dense = workload.extents[1] == workload.row_entries[1]
    return [*ways, Way(lambda: kron(a, b).tocsr())] if is_dense else ways


SPARSE_KRON = Family(
    name="sparse-kron",
    pattern=r"\w+/sparse-",
    host_peers=[SciPy, SciPyAnyFormat],
    gpu_peers=[],
    list_ways=list_ways,
    describe=describe,
)
