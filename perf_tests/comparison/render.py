"""Replaces the measured part of a Markdown document, and the plots beside it."""

from pathlib import Path

from . import tables
from .plots import save_plot
from .results import Report, Space

BEGIN = "<!-- begin: written by perf_tests/compare.py -->"
END = "<!-- end: written by perf_tests/compare.py -->"
NEIGHBOURS = (
    "Variants of each workload: time per compulsory byte, with the workload's own as 1."
    " In brackets, where peers were timed: times faster than the fastest."
)


def title_of(space: Space) -> str:
    threads = f", {space.concurrency} threads" if not space.on_gpu and space.concurrency > 1 else ""
    return f"{space.name} on {space.hardware}{threads}"


def describe_run(report: Report, space: Space) -> str:
    sentences = [f"Kokkos {report.kokkos}."]
    if copy := space.timings.get("target/copy"):
        sentences.append(f"A copy in the same run moved {tables.figure(copy.gb_per_s)} GB/s.")
    peers = ", ".join(f"{peer} {version}" for peer, version in space.peer_versions.items())
    sentences.append(f"Peers: {peers or 'none'}.")
    if tables.BY_HAND in space.peer_versions:
        sentences.append(
            f'"{tables.BY_HAND}" sorts a copy of the rows by hand; "times faster" leaves it out.'
        )
    return " ".join(sentences + [f"{failure}." for failure in space.peer_failures])


def write_section(report: Report, space: Space, folder: Path) -> list[str]:
    title = title_of(space)
    image = f"images/{space.name.lower()}{'' if space.on_gpu else f'-{space.concurrency}'}.png"
    save_plot(space, title, folder / image)
    blocks = [f"### {title}", describe_run(report, space), tables.targets_table(space)]
    blocks.append(f"![Times beside the peers', and speed by row length]({image})")
    if space.group("near/"):
        blocks += [NEIGHBOURS, tables.neighbours_table(space)]
    if space.group("small/"):
        blocks.append(tables.small_calls_table(space))
    return blocks


def render(reports: list[Report], document: Path) -> None:
    before, _, rest = document.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{document} needs the line {BEGIN} and, after it, {END}")
    blocks = [
        block
        for report in reports
        for space in report.spaces
        for block in write_section(report, space, document.parent)
    ]
    document.write_text(before + "\n\n".join([BEGIN, *blocks, END]) + after, encoding="utf-8")
