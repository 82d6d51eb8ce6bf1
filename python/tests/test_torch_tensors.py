"""What only the tensors of PyTorch bring to a call."""

import kograd
import numpy as np
import pytest
import torch


def test_bfloat16(tensors):
    x = tensors.make([[3.0, 1, 2, 8]]).bfloat16()
    out = kograd.median(kograd.index_put(x, (0, [0]), [4]), 1)
    assert out.dtype == torch.bfloat16
    assert out.tolist() == [3]


def test_lazy_conjugates_and_negatives(tensors):
    z = tensors.make([1 + 2j, 3 - 1j]).conj()
    tensors.assert_holds(kograd.kron(z, [1]), [1 - 2j, 3 + 1j])
    assert z.imag.is_neg()
    tensors.assert_holds(kograd.median(z.imag), -0.5)
    kograd.index_put(z, 0, 5j, out=z)
    assert z.tolist() == [5j, 3 + 1j]


def test_an_update_in_place_is_noticed_by_autograd(tensors):
    weight, x = tensors.make([1.0]).requires_grad_(), tensors.make([2.0])
    product = weight * x
    kograd.index_put(x, 0, 3, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        product.backward()


def test_tensors_that_kograd_cannot_read():
    x = torch.ones(2)
    with pytest.raises(TypeError, match="sparse"):
        kograd.median(x.to_sparse())
    with pytest.raises(TypeError, match="float8"):
        kograd.median(x.to(torch.float8_e5m2))
    with pytest.raises(ValueError, match="meta"):
        kograd.index_get(x, torch.zeros(1, dtype=torch.int64, device="meta"))
    with pytest.raises(TypeError, match=r"numpy\.ndarray"):
        kograd.kron(x, x.numpy())


def test_mixed_devices(gpu_arrays):
    x = gpu_arrays.make([1.0, 2])
    with pytest.raises(ValueError, match="GPU"):
        kograd.index_get(np.ones(2), gpu_arrays.make([0]))
    with pytest.raises(ValueError if isinstance(x, torch.Tensor) else TypeError):
        kograd.kron(x, torch.ones(2, dtype=torch.float64))


def test_gather_from_a_tensor_of_rank_0(tensors):
    x, index = tensors.make(6.0), tensors.make([0, 0])
    assert torch.equal(kograd.take_along_axis(x, index, 0, broadcast=False), x.gather(0, index))
