"""Replaces the measured parts of the pages on performance, and the plots beside them."""

from pathlib import Path

from . import tables
from .families import FAMILIES
from .family import Family
from .plots import save_plot
from .results import Report, Space, spell_space
from .sweep import tables as sweep_tables
from .sweep.plot import save_sweep_plot
from .sweep.results import Sweep

VARIANTS = (
    f"Those that cost more than {tables.NEIGHBOUR_LIMIT} times as much as their workload for each"
    " compulsory byte, and how many times. In brackets, for one that loses to a peer: that peer's"
    " time over kograd's."
)
SMALL_CALLS = "Microseconds. In brackets: the time over that of an empty launch and fence."


def title_of(space: Space) -> str:
    return spell_space(space.name, space.hardware, 1 if space.on_gpu else space.concurrency)


def describe_run(kokkos: str, space: Space) -> str:
    sentences = [f"Kokkos {kokkos}."]
    if copy := space.timings.get("target/copy"):
        sentences.append(f"A copy in the same run moved {tables.figure(copy.gb_per_s)} GB/s.")
    peers = ", ".join(f"{peer} {version}" for peer, version in space.peer_versions.items())
    sentences.append(f"Peers: {peers or 'none'}.")
    for peer in filter(tables.SHOWN_APART.get, space.peer_versions):
        sentences.append(f'"{peer}" {tables.SHOWN_APART[peer]}; "times faster" leaves it out.')
    failures = space.peer_failures + [f for t in space.timings.values() for f in t.peer_failures]
    return " ".join(sentences + [f"{failure}." for failure in failures])


def without_columns(family: Family, space: Space) -> Space:
    """Without the variants that stand in the table of the targets."""
    return space.only(lambda name: name.rpartition("/")[2] not in family.variant_columns)


def write_family(family: Family, runs: list[tuple[str, Space]], folder: Path) -> list[str]:
    spaces = [space for _, space in runs]
    serials = {space.hardware: space for space in spaces if space.name == "Serial"}
    blocks = []
    for kokkos, space in runs:
        title = title_of(space)
        threads = "" if space.on_gpu else f"-{space.concurrency}"
        image = f"images/{family.name}-{space.name.lower()}{threads}.png"
        save_plot(without_columns(family, space), title, folder / image)
        serial = serials.get(space.hardware) if space.concurrency > 1 else None
        blocks += [f"### {title}", describe_run(kokkos, space)]
        blocks.append(tables.targets_table(family, space, serial))
        blocks.append(f"![Plots of the times on {title}]({image})")
    varied = [without_columns(family, space) for space in spaces]
    if any(space.group("near/") for space in varied):
        blocks += ["### Costly variants", VARIANTS, tables.neighbours_table(varied)]
    if any(timing.workload for space in spaces for timing in space.group("small/").values()):
        blocks += ["### Small calls", SMALL_CALLS, tables.small_calls_table(spaces)]
    return blocks


def replace_part(document: Path, part: str, blocks: list[str]) -> None:
    begin, end = (
        f"<!-- {edge} {part}: written by perf_tests/compare.py -->" for edge in ("begin", "end")
    )
    before, _, rest = document.read_text(encoding="utf-8").partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{document} needs the line {begin} and, after it, {end}")
    document.write_text(before + "\n\n".join([begin, *blocks, end]) + after, encoding="utf-8")


def render_reports(reports: list[Report], folder: Path) -> None:
    for family in FAMILIES:
        runs = {
            title_of(space): (report.kokkos, space.only(family.has))
            for report in reports
            for space in report.spaces
            # A filter for another family may catch a variant of this one.
            if any(family.has(name) and not name.startswith("near/") for name in space.timings)
        }
        if runs:
            blocks = write_family(family, list(runs.values()), folder)
            replace_part(folder / f"performance-{family.name}.md", family.name, blocks)
            summary = tables.summary_table([space for _, space in runs.values()])
            replace_part(folder / "performance.md", family.name, [summary])


def render_sweep(sweep: Sweep, folder: Path) -> None:
    image = f"images/sweep-{sweep.space.lower()}.png"
    save_sweep_plot(sweep, folder / image)
    plot = f"![Each point's time on {sweep.space} beside the floor and beside the peers']({image})"
    page = folder / "performance.md"
    replace_part(page, f"sweep of {sweep.space}", [*sweep_tables.summary(sweep), plot])
    replace_part(page, f"losses of {sweep.space}", sweep_tables.losses(sweep))


def render(paths: list[Path], folder: Path) -> None:
    sweeps = [Sweep.load(path) for path in paths if Sweep.is_saved_at(path)]
    render_reports([Report.load(path) for path in paths if not Sweep.is_saved_at(path)], folder)
    for sweep in sweeps:
        render_sweep(sweep, folder)
