"""Copies a compilation database with only the first command for each file.

clang-tidy analyses a file once per command, and tests compile some files several times.
The library's files for GPUs, which a host build leaves out, borrow the command of another.
Usage: first_commands.py BUILD_FOLDER OUTPUT_FOLDER
"""

import json
import sys
from pathlib import Path

NAME = "compile_commands.json"
LIBRARY = Path(__file__).resolve().parents[2] / "src"
FILE_WITH_KOKKOS = str(LIBRARY / "core" / "context.cpp")


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    commands = json.loads((source / NAME).read_text())
    first = {str(Path(command["file"]).resolve()): command for command in reversed(commands)}
    model = first[FILE_WITH_KOKKOS]
    for file in map(str, LIBRARY.rglob("*.cpp")):
        borrowed = model["command"].replace(model["file"], file)
        first.setdefault(file, {**model, "file": file, "command": borrowed})
    target.mkdir(exist_ok=True)
    (target / NAME).write_text(json.dumps(list(first.values())))


if __name__ == "__main__":
    main()
