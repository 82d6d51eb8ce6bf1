"""Every operator of torch.ops.kograd, with its gradient, passes PyTorch's checks of an operator."""

import pytest
import torch
from catalogue import ALSO_COMPLEX, SAMPLES, sample
from kograd._along_axis import REDUCTIONS
from kograd._operator import OPERATORS
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only


class Recorder(TorchDispatchMode):
    """Keeps the first call of each operator."""

    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        if operator.namespace == "kograd":
            self.calls.setdefault(operator, arguments)
        return operator(*arguments, **(keywords or {}))


def calls_of(name, dtype=torch.float64, device="cpu"):
    call, operands = sample(name, dtype, device, requires_grad=True)
    with Recorder() as recorder:
        out = call(*operands)
        torch.autograd.grad(out, operands, torch.ones_like(out))
    return recorder.calls


def test_the_samples_reach_every_operator_and_reduction():
    calls = [call for name in SAMPLES for call in calls_of(name).items()]
    kernels = [kernel for operator in OPERATORS for kernel in (operator, operator.gradient)]
    assert {operator.name() for operator, _ in calls} == {f"kograd::{k.name}" for k in kernels}
    words = {word for _, arguments in calls for word in arguments if isinstance(word, str)}
    assert words >= set(REDUCTIONS)


@pytest.mark.parametrize("name", SAMPLES)
def test_opcheck(tensors, name):
    # The check that compiles is slow, so it runs in one type.
    dtype = torch.complex128 if name in ALSO_COMPLEX else torch.float64
    for operator, arguments in calls_of(name, dtype, tensors.device).items():
        names = [parameter.name for parameter in operator._schema.arguments]
        leaves = [
            argument
            if parameter in ("q", "fill_value")
            else tree_map_only(
                torch.Tensor,
                lambda t: t.detach().clone().requires_grad_(t.dtype == dtype),
                argument,
            )
            for parameter, argument in zip(names, arguments, strict=True)
        ]
        torch.library.opcheck(operator, tuple(leaves))
