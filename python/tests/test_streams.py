"""Work on a GPU follows the caller's stream, and its results come from the caller's allocator."""

from concurrent.futures import ThreadPoolExecutor

import kograd
import numpy as np
import torch


def current_stream(array):
    if isinstance(array, torch.Tensor):
        return torch.cuda.current_stream()
    import cupy

    return torch.cuda.ExternalStream(cupy.cuda.get_current_stream().ptr)


def test_a_call_is_queued_behind_earlier_work_and_does_not_wait(gpu_arrays):
    x = gpu_arrays.make(np.zeros((4, 100)))
    x += 1
    kograd.kron(kograd.median(x, 1), x[0, :2])  # Loads the kernels, which may wait.
    stream = current_stream(x)
    assert stream != torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(400_000_000)
    x += 1
    out = kograd.kron(kograd.median(x, 1), x[0, :2])
    assert not stream.query()
    gpu_arrays.assert_holds(out, [4] * 8)


def test_results_come_from_the_allocator_of_the_library(gpu_arrays):
    x = gpu_arrays.make(np.ones(512))
    if isinstance(x, torch.Tensor):
        used = torch.cuda.memory_allocated
    else:
        used = gpu_arrays.cupy.get_default_memory_pool().used_bytes
    before = used()
    out = kograd.kron(x, x)
    assert used() - before >= out.nbytes


def test_threads_with_streams_of_their_own(gpu_arrays):
    def work(seed):
        values = np.random.default_rng(seed).normal(size=300_001)
        with gpu_arrays.on_side_stream():
            x = gpu_arrays.make(values)
            medians = [kograd.median(x) for _ in range(20)]
            return {median.item() for median in medians} == {np.median(values)}

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))
