"""A file that lacks any byte of its values is refused, and a whole one never is."""

import os
import struct

from harness import ExampleTest

CLASSIC_KINDS = "classic", "64-bit offset", "cdf5"

# The variables, of which the last ends the file, and the bytes of padding after it.
LAYOUTS = [
    ("double v(n);", 0),
    ("float v(n); short last(n);", 2),
    ("float v(n); byte last;", 3),
    ("short v(time, n);", 0),
    ("float v(time, n); char last(time);", 3),
    ("float last(time, n); float v(n);", 0),
]


class Truncation(ExampleTest):
    def cut(self, count: int) -> None:
        path = self.folder / "in.nc"
        os.truncate(path, path.stat().st_size - count)

    def test_one_byte_of_a_value_is_missing(self) -> None:
        for kind in CLASSIC_KINDS:
            for variables, padding in LAYOUTS:
                with self.subTest(kind=kind, variables=variables):
                    # Values of zero are what libnetcdf reads past the end.
                    last = "last = 0, 0, 0, 0, 0, 0;" if "last(time, n)" in variables else ""
                    zeros = ", ".join("0" * (6 if "v(time" in variables else 3))
                    self.make(
                        f"dimensions: time = unlimited; n = 3; variables: {variables}"
                        f"data: v = {zeros}; {last}",
                        kind,
                    )
                    self.cut(padding)
                    self.succeed("in.nc", "-v", "v", "--all")
                    self.cut(1)
                    self.refuse("'in.nc' is truncated", "in.nc", "-v", "v", "--all")

    def test_long_headers(self) -> None:
        for length in 2000, 4000, 4100, 9000:
            self.make(f'variables: int v; v:comment = "{"x" * length}"; data: v = 5;', "classic")
            # ncgen may leave spare bytes after the 5.
            path = self.folder / "in.nc"
            os.truncate(path, path.read_bytes().rindex(struct.pack(">i", 5)) + 4)
            self.succeed("in.nc", "-v", "v", "--all")
            self.cut(1)
            self.refuse("is truncated", "in.nc", "-v", "v", "--all")

    def test_a_part_of_the_header_is_missing(self) -> None:
        for length in 12, 50:
            self.make("dimensions: n = 1; variables: int v(n);", "classic")
            os.truncate(self.folder / "in.nc", length)
            self.refuse("truncated", "in.nc", "-v", "v", "--all")

    def test_a_gap_before_the_values_of_a_huge_file(self) -> None:
        self.make("variables: int v; data: v = 5;", "64-bit offset")
        path = self.folder / "in.nc"
        # The header ends with the offset of the variable. The gap takes no room on the disk.
        offset = 2**36
        header = path.read_bytes()[:-12] + struct.pack(">q", offset)
        with path.open("wb") as file:
            file.write(header)
            file.seek(offset)
            file.write(struct.pack(">i", 5))
        self.succeed("in.nc", "-v", "v", "--all")
        self.assert_values(self.result(), [5])
        self.cut(1)
        self.assertIn("is truncated", self.start("in.nc", "-v", "v", "--all").stderr)

    def test_a_large_part_is_missing(self) -> None:
        for kind in *CLASSIC_KINDS, "nc4":
            self.make("dimensions: n = 9000; variables: int v(n); data: v = 1;", kind)
            self.cut(20000)
            message = "cannot read 'in.nc'" if kind == "nc4" else "is truncated"
            self.refuse(message, "in.nc", "-v", "v", "--all")
