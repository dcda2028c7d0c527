"""Starts jobs of many ranks on this machine, and reads what they recorded."""

from collections import Counter
from pathlib import Path

import pytest
from capture_support import info
from storage_support import ops, table
from support import BUILD, IGNORING_LEAKS, PROGRAMS, WEFT, run

JOBS = PROGRAMS / "launch"
PROBE = BUILD / "lib/weft/libweft-probe.so"
RECORDER = [WEFT, "record", "-o", "r.weft"]
# Ranks talk through shared memory, and yield while they wait, since they may outnumber the cores.
SETTINGS = IGNORING_LEAKS | {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": 0,
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
}


class Mpi:
    def __init__(self, name):
        self.name = name
        self.launcher = f"mpiexec.{name}"
        self.cases = JOBS / f"cases-{name}"
        if not self.cases.exists():
            pytest.skip(f"{name} is not installed")

    def start(self, ranks, *command, env=None, before=(), **more):
        return run(
            *before, self.launcher, "-n", ranks, *command, env=SETTINGS | (env or {}), **more
        )

    def record(self, ranks, *case, options=(), setup="", **more):
        """`setup` is shell code that each rank runs first, with its number in $R."""
        return self.start(
            ranks, *prepared(setup), *RECORDER, *options, "--", self.cases, *case, **more
        )


def prepared(setup):
    script = f'R=${{PMI_RANK-$OMPI_COMM_WORLD_RANK}}; {setup}\nexec "$@"'
    return ["sh", "-c", script, "sh"] if setup else []


def the_job(path="r.weft"):
    [job] = info(path)["jobs"]
    return job


def records(file, module="POSIX", **more):
    """By rank, the counters under their short names."""
    found = {}
    for row in table("counters", **more):
        if (row["file"], row["module"]) == (file, module):
            found.setdefault(row["rank"], {})[row["counter"].partition("_")[2]] = row["value"]
    return found


def written(module=None, **more):
    """By default under POSIX and stdio, since shells differ in how they write."""
    sums = Counter()
    for row in table("files", **more):
        if row["module"] in ([module] if module else ["POSIX", "STDIO"]):
            sums[row["file"]] += row["bytes_written"]
    return {file: size for file, size in sums.items() if size and file[0] not in "/<"}


def recordings():
    return sorted(path.name for path in Path().glob("*.weft*"))


def assert_aggregated():
    """Of aggregates.c."""
    assert (recordings(), the_job()["ranks"]) == (["r.weft"], 4)
    assert written() == written("MPI-IO") == {"together": Path("together").stat().st_size}
    assert list(records("together", "MPI-IO")) == [-1]
    writers = {op["rank"] for op in ops("together") if op["function"] in ("pwrite", "pwrite64")}
    stated = {row["module"]: row["writers"] for row in table("files") if row["file"] == "together"}
    assert (writers, stated) == ({0, 1}, {"POSIX": "0-1", "MPI-IO": "0-3"})
    hints = {row["hint"]: (row["given"], row["used"]) for row in table("hints")}
    assert (hints["cb_nodes"], hints["misspelt"][0]) == ((2, 2), "yes")
    assert hints["cb_buffer_size"] == (None, 16 << 20)


def choose_ranks(choices, size, number, recorder):
    """Gives the ranks to record, all of them the first time, and a script that starts a rank.

    The others are unrecorded in one of the ways that users come by."""
    recorded = sorted(choices.sample(range(size), choices.randrange(1, size) if number else size))
    ways = ["", f"env WEFT_DISABLE=1 {recorder} --", "env WEFT_BUDGET=wrong LD_PRELOAD=$PROBE"]
    cases = "".join(
        f'{rank}) exec {f"{recorder} --" if rank in recorded else choices.choice(ways)} "$@";;\n'
        for rank in range(size)
    )
    probe = f"$(dirname $(command -v {recorder.split()[0]}))/../lib/weft/{PROBE.name}"
    rank = "${PMI_RANK-${OMPI_COMM_WORLD_RANK-$SLURM_PROCID}}"
    return recorded, f"PROBE={probe}\ncase {rank} in\n{cases}esac\n"


def assert_talked(output, size, recorded, number):
    """Of the case `talks`, recorded in r<number>.weft."""
    assert sorted(output.splitlines()) == [
        f"{rank}: {size * (size + 1) // 2} {(rank - 1) % size} 42 0" for rank in range(size)
    ]
    path = f"r{number}.weft"
    assert written(path=path) == {f"own{rank}": 10 * (rank + 1) for rank in recorded}
    assert Path(f"{path}.d").exists() == (recorded not in ([0], list(range(size))))
