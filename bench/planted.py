"""Builds the programs of bench/pairs, each of which can be slow or mended."""

import os
import subprocess
import sys
from pathlib import Path

from measure import PROJECT, Command, measure

SOURCES = PROJECT / "bench/pairs"
os.environ |= {
    "PYTHONPATH": str(PROJECT / "python"),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_fcoll": "vulcan",  # on one node, Open MPI would not gather collective calls
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def build(source: Path) -> Command:
    program = Path(source.stem).resolve()
    if source.suffix == ".py":
        return [sys.executable, "-B", source]
    if source.stem == "plain":
        measure(["gcc", "-O2", "-g", "-o", program, source])
        return [program]
    flags = subprocess.getoutput("pkg-config --cflags --libs hdf5-openmpi pnetcdf").split()
    measure(["mpicc.openmpi", "-O2", "-g", "-o", program, source, *flags])
    return ["mpiexec.openmpi", "-n", 2, program]
