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
from comparison.render import render
from comparison.results import Report
from comparison.stopwatch import time_fastest_way
from comparison.sweep.results import PeerTime, Result, Sweep
from comparison.sweep.run import KINDS, LEAST_LOG2_SIZE, choose_points
from comparison.sweep.tensors import Draws

PERF_TESTS = Path(__file__).resolve().parent
SMALL = "median|quantile|kth|fill|mask|put-add/|take|index-g|plan|kron|apply|sparse"
FILTER = f"small/({SMALL})|target/plan-edges"


def run_compare(*arguments: object) -> None:
    subprocess.run([sys.executable, PERF_TESTS / "compare.py", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def report_path(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("compare") / "report.json"
    choices = ("--spaces", "Serial", "--filter", FILTER, "--peer-filter", "small/")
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


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_every_owner_makes_the_same_inputs(dtype: str) -> None:
    workload = Workload((4, 9), (1,), 0.2, "forward", "float64", "few_valued", column_major=True)

    def make(owner: Library) -> list[object]:
        inputs = Inputs(owner)
        numbers = inputs.numbers(owner, 1, (3, 5), dtype)
        return [numbers, inputs.mask(owner, (7,)), share_x(owner, inputs, workload)]

    for ours, theirs in zip(make(Library()), make(PyTorch()), strict=True):
        np.testing.assert_array_equal(ours, np.asarray(theirs), strict=True)


def test_a_point_follows_from_its_name() -> None:
    points = choose_points("Serial", [], "", None)
    assert {point.operator for point in points} == set(KINDS)
    assert choose_points("Serial", [point.name for point in points], "", None) == points
    for name in ("mean x=4", "median x=4", "median x=4 axes=0 colour=red", "median x=4 axes=a"):
        with pytest.raises(ValueError, match=name):
            choose_points("Serial", [name], "", None)


def test_the_sweep_checks_every_operator_and_outlives_a_failure(tmp_path: Path) -> None:
    points = choose_points("Serial", [], "reduce=add|^[^p]", LEAST_LOG2_SIZE)
    plain = [point for point in points if point.dtype == "float32" and "in_place" not in point.name]
    names = {point.operator: point.name for point in plain if "index_put_grad" not in point.name}
    names["index_put_grad"] = "index_put_grad x=50,7 index=80 key=slices reduce=add"
    bad = "median x=4,4 axes=2"
    with pytest.raises(subprocess.CalledProcessError):
        run_compare("sweep", "Serial", "--output", tmp_path / "s", "--points", bad, *names.values())
    failed, *results = Sweep.load(tmp_path / "s").results
    assert failed.name == bad
    assert failed.failure
    assert {result.name: result.is_right for result in results} == dict.fromkeys(
        names.values(), True
    )
    assert any(result.peers for result in results)


@pytest.mark.parametrize(
    "name",
    [
        "nanmedian x=6,50 axes=1",
        "quantile x=50,6 axes=0 layout=left",
        "median_grad x=6,50 axes=1",
        "put_along_axis x=6,50 index=6,70 axis=1 reduce=add",
        "kron x=3,4 y=5,2",
    ],
)
def test_the_sweep_notices_a_wrong_result(name: str) -> None:
    (point,) = choose_points("Serial", [name], "", None)
    owner = PyTorch()
    kograd, tensors = Kograd(owner), point.make_tensors(Draws(owner))
    out, peer_way = point.list_ways(kograd, tensors)[0].call(), point.list_ways(owner, tensors)[0]
    for result, is_right in ((out, True), (out.roll(1), False)):
        verdicts = (
            point.is_right(result, tensors, kograd),
            point.agrees(result, peer_way, peer_way.call()),
        )
        assert set(verdicts) == {is_right, None}


def copy_pages(folder: Path) -> None:
    for page in (PERF_TESTS.parent / "docs").glob("performance*.md"):
        shutil.copy(page, folder)


def test_render_lists_the_losses_to_peers_with_the_same_guarantees(tmp_path: Path) -> None:
    peers = {
        "kron x=1 y=1": PeerTime("Exact", 1, is_exact=True),
        "kron x=2 y=2": PeerTime("Inexact", 1, is_exact=False),
        "kron x=3 y=3": PeerTime("Slow", 8, is_exact=True),
    }
    results = [Result(name, 4, 10**6, 1, 0.25, [peer]) for name, peer in peers.items()]
    Sweep("Serial", "a CPU", 1, 3, results=results).save(tmp_path / "sweep.json")
    copy_pages(tmp_path)
    render([tmp_path / "sweep.json"], tmp_path)
    summary, losses = (tmp_path / "performance.md").read_text().split("### Losses of Serial")
    assert "| `kron` | 3 | 3.20 | 3.20 | 0.250 | 1.12 | 1 |" in summary
    assert "| `kron x=1 y=1` | Exact | 4.00 | 4.00 |" in losses
    assert losses.count("`kron x=") == 1
    assert (tmp_path / "images/sweep-serial.png").exists()
    assert "### Sweep of Cuda" in summary
    assert "### Losses of Cuda" in summary


def test_render_rewrites_only_the_families_present(report_path: Path, tmp_path: Path) -> None:
    report = Report.load(report_path)
    report.spaces = [space.only(lambda name: "/plan-" in name) for space in report.spaces]
    timings = report.spaces[0].timings
    timings["near/kron/left"] = timings["target/plan-edges"]
    report.save(tmp_path / "plans.json")
    docs = PERF_TESTS.parent / "docs"
    copy_pages(tmp_path)
    run_compare("render", tmp_path / "plans.json", "--docs", tmp_path)
    pages = {page.name: page.read_text() for page in tmp_path.glob("*.md")}
    changed = {name for name, text in pages.items() if text != (docs / name).read_text()}
    assert changed == {"performance.md", "performance-scatter-plan.md"}
    assert "| plan-edges | float32 8192 x 128" in pages["performance-scatter-plan.md"]
