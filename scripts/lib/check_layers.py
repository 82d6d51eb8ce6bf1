"""Fails if a file of the library includes one from a layer above it, or from another backend.

docs/architecture.md describes the layers. Usage: check_layers.py
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include ["<]([\w/.]+)[">]', re.MULTILINE)

BASE, KERNELS, ENTRY = (f"kograd/impl/{folder}/" for folder in ("base", "kernels", "entry"))
BELOW_FAMILIES = {"core/", "primitives/", BASE, KERNELS, ENTRY}

# What each layer may include besides itself. The public headers are open to all.
LAYERS: dict[str, set[str]] = {
    BASE: set(),
    KERNELS: {BASE},
    ENTRY: {BASE, KERNELS},
    "primitives/": {BASE},
    "core/": {"primitives/", BASE, KERNELS},
    "select/": BELOW_FAMILIES,
    "scatter/": BELOW_FAMILIES,
    "kron/": BELOW_FAMILIES,
    "mpi/": BELOW_FAMILIES | {"select/"},
    "capi/": BELOW_FAMILIES,
}


def layer_of(name: str) -> str | None:
    return next((layer for layer in LAYERS if name.startswith(layer)), None)


def backend_of(name: str) -> str | None:
    return next((folder for folder in ("gpu", "host") if f"/{folder}/" in name), None)


def faults(name: str, text: str) -> Iterator[str]:
    layer = layer_of(name)
    if layer is None:
        yield f"{name} is in no layer"
        return
    for included in INCLUDE.findall(text):
        if layer_of(included) not in {None, layer, *LAYERS[layer]}:
            yield f"{name} includes {included}, which is not below {layer}"
        # Only a source file, such as the entry of a family, may choose between the backends.
        chooses = backend_of(name) is None and name.endswith(".cpp")
        if backend_of(included) not in {None, backend_of(name)} and not chooses:
            yield f"{name} includes {included}, which belongs to another backend"


def main() -> None:
    found = [
        fault
        for top, folder in (("src", "."), ("include", "kograd/impl"))
        for file in sorted((ROOT / top / folder).rglob("*.[ch]pp"))
        for fault in faults(file.relative_to(ROOT / top).as_posix(), file.read_text("utf-8"))
    ]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
