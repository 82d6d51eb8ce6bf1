"""Threads, forks and exits, each in an interpreter of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

PROLOGUE = """
import os, sys, threading, time
import numpy as np
import kograd
x = np.random.default_rng(0).normal(size=100_001)
"""


def run(script, prologue=PROLOGUE):
    """The script must succeed and print nothing."""
    environment = {**os.environ, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    environment["OPENBLAS_NUM_THREADS"] = "1"
    environment.pop("OMP_PROC_BIND", None)
    command = [sys.executable, "-W", "ignore", "-c", prologue + textwrap.dedent(script)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_start_is_lazy_and_exit_is_clean():
    run("""
        import atexit
        assert not {"torch", "cupy"} & set(sys.modules)
        assert len(os.listdir("/proc/self/task")) == 1
        assert kograd.median(x) == np.median(x)
        atexit.register(kograd.median, x)
    """)


def test_without_a_gpu_a_call_works_or_says_why_not():
    run("""
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        for _ in range(2):
            try:
                assert kograd.median(x) == np.median(x)
            except ValueError as error:
                assert "use a build of kograd without CUDA" in str(error)
    """)


def test_plan_that_lives_until_exit():
    run("plan = kograd.ScatterPlan([0], (1,), 0)")


def test_number_of_threads():
    run("""
        kograd.set_num_threads(3)
        pool = kograd.get_num_threads()
        assert pool in (1, 3)  # 1 without OpenMP
        for count in range(pool, 0, -1):
            kograd.set_num_threads(count)
            assert kograd.get_num_threads() == count
            assert kograd.median(x) == np.median(x)
        try:
            kograd.set_num_threads(4)
            sys.exit("the pool grew")
        except ValueError:
            pass
    """)


@pytest.mark.parametrize("first_call", ["kograd.median(x)", "pass"])
def test_threads_call_at_once_whichever_is_first(first_call):
    run(f"""
        from concurrent.futures import ThreadPoolExecutor
        {first_call}
        index = np.arange(x.size)[::-1]

        def work(number):
            part = x[: x.size >> number % 8]
            assert kograd.median(part) == np.median(part)
            assert (kograd.put_along_axis(x, index, x, 0, "add") == x + x[::-1]).all()
            kograd.release_workspace()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(16)))
        work(0)
    """)


def test_the_gil_is_released():
    run("""
        # No switch is forced, so the other thread runs only where a call lets go of the GIL.
        sys.setswitchinterval(1000)
        gate, has_run = threading.Lock(), []
        gate.acquire()
        threading.Thread(target=lambda: has_run.append(gate.acquire())).start()
        gate.release()
        deadline = time.monotonic() + 30
        while not has_run:
            kograd.median(x)
            assert time.monotonic() < deadline
    """)


def test_a_forked_child_goes_on_with_one_thread():
    run("""
        import signal
        expected = kograd.median(x)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int(kograd.median(x) != expected or kograd.get_num_threads() != 1))
        assert os.wait()[1] == 0
    """)


def test_a_forked_child_may_be_the_first_to_import():
    script = """
        import ctypes, os, signal
        nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: None)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 2, 0)
        assert len(os.listdir("/proc/self/task")) == 2
        if os.fork() == 0:
            signal.alarm(60)
            import kograd
            medians = kograd.median([1.0, 2.0]), kograd.median(list(range(100_001)))
            os._exit(int(medians != (1.5, 50_000) or kograd.get_num_threads() != 1))
        assert os.wait()[1] == 0
    """
    run(script, prologue="")


def test_a_call_inside_a_parallel_region_of_one_thread_stays_on_that_thread():
    run("""
        import ctypes
        assert kograd.get_num_threads() == 2
        seen = []
        look = lambda data: seen.append((kograd.get_num_threads(), kograd.median(x)))
        region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(look)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 1, 0)
        assert seen == [(1, np.median(x))]
    """)


def test_exit_while_daemon_threads_are_in_calls():
    run("""
        def work(part):
            while True:
                kograd.median(part)

        kograd.median(x)
        for part in (x, x[:5]):
            threading.Thread(target=work, args=(part,), daemon=True).start()
        time.sleep(0.1)
    """)


@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="there are no large pages"
)
def test_large_pytorch_results_ask_for_large_pages():
    pytest.importorskip("torch")
    run(r"""
        import re, torch

        def asks(tensor):
            middle = tensor.data_ptr() + tensor.nbytes // 2
            maps = open("/proc/self/smaps").read()
            areas = re.findall(r"^(\w+)-(\w+) .*?^VmFlags:(.*?)$", maps, re.M | re.S)
            return any(int(a, 16) <= middle < int(b, 16) and "hg" in flags for a, b, flags in areas)

        rows = torch.ones(10, 1 << 20)
        assert not asks(rows)
        assert asks(kograd.index_get(rows, torch.arange(10)))
        assert asks(kograd.index_put(rows, 0, 2.0))
    """)
