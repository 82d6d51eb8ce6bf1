"""Rounded results keep their bits at any number of threads, and wherever the arrays lie."""

import kograd
import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.normal(size=2**18).astype("f")
BINS = RANDOM.integers(0, 1000, VALUES.size)

CALLS = {
    "quantile": lambda x, bins: [kograd.quantile(x, [0.1, 0.77])],
    "add": lambda x, bins: [kograd.put_along_axis(x[:1000], bins, x, 0, "add")],
    "add in pieces": lambda x, bins: [kograd.put_along_axis(x[:4000], bins * 4, x, 0, "add")],
    "mul": lambda x, bins: [kograd.put_along_axis(x[: 2**16], bins * 61, 1 + x / 64, 0, "mul")],
    "rows": lambda x, bins: [
        kograd.index_get_grad(x[:16000].reshape(-1, 16), bins[: 2**14], x.reshape(-1, 16))
    ],
    "kron": lambda x, bins: kograd.kron_grad(x[:512], x[:512], x),
    "kron_apply": lambda x, bins: kograd.kron_apply_grad(
        [x[:64].reshape(8, 8)] * 3, x.reshape(512, -1), x.reshape(512, -1)
    )[0],
}


@pytest.mark.parametrize("name", CALLS)
def test_same_bits(arrays, name):
    def bits(offset):
        x = arrays.make(np.concatenate([np.zeros(offset, "f"), VALUES]))[offset:]
        return [arrays.read(result).tobytes() for result in CALLS[name](x, arrays.make(BINS))]

    first, pool = bits(0), kograd.get_num_threads()
    assert all(bits(offset) == first for offset in (1, 2, 4, 9))
    kograd.set_num_threads(1)
    try:
        assert bits(0) == first
    finally:
        kograd.set_num_threads(pool)
