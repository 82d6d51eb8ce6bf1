"""Which way the picture lies, and its colours."""

from harness import ExampleTest
from png_reader import Colour, read_png

MARGIN = 12
GREY = (190, 190, 190)
LAT_LON = 'lat:units = "degrees_north"; lon:units = "degrees_east";'


def luminance(colour: Colour) -> float:
    return 0.21 * colour[0] + 0.72 * colour[1] + 0.07 * colour[2]


class Maps(ExampleTest):
    def draw(self, cdl: str) -> list[list[Colour]]:
        self.make("dimensions: time = 1;" + cdl)
        self.summary = self.succeed("in.nc", "-v", "v")
        return read_png(self.folder / "v_median.png")

    def assert_corners(self, cdl: str) -> None:
        """Of four cells: 1 at the top left, 2 right of it, 3 below it, and the last missing."""
        pixels = self.draw(cdl)
        one, two, three, last = (
            pixels[MARGIN + row][MARGIN + column] for row in (0, 899) for column in (0, 899)
        )
        self.assertEqual(last, GREY)
        self.assertNotIn(GREY, (one, two, three))
        self.assertLess(luminance(one), luminance(two))
        self.assertLess(luminance(two), luminance(three))

    def test_north_is_up_and_east_is_right(self) -> None:
        for order, data in [
            ("lat, lon", "lat = 0, 9; lon = 0, 9; v = 3, _, 1, 2;"),
            ("lat, lon", "lat = 9, 0; lon = 0, 9; v = 1, 2, 3, _;"),
            ("lon, lat", "lat = 0, 9; lon = 9, 0; v = _, 2, 3, 1;"),
        ]:
            with self.subTest(data):
                self.assert_corners(
                    "lat = 2; lon = 2; variables: float lat(lat), lon(lon),"
                    f"v(time, {order}); {LAT_LON} data: {data}"
                )

    def test_curvilinear_grid(self) -> None:
        self.assert_corners(
            "j = 2; i = 2; variables: float lat(j, i), lon(j, i), v(time, j, i);"
            f'{LAT_LON} v:coordinates = "lon lat";'
            "data: lat = 9, 10, 0, 1; lon = 0, 9, 1, 10; v = 1, 2, 3, _;"
        )

    def test_depth_runs_down(self) -> None:
        self.assert_corners(
            'lat = 2; z = 2; variables: float z(z), v(time, lat, z); z:positive = "down";'
            "data: z = 0, 50; v = 1, 3, 2, _;"
        )

    def test_first_slice_of_further_dimensions(self) -> None:
        self.assert_corners(
            "lat = 2; lon = 2; band = 2; variables: float v(time, lat, lon, band);"
            "data: v = 3, 0, _, 0, 1, 9, 2, 0;"
        )
        self.assertIn("lon across, lat up, only the first band", self.summary)

    def test_strip_grows_lighter_and_is_never_grey(self) -> None:
        values = ", ".join(map(str, range(30)))
        pixels = self.draw(f"n = 30; variables: float v(time, n); data: v = {values};")
        colours = pixels[MARGIN][MARGIN : MARGIN + 900 : 30]
        lightness = [luminance(colour) for colour in colours]
        self.assertEqual(lightness, sorted(set(lightness)))
        self.assertGreater(min(max(colour) - min(colour) for colour in colours), 40)

    def test_nothing_but_missing_values(self) -> None:
        self.assertEqual(self.draw("variables: float v(time); data: v = _;")[MARGIN][MARGIN], GREY)
