"""A list of quantiles in place of the median, and how missing values reach kograd."""

from harness import NAN, ExampleTest, ncdump, read_values
from png_reader import read_png

SERIES = """
dimensions: time = 6; n = 2;
variables: float v(time, n); v:_FillValue = -9.f; v:units = "K";
data: v = 40, _,  0, _,  _, _,  10, _,  30, _,  20, _;
"""


class Quantiles(ExampleTest):
    def quantiles(self, variable: str = "v") -> list[float]:
        return read_values(self.folder / "v_quantiles.nc", variable)

    def test_file_and_summary(self) -> None:
        self.make(SERIES)
        summary = self.succeed("in.nc", "-v", "v", "-q", "1,0.125", "--quantiles", "0.5,1")
        self.assert_values(self.quantiles("quantile"), [0.125, 0.5, 1])
        self.assert_values(self.quantiles(), [5, NAN, 20, NAN, 40, NAN])
        dump = ncdump("-h", self.folder / "v_quantiles.nc")
        self.assertIn("float v(quantile, n)", dump)
        self.assertIn('v:comment = "Quantiles over time, by the method linear."', dump)
        self.assertNotIn("cell_methods", dump)
        self.assertIn("  0.125  n 2: 2 float32 values, 1 missing, from 5 to 5 K\n", summary)

    def test_methods(self) -> None:
        self.make(SERIES)
        for method, value in ("lower", 10), ("higher", 20), ("nearest", 10), ("midpoint", 15):
            self.succeed("in.nc", "-v", "v", "--all", "-q", "0.3", "-m", method)
            self.assert_values(self.quantiles(), [value])

    def test_the_name_quantile_is_taken(self) -> None:
        self.make("dimensions: time = 1; quantile = 1; variables: int v(time, quantile);")
        self.succeed("in.nc", "-v", "v", "-q", "0.5")
        self.assertIn("v(quantile_, quantile)", ncdump("-h", self.folder / "v_quantiles.nc"))

    def test_panels_share_one_scale(self) -> None:
        self.make(SERIES)
        summary = self.succeed("in.nc", "-v", "v", "-q", ",".join(str(i / 8) for i in range(9)))
        self.assertIn("quantiles 0, 0.25, 0.5, 0.75, 1 from the top", summary)
        pixels = read_png(self.folder / "v_quantiles.png")
        brightness = [sum(pixels[80 + 123 * panel][100]) for panel in range(5)]
        self.assertEqual(brightness, sorted(set(brightness)))

    def test_refusals(self) -> None:
        self.refuse("'1.5', which is no number from 0 to 1", "-q", "0.5,1.5")
        self.refuse("'nan', which", "-q", "nan")
        self.refuse("'', which", "-q", "0.5,")
        self.refuse("the methods are: linear, lower", "-q", "0.5", "-m", "cubic")
        self.refuse("--method needs --quantiles", "-m", "lower")

    def test_missing_data_is_passed_as_it_is_stored(self) -> None:
        for stored_type, attributes, skipping in [
            ("float", "v:_FillValue = -9.f; v:missing_value = -9.f;", "NaNs and the fill value -9"),
            ("double", "v:_FillValue = NaN; v:missing_value = -9.;", "NaNs and the fill value -9"),
            ("float", "v:valid_min = 0.f;", "NaNs and a mask"),
            ("short", "v:_FillValue = -9s;", "NaNs"),
        ]:
            self.make(
                f"dimensions: time = 3; variables: {stored_type} v(time); {attributes}"
                "data: v = 1, -9, 2;"
            )
            summary = self.succeed("in.nc", "-v", "v")
            self.assertIn(f"1 missing, from 1 to 2\nskipping {skipping}\n", summary)
            self.assert_values(self.result(), [1.5])
