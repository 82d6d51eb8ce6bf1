"""compare.py on the small workloads. KOGRAD_BENCHMARK names the kograd_benchmark executable."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from comparison.families import FAMILIES
from comparison.families.selection import Workload, quantiles_by_sorting, share_x
from comparison.inputs import Inputs
from comparison.libraries import Kograd, Library, NumPySort, PyTorch, Way
from comparison.results import Report
from comparison.stopwatch import time_fastest_way

PERF_TESTS = Path(__file__).resolve().parent
SMALL = "median|quantile|kth|fill|mask|put-add/|take|index-g|plan|kron|apply|sparse"
FILTER = f"small/({SMALL})|target/plan-edges"


def run_compare(*arguments: object) -> None:
    subprocess.run([sys.executable, PERF_TESTS / "compare.py", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def report_path(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("compare") / "report.json"
    choices = (
        "--spaces",
        "Serial",
        "--filter",
        FILTER,
        "--peer-filter",
        "small/",
    )
    run_compare("measure", os.environ["KOGRAD_BENCHMARK"], "--output", path, *choices)
    return path


def test_kograd_is_timed_wherever_a_peer_is(report_path: Path) -> None:
    (space,) = Report.load(report_path).spaces
    compared = {name: timing for name, timing in space.timings.items() if timing.peer_ms}
    for family in FAMILIES:
        assert any(map(family.has, compared)), family.name
    for name, timing in compared.items():
        assert timing.peer_failures == []
        assert (timing.python_ms is None) == name.startswith("small/sparse-"), name


@pytest.mark.parametrize(
    "name", ["quantile-flat", "kth-flat", "plan-bins", "put-add", "kron", "apply-forward"]
)
def test_all_compute_the_same_from_the_same_arrays(report_path: Path, name: str) -> None:
    workload = Report.load(report_path).spaces[0].timings[f"small/{name}"].workload or {}
    family = next(family for family in FAMILIES if family.has(f"small/{name}"))
    inputs = Inputs(Library())
    (ours,) = family.list_ways(Kograd(Library()), inputs, workload)
    for kind in {Library, NumPySort, PyTorch} & set(family.host_peers):
        for way in family.list_ways(kind(), inputs, workload):
            np.testing.assert_allclose(np.asarray(way.call()), np.asarray(ours.call()), atol=1e-4)


@pytest.mark.parametrize("kind", [Library, NumPySort, PyTorch])
def test_a_sort_gives_the_quantiles(kind: type[Library]) -> None:
    workload = Workload((5, 6, 7), (0, 2), 0.2, "forward", "float32", "normal", column_major=True)
    x, q = share_x(kind(), Inputs(Library()), workload), [0.05, 0.5, 1]
    out = quantiles_by_sorting(kind(), x, workload, q)
    np.testing.assert_allclose(np.asarray(out), np.nanquantile(np.asarray(x), q, (0, 2)), atol=1e-6)


def test_a_slow_peer_is_stopped() -> None:
    peer = Library()
    peer.most_seconds = 0.01
    outcome = time_fastest_way(peer, lambda: [Way(lambda: time.sleep(60))])
    assert outcome.was_stopped
    assert 0.01 <= outcome.seconds < 60


def test_render_rewrites_only_the_families_present(report_path: Path, tmp_path: Path) -> None:
    report = Report.load(report_path)
    report.spaces = [space.only(lambda name: "/plan-" in name) for space in report.spaces]
    report.save(tmp_path / "plans.json")
    docs = PERF_TESTS.parent / "docs"
    for page in docs.glob("performance*.md"):
        shutil.copy(page, tmp_path)
    run_compare("render", tmp_path / "plans.json", "--docs", tmp_path)
    pages = {page.name: page.read_text() for page in tmp_path.glob("*.md")}
    changed = {name for name, text in pages.items() if text != (docs / name).read_text()}
    assert changed == {"performance.md", "performance-scatter-plan.md"}
    assert "| plan-edges | float32 8192 x 128" in pages["performance-scatter-plan.md"]
