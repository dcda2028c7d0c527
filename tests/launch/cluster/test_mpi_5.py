"""The standard ABI of MPI 5, and sessions."""

import pytest
from capture_support import info
from job_support import RECORDER, SETTINGS, assert_aggregated, recordings, records, written
from support import BUILD, TESTS, run


def record_job(mpi, compiler, *arguments):
    words = ["-o", "program", TESTS / "launch/aggregates.c", f"-Wl,-rpath,{BUILD / mpi}/lib"]
    run(BUILD / mpi / "bin" / compiler, *words, env={"MPICH_CC": "gcc", "OMPI_CC": "gcc"})
    env = SETTINGS | {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
    run(BUILD / mpi / "bin/mpiexec", "-n", 4, *RECORDER, "--", "./program", *arguments, env=env)
    assert info()["gaps"] == []


@pytest.mark.parametrize("compiler", ["mpicc", "mpicc_abi"])
def test_mpich_5_through_either_abi(compiler):
    record_job("mpich5", compiler)
    assert ("libmpi_abi" in run("ldd", "program").stdout) == (compiler == "mpicc_abi")
    assert_aggregated()


# MPICH's MPI-IO fails in a session, recorded or not.
@pytest.mark.parametrize("start", [[], ["session"]], ids=["init", "session"])
def test_open_mpi_5_gathers_with_or_without_a_session(start):
    record_job("openmpi5", "mpicc", *start)
    assert recordings() == ["r.weft"]
    assert written("MPI-IO") == {"together": 4 << 20}
    assert written()["together"] == 4 << 20
    assert list(records("together", "MPI-IO")) == [-1]
