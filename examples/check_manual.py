"""Fails unless the manual's code is code that the tests run, and its links lead somewhere.

A block of C++, C, Fortran or Python in README.md or docs/ must be whole lines of one file under
examples/ or unit_tests/, at any indentation, unless its fence has the word `signatures`. Every page
must have a link from another, and a source file that it names must exist.
"""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUFFIXES = {"cpp": ".cpp", "c": ".c", "fortran": ".f90", "python": ".py"}
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
SOURCE_PATH = re.compile(r"`((?:src|include|unit_tests|perf_tests|python|scripts)/[\w./]+)`")


def is_quoted(code: str, suffix: str) -> bool:
    for folder in ("examples", "unit_tests"):
        for file in (ROOT / folder).rglob(f"*{suffix}"):
            source = "\n" + file.read_text("utf-8")
            if any("\n" + textwrap.indent(code, " " * depth) in source for depth in range(9)):
                return True
    return False


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page: Path) -> list[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)$", LINK.sub("]", prose(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page: Path) -> Iterator[tuple[Path, str]]:
    for path, anchor in LINK.findall(re.sub(r"`[^`]*`", "", prose(page))):
        yield (page.parent / path).resolve() if path else page, anchor


def faults(page: Path, linked: set[Path]) -> Iterator[str]:
    for fence, code in BLOCK.findall(page.read_text("utf-8")):
        if fence in SUFFIXES and not is_quoted(code, SUFFIXES[fence]):
            yield f"no example or test has the block that starts with: {code.splitlines()[0]}"
    for target, anchor in links(page):
        if not target.exists():
            yield f"there is no {target}"
        elif anchor and anchor not in anchors(target):
            yield f"{target.name} has no heading #{anchor}"
    for path in SOURCE_PATH.findall(prose(page)):
        if not (ROOT / path).exists():
            yield f"there is no {path}"
    if page not in linked:
        yield "no other page links to it"


def main() -> None:
    readme = ROOT / "README.md"
    pages = [readme, *sorted((ROOT / "docs").glob("*.md"))]
    linked = {readme} | {target for page in pages for target, _ in links(page) if target != page}
    found = [f"{page.name}: {fault}" for page in pages for fault in faults(page, linked)]
    if found:
        sys.exit("\n".join(found))
    print(f"The quotes and links of {len(pages)} pages are right.")


if __name__ == "__main__":
    main()
