"""Bad input gets a message that names the cause, and no file changes."""

import os
import resource
import signal
import subprocess

from harness import ExampleTest

SMALL = """
dimensions: time = 2; n = 3;
variables: float v(time, n); float w(n); char label(n);
data: v = 1, 2, 3, 4, 5, 6;
"""


def fill_the_disk() -> None:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


class Refusals(ExampleTest):
    def setUp(self) -> None:
        super().setUp()
        self.make(SMALL)

    def test_lists_what_is_there(self) -> None:
        self.refuse("'inn.nc' is not a local file; the netCDF files in '.' are: in.nc", "inn.nc")
        self.refuse("the netCDF files in '.' are: in.nc", "no/such/in.nc")
        self.refuse("has no variable 'SST'; its numeric variables are: v, w", "in.nc")
        self.refuse("holds no numbers in 'label'", "in.nc", "-v", "label")
        self.refuse("'t'; its dimensions are: time 2, n 3", "in.nc", "-v", "v", "-d", "t")
        self.refuse("no single time dimension", "in.nc", "-v", "w")

    def test_command_line(self) -> None:
        self.refuse("'v' is a second file", "in.nc", "v")
        self.refuse("exclude each other", "in.nc", "--all", "-d", "n")
        self.refuse("--help lists the options", "--colour")
        self.refuse("--output needs a file name", "in.nc", "-o", "folder/")

    def test_opens_no_url(self) -> None:
        self.refuse("is not a local file", (self.folder / "in.nc").as_uri() + "#mode=bytes")

    def test_not_netcdf(self) -> None:
        (self.folder / "page.nc").write_text("<html>Please log in</html>")
        self.refuse("cannot read 'page.nc'", "page.nc")

    def test_malformed_attributes(self) -> None:
        for attribute, message in [
            ('scale_factor = "a tenth"', "v:scale_factor is 'a tenth', not a number"),
            ("add_offset = 1., 2.", "v:add_offset has 2 values instead of 1"),
            ("valid_range = 1", "v:valid_range has 1 values instead of 2"),
            ("valid_range = 9, 1", "the valid range of v is empty"),
            ("valid_range = 9, -9", "the valid range of v is empty"),
        ]:
            self.make(f"variables: int v; v:{attribute};")
            self.refuse(message, "in.nc", "-v", "v", "--all")

    def test_too_large(self) -> None:
        for shape, message in ("n, n", "MiB of memory"), ("n, n, n", "more elements than memory"):
            self.make(
                f"dimensions: n = 10000000; variables: float v({shape}); v:_DeflateLevel = 1;"
            )
            self.refuse(message, "in.nc", "-v", "v", "--all")

    def test_never_overwrites_the_input(self) -> None:
        (self.folder / "soft.nc").symlink_to("in.nc")
        (self.folder / "hard.png").hardlink_to(self.folder / "in.nc")
        for output in "in", "./in.nc", "soft", "hard":
            self.refuse("it is the input", "in.nc", "-v", "v", "-o", output)

    def test_unwritable_output(self) -> None:
        self.refuse("there is no folder", "in.nc", "-v", "v", "-o", "no/out")
        (self.folder / "v_median.nc").write_text("earlier")
        (self.folder / "v_median.png").mkdir()
        self.refuse("'v_median.png': it exists and is not a plain file", "in.nc", "-v", "v")

    def test_failed_write_keeps_earlier_outputs(self) -> None:
        self.succeed("in.nc", "-v", "v")
        before = self.contents()
        result = subprocess.run(
            [os.environ["NETCDF_MEDIAN"], "in.nc", "-v", "v", "-d", "n"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            preexec_fn=fill_the_disk,
        )
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn("v_median.nc", result.stderr)
        self.assertEqual(self.contents(), before)
