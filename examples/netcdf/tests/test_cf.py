"""The output follows CF: whatever an attribute names is in the file."""

import re

from harness import NAN, ExampleTest, ncdump

MODEL = """
dimensions: time = 3; lev = 1; y = 2; x = 2; nv = 2;
variables:
  double time(time); time:units = "days since 2000-01-01"; time:calendar = "noleap";
    time:bounds = "time_bnds";
  double time_bnds(time, nv);
  double lev(lev); lev:standard_name = "atmosphere_sigma_coordinate"; lev:bounds = "lev_bnds";
    lev:formula_terms = "sigma: lev ps: ps ptop: ptop"; lev:computed_standard_name = "air_pressure";
  double lev_bnds(lev, nv); lev_bnds:formula_terms = "sigma: lev_bnds ps: ps ptop: ptop";
  float ps(time, y, x); ps:cell_measures = "area: cell_area volume: elsewhere";
  float ptop;
  short y(y); y:scale_factor = 10.;
  float x(x); x:ancillary_variables = "x_error drift absent"; x:nodes = "x_error";
  float x_error(x);
  float drift(time, x);
  float lat(y, x); float lon(y, x); float cell_area(y, x);
  int crs; int wgs;
  float v(nv, time, lev, y, x);
    v:coordinates = "lat lon"; v:grid_mapping = "crs: x y wgs: lat lon";
    v:cell_measures = "area: cell_area"; v:ancillary_variables = "drift";
data: time = 0.5, 1.5, 2.5; time_bnds = 0, 1, 1, 2, 2, 3; lev = 0.5; y = 4, 1; x = 1, 2; ptop = 7;
"""


class Cf(ExampleTest):
    def reduce(self, *arguments: str, variable: str = "v") -> dict[str, str]:
        """The output's text attributes, by "variable:attribute"."""
        self.succeed("in.nc", "-v", variable, "-o", "v_median", *arguments)
        self.header = ncdump("-h", self.folder / "v_median.nc")
        return dict(re.findall(r'(\w*:\w+) = "(.*)" ;', self.header))

    def test_a_reduced_dimension_becomes_a_scalar_coordinate(self) -> None:
        self.make(MODEL)
        attributes = self.reduce("-d", "time", "-d", "y", "-d", "nv")
        self.assertEqual(attributes[":Conventions"], "CF-1.11")
        self.assertEqual(attributes["v:cell_methods"], "nv: time: y: median")
        self.assertEqual(attributes["v:coordinates"], "nv time y")
        self.assertEqual(attributes["time:calendar"], "noleap")
        for name, limits in ("time", [0.0, 3]), ("y", [10.0, 40]), ("nv", [0.0, 1]):
            self.assert_values(self.result(name), [sum(limits) / 2])
            self.assert_values(self.result(attributes[f"{name}:bounds"]), limits)

    def test_a_dimension_with_no_dates_counts_indices(self) -> None:
        for records, units, index in ("", "2000", NAN), ("data: time = 5, 6;", "0000", 0.5):
            self.make(
                "dimensions: time = unlimited; variables: float v(time); int time(time);"
                f'time:units = "hour since {units}-01-01"; {records}'
            )
            self.assertEqual(self.reduce()["time:long_name"], "index along time")
            self.assert_values(self.result("time"), [index])

    def test_the_median_of_a_coordinate(self) -> None:
        self.make(MODEL)
        self.assertEqual(self.reduce(variable="time")["time:cell_methods"], "time_: median")
        self.assert_values(self.result("time") + self.result("time__bounds"), [1.5, 0, 3])

    def test_cell_methods_name_a_dimension_once(self) -> None:
        for earlier, kept in [
            ("time: mean", ""),
            ("area: time: mean where sea (interval: 1 km interval: 1 s)", "area: mean where sea "),
            ("time: sum within years n: sum (by: mass) time: sum over years", "n: sum (by: mass) "),
            ("area: mean where kind n: maximum", "n: maximum "),
        ]:
            self.make(
                "dimensions: time = 1; n = 1; variables: string kind(time); float v(time, n);"
                f'v:cell_methods = "{earlier}"; v:coordinates = "kind";'
            )
            attributes = self.reduce()
            self.assertEqual(attributes["v:cell_methods"], kept + "time: median")
            self.assertIn(earlier, attributes["v:comment"])

    def test_grid_mappings_and_cell_measures(self) -> None:
        self.make(MODEL)
        attributes = self.reduce()
        self.assertEqual(attributes["v:grid_mapping"], "crs: x y wgs: lat lon")
        self.assertEqual(attributes["v:cell_measures"], "area: cell_area")
        for kept in "int crs ;", "int wgs ;", "float cell_area(y, x)":
            self.assertIn(kept, self.header)

        self.assertEqual(self.reduce("-d", "y")["v:grid_mapping"], "crs: x y")
        for dropped in "wgs", "cell_measures", "lat":
            self.assertNotIn(dropped, self.header)

    def test_formula_terms_stay_whole_or_go(self) -> None:
        self.make(MODEL.replace("v(nv,", "v(run,").replace("nv = 2;", "nv = 2; run = 1;"))
        attributes = self.reduce("-d", "run")
        self.assertEqual(attributes["lev:formula_terms"], "sigma: lev ps: ps ptop: ptop")
        self.assertEqual(attributes["ps:cell_measures"], "area: cell_area")
        self.assertIn("lev_bnds:formula_terms", attributes)
        self.assert_values(self.result("ptop"), [7])

        for dimension in "time", "lev":
            self.reduce("-d", dimension)
            for dropped in "formula_terms", "standard_name", "ptop":
                self.assertNotIn(dropped, self.header)

    def test_attributes_of_coordinates(self) -> None:
        self.make(MODEL)
        self.assertEqual(self.reduce()["x:ancillary_variables"], "x_error")
        for dropped in "drift", "nodes":
            self.assertNotIn(dropped, self.header)

    def test_gathered_points(self) -> None:
        self.make(
            "dimensions: time = 1; land = 1; lat = 2; lon = 3;"
            'variables: int land(land); land:compress = "lat lon"; int lat(lat); int v(time, land);'
            "data: lat = 5, 6;"
        )
        self.assertEqual(self.reduce()["land:compress"], "lat lon")
        self.assertIn("lon = 3", self.header)
        self.assert_values(self.result("lat"), [5, 6])

    def test_coordinates_in_other_groups(self) -> None:
        self.make("""
            dimensions: time = 1; n = 1;
            group: a { variables: int lat(n); lat:bounds = "inner/ends"; int n(n);
                       data: lat = 1; n = 4;
                       group: inner { dimensions: time = 2; variables: int ends(n, time);
                                      data: ends = 0, 2; } }
            group: b { variables: int lat(n); int crs; data: lat = 2; }
            group: c { variables: int v(time, n); v:coordinates = "/a/lat ../b/lat /b/absent";
                       v:grid_mapping = "/b/crs: n ../b/lat"; }""")
        attributes = self.reduce(variable="c/v")
        self.assertEqual(attributes["v:coordinates"], "lat lat_ time")
        self.assertEqual(attributes["v:grid_mapping"], "crs: n lat_")
        self.assert_values(self.result("lat") + self.result("lat_") + self.result("n"), [1, 2, 4])
        self.assert_values(self.result(attributes["lat:bounds"]), [0, 2])

    def test_a_coordinate_keeps_a_fill_value_of_another_type(self) -> None:
        self.make(
            "dimensions: time = 1; n = 2; variables: float lat(n); lat:xFillValue = -99.;"
            'int v(time, n); v:coordinates = "lat"; data: lat = 1, -99;',
            "classic",
        )
        # libnetcdf refuses to write such a file.
        path = self.folder / "in.nc"
        path.write_bytes(path.read_bytes().replace(b"xFillValue", b"_FillValue"))
        self.reduce()
        self.assert_values(self.result("lat"), [1, NAN])
