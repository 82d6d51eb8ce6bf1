"""Fails unless names.txt lists exactly the public names, and the programs use them all."""

import re
import sys
from collections.abc import Iterator

import declared
from declared import Names, read

HERE = "unit_tests/integration/public/"

# For each section of names.txt: what declares its names, and the files that must use them.
INTERFACES = {
    "C++": (declared.of_cpp, [HERE + "program.cpp"]),
    "C": (declared.of_c, [HERE + "program.c"]),
    "Fortran": (declared.of_fortran, [HERE + "program.f90"]),
    "Python": (declared.of_python, ["python/tests/test_public_names.py"]),
    "CMake": (
        declared.of_cmake,
        [HERE + "CMakeLists.txt", "unit_tests/integration/consumers/project/CMakeLists.txt"],
    ),
    "netcdf_median": (declared.of_netcdf_median, ["examples/netcdf/tests/test_flags.py"]),
}


def read_promised() -> dict[str, Names]:
    sections: dict[str, Names] = {}
    for title, lines in re.findall(
        r"^\[(.*)\]\n((?:[^\[\n].*\n)*)", read(HERE + "names.txt"), re.M
    ):
        sections[title] = {name: parts for name, *parts in map(str.split, lines.splitlines())}
    return sections


def extends(parts: list[str], promised: list[str]) -> bool:
    """Whether all that was promised is still there, in its place."""
    return parts[: len(promised)] == promised


def faults(names: Names, promised: Names, users: list[str]) -> Iterator[str]:
    for name, parts in promised.items():
        if name not in names or not extends(names[name], parts):
            yield f"gone or changed, which breaks users' programs: {' '.join([name, *parts])}"
    code = "".join(map(read, users))
    code = re.sub(r'""".*?"""|(//|^ *[#!] )[^\n]*', "", code, flags=re.DOTALL | re.MULTILINE)
    for name, parts in sorted(names.items()):
        if name not in promised or (parts != promised[name] and extends(parts, promised[name])):
            yield f"names.txt needs the line: {' '.join([name, *parts])}"
        own_name = name if name.startswith("<") else re.split(r"::|\.", name)[-1]
        for word in [own_name, *[part.split("=")[0] for part in parts]]:
            is_spelled = word != "*" and not word.startswith("operator")
            if is_spelled and not re.search(rf"(?<!\w){re.escape(word)}(?!\w)", code):
                yield f"{' or '.join(users)} must use {word} ({name})"


def main() -> None:
    promised = read_promised()
    found = [
        f"{title}: {fault}"
        for title, (read_names, users) in INTERFACES.items()
        for fault in faults(read_names(), promised.get(title, {}), users)
    ]
    if found:
        sys.exit("\n".join(found))
    print(f"All {sum(map(len, promised.values()))} public names are declared and used.")


if __name__ == "__main__":
    main()
