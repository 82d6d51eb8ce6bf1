"""Every flag of the command line, in both spellings."""

from harness import ExampleTest, read_values

GRID = "dimensions: m = 1; n = 4; variables: float v(m, n); data: v = 7, 1, 3, 9;"


class Flags(ExampleTest):
    def test_short_and_long(self) -> None:
        self.make(GRID)
        for arguments, expected in [
            ("-v v -d n -q 0.25 -m lower -o out", 1),
            ("--variable v --dimension n --quantiles 0.25 --method higher --output out", 3),
            ("-v v -a -o out", 5),
            ("-v v --all -q 1 -o out", 9),
        ]:
            self.succeed("in.nc", *arguments.split())
            self.assert_values(read_values(self.folder / "out.nc", "v"), [expected])

    def test_help(self) -> None:
        for flag in "-h", "--help":
            self.assertIn("usage: netcdf_median", self.succeed(flag))
