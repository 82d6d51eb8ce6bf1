"""The fixture `arrays`: each library and device that this machine has, GPUs on a side stream."""

import contextlib
import importlib.util

import kograd
import numpy as np
import pytest

# The tests that import other libraries, and are left out where those are not installed.
TESTS_BY_LIBRARIES = {
    ("torch",): [
        "test_autograd.py",
        "test_foreign_arrays.py",
        "test_operators.py",
        "test_pickle.py",
        "test_public_names.py",
        "test_streams.py",
        "test_torch_*.py",
    ],
    ("xarray", "dask"): ["test_xarray_and_dask.py"],
    ("torch", "xarray", "dask"): ["test_tour.py"],
    ("torch", "paddle"): ["differential"],
}
MISSING = sorted(
    {name for names in TESTS_BY_LIBRARIES for name in names if not importlib.util.find_spec(name)}
)
collect_ignore_glob = [
    test
    for names, tests in TESTS_BY_LIBRARIES.items()
    if set(names) & set(MISSING)
    for test in tests
]
torch = None if "torch" in MISSING else importlib.import_module("torch")


def pytest_addoption(parser):
    parser.addoption("--with-peers", action="store_true", help="fail if a test would be left out")


def pytest_configure(config):
    if MISSING and config.getoption("--with-peers"):
        raise pytest.UsageError(f"--with-peers needs {', '.join(MISSING)}")


def pytest_terminal_summary(terminalreporter):
    if MISSING:
        terminalreporter.write_line(
            f"Left out for want of {', '.join(MISSING)}: {', '.join(collect_ignore_glob)}"
        )


class NumPyArrays:
    kind = (np.ndarray, np.generic)
    has_negative_strides = True

    def make(self, values, dtype=None):
        return np.array(values, dtype)

    def read(self, array):
        assert isinstance(array, self.kind)
        return self.to_numpy(array)

    def to_numpy(self, array):
        return np.asarray(array)

    def on_side_stream(self):
        return contextlib.nullcontext()

    def assert_holds(self, array, values, dtype=None, rtol=0):
        got = self.read(array)
        wanted = np.array(values, dtype or got.dtype)
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_allclose(got, wanted, rtol=rtol)
        assert rtol or got.dtype.kind in "fc" or got.tolist() == wanted.tolist()


class TorchArrays(NumPyArrays):
    has_negative_strides = False

    def __init__(self, device):
        self.kind = torch.Tensor
        self.device = device

    def make(self, values, dtype=None):
        return torch.from_numpy(np.array(values, dtype)).to(self.device)

    def to_numpy(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy()

    def on_side_stream(self):
        if self.device == "cpu":
            return super().on_side_stream()
        return torch.cuda.stream(torch.cuda.Stream())


class CuPyArrays(NumPyArrays):
    def __init__(self):
        self.cupy = importlib.import_module("cupy")
        self.kind = self.cupy.ndarray

    def make(self, values, dtype=None):
        return self.cupy.asarray(np.array(values, dtype))

    def to_numpy(self, array):
        return array.get()

    def on_side_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)


def has_cuda():
    if not (torch and torch.cuda.is_available()):
        return False
    try:
        assert kograd.median(torch.ones(1, device="cuda")) == 1
    except ValueError as error:
        assert "this build has no CUDA" in str(error)
        return False
    return True


ON_GPU = {}
if has_cuda():
    ON_GPU["torch-cuda"] = TorchArrays("cuda")
    if importlib.util.find_spec("cupy"):
        ON_GPU["cupy"] = CuPyArrays()
ALL = {"numpy": NumPyArrays(), **({"torch-cpu": TorchArrays("cpu")} if torch else {}), **ON_GPU}


def fixture_over(names):
    @pytest.fixture(params=list(names))
    def fixture(request):
        with ALL[request.param].on_side_stream():
            yield ALL[request.param]

    return fixture


arrays = fixture_over(ALL)
tensors = fixture_over(name for name in ALL if name.startswith("torch"))
gpu_arrays = fixture_over(ON_GPU)
