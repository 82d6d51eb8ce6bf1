#!/usr/bin/env python3
"""Times kograd beside its peers, and writes the tables and plots of docs/performance*.md.

    compare.py measure BUILD/perf_tests/kograd_benchmark --spaces Cuda --output h100.json
    compare.py sweep Cuda --output sweep.json
    compare.py render h100.json cpu.json sweep.json

`measure` runs the benchmark. Then, in one process for each space, it times the Python package and
the peers on the same arrays. It needs NumPy, and names in the report what else it could not import.
`sweep` times and checks the Python package at about a thousand points, and needs PyTorch.
`render` needs Matplotlib, and can run on another machine. It rewrites the parts of the pages that
its files have figures for, and no other. Where two have one part on the same space and threads, it
shows the later.
"""

import argparse
import math
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    measure = commands.add_parser("measure", help="time kograd and the peers, and save JSON")
    measure.add_argument("benchmark", type=Path, help="the kograd_benchmark executable")
    measure.add_argument("--output", type=Path, required=True)
    measure.add_argument("--spaces", nargs="+", default=[], help="default: all in the build")
    measure.add_argument(
        "--filter", default="", help="regular expression for what follows SPACE/ in a name"
    )
    measure.add_argument(
        "--peer-filter",
        default="target/|/across",
        help="the same, for the Python package and the peers (default: %(default)s)",
    )
    measure.add_argument(
        "--peer-seconds",
        type=float,
        default=math.inf,
        help="after this long, shared among the spaces, the peers start no further workload;"
        " target/ comes first",
    )
    sweep = commands.add_parser("sweep", help="time many shapes, layouts, types and data")
    sweep.add_argument("space", choices=["Cuda", "Serial", "OpenMP"])
    sweep.add_argument("--output", type=Path)
    sweep.add_argument("--filter", default="", help="regular expression for a point's name")
    sweep.add_argument("--points", nargs="+", default=[], help="names of any points to time")
    sweep.add_argument(
        "--log2-size", type=int, help="of a large tensor (default: 26 on a GPU, else 22)"
    )
    sweep.add_argument("--no-peers", action="store_true")
    sweep.add_argument("--processes", type=int, default=1, help="that share the points")
    sweep.add_argument(
        "--seconds", type=float, default=math.inf, help="after this long, no further point starts"
    )
    render = commands.add_parser("render", help="write tables and plots from saved JSON")
    render.add_argument("reports", type=Path, nargs="+", help="files of `measure` and `sweep`")
    render.add_argument("--docs", type=Path, default=DOCS, help="the folder of the pages")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # Each command imports only what its machine needs to have.
    if arguments.command == "measure":
        from comparison.measure import run_benchmark
        from comparison.processes import compare_spaces

        report = run_benchmark(arguments.benchmark, arguments.spaces, arguments.filter)
        report.save(arguments.output)
        compare_spaces(arguments.output, arguments.peer_filter, arguments.peer_seconds)
    elif arguments.command == "sweep":
        from comparison.sweep.run import choose_points, run_sweep

        space = arguments.space
        points = choose_points(space, arguments.points, arguments.filter, arguments.log2_size)
        limits = (arguments.processes, arguments.seconds)
        run_sweep(space, points, not arguments.no_peers, *limits, arguments.output)
    else:
        from comparison.render import render

        render(arguments.reports, arguments.docs)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"compare.py: {error}")
