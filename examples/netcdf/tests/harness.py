"""Runs the example as a user would, in a folder of its own, on files that ncgen makes."""

import math
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

NAN = math.nan


def ncdump(*arguments: str | Path) -> str:
    command = [os.environ["NCDUMP"], "-p", "9,17", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def read_values(path: Path, variable: str) -> list[float]:
    """The variable in row-major order, with NaN for its fill value."""
    data = ncdump("-v", variable, path).split("\ndata:\n")[1]
    words = [word.strip() for word in data.split("=")[1].split(";")[0].split(",")]
    return [NAN if word == "_" else float(word.removesuffix("f")) for word in words]


class ExampleTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def make(self, cdl: str, kind: str = "nc4", name: str = "in.nc") -> None:
        command = [os.environ["NCGEN"], "-k", kind, "-o", name]
        subprocess.run(
            command, input=f"netcdf a {{ {cdl} }}", text=True, check=True, cwd=self.folder
        )

    def start(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [os.environ["NETCDF_MEDIAN"], *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder)

    def succeed(self, *arguments: str) -> str:
        result = self.start(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def refuse(self, message: str, *arguments: str) -> None:
        """The example must fail with the message, and leave every file as it was."""
        before = self.contents()
        result = self.start(*arguments)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        self.assertIn(message, result.stderr)
        self.assertEqual(self.contents(), before)

    def contents(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def result(self, variable: str = "v") -> list[float]:
        return read_values(self.folder / "v_median.nc", variable)

    def assert_values(self, actual: list[float], expected: list[float]) -> None:
        """Exact, and NaN equals NaN."""
        self.assertEqual([repr(value) for value in actual], [repr(float(v)) for v in expected])
