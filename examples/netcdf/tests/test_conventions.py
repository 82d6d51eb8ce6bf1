"""How stored numbers become values."""

import re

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
    "unsigned, wide negative marker": (
        "byte",
        ['_Unsigned = "true"', "missing_value = -1s"],
        "-1, -2",
        [NAN, 254],
    ),
    "signedness": ("byte", ['signedness = "unsigned"'], "-1", [255]),
    "unsigned by range": ("byte", ["valid_range = 0s, 255s"], "10, -56, -1", [10, 200, 255]),
    "unsigned by max": (
        "byte",
        ["valid_max = 200", "_FillValue = -57b"],
        "-56, -55, _",
        [200, NAN, NAN],
    ),
    "unsigned by min": ("byte", ["valid_min = 128s"], "127, -128", [NAN, 128]),
    "unsigned by floats": ("byte", ["valid_range = 0.f, 255.f"], "-1", [255]),
    "unsigned by a wrapped range": ("byte", ["valid_range = 0b, -2b"], "-2, -1", [254, NAN]),
    "unsigned and packed": ("byte", ["valid_max = 255s", "scale_factor = 2.f"], "-1", [510]),
    "unsigned short by range": ("short", ["valid_range = 0, 65535"], "-1, _", [65535, NAN]),
    "signed by range": ("byte", ["valid_range = -128s, 255s"], "-1", [-1]),
    "signed by a small range": ("byte", ["valid_range = 0s, 127s"], "-1, 127", [NAN, 127]),
    "signed by a vast range": ("short", ["valid_range = 0, 100000"], "-1", [NAN]),
    "signed by a negative max": ("byte", ["valid_max = -2b"], "-2, 1", [-2, NAN]),
    "signed by the flag": ("byte", ['_Unsigned = "false"', "valid_max = 255s"], "-1", [-1]),
    "rounded float marks int": ("int", ["missing_value = 99999999.f"], "99999999, 1", [NAN, 1]),
    "float min of double": ("double", ["valid_min = 0.1f"], "0.1, 0.09", [0.1, NAN]),
    "packed float marker": (
        "short",
        ["scale_factor = 0.5f", "missing_value = -8.f"],
        "-8, -16",
        [NAN, -8],
    ),
    "unpacked float marker": (
        "short",
        ["scale_factor = 0.01f", "missing_value = -99.99f"],
        "-9999, 100",
        [NAN, 1],
    ),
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
    "beside a uint64 fill": (
        "uint64",
        ["_FillValue = 18446744073709551615ull"],
        "18446744073709551614ull",
        [2.0**64],
    ),
    "int64 range": (
        "int64",
        ["valid_range = 9007199254740993ll, 9007199254740995ll"],
        "9007199254740992, 9007199254740994, 9007199254740996",
        [NAN, 2.0**53 + 2, NAN],
    ),
    "negative min of a uint64": ("uint64", ["valid_min = -1"], "0", [0]),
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

    def test_the_summary_says_how_ambiguous_attributes_were_read(self) -> None:
        for declaration, data, median, assumptions in [
            (
                "byte v(time); v:valid_range = 0s, 255s;",
                "10, 20, -56, -46, -36",
                200,
                ["the stored integers are unsigned, as their valid range is"],
            ),
            (
                "short v(time); v:scale_factor = 2.f; v:valid_range = 0.f, 9.5f;",
                "_, -1, 4, 6, 7",
                8,
                [
                    "the valid minimum 0 is in unpacked units, which removed 1 value",
                    "the valid maximum 9.5 is in unpacked units, which removed 2 values",
                ],
            ),
            (
                "short v(time); v:scale_factor = 0.5f; v:missing_value = 2.f, 1.5f;",
                "2, 2, 3, 4, 4",
                2,
                [
                    "the missing value 2 is in packed units, which removed 2 values",
                    "the missing value 1.5 is in unpacked units, which removed 1 value",
                ],
            ),
            (
                'short v(time); v:_Unsigned = "true";',
                "1, 2, 3, _, _",
                2,
                ["the default fill value 32769 is missing, which removed 2 values"],
            ),
            ("short v(time); v:scale_factor = 2.f; v:valid_max = 3s;", "1, 2, 3, 4, 5", 4, []),
        ]:
            self.make(f"dimensions: time = 5; variables: {declaration} data: v = {data};")
            summary = self.succeed("in.nc", "-v", "v")
            self.assertEqual(re.findall("assuming (.*)", summary), assumptions)
            self.assert_values(self.result(), [median])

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
