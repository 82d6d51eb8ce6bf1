"""index_get, index_put and their gradients."""

import kograd
import numpy as np
import paddle
import pytest

from .draws import COMPLEX, FLOATS, INTEGERS, Draws, for_random_calls
from .peers import (
    assert_all,
    assert_same,
    paddle_assign,
    paddle_gradients,
    to_paddle,
    to_torch,
    torch_gradients,
)

# PyTorch reads these as NumPy does.
SHARED_ITEMS = ("indices", "whole", "slice", "mask")
ALL_ITEMS = (*SHARED_ITEMS, "integer", "backwards", "new axis", "ellipsis")


def draw_key(draws, shape, kinds):
    """Its index arrays and masks all list as many points, so that they broadcast."""
    points = draws.between(1, 5)
    key, rest = [], list(shape)
    while rest and (not key or draws.between(0, 3) < 3):
        kind, extent = draws.one_of(*kinds), rest[0]
        if kind == "new axis" and len(key) < 3:
            key.append(None)
        elif kind == "ellipsis" and not any(item is ... for item in key):
            key.append(...)
            del rest[: draws.between(0, len(rest))]
            kinds = [kind for kind in kinds if kind != "mask"]
        elif kind == "mask" and extent >= points:
            covered = rest[: draws.between(1, 2)]
            key.append((draws.random.permutation(np.prod(covered)) < points).reshape(covered))
            del rest[: len(covered)]
        else:
            key.append(draw_item(draws, kind, rest.pop(0), points))
    if any(item is ... for item in key):
        key += [slice(None)] * len(rest)
    return tuple(key)


def draw_item(draws, kind, extent, points):
    if kind == "integer":
        return draws.between(-extent, extent - 1)
    if kind == "indices":
        return draws.indices(draws.one_of((points,), (2, 1), (2, points)), extent)
    if kind == "slice":
        return slice(draws.between(0, extent - 1), None, draws.between(1, 3))
    if kind == "backwards":
        bounds = (draws.one_of(None, draws.between(-extent - 2, extent + 2)) for _ in range(2))
        return slice(*bounds, draws.one_of(-1, -2, 2))
    return slice(None)


class Call:
    def __init__(self, draws, dtypes, kinds):
        shape, dtype = draws.shape(), draws.one_of(*dtypes)
        self.x = draws.whole(shape, dtype)
        self.out_grad = draws.whole(shape, dtype)
        self.key = draw_key(draws, shape, kinds)
        self.targets = np.arange(self.x.size).reshape(shape)[self.key]
        self.selected = draws.whole(self.targets.shape, dtype)
        extents = self.targets.shape[draws.between(0, self.targets.ndim) :]
        self.value = draws.whole([draws.one_of(n, 1) for n in extents], dtype)

    @property
    def has_duplicates(self):
        return np.unique(self.targets).size < self.targets.size

    def key_of(self, convert):
        return tuple(convert(item) if isinstance(item, np.ndarray) else item for item in self.key)


@for_random_calls(150)
def test_numpy(data):
    call = Call(Draws(data), [*FLOATS, *INTEGERS, *COMPLEX, "bool"], ALL_ITEMS)
    x, key, value = call.x, call.key, call.value
    assert_same(kograd.index_get(x, key), x[key])

    def added(start, values):
        flat = start.flatten()
        np.add.at(flat, call.targets.ravel(), np.broadcast_to(values, call.targets.shape).ravel())
        return flat.reshape(x.shape)

    assert_same(
        kograd.index_get_grad(x, key, call.selected), added(np.zeros_like(x), call.selected)
    )
    assert_same(kograd.index_put(x, key, value, accumulate=True), added(x, value))
    # NumPy follows the memory of its operands, so in row-major ones the last point wins.
    expected = x.copy()
    expected[call.key_of(np.ascontiguousarray)] = np.broadcast_to(value, call.targets.shape).copy()
    assert_same(kograd.index_put(x, key, value), expected)


@for_random_calls(90)
def test_torch(data):
    call = Call(Draws(data), [*FLOATS, *COMPLEX], SHARED_ITEMS)
    x, key, their_key = call.x, call.key, call.key_of(to_torch)
    assert_same(kograd.index_get(x, key), to_torch(x)[their_key])
    expected = torch_gradients(lambda x: x[their_key], [x], call.selected)
    assert_same(kograd.index_get_grad(x, key, call.selected), *expected)

    def assign(x, value):
        out = x.clone()
        out[their_key] = value
        return out

    assert_same(kograd.index_put(x, key, call.value), assign(to_torch(x), to_torch(call.value)))
    x_grad, value_grad = kograd.index_put_grad(x, key, call.value, call.out_grad)
    expected = torch_gradients(assign, [x, call.value], call.out_grad)
    assert_same(x_grad, expected[0])
    if not call.has_duplicates:
        assert_same(value_grad, expected[1])


@pytest.mark.parametrize("peer", ["torch", "paddle"])
@for_random_calls()
def test_accumulate(peer, data):
    draws = Draws(data)
    call = Call(draws, FLOATS, ["indices"])
    value = call.selected if peer == "paddle" else call.value

    def theirs(x, value):
        if peer == "torch":
            return x.index_put(call.key_of(to_torch), value, accumulate=True)
        return paddle.index_put(x, call.key_of(to_paddle), value, accumulate=True)

    convert, gradients = {
        "torch": (to_torch, torch_gradients),
        "paddle": (to_paddle, paddle_gradients),
    }[peer]
    out = kograd.index_put(call.x, call.key, value, accumulate=True)
    assert_same(out, theirs(convert(call.x), convert(value)).numpy())
    ours = kograd.index_put_grad(call.x, call.key, value, call.out_grad, accumulate=True)
    assert_all(assert_same, ours, gradients(theirs, [call.x, value], call.out_grad))


@for_random_calls(90)
def test_paddle(data):
    draws = Draws(data)
    call = Call(draws, FLOATS, ["indices", "slice", "whole"])
    x, key, their_key = call.x, call.key, call.key_of(to_paddle)
    if all(item.step in (None, 1) for item in key if isinstance(item, slice)):
        assert_same(kograd.index_get(x, key), to_paddle(x)[their_key].numpy())
    expected = paddle_gradients(lambda x: x[their_key], [x], call.selected)
    assert_same(kograd.index_get_grad(x, key, call.selected), *expected)

    has_indices = any(isinstance(item, np.ndarray) for item in key)
    value = call.value if has_indices and draws.flag() else call.selected
    assert_puts_agree(x, key, their_key, None if call.has_duplicates else value, call.out_grad)


@for_random_calls(40)
def test_paddle_mask(data):
    draws = Draws(data)
    x = draws.whole(draws.shape(), draws.one_of(*FLOATS))
    mask = draws.mask(x.shape[: draws.between(1, x.ndim)])
    mask.flat[0] = True
    assert_same(kograd.index_get(x, (mask,)), to_paddle(x)[to_paddle(mask)].numpy())
    value = draws.whole(x[mask].shape, x.dtype)
    out_grad = draws.whole(x.shape, x.dtype)
    assert_puts_agree(x, (mask,), to_paddle(mask), value if value.size > 1 else None, out_grad)


def assert_puts_agree(x, key, their_key, value, out_grad):
    """With PaddlePaddle's, of a number and then of `value` unless that is None."""

    def assign(x, value=7.0):
        return paddle_assign(x, their_key, value)

    assert_same(kograd.index_put(x, key, 7.0), assign(to_paddle(x)).numpy())
    x_grad, _ = kograd.index_put_grad(x, key, 7.0, out_grad)
    assert_same(x_grad, *paddle_gradients(assign, [x], out_grad))
    if value is not None:
        out = kograd.index_put(x, key, value)
        assert_same(out, assign(to_paddle(x), to_paddle(value)).numpy())
        # In float64 its gradient of the value is wrong.
        x, value, out_grad = (array.astype(np.float32) for array in (x, value, out_grad))
        ours = kograd.index_put_grad(x, key, value, out_grad)
        assert_all(assert_same, ours, paddle_gradients(assign, [x, value], out_grad))
