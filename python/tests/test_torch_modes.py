"""Under PyTorch's transforms, tracers and compiler, a call is right or raises."""

import subprocess
import sys
import textwrap

import kograd
import kograd.torch as kt
import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

# Each takes the module and a matrix of at least two rows and columns.
OPERATORS = {
    "median": lambda k, x: k.median(x, 1),
    "nanmedian": lambda k, x: k.nanmedian(x, 0, fill_value=3),
    "quantile": lambda k, x: k.quantile(x, [0.25, 1], 1),
    "nanquantile": lambda k, x: k.nanquantile(x, 0.25),
    "kth_value": lambda k, x: k.kth_value(x, x.shape[1] - 1, 1),
    "take": lambda k, x: k.take_along_axis(x, [[1, 0]], 1),
    "plan": lambda k, x: k.take_along_axis(x, k.ScatterPlan([[1]] * len(x), x.shape, 1), 1),
    "put": lambda k, x: k.put_along_axis(x, [[1, 1]], x[:, :2], 1, "mul"),
    "index_get": lambda k, x: k.index_get(x, np.s_[[1, 0], 1 : x.shape[1]]),
    "index_put": lambda k, x: k.index_put(y := torch.ones(x.shape), [1], x[:1], out=y),
    "kron": lambda k, x: k.kron(torch.ones(2), x),
    "kron_apply": lambda k, x: k.kron_apply([x], torch.ones(x.shape[1])),
}


def dual(function, x):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(x, torch.ones_like(x)))


def export(function, x):
    class Model(torch.nn.Module):
        def forward(self, x):
            return function(x)

    return torch.export.export(Model(), (x,))


def fake(function, x):
    with FakeTensorMode(allow_non_fake_inputs=True):
        return function(x)


REFUSALS = {
    "dual": ("forward mode", dual),
    "dual without grad": ("forward mode", torch.no_grad()(dual)),
    "jvp": ("torch.func", lambda f, x: torch.func.jvp(f, (x,), (x,))),
    "vjp": ("torch.func", lambda f, x: torch.func.vjp(f, x)),
    "vmap": ("torch.func", lambda f, x: torch.vmap(f)(x[None])),
    "functionalize": ("torch.func", lambda f, x: torch.func.functionalize(f)(x)),
    "make_fx": ("graph", lambda f, x: make_fx(f)(x)),
    "pre-dispatch": ("graph", lambda f, x: make_fx(f, pre_dispatch=True)(x)),
    "symbolic": ("graph", lambda f, x: make_fx(f, tracing_mode="symbolic")(x)),
    "export": ("graph", export),
    "fake": ("graph", fake),
}
if hasattr(torch.jit, "trace"):  # PyTorch 2.11 has it, and 2.16 does not.
    REFUSALS["jit"] = "graph", torch.jit.trace


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", REFUSALS)
@pytest.mark.parametrize(("module", "has_grad"), [(kograd, False), (kt, False), (kt, True)])
def test_what_would_go_wrong_is_refused(way, module, has_grad):
    cause, run = REFUSALS[way]
    for operator in OPERATORS.values():
        x = torch.rand(2, 3, requires_grad=has_grad)
        with pytest.raises((RuntimeError, TypeError), match=f"kograd.*{cause}"):
            run(bind(operator, module), x)


def bind(operator, module):
    return lambda x: operator(module, x)


@pytest.mark.filterwarnings("ignore")
def test_a_tangent_is_refused_wherever_it_enters():
    plain, leaf = torch.ones(2), torch.ones(2, requires_grad=True)
    for call in [
        lambda t: kograd.quantile(plain, t / 2),
        lambda t: kt.quantile(leaf, [t[0]]),
        lambda t: kograd.median(list(t)),
        lambda t: kt.index_put(leaf, [0, 1], list(t)),
        lambda t: kograd.index_put(plain, 0, 1, out=t),
        lambda t: kograd.kron_grad(plain, [1], t),
        lambda t: torch.autograd.grad(kt.index_get(leaf, [1, 0]), leaf, t),
    ]:
        with pytest.raises(RuntimeError, match="forward mode"):
            dual(call, torch.ones(2))


def test_symbolic_tracing_is_refused():
    with pytest.raises(TypeError, match="cannot be part of a graph"):
        torch.fx.symbolic_trace(lambda x: kt.median(x))


def test_a_gradient_is_not_lost_in_a_list():
    x, item = torch.ones(2, requires_grad=True), torch.ones((), requires_grad=True)
    for call in [
        lambda: kt.index_put(x, [0], [item]),
        lambda: kt.put_along_axis(x, [0], [item], 0),
        lambda: kt.kron(x, [item]),
        lambda: kt.kron_apply([[[item, item]]], x),
    ]:
        with pytest.raises(TypeError, match="requires grad"):
            call()


def test_a_backward_pass_is_neither_traced_nor_batched():
    x = torch.ones(2, requires_grad=True)
    out = kt.index_get(x, [1, 0])

    def backward(out_grad, is_batched=False):
        return torch.autograd.grad(out, x, out_grad, True, is_grads_batched=is_batched)

    with pytest.raises(RuntimeError, match=r"kograd.*traced"):
        make_fx(lambda out_grad: backward(out_grad))(torch.ones(2))
    with pytest.raises(RuntimeError, match=r"kograd.*(vmap|torch\.func)"):
        backward(torch.eye(2), True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "mode",
    [forward_ad.dual_level, lambda: torch.device("cpu"), lambda: FlopCounterMode(display=False)],
)
def test_harmless_modes(mode):
    with mode():
        assert kt.median(torch.tensor([4.0, 1, 9], requires_grad=True)) == 4


def compiled(function, **options):
    torch.compiler.reset()
    return torch.compile(function, backend="aot_eager", **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("module", [kograd, kt])
def test_compile_with_changing_shapes(module):
    def step(x):
        outs = [operator(module, x) for operator in OPERATORS.values()]
        loss = sum(out.sum() for out in outs)
        return *outs, *(torch.autograd.grad(loss, x) if x.requires_grad else ())

    function = compiled(step)
    for shape in [(4, 3), (5, 3), (2, 7), (3, 3)]:
        x = torch.rand(shape, requires_grad=module is kt)
        torch.testing.assert_close(function(x), step(x))


def test_compile_as_the_first_call_of_a_process():
    program = """
        import kograd, kograd.torch as kt, torch
        x = torch.tensor([4.0, 1, 9])
        assert torch.compile(kt.median, backend="eager")(x) == 4
        assert torch.compile(lambda x: kograd.kron(x, x).sum(), backend="eager")(x) == 196
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True)


def test_compile_makes_graphs_around_a_call_once_for_all_shapes():
    graphs = []

    def count(graph, _):
        graphs.append(graph)
        return graph

    torch.compiler.reset()
    function = torch.compile(lambda x: kograd.median(2 * x, 1) + 1, backend=count, dynamic=True)
    for rows in range(4, 20):
        assert function(torch.tensor([[4.0, 1, 9]] * rows)).tolist() == [9] * rows
    assert len(graphs) == 2


def test_compile_on_numpy_arrays():
    function = compiled(lambda x: kograd.median(2 * x, 1) + 1)
    for rows in 2, 3, 4:
        assert function(np.array([[4.0, 1, 9]] * rows)).tolist() == [9] * rows


def test_a_whole_graph_is_refused():
    with pytest.raises(RuntimeError, match="cannot be part of a graph"):
        compiled(lambda x: kt.median(x + 1), fullgraph=True)(torch.ones(2))
