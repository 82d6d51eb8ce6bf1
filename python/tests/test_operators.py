"""Quantiles, k-th values, plans, kron_apply and the settings, on every library and device."""

import copy
import pickle

import kograd
import numpy as np
import pytest

RANDOM = np.random.default_rng(5)
CUBE = RANDOM.permutation(60).reshape(3, 4, 5).astype(float)


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
@pytest.mark.parametrize("dtype", "di")
def test_quantiles(arrays, method, dtype):
    x, q = CUBE.astype(dtype), [0.75, 0, 0.375]
    expected = np.quantile(x, q, (0, 2), method=method, keepdims=True)
    out = kograd.quantile(arrays.make(x), arrays.make(q), (0, 2), True, method)
    arrays.assert_holds(out, expected, expected.dtype)


def test_kth_value(arrays):
    x = arrays.make(CUBE)
    out, index = kograd.kth_value(x, -2, 1, return_index=True)
    arrays.assert_holds(out, np.sort(CUBE, 1)[:, -2])
    arrays.assert_holds(index, np.argsort(CUBE, 1)[:, -2], "q")
    expected = np.where(arrays.read(out)[:, None] == CUBE, CUBE, 0)
    arrays.assert_holds(kograd.kth_value_grad(x, -2, out, 1), expected)


def test_plan_stands_in_for_its_index(arrays):
    x, index = arrays.make(CUBE), arrays.make(RANDOM.integers(-4, 4, (3, 7, 1)))
    plan = copy.deepcopy(kograd.ScatterPlan(index, x.shape, 1))
    value = kograd.take_along_axis(x, index, 1)
    assert plan.nbytes > 0
    for call in [
        lambda where: kograd.take_along_axis(x, where, 1),
        lambda where: kograd.take_along_axis_grad(x, where, value, 1),
        lambda where: kograd.put_along_axis(x, where, value, 1, "add"),
        lambda where: kograd.put_along_axis_grad(x, where, value, x, 1)[1],
    ]:
        arrays.assert_holds(call(plan), arrays.read(call(index)))


def test_kron_of_a_large_column_major_factor(arrays):
    large, small = (RANDOM.normal(size=shape).astype(np.float32) for shape in [(600, 450), (2, 3)])
    across = arrays.make(large).T
    arrays.assert_holds(kograd.kron(across, arrays.make(small)), np.kron(large.T, small))
    arrays.assert_holds(kograd.kron(arrays.make(small), across), np.kron(small, large.T))


def test_kron_apply(arrays):
    a, b, x = (RANDOM.integers(-3, 4, (*shape, 2)) @ [1, 1j] for shape in [(2, 3), (4, 5), (7, 12)])
    product = np.kron(a.conj(), b.T)
    factors, marks = [arrays.make(a), arrays.make(b)], ([False, True], [True, False])
    out = kograd.kron_apply(factors, arrays.make(x), 1, *marks)
    arrays.assert_holds(out, x @ product.T)
    factor_grads, x_grad = kograd.kron_apply_grad(factors, arrays.make(x), out, 1, *marks)
    arrays.assert_holds(x_grad, x @ product.T @ product.conj())
    assert [tuple(gradient.shape) for gradient in factor_grads] == [a.shape, b.shape]


def test_portable_sums_do_not_depend_on_the_order(arrays):
    value = RANDOM.normal(size=500) * 10.0 ** RANDOM.integers(-6, 6, 500)

    def sums():
        orders = np.random.default_rng(0).permuted(np.tile(value, (8, 1)), axis=1)
        x, index = arrays.make([0.0]), [0] * 500
        return {kograd.put_along_axis(x, index, arrays.make(v), 0, "add").item() for v in orders}

    assert kograd.get_summation() == "repeatable"
    assert len(sums()) > 1
    kograd.set_summation("portable")
    try:
        assert kograd.get_summation() == "portable"
        kograd.release_workspace()
        assert len(sums()) == 1
    finally:
        kograd.set_summation("repeatable")
    with pytest.raises(ValueError, match="fastest"):
        kograd.set_summation("fast")


@pytest.mark.parametrize("components", [(), (3,), (2, 2)])
def test_a_plan_of_a_connectivity_serves_any_components(arrays, components):
    nodes = np.array([[0, 1, 4], [4, 1, -1]])
    plan = pickle.loads(pickle.dumps(kograd.ScatterPlan(arrays.make(nodes), target_count=5)))
    rng = np.random.default_rng(0)
    x, value = (rng.integers(9, size=(*shape, *components)) * 1.0 for shape in ((5,), nodes.shape))
    sums = x.copy()
    np.add.at(sums, nodes, value)
    ours, given = arrays.make(x), arrays.make(value)
    arrays.assert_holds(kograd.index_put(ours, plan, given, accumulate=True), sums)
    arrays.assert_holds(kograd.index_get(ours, plan), x[nodes])
    arrays.assert_holds(kograd.index_get(arrays.make(x.T), (..., plan)), x.T[..., nodes])
    arrays.assert_holds(kograd.index_get_grad(ours, plan, given), sums - x)
    arrays.assert_holds(kograd.index_put_grad(ours, plan, given, ours, True)[1], x[nodes])


def test_an_x_of_extent_1_stretches_in_a_put(arrays):
    x, index, value = np.zeros((3, 1)), np.array([[0, 2]]), np.array([[5.0, 7]])
    found = kograd.put_along_axis(arrays.make(x), arrays.make(index), arrays.make(value), 0)
    np.put_along_axis(x, index, value, 0)
    arrays.assert_holds(found, x)
