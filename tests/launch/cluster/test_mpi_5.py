"""MPICH 5, through its own ABI and the standard one.

Its MPI-IO often crashes in a session, also unrecorded, so test_mpi.py tries those on Debian's."""

import pytest
from capture_support import info
from job_support import RECORDER, SETTINGS, assert_aggregated
from support import BUILD, TESTS, run

MPICH = BUILD / "mpich5"


@pytest.mark.parametrize("compiler", ["mpicc", "mpicc_abi"])
def test_a_job_is_gathered_with_its_hints(compiler):
    words = ["-o", "program", TESTS / "launch/aggregates.c", f"-Wl,-rpath,{MPICH}/lib"]
    run(MPICH / "bin" / compiler, *words, env={"MPICH_CC": "gcc"})
    assert ("libmpi_abi" in run("ldd", "program").stdout) == (compiler == "mpicc_abi")
    run(MPICH / "bin/mpiexec", "-n", 4, *RECORDER, "--", "./program", env=SETTINGS)
    assert_aggregated()
    assert info()["gaps"] == []
