"""The examples of docs/python.md and docs/pytorch.md, a function for each."""

import dask.array
import kograd
import numpy as np
import torch
import xarray


def arrays() -> None:
    x = np.array([[7.0, 1, 3, 9], [2, np.nan, 6, 8]])
    assert kograd.nanmedian(x, axis=1).tolist() == [5, 6]
    assert kograd.nanquantile(x, [0.25, 0.75], axis=1).tolist() == [[2.5, 4], [7.5, 7]]

    kograd.index_put(x, np.s_[:, [0, 0]], 1, accumulate=True, out=x)  # Both hits count.
    assert x[:, 0].tolist() == [9, 4]


def labelled_arrays() -> None:
    rain = xarray.DataArray([[7.0, 1, 3, 9], [2, np.nan, 6, 8]], dims=("station", "time"))
    assert rain.reduce(kograd.nanmedian, "time").values.tolist() == [5, 6]
    assert rain.reduce(kograd.nanpercentile, "time", q=25).values.tolist() == [2.5, 4]

    # A median needs its whole row, so the reduced axis must be one chunk.
    chunks = dask.array.from_array(rain.values, chunks=(1, -1))
    lazy = dask.array.reduction(chunks, kograd.nanmedian, kograd.nanmedian, axis=1, dtype=float)
    assert lazy.compute().tolist() == [5, 6]


def autograd() -> None:
    x = torch.tensor([2.0, 1, 2, 2, 3], requires_grad=True)
    (x_grad,) = torch.autograd.grad(6 * kograd.median(x), x)
    assert x_grad.tolist() == [2, 0, 2, 2, 0]


def message_passing() -> None:
    # Three nodes with two features each, and the edges 0 -> 1, 2 -> 1 and 1 -> 2.
    nodes = torch.tensor([[1.0, 2], [3, 4], [5, 6]])
    sources = kograd.ScatterPlan(torch.tensor([[0], [2], [1]]), nodes.shape, axis=0)
    targets = kograd.ScatterPlan(torch.tensor([[1], [1], [2]]), nodes.shape, axis=0)

    def layer(weight: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        messages = kograd.take_along_axis(nodes, sources, axis=0) @ weight
        zeros = torch.zeros_like(nodes)
        return kograd.put_along_axis(zeros, targets, messages, 0, "mean", include_self=False)

    weight = torch.eye(2, requires_grad=True)
    assert layer(weight, nodes).tolist() == [[0, 0], [3, 4], [3, 4]]

    # A force is the gradient of an energy, so training on forces takes a second derivative.
    def loss(weight: torch.Tensor) -> torch.Tensor:
        forces = torch.func.grad(lambda nodes: -layer(weight, nodes).square().sum() / 2)(nodes)
        return forces.sum()

    torch.compile(loss, backend="aot_eager", fullgraph=True)(weight).backward()
    assert weight.grad.tolist() == [[-12, -14], [-14, -16]]


if __name__ == "__main__":
    arrays()
    labelled_arrays()
    autograd()
    message_passing()
