"""Runs the cmocka programs."""

import pytest
from support import PROGRAMS, TESTS, run


@pytest.mark.abi
@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("*/*_test.c")))
def test_unit(name):
    assert "[       OK ]" in run(PROGRAMS / name).stdout
