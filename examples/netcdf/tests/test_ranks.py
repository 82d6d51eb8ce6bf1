"""Under mpiexec, every output is that of a single process."""

import os
import re
import subprocess

from harness import NAN, ExampleTest, read_values


class Ranks(ExampleTest):
    ranks = 0

    def start(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        launcher = [os.environ["MPIEXEC"], "-n", str(self.ranks)] if self.ranks else []
        command = [*launcher, os.environ["NETCDF_MEDIAN"], *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder)

    def test_coads_on_one_to_four_ranks(self) -> None:
        for ranks in 1, 2, 3, 4:
            self.ranks = ranks
            summary = self.succeed("--all")
            self.assertEqual(summary.count(" 20.6503391 Deg C\n"), 1)
            self.assertEqual(f"on {ranks} ranks" in summary, ranks > 1)
            self.assertEqual(read_values(self.folder / "SST_median.nc", "SST"), [20.6503391])

    def test_quantiles_over_time(self) -> None:
        outputs = []
        for ranks in 0, 2:
            self.ranks = ranks
            summary = re.sub(r"(backend|time) .*", "", self.succeed("-q", "0.1,0.5,0.9"))
            values = repr(read_values(self.folder / "SST_quantiles.nc", "SST"))
            outputs.append((summary, values, (self.folder / "SST_quantiles.png").read_bytes()))
        self.assertTrue(outputs[0] == outputs[1])

    def test_a_mask_and_an_empty_rank(self) -> None:
        self.make(
            "dimensions: n = 3; time = 2; variables: float v(n, time); v:valid_max = 9.f;"
            "data: v = 1, 4, 10, 3, 11, 12;"
        )
        self.ranks = 3
        self.assertIn("6 float32 values, 3 missing, from 1 to 4", self.succeed("in.nc", "-v", "v"))
        self.assert_values(self.result(), [2.5, 3, NAN])

    def test_removed_values_are_counted_once(self) -> None:
        self.ranks = 2
        for shape, data, removed in ("(time)", "9, 1, 9, 9", "3 values"), ("", "9", "1 value"):
            self.make(
                f"dimensions: time = 4; variables: short v{shape}; v:scale_factor = 2.f;"
                f"v:valid_max = 9.f; data: v = {data};"
            )
            self.assertIn(f"removed {removed}\n", self.succeed("in.nc", "-v", "v", "--all"))

    def test_a_file_that_ends_in_the_last_part(self) -> None:
        self.ranks = 2
        self.make(
            "dimensions: time = unlimited; variables: int v(time); data: v = 1, 2;", "classic"
        )
        path = self.folder / "in.nc"
        path.write_bytes(path.read_bytes()[:-1])
        self.refuse("is truncated", "in.nc", "-v", "v")

    def test_an_error_is_told_once_and_ends_all_ranks(self) -> None:
        self.ranks = 2
        # Every rank meets the first fault, and only the rank that writes the second.
        for arguments, cause in (["-v", "x"], "no variable 'x'"), (["-o", "a/b"], "no folder"):
            result = self.start(*arguments)
            self.assertEqual(result.returncode, 1)
            self.assertEqual(result.stderr.count(cause), 1, result.stderr)
