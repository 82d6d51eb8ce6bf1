"""Reads the 8-bit RGB PNG files of the example, so that its tests need no Python package."""

import struct
import zlib
from pathlib import Path

Colour = tuple[int, ...]


def predict(method: int, left: int, above: int, corner: int) -> int:
    if method < 4:
        return (0, left, above, (left + above) // 2)[method]
    return min(left, above, corner, key=lambda value: abs(left + above - corner - value))


def read_png(path: Path) -> list[list[Colour]]:
    """The rows of pixels, from the top."""
    data = path.read_bytes()
    width, height = struct.unpack_from(">II", data, 16)
    compressed = b""
    position = 8
    while position < len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == b"IDAT":
            compressed += data[position + 8 : position + 8 + length]
        position += length + 12

    filtered = zlib.decompress(compressed)
    size = 3 * width
    above = bytes(size + 3)
    rows: list[list[Colour]] = []
    for start in range(0, height * (size + 1), size + 1):
        row = bytearray(3) + filtered[start + 1 : start + 1 + size]
        # Most rows of a map repeat the one above, which this filter says with zeros.
        if filtered[start] == 2 and not any(row):
            rows.append(rows[-1] if rows else [(0, 0, 0)] * width)
            continue
        for i in range(3, size + 3):
            row[i] = (row[i] + predict(filtered[start], row[i - 3], above[i], above[i - 3])) % 256
        above = bytes(row)
        rows.append([tuple(row[i : i + 3]) for i in range(3, size + 3, 3)])
    return rows
