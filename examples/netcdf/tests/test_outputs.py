"""Which dimensions are reduced, and what the netCDF output holds."""

from harness import NAN, ExampleTest, ncdump

GRID = """
dimensions: step = 3; lat = 2; lon = 2; side = 2;
variables:
  double step(step); step:units = "days since 2000-01-01";
  float lat(lat); lat:units = "degrees_north"; lat:bounds = "lat_bounds";
  float lat_bounds(lat, side);
  string site(lon);
  int hour(step);
  int crs; crs:grid_mapping_name = "latitude_longitude";
  short v(step, lat, lon);
    string v:units = "°C"; v:long_name = "sea, \\"warm\\""; v:scale_factor = 2.f;
    v:coordinates = "site hour"; v:grid_mapping = "crs"; v:cell_methods = "area: mean";
data:
  step = 0, 1, 2; lat = 10, 20; lat_bounds = 5, 15, 15, 25; site = "a", "b";
  v = 1, 2, 3, 4,  9, 8, 7, 6,  5, 0, 10, 11;
"""


class Outputs(ExampleTest):
    def test_keeps_what_describes_the_result(self) -> None:
        self.make(GRID)
        self.succeed("in.nc", "-v", "v")
        self.assert_values(self.result(), [10, 4, 14, 12])
        self.assert_values(self.result("lat"), [10, 20])
        self.assert_values(self.result("lat_bounds"), [5, 15, 15, 25])
        dump = ncdump(self.folder / "v_median.nc")
        for kept in [
            "float v(lat, lon)",
            'v:units = "°C"',
            'v:long_name = "sea, \\"warm\\""',
            'v:cell_methods = "area: mean step: median"',
            'v:coordinates = "site step"',
            'lat:units = "degrees_north"',
            'site = "a", "b"',
            "crs:grid_mapping_name",
        ]:
            self.assertIn(kept, dump)
        for dropped in "scale_factor", "hour", "step = 3", "(step":
            self.assertNotIn(dropped, dump)

    def test_named_dimensions(self) -> None:
        self.make(GRID)
        self.succeed("in.nc", "-v", "v", "-d", "lon", "-d", "step")
        self.assert_values(self.result(), [7, 13])

    def test_output_name(self) -> None:
        self.make(GRID, name="my data, é.nc")
        self.succeed("my data, é.nc", "-v", "v", "-o", "out 1.5.nc")
        names = {path.name for path in self.folder.iterdir()}
        self.assertEqual(names, {"my data, é.nc", "out 1.5.nc", "out 1.5.png"})

    def test_group(self) -> None:
        self.make(
            "dimensions: time = 3; n = 1; variables: int n(n); data: n = 42;"
            "group: g { variables: float v(time, n); data: v = 3, 1, 2; }"
        )
        self.succeed("in.nc", "-v", "g/v")
        self.assert_values(self.result() + self.result("n"), [2, 42])

    def test_scalar(self) -> None:
        self.make("variables: float v; data: v = 3;")
        self.succeed("in.nc", "-v", "v", "--all")
        self.assert_values(self.result(), [3])

    def test_no_records(self) -> None:
        self.make("dimensions: time = unlimited; n = 2; variables: float v(time, n);", "classic")
        self.succeed("in.nc", "-v", "v")
        self.assert_values(self.result(), [NAN, NAN])
        self.assertIn("time 0: 0 float32 values", self.succeed("in.nc", "-v", "v", "-d", "n"))
