"""How stored numbers become values."""

from harness import NAN, ExampleTest, ncdump

# Name: type, attributes, stored numbers, the values that they stand for.
Case = tuple[str, list[str], str, list[float]]

CLASSIC: dict[str, Case] = {
    "plain": ("float", [], "1.5, NaN, -Infinity", [1.5, NAN, float("-inf")]),
    "fill": ("float", ["_FillValue = -9.f"], "1, -9, 9", [1, NAN, 9]),
    "default fill": ("float", [], "1, _", [1, NAN]),
    "default fill of a short": ("short", [], "-32768, _", [-32768, NAN]),
    "default fill beside missing": ("int", ["missing_value = 5"], "1, 5, _", [1, NAN, NAN]),
    "own fill only": ("short", ["_FillValue = 0s"], "-32767, 0", [-32767, NAN]),
    "no default fill of a byte": ("byte", [], "-127, 1", [-127, 1]),
    "missing list": ("short", ["missing_value = 7s, 8s"], "6, 7, 8", [6, NAN, NAN]),
    "double marks float": ("float", ["missing_value = -99.9"], "-99.9, 1", [NAN, 1]),
    "float marks double": ("double", ["missing_value = -99.9f"], "-99.9, 1", [NAN, 1]),
    "float marks int": ("int", ["missing_value = -999.f, 1.5f"], "-999, 1", [NAN, 1]),
    "marker out of range": ("short", ["missing_value = 65537"], "1", [1]),
    "text marker": ("float", ['missing_value = "-999."'], "-999, 1", [NAN, 1]),
    "range": ("short", ["valid_range = 0s, 9s"], "-1, 0, 9, 10", [NAN, 0, 9, NAN]),
    "min": ("float", ["valid_min = 0.f"], "-1, 0", [NAN, 0]),
    "double max of float": ("float", ["valid_max = 0.1"], "0.1, 0.2", [0.100000001, NAN]),
    "unsigned": ("byte", ['_Unsigned = "true"', "_FillValue = -1b"], "-2, -1, 1", [254, NAN, 1]),
    "unsigned range": (
        "short",
        ['_Unsigned = "True"', "valid_range = 1s, -6s"],
        "0, -6, -5",
        [NAN, 65530, NAN],
    ),
    "unsigned, wide marker": ("byte", ['_Unsigned = "true"', "missing_value = 255s"], "-1", [NAN]),
    "fill before unpacking": (
        "short",
        ["scale_factor = 0.5f", "add_offset = 10.f", "_FillValue = 12s"],
        "4, 12",
        [12, NAN],
    ),
    "only an offset": ("byte", ["add_offset = 0.1"], "1", [1.1]),
    "packed range": ("short", ["scale_factor = 2.f", "valid_max = 4s"], "4, 5", [8, NAN]),
    "unpacked range": (
        "short",
        ["scale_factor = 0.5f", "add_offset = 200.f", "valid_range = 185.f, 331.f"],
        "0, -40, 300",
        [200, NAN, NAN],
    ),
    "double": ("double", [], "1.0000000000000002, 1e300", [1.0000000000000002, 1e300]),
    "int past float": ("int", [], "16777217", [16777217]),
}

NETCDF4: dict[str, Case] = {
    "ubyte": ("ubyte", [], "255", [255]),
    "signed ubyte": ("ubyte", ['_Unsigned = "false"'], "255", [-1]),
    "ushort": ("ushort", [], "65534, _", [65534, NAN]),
    "uint": ("uint", [], "4294967294, _", [4294967294, NAN]),
    "int64": ("int64", [], "-9223372036854775805, _", [-(2.0**63), NAN]),
    "uint64": ("uint64", ["_FillValue = 18446744073709551615ull"], "3, _", [3, NAN]),
}


class Conventions(ExampleTest):
    def check(self, cases: dict[str, Case], kind: str) -> None:
        for name, (stored_type, attributes, data, expected) in cases.items():
            with self.subTest(name):
                # Rows of one element: the result is the decoded input.
                self.make(
                    f"dimensions: time = 1; n = {len(expected)};"
                    f"variables: {stored_type} v(time, n);"
                    + "".join(f"v:{attribute};" for attribute in attributes)
                    + f"data: v = {data};",
                    kind,
                )
                self.succeed("in.nc", "-v", "v")
                self.assert_values(self.result(), expected)

    def test_classic(self) -> None:
        self.check(CLASSIC, "classic")

    def test_netcdf4(self) -> None:
        self.check(NETCDF4, "nc4")

    def test_every_format_gives_the_same_median(self) -> None:
        for kind in "classic", "64-bit offset", "cdf5", "nc4", "nc7":
            with self.subTest(kind):
                self.make(
                    "dimensions: time = unlimited; n = 2; variables: short v(time, n);"
                    "v:scale_factor = 0.5; data: v = 9, _, 1, 8, 4, _, _, 3;",
                    kind,
                )
                self.succeed("in.nc", "-v", "v")
                self.assert_values(self.result(), [2, 2.75])
                self.assertIn("double v(n)", ncdump("-h", self.folder / "v_median.nc"))
