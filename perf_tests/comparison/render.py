"""Replaces the measured parts of the pages on performance, and the plots beside them."""

from pathlib import Path

from . import tables
from .families import FAMILIES
from .family import Family
from .plots import save_plot
from .results import Report, Space

NEIGHBOURS = (
    "Variants of each workload: time per compulsory byte, with the workload's own as 1."
    " In brackets, where peers were timed: times faster than the fastest."
)


def title_of(space: Space) -> str:
    threads = f", {space.concurrency} threads" if not space.on_gpu and space.concurrency > 1 else ""
    return f"{space.name} on {space.hardware}{threads}"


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


def write_section(family: Family, kokkos: str, space: Space, folder: Path) -> list[str]:
    title = title_of(space)
    threads = "" if space.on_gpu else f"-{space.concurrency}"
    image = f"images/{family.name}-{space.name.lower()}{threads}.png"
    varied = space.only(lambda name: name.rpartition("/")[2] not in family.variant_columns)
    save_plot(varied, title, folder / image)
    blocks = [f"### {title}", describe_run(kokkos, space), tables.targets_table(family, space)]
    blocks.append(f"![Plots of the times on {title}]({image})")
    if varied.group("near/"):
        blocks += [NEIGHBOURS, *tables.neighbours_tables(varied)]
    if any(timing.workload for timing in space.group("small/").values()):
        blocks.append(tables.small_calls_table(space))
    return blocks


def write_scaling(spaces: list[Space]) -> list[str]:
    hosts = [space for space in spaces if not space.on_gpu]
    serial = {space.hardware: space for space in hosts if space.name == "Serial"}
    blocks = []
    for space in hosts:
        if space.concurrency > 1 and space.hardware in serial:
            blocks.append(f"### Scaling of {space.name} to {space.concurrency} threads")
            blocks.append(tables.scaling_table(serial[space.hardware], space))
    return blocks


def replace_part(document: Path, family: Family, blocks: list[str]) -> None:
    begin, end = (
        f"<!-- {edge} {family.name}: written by perf_tests/compare.py -->"
        for edge in ("begin", "end")
    )
    before, _, rest = document.read_text(encoding="utf-8").partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{document} needs the line {begin} and, after it, {end}")
    document.write_text(before + "\n\n".join([begin, *blocks, end]) + after, encoding="utf-8")


def render(reports: list[Report], folder: Path) -> None:
    for family in FAMILIES:
        runs = {
            title_of(space): (report.kokkos, space.only(family.has))
            for report in reports
            for space in report.spaces
            if any(map(family.has, space.timings))
        }
        if not runs:
            continue
        spaces = {title: space for title, (_, space) in runs.items()}
        blocks = [block for run in runs.values() for block in write_section(family, *run, folder)]
        blocks += write_scaling(list(spaces.values()))
        replace_part(folder / f"performance-{family.name}.md", family, blocks)
        replace_part(folder / "performance.md", family, [tables.summary_table(family, spaces)])
