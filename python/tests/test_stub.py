"""The stub of the native module is the one that nanobind writes. It is kept in git for the linters.

After a change to the module, build it and run:

    python -m nanobind.stubgen -m kograd._native -o python/kograd/_native.pyi
"""

from pathlib import Path

from kograd import _native
from nanobind.stubgen import StubGen


def test_the_stub_is_current():
    generator = StubGen(_native, quiet=True)
    generator.put(_native)
    assert Path(_native.__file__).with_name("_native.pyi").read_text("utf-8") == generator.get()
