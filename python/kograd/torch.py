"""The forward functions of `kograd`, with what PyTorch needs to load saved work.

They are the same functions, and have autograd under either name. Importing this module registers
`torch.ops.kograd` at once, which `torch.export.load` needs, and allows `torch.load` to build a
`ScatterPlan`.
"""

import torch

import kograd._dispatcher  # noqa: F401
from kograd import (
    ScatterPlan,
    index_get,
    index_put,
    kron,
    kron_apply,
    kth_value,
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    put_along_axis,
    quantile,
    take_along_axis,
)

__all__ = [
    "ScatterPlan",
    "index_get",
    "index_put",
    "kron",
    "kron_apply",
    "kth_value",
    "median",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "percentile",
    "put_along_axis",
    "quantile",
    "take_along_axis",
]

torch.serialization.add_safe_globals([ScatterPlan])
