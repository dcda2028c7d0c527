"""MPI_Finalize with 16 ranks, and reading jobs of many. DARSHAN_LIBRARY names one for MPICH."""

import os
import statistics
import sys

from measure import BUILD, PROJECT, WEFT, best_of, measure, print_table, scratch_folder, size_of

CASES = BUILD / "tests/launch/cases-mpich"
SETTINGS = {"TIME_FINALIZE": "1", "UCX_TLS": "self,sm", "HYDRA_IFACE": "lo"}
ROUNDS = 7


def compare_finalizing() -> None:
    wrappers: dict[str, list[object]] = {
        "Alone": [],
        "weft": [WEFT, "record", "-o", "r.weft", "--"],
    }
    if library := os.environ.get("DARSHAN_LIBRARY"):
        darshan = ["env", f"LD_PRELOAD={library}", "DXT_ENABLE_IO_TRACE=1"]
        wrappers["Darshan with DXT"] = [*darshan, "DARSHAN_LOGFILE=r.darshan"]
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in wrappers}
    for _ in range(ROUNDS):
        for name, wrapper in wrappers.items():
            with scratch_folder():
                command = ["mpiexec.mpich", "-n", 16, *wrapper, CASES, "mixed", 1000]
                cost = measure(command, SETTINGS, keeps_output=True)
            times[name].append((max(map(float, cost.output.split())), cost.seconds))
    rows = [["16 ranks of MPICH", "MPI_Finalize", "The whole job"]]
    for name, pairs in times.items():
        rows.append(
            [name, *(f"{statistics.median(part):.2f} s" for part in zip(*pairs, strict=True))]
        )
    print_table("Jobs: the slowest rank, median", rows)


def measure_reading() -> None:
    measure(["mpiexec.mpich", "-n", 1, WEFT, "record", "-o", "one.weft", "--", CASES, "mixed"])
    rows = [["Ranks", "Size", "`weft info`", "Peak memory"]]
    for ranks in 10_000, 100_000:
        measure(
            [
                sys.executable,
                "-B",
                PROJECT / "tests/support/multiply_ranks.py",
                "one.weft",
                ranks,
                "n.weft",
            ]
        )
        cost = best_of(5, [WEFT, "info", "n.weft"])
        size, peak = size_of("n.weft") / 1e6, cost.peak_bytes / 2**20
        rows.append([f"{ranks:,}", f"{size:.1f} MB", f"{cost.seconds:.2f} s", f"{peak:.0f} MiB"])
    print_table("Jobs: reading", rows)


compare_finalizing()
with scratch_folder():
    measure_reading()
