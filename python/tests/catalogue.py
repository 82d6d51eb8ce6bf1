"""Sample calls of every operator, which the tests run in each mode of PyTorch.

A new operator needs only an entry here: test_torch_operators.py fails until it has one.
"""

import kograd.torch as kt
import numpy as np
import torch
from conftest import ON_GPU

INDEX = [[2, 0, 2, -1], [1, 1, 0, 2]]
MASK = [[True, False, False], [False, False, False]]
KEY = np.s_[::-1, [2, 0, 2]]
_INDICES = {
    device: torch.tensor(INDEX, device=device) for device in ["cpu", *["cuda"] * bool(ON_GPU)]
}
_PLANS = {device: kt.ScatterPlan(index, (2, 3), 1) for device, index in _INDICES.items()}
_MESHES = {device: kt.ScatterPlan(index, 3) for device, index in _INDICES.items()}


def put(reduce, include_self=True, planned=False, index=INDEX, **options):
    def call(x, value):
        where = _PLANS[x.device.type] if planned else index
        return kt.put_along_axis(x, where, value, 1, reduce, include_self, **options)

    return call


def in_place_on_a_row(x, value):
    whole = x * value.sum()
    kt.put_along_axis(whole[0], INDEX[0], value, 0, "mul", out=whole[0])
    return whole


PUT = [(2, 3), (2, 4)]
# The shapes of the operands, and the call.
REAL = {
    "median": ([(2, 4)], lambda x: kt.median(x, 1)),
    "median-min": ([(2, 3, 2)], lambda x: kt.median(x, (2, 0), True, "min", ties="indexed")),
    "nanmedian": ([(2, 3)], lambda x: kt.nanmedian(x, 1, mask=MASK, fill_value=9)),
    "quantile": ([(2, 2, 3)], lambda x: kt.quantile(x, [0.3, 0.35, 1], (2, 0))),
    "percentile": ([(2, 4)], lambda x: kt.percentile(x, [[30], [50]], 1, True, "midpoint")),
    "nanquantile": ([(2, 3)], lambda x: kt.nanquantile(x, 0.3, mask=MASK)),
    "nanpercentile": ([(2, 3)], lambda x: kt.nanpercentile(x, [30, 90], 1, mask=MASK)),
    "kth_value": ([(4, 2)], lambda x: kt.kth_value(x, -2, 0)),
    "kth_value-list": ([(3,)], lambda x: kt.kth_value(x, [2, 0])),
    "amin": (PUT, put("amin")),
    "amax": ([(2, 3), (4,)], put("amax", False)),
    "amax-stretched": ([(1, 3), (2, 4)], put("amax")),
    "amax-plan": (PUT, put("amax", planned=True)),
}
ALSO_COMPLEX = {
    "assign": (PUT, put("assign")),
    "add": ([(2, 3), (4,)], put("add")),
    "add-plan": (PUT, put("add", False, planned=True)),
    "mean": ([(2, 3), ()], put("mean")),
    "mul": (PUT, put("mul")),
    "mul-plan": ([(2, 3), (2, 1)], put("mul", False, planned=True)),
    "mul-stretched": ([(1, 3), (2, 4)], put("mul")),
    "mul-excess": (PUT, put("mul", index=[[2, 0, 2]], broadcast=False)),
    "mul-number": ([(2, 3)], lambda x: put("mul")(x, 1.5)),
    "mul-in-place": ([(2, 3), (4,)], in_place_on_a_row),
    "put-flat": ([(2, 2), (3,)], lambda x, v: kt.put_along_axis(x, [3, 0, 3], v, None, "sum")),
    "take": ([(1, 3)], lambda x: kt.take_along_axis(x, INDEX, 1)),
    "take-plan": ([(2, 3)], lambda x: kt.take_along_axis(x, _PLANS[x.device.type], 1)),
    "index_put": ([(2, 3), (3,)], lambda x, v: kt.index_put(x, KEY, v)),
    "accumulate": ([(2, 3), ()], lambda x, v: kt.index_put(x, MASK, v, accumulate=True)),
    "index_get": ([(2, 3)], lambda x: kt.index_get(x, KEY)),
    "assemble": (
        [(3, 2), (2, 4, 2)],
        lambda x, v: kt.index_put(x, _MESHES[x.device.type], v, True),
    ),
    "index_get-plan": ([(2, 3)], lambda x: kt.index_get(x, (..., _MESHES[x.device.type]))),
    "kron": ([(2,), (2, 3)], kt.kron),
    "kron-square": ([(2, 2)], lambda x: kt.kron(x, x.conj())),
    "kron_apply": (
        [(2, 3), (2, 1), (6, 2)],
        lambda a, b, x: kt.kron_apply([a, b], x, 0, [False, True], True),
    ),
    "kron_apply-vector": ([(2, 2), (4,)], lambda a, x: kt.kron_apply([a, a], x)),
}
SAMPLES = REAL | ALSO_COMPLEX
CASES = [(name, torch.float64) for name in SAMPLES]
CASES += [(name, torch.complex128) for name in ALSO_COMPLEX]


def sample(name, dtype=torch.float64, device="cpu", requires_grad=False, seed=0):
    """The call, and random operands for it."""
    shapes, call = SAMPLES[name]
    generator = torch.Generator().manual_seed(seed)
    operands = [torch.randn(shape, dtype=dtype, generator=generator) for shape in shapes]
    return call, [operand.to(device).requires_grad_(requires_grad) for operand in operands]
