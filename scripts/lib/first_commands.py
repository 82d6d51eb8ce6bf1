"""Copies a compilation database with only the first command for each file.

clang-tidy analyses a file once per command, and tests compile some files several times.
Usage: first_commands.py BUILD_FOLDER OUTPUT_FOLDER
"""

import json
import sys
from pathlib import Path

NAME = "compile_commands.json"


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    commands = json.loads((source / NAME).read_text())
    first = {command["file"]: command for command in reversed(commands)}
    target.mkdir(exist_ok=True)
    (target / NAME).write_text(json.dumps(list(first.values())))


if __name__ == "__main__":
    main()
