"""Under PyTorch's tracers, compiler and modes, a call gives what it gives eagerly, or raises."""

import contextlib
import subprocess
import sys
import textwrap

import kograd
import kograd.torch as kt
import numpy as np
import pytest
import torch
from catalogue import ALSO_COMPLEX, SAMPLES, sample
from hypothesis import given, settings
from hypothesis import strategies as st
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

# Each takes a matrix of at least two rows and columns.
OF_ANY_SHAPE = {
    "median": lambda x: kograd.median(x, 1),
    "nanmedian": lambda x: kograd.nanmedian(x, 0, fill_value=3, mask=x > 0.9).nan_to_num(),
    "quantile": lambda x: kograd.quantile(x, [0.25, 1], 1),
    "nanquantile": lambda x: kograd.nanquantile(x, 0.25),
    "q in a tensor": lambda x: kograd.quantile(x, (x[0] > 0.5) / 3, dim=0, keepdims=True),
    "kth_value": lambda x: kograd.kth_value(x, x.shape[1] - 1, 1),
    "take": lambda x: kograd.take_along_axis(x, [[1, 0]], 1),
    "put": lambda x: kograd.put_along_axis(x, [[1, 1]], x[:, :2], 1, "mul"),
    "put of an extent": lambda x: kograd.put_along_axis(x, [[1]], x.shape[0], 1),
    "put of a fraction": lambda x: kograd.index_put(x, 0, 1 / x.shape[0]),
    "index_get": lambda x: kograd.index_get(x, ([1, 0], slice(1, x.shape[1]))),
    "reversed": lambda x: kograd.index_get(x, (slice(None, None, -1), None, x.shape[1] - 1)),
    "index_put": lambda x: kograd.index_put(y := torch.ones(x.shape), [1], x[:1], out=y),
    "kron": lambda x: kograd.kron(x, [1, 2.5]),
    "kron_apply": lambda x: kograd.kron_apply([x], torch.ones(x.shape[1])),
}


def all_of_any_shape(x):
    return [operator(x) for operator in OF_ANY_SHAPE.values()]


def with_gradients(function, *operands):
    outs = function(*operands)
    return *outs, *torch.autograd.grad(sum(out.abs().sum() for out in outs), operands)


def all_samples(names, dtype=torch.float64, seed=0):
    """One function that makes all the calls, and its operands."""
    samples = [sample(name, dtype, requires_grad=True, seed=seed) for name in names]
    calls = [(call, len(operands)) for call, operands in samples]

    def function(*operands):
        outs = []
        for call, count in calls:
            outs.append(call(*operands[:count]))
            operands = operands[count:]
        return outs

    return function, [operand for _, operands in samples for operand in operands]


def dual(function, x):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(x, torch.ones_like(x)))


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *operands):
        return self.function(*operands)


def compiled(function, backend="aot_eager", **options):
    torch.compiler.reset()
    return torch.compile(function, backend=backend, **options)


def traced(**options):
    return lambda f, operands: make_fx(lambda *a: f(*a), **options)(*operands)


TRACERS = {
    "make_fx": traced(),
    "pre-dispatch": traced(pre_dispatch=True),
    "symbolic": traced(tracing_mode="symbolic", _allow_non_fake_inputs=True),
    "export": lambda f, operands: torch.export.export(Model(f), tuple(operands)).module(),
    "compile": lambda f, _: compiled(f, fullgraph=True),
}


@pytest.mark.parametrize("way", TRACERS)
def test_a_graph_gives_results_and_gradients_for_other_values(way):
    function, first = all_samples(SAMPLES)
    graph = TRACERS[way](function, [operand.detach() for operand in first])
    _, second = all_samples(SAMPLES, seed=1)
    assert_close(with_gradients(graph, *second), with_gradients(function, *second))


def test_compile_with_complex_elements():
    function, operands = all_samples(ALSO_COMPLEX, torch.complex128)
    graph = compiled(function, fullgraph=True)
    assert_close(with_gradients(graph, *operands), with_gradients(function, *operands))


def test_a_graph_has_forward_mode_and_torch_func():
    x = torch.rand(3, 4)
    graph = make_fx(all_of_any_shape)(x)
    for transform in torch.func.jacfwd, torch.func.jacrev:
        assert_close(transform(graph)(x), transform(all_of_any_shape)(x))


def test_compile_of_torch_func():
    def loss(x):
        return kt.put_along_axis(x, [1, 1], kt.quantile(x, [0.3, 1]), 0, "add").square().sum()

    x = torch.rand(2, 4)
    per_sample = torch.vmap(torch.func.grad(loss)), torch.vmap(torch.func.jacfwd(loss))

    def function(x):
        return [derivative(x) for derivative in per_sample]

    assert_close(compiled(function, fullgraph=True)(x), function(x))


@pytest.mark.parametrize("device", ["meta", "cpu", "cuda"])
def test_shapes_without_values(device):
    expected = [(out.shape, out.dtype, device) for out in all_of_any_shape(torch.rand(3, 4))]
    with contextlib.nullcontext() if device == "meta" else FakeTensorMode(), torch.device(device):
        outs = all_of_any_shape(torch.empty(3, 4))
    assert [(out.shape, out.dtype, out.device.type) for out in outs] == expected


@given(st.data())
@settings(max_examples=150, deadline=None, derandomize=True)
def test_the_shape_of_a_subscript_without_values(data):
    x = np.zeros((2, 3, 4))
    bounds = st.none() | st.integers(-6, 6)
    item = st.one_of(
        st.sampled_from([None, ..., True, False, 0, -1, [0], [[1], [0]], [1, 0, 1]]),
        st.builds(slice, bounds, bounds, st.sampled_from([None, 2, -1, -3])),
    )
    key = tuple(data.draw(st.lists(item, max_size=4)))
    try:
        expected = x[key].shape
    except IndexError:
        with pytest.raises((IndexError, RuntimeError)):
            kograd.index_get(torch.empty(x.shape, device="meta"), key)
    else:
        assert kograd.index_get(torch.empty(x.shape, device="meta"), key).shape == expected


def test_compile_with_changing_shapes():
    function = compiled(all_of_any_shape, fullgraph=True, dynamic=True)
    # The compiler of PyTorch 2.11 makes a graph for each bound of a slice, here the second extent.
    last = (6, 4) if torch.__version__ >= "2.16" else (6, 3)
    for place, shape in enumerate([(4, 3), (5, 3), (2, 7), last]):
        x = torch.rand(shape, requires_grad=True)
        with torch.compiler.set_stance("fail_on_recompile" if place == 3 else "default"):
            assert_close(with_gradients(function, x), with_gradients(all_of_any_shape, x))


def test_export_with_changing_shapes():
    any_shape = {"operands": ([torch.export.Dim.DYNAMIC] * 2,)}
    program = torch.export.export(
        Model(all_of_any_shape), (torch.rand(4, 3),), dynamic_shapes=any_shape
    )
    x = torch.rand(5, 7, requires_grad=True)
    assert_close(with_gradients(program.module(), x), with_gradients(all_of_any_shape, x))


def test_compile_with_changing_numbers_and_plans():
    def step(x, plan, number, k):
        put = kt.put_along_axis(x, plan, number, 0, "add")
        return put, kt.quantile(x, number / 10), kt.kth_value(x, k), kt.kron(x, number)

    function, x = compiled(step, fullgraph=True), torch.tensor([4.0, 1, 9])
    for index, number, k in ([0, 0], 1.5, 0), ([2, 1], 2.5, 1), ([1, 2, 2], 3.5, 2):
        arguments = x, kt.ScatterPlan(index, (3,), 0), number, k
        assert_close(function(*arguments), step(*arguments))


def test_another_plan_needs_no_new_compilation():
    function, x = compiled(kt.take_along_axis, fullgraph=True), torch.tensor([4.0, 1, 9])
    assert function(x, kt.ScatterPlan([0], (3,), 0)) == 4
    with torch.compiler.set_stance("fail_on_recompile"):
        assert function(x, kt.ScatterPlan([2], (3,), 0)) == 9


def test_compile_with_a_mask_whose_count_changes():
    def step(x):
        chosen = kt.index_get(x, x > 0)
        return [kt.median(chosen), kt.index_put(x, x > 0, 2 * chosen)]

    function = compiled(step, fullgraph=True)
    for values in [4.0, -1, 9], [4.0, 1, 9]:
        x = torch.tensor(values, requires_grad=True)
        assert_close(with_gradients(function, x), with_gradients(step, x))


def test_a_compiled_call_still_checks_its_values():
    x = torch.zeros(2, dtype=torch.uint8)
    with pytest.raises(IndexError, match="kograd"):
        compiled(lambda: kt.take_along_axis(x, [2]), fullgraph=True)()
    with pytest.raises(ValueError, match="300"):
        compiled(lambda: kt.index_put(x, 0, 300), fullgraph=True)()
    with pytest.raises(Exception, match="not whole"):  # The compiler wraps the TypeError.
        compiled(lambda: kt.index_put(x, ..., [1, 2.5]), fullgraph=True)()


def test_inductor():
    plan = kt.ScatterPlan([[1], [1], [0]], (2, 3), 0)

    def step(x):
        messages = kt.take_along_axis(x.T, plan, 0).sin()
        sums = kt.put_along_axis(x.T, plan, messages, 0, "amax")
        return [kt.index_put(sums, 0, 1.5, True, out=sums), kt.nanquantile(sums, [0.25], 1)]

    x = torch.rand(3, 2, requires_grad=True)
    function = compiled(step, "inductor", fullgraph=True)
    assert_close(with_gradients(function, x), with_gradients(step, x))


def run(program, *arguments, **options):
    command = [sys.executable, "-c", textwrap.dedent(program), *arguments]
    subprocess.run(command, check=True, **options)


def test_compile_as_the_first_call_of_a_process():
    run("""
        import kograd, torch
        x = torch.tensor([4.0, 1, 9])
        assert torch.compile(kograd.median, backend="eager", fullgraph=True)(x) == 4
        step = lambda x: kograd.kron(x, x).sum()
        assert torch.compile(step, backend="eager", fullgraph=True)(x) == 196
    """)


def test_an_exported_program_runs_in_another_process_unless_it_has_a_plan(tmp_path):
    plan, x = kt.ScatterPlan([2, 0], (3,), 0), torch.tensor([4.0, 1, 9])
    model, any_length = Model(kt.median), {"operands": ({0: torch.export.Dim.DYNAMIC},)}
    torch.export.save(
        torch.export.export(model, (x,), dynamic_shapes=any_length), tmp_path / "a.pt2"
    )
    model = Model(lambda x: kt.take_along_axis(x, plan))
    torch.export.save(torch.export.export(model, (x,)), tmp_path / "b.pt2")
    program = """
        import kograd.torch, pytest, torch
        assert torch.export.load("a.pt2").module()(torch.tensor([7.0, 1, 3, 9])) == 5
        with pytest.raises(RuntimeError, match="ScatterPlan that this process does not hold"):
            torch.export.load("b.pt2").module()(torch.ones(3))
    """
    run(program, cwd=tmp_path)


def test_compile_makes_one_graph_for_all_shapes():
    graphs = []

    def count(graph, _):
        graphs.append(graph)
        return graph

    function = compiled(lambda x: kograd.median(2 * x, 1) + 1, count, dynamic=True)
    for rows in range(4, 20):
        assert function(torch.tensor([[4.0, 1, 9]] * rows)).tolist() == [9] * rows
    assert len(graphs) == 1


def test_compile_on_numpy_arrays():
    function = compiled(lambda x: kograd.median(2 * x, 1) + 1)
    for rows in 2, 3, 4:
        assert function(np.array([[4.0, 1, 9]] * rows)).tolist() == [9] * rows


def test_compile_breaks_its_graph_at_what_it_cannot_follow():
    def step(x):
        plan = kt.ScatterPlan([[1]] * len(x), x.shape, 1)
        listed = kt.index_put(x, (0, [0, 1]), [x[1, 0].detach(), 7])
        outs = kt.take_along_axis(x, plan, 1), kt.index_get(x, np.array([1])), listed
        return with_gradients(lambda _: outs, x)

    function = compiled(step)
    for shape in (4, 3), (2, 7):
        x = torch.rand(shape, requires_grad=True)
        assert_close(function(x), step(x))


def test_autocast():
    layer, x = torch.nn.Linear(2, 2), torch.rand(2, 2)
    with torch.autocast("cpu", torch.bfloat16):
        narrow = layer(x)
        outs = [
            kt.put_along_axis(x, [[0, 0]], narrow, 1, "add"),
            kt.kron(narrow, x),
            kt.kron_apply([narrow], narrow),
            kt.median(narrow),
        ]
    wide = narrow.float()
    expected = kt.put_along_axis(x, [[0, 0]], wide, 1, "add"), kt.kron(wide, x), wide @ wide
    assert_close(outs, [*expected, kt.median(wide).bfloat16()])
    assert all(torch.autograd.grad(out.sum(), layer.bias, None, True)[0].any() for out in outs)


def test_a_tangent_that_would_be_lost_is_refused():
    plain, leaf = torch.ones(2), torch.ones(2, requires_grad=True)
    for call in [
        lambda t: kograd.quantile(plain, t / 2),
        lambda t: kt.quantile(leaf, [t[0]]),
        lambda t: kograd.median(list(t)),
        lambda t: kt.index_put(leaf, [0, 1], list(t)),
        lambda t: kt.nanmedian(plain, fill_value=t[0]),
    ]:
        with pytest.raises(RuntimeError, match="forward mode"):
            dual(call, torch.ones(2))
        with pytest.raises(RuntimeError, match=r"kograd.*(forward mode|torch\.func)"):
            torch.func.jvp(call, (plain,), (plain,))


def test_a_tangent_is_followed_wherever_else_it_enters():
    plain, leaf = torch.ones(2), torch.ones(2, requires_grad=True)
    for call, expected in [
        (lambda t: kograd.index_put(plain, 0, 1, out=t), [0, 0]),
        (lambda t: kograd.index_put(t, 0, 1, out=t), [0, 1]),
        (lambda t: kograd.kron_grad(plain, [3], t)[0], [3, 3]),
        (lambda t: torch.autograd.grad(kt.index_get(leaf, [1, 1]), leaf, t)[0], [0, 2]),
        (torch.no_grad()(lambda t: kt.kron(t, [2])), [2, 2]),
    ]:
        with forward_ad.dual_level():
            out = call(forward_ad.make_dual(torch.ones(2), torch.ones(2)))
            assert forward_ad.unpack_dual(out).tangent.tolist() == expected


def test_what_a_tracer_would_miss_is_refused():
    with pytest.raises(TypeError, match="symbolic_trace"):
        torch.fx.symbolic_trace(lambda x: kt.median(x))
    index = torch.tensor([0])
    for call in lambda i: kt.ScatterPlan(i, (1,), 0), lambda i: kt.index_get(i, [i[0]]):
        for way in "make_fx", "pre-dispatch", "symbolic", "export":
            with pytest.raises((RuntimeError, TypeError), match=r"kograd.*read"):
                TRACERS[way](call, [index])
        with FakeTensorMode(allow_non_fake_inputs=True), pytest.raises(TypeError, match="Fake"):
            call(index)


@pytest.mark.skipif(
    not hasattr(torch.jit, "trace"), reason="PyTorch 2.11 has it, and 2.16 does not"
)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", OF_ANY_SHAPE)
def test_jit_tracing_is_refused(name):
    with pytest.raises(RuntimeError, match=r"kograd.*torch\.export"):
        torch.jit.trace(OF_ANY_SHAPE[name], torch.rand(2, 3))


def test_a_gradient_is_not_lost_in_a_list_or_an_option():
    x, item = torch.ones(2, requires_grad=True), torch.ones((), requires_grad=True)
    for call in [
        lambda: kt.index_put(x, [0], [item]),
        lambda: kt.put_along_axis(x, [0], [item], 0),
        lambda: kt.kron(x, [item]),
        lambda: kt.kron_apply([[[item, item]]], x),
        lambda: kt.median([item]),
        lambda: kt.quantile(x, item),
        lambda: torch.func.grad(lambda q: kt.quantile(x, q))(item),
    ]:
        with pytest.raises(TypeError, match="requires grad"):
            call()


def test_a_backward_pass_is_traced():
    x = torch.ones(2, requires_grad=True)
    out = kt.index_get(x, [1, 0])
    graph = make_fx(lambda out_grad: torch.autograd.grad(out, x, out_grad)[0])(torch.ones(2))
    assert graph(torch.tensor([3.0, 4])).tolist() == [4, 3]


@pytest.mark.filterwarnings("ignore")
def test_a_masked_tensor_is_refused():
    x = torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False]))
    for call in kt.median, lambda x: kt.kron(torch.ones(1), x), lambda x: kt.median([x]):
        with pytest.raises(TypeError, match="kograd"):
            call(x)


@pytest.mark.parametrize(
    "mode",
    [
        forward_ad.dual_level,
        lambda: torch.device("cpu"),
        lambda: FlopCounterMode(display=False),
        torch.inference_mode,
    ],
)
def test_harmless_modes(mode):
    with mode():
        x = torch.tensor([4.0, 1, 9], requires_grad=True)
        assert kt.median(kt.take_along_axis(x, kt.ScatterPlan(torch.tensor([0]), (3,), 0))) == 4
