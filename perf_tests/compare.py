#!/usr/bin/env python3
"""Times kograd beside its peers, and writes the tables and plots of docs/performance.md.

    compare.py measure BUILD/perf_tests/kograd_benchmark --spaces Cuda --output h100.json
    compare.py render h100.json cpu.json

`measure` needs NumPy and uses whichever other peers can be imported. `render` needs Matplotlib,
and can run on another machine.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from comparison.results import Report

DOCUMENT = Path(__file__).resolve().parent.parent / "docs" / "performance.md"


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
        "--peer-filter", default="target/", help="the same, for the peers (default: %(default)s)"
    )
    render = commands.add_parser("render", help="write tables and plots from saved JSON")
    render.add_argument("reports", type=Path, nargs="+", help="files that `measure` wrote")
    render.add_argument("--document", type=Path, default=DOCUMENT)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # Each command imports only what its machine needs to have.
    if arguments.command == "measure":
        from comparison.measure import run_kograd, run_peers

        report = run_kograd(arguments.benchmark, arguments.spaces, arguments.filter)
        report.save(arguments.output)
        for _ in run_peers(report, arguments.peer_filter):
            report.save(arguments.output)
    else:
        from comparison.render import render

        render([Report.load(path) for path in arguments.reports], arguments.document)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"compare.py: {error}")
