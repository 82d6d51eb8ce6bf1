"""The examples of the manual hold."""

import runpy
from pathlib import Path


def test_the_tour_passes_its_assertions():
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tour.py"), run_name="__main__")
