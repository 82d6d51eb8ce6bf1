"""The examples of docs/python.md, a function for each."""

import kograd
import kograd.torch
import numpy as np
import torch


def arrays() -> None:
    x = np.array([[7.0, 1, 3, 9], [2, np.nan, 6, 8]])
    assert kograd.nanmedian(x, axis=1).tolist() == [5, 6]
    assert kograd.nanquantile(x, [0.25, 0.75], axis=1).tolist() == [[2.5, 4], [7.5, 7]]

    kograd.index_put(x, np.s_[:, [0, 0]], 1, accumulate=True, out=x)  # Both hits count.
    assert x[:, 0].tolist() == [9, 4]


def autograd() -> None:
    x = torch.tensor([2.0, 1, 2, 2, 3], requires_grad=True)
    (x_grad,) = torch.autograd.grad(6 * kograd.torch.median(x), x)
    assert x_grad.tolist() == [2, 0, 2, 2, 0]


if __name__ == "__main__":
    arrays()
    autograd()
