"""The default input: sea surface temperature from Debian's ferret-datasets."""

import math
import statistics
import struct
from pathlib import Path

from harness import NAN, ExampleTest, read_values

COADS = Path("/usr/share/ferret-vis/data/coads_climatology.cdf")
CELLS = 90 * 180


def as_float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


class Coads(ExampleTest):
    def test_over_time(self) -> None:
        summary = self.succeed()
        self.assertIn("16200 float32 values, 5641 missing", summary)
        self.assertRegex(summary, r"backend +\w+.*\ntime +[\d.]+ ms")

        medians = read_values(self.folder / "SST_median.nc", "SST")
        self.assertEqual(medians[45 * 180 + 90], 27.2758389)
        self.assertEqual(medians[13 * 180 + 135], 1.02999997)
        self.assertEqual(medians[14 * 180 + 94], 0.205000013)
        self.assertEqual(sum(map(math.isnan, medians)), 5641)

        sst = [as_float32(value) for value in read_values(COADS, "SST")]
        rows = ([v for v in sst[cell::CELLS] if not math.isnan(v)] for cell in range(CELLS))
        expected = [as_float32(statistics.median(row)) if row else NAN for row in rows]
        self.assert_values([as_float32(value) for value in medians], expected)

    def test_over_all(self) -> None:
        for arguments in ["--all"], ["-d", "COADSX", "-d", "TIME", "-d", "COADSY"]:
            self.assertIn(" 20.6503391 Deg C\n", self.succeed(*arguments))
            self.assertEqual(read_values(self.folder / "SST_median.nc", "SST"), [20.6503391])
