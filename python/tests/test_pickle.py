"""A ScatterPlan is stored as its arguments, and what any release stored keeps opening."""

import io
import pickle
import tracemalloc
from pathlib import Path

import kograd
import kograd.torch
import numpy as np
import pytest
import torch

# Files are only ever added to this folder. Each holds ScatterPlan(index, (3, 2), 0) for the index
# [[2], [0], [-1], [1]], broadcast to (4, 2).
STORED = Path(__file__).parent / "stored"


def assert_is_the_stored_plan(plan, make):
    sums = kograd.put_along_axis(make([[0.0, 10]] * 3), plan, [[1], [2], [4], [8]], 0, "add")
    assert sums.tolist() == [[2, 12], [8, 18], [5, 15]]


def test_version_1_from_numpy():
    assert_is_the_stored_plan(pickle.loads((STORED / "plan-1.pickle").read_bytes()), np.array)


def test_version_1_from_pytorch():
    assert_is_the_stored_plan(torch.load(STORED / "plan-1.pt", weights_only=True), torch.tensor)


@pytest.mark.parametrize(
    ("index", "x_shape", "axis", "broadcast"),
    [
        ([[2, -3], [1, 1]], (3, 2), -2, True),
        ([[2], [0]], (3, 4), 0, True),
        ([[2, 0]], (3, 4), 1, False),
        ([[[2], [0]]] * 3, (1, 4, 2), 1, True),
        ([5, 0], (3, 2), None, True),
        (0, (), 0, True),
        (np.zeros((0, 2), int), (3, 2), 0, True),
        ([[1, 0]], (0, 2), 1, True),
    ],
)
def test_a_loaded_plan_takes_what_its_index_takes(arrays, index, x_shape, axis, broadcast):
    x, index = arrays.make(np.arange(np.prod(x_shape)).reshape(x_shape)), arrays.make(index)
    plan = kograd.ScatterPlan(index, x_shape, axis)
    loaded = pickle.loads(pickle.dumps(plan))
    expected = arrays.read(kograd.take_along_axis(x, index, axis, broadcast=broadcast))
    arrays.assert_holds(kograd.take_along_axis(x, loaded, axis, broadcast=broadcast), expected)
    assert loaded.nbytes == plan.nbytes


def test_a_broadcast_index_is_stored_once():
    index = torch.arange(1000)[:, None].expand(1000, 64)
    plan = kograd.ScatterPlan(index, (1000, 64), 0)
    stored = pickle.dumps(plan)
    assert len(stored) < 8 * 1000
    assert pickle.loads(stored).nbytes == plan.nbytes


def test_a_plan_keeps_no_copy_of_its_index():
    index = np.zeros(100_000, np.int64)
    tracemalloc.start()
    plan = kograd.ScatterPlan(index.copy(), (1,), 0)
    pickle.dumps(plan)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < index.size


@pytest.mark.parametrize("index", [[1, 1, 0], []])
def test_torch_save(arrays, index):
    file = io.BytesIO()
    plan = kograd.ScatterPlan(arrays.make(index, int), (2,), 0)
    if not isinstance(arrays.make(0), np.ndarray | torch.Tensor):
        pytest.skip("torch.load reads CuPy's arrays only without weights_only")
    torch.save({"plan": plan}, file)
    file.seek(0)
    loaded = torch.load(file, map_location="cpu", weights_only=True)["plan"]
    assert kograd.take_along_axis(torch.tensor([5, 6]), loaded).tolist() == [5 + i for i in index]


class Graphs(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, number):
        return kograd.ScatterPlan(torch.tensor([number]), (2,), 0)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_worker_of_a_data_loader_builds_plans():
    loader = torch.utils.data.DataLoader(Graphs(), None, num_workers=1, timeout=120)
    assert [kograd.take_along_axis(torch.tensor([5, 6]), plan).item() for plan in loader] == [5, 6]


def load_with(**changes):
    state = kograd.ScatterPlan([1], (2,), 0).__getstate__() | changes
    kograd.ScatterPlan.__new__(kograd.ScatterPlan).__setstate__(state)


def test_an_unknown_version():
    with pytest.raises(ValueError, match="format version 2, but this release reads version 1"):
        load_with(version=2)


def test_a_stored_index_is_checked_again():
    with pytest.raises(IndexError, match="kograd::ScatterPlan"):
        load_with(x_shape=(1,))
