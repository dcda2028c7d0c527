"""The cost of recording storage calls, beside Darshan's where it is installed.

DARSHAN_LIBRARY names libdarshan.so, if the loader would not find it.
"""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

from measure import (
    BUILD,
    ROUNDS,
    WEFT,
    Command,
    added_cpu,
    darshan_recorders,
    measure,
    median_cpu,
    print_table,
    scratch_folder,
    size_of,
)

LOAD = BUILD / "tests/io_load"
CALLS = 1_000_000
CHILDREN = 300
JOURNAL_OPS = 4096


def recorders() -> dict[str, Command]:
    ours: dict[str, Command] = {
        "weft": [WEFT, "record", "-o", "trace.weft", "--"],
        "weft, counters": [WEFT, "record", "-o", "counters.weft", "--counters-only", "--"],
    }
    return ours | darshan_recorders()


def added_per_call(title: str, mode: str, threads: int) -> list[str]:
    load = [LOAD, mode, CALLS // threads, threads]
    contenders = {name: [*prefix, *load] for name, prefix in recorders().items()}
    added = added_cpu(load, contenders)
    clock = median_cpu([LOAD, "clock", *load[2:]])
    return [
        title,
        f"{clock / CALLS * 1e9:.0f} ns",
        *(f"{cost / CALLS * 1e9:,.0f} ns" for cost in added.values()),
        f"{size_of('trace.weft') / CALLS:.2f} B",
    ]


def added_in_turns() -> list[str]:
    """Steadier than whole processes, though it leaves out the start and the exit."""
    cells, pair = [], 0
    for prefix in recorders().values():
        runs = [
            measure([*prefix, LOAD, "turns", 0], keeps_output=True).output for _ in range(ROUNDS)
        ]
        added, pair = sorted(tuple(map(int, run.split())) for run in runs)[ROUNDS // 2]
        cells.append(f"{added / JOURNAL_OPS:,.0f} ns")
    return ["1 byte, in turns with libc's own", f"{pair / JOURNAL_OPS:.0f} ns", *cells, ""]


def compare_calls() -> None:
    with scratch_folder():
        rows = [["`pread`", "Reading the clock twice", *recorders(), "weft's trace"]]
        rows.append(added_per_call("1 byte", "bytes", 1))
        rows.append(added_per_call("1 byte, two threads", "bytes", 2))
        rows.append(added_per_call("random offsets and sizes", "random", 1))
        rows.append(added_in_turns())
    print_table("Storage: whole-process CPU added to each call", rows)


def compare_children() -> list[list[str]]:
    load = [LOAD, "children", CHILDREN]
    contenders = {name: [*prefix, *load] for name, prefix in recorders().items()}
    chosen = {
        name: contenders[name] for name in ["weft", "Darshan, counters"] if name in contenders
    }
    return [
        [f"CPU added to a short child: {name}", f"{cost / CHILDREN * 1e3:.2f} ms"]
        for name, cost in added_cpu(load, chosen).items()
    ]


def measure_pauses() -> list[list[str]]:
    command = [*recorders()["weft"], LOAD, "pauses", CALLS]
    runs = [measure(command, keeps_output=True).output.split() for _ in range(3)]
    median, longest = (min(int(run[i]) for run in runs) / 1e6 for i in range(2))
    return [["A drain's pause: median, longest", f"{median:.2f} ms, {longest:.2f} ms"]]


def peak_of(mode: str, count: int) -> int:
    """Works in memory, since a disk would take minutes over a million files."""
    output = Path("trace.weft").resolve()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, chdir(folder):
        command = [WEFT, "record", "-o", output, "--include", folder, "--", LOAD, mode, count]
        return measure(command).peak_bytes


def count_kept(key: str) -> tuple[int, float]:
    cost = min(
        (
            measure([WEFT, "info", "trace.weft", "--format", "json"], keeps_output=True)
            for _ in range(3)
        ),
        key=lambda cost: cost.seconds,
    )
    return json.loads(cost.output)["storage"][key], cost.seconds


def measure_scale() -> list[list[str]]:
    few, many = peak_of("bytes", 1_000_000), peak_of("bytes", 50_000_000)
    reads, reads_seconds = count_kept("reads")
    files_peak = peak_of("files", 1_000_000)
    files, files_seconds = count_kept("files")
    return [
        ["Peak memory with 1 and 50 million calls", f"{few / 1e6:.1f} MB, {many / 1e6:.1f} MB"],
        [f"`weft info` on {reads:,} reads", f"{reads_seconds:.2f} s"],
        ["Peak memory with a million files", f"{files_peak / 1e6:.1f} MB"],
        [f"`weft info` on {files:,} files", f"{files_seconds:.2f} s"],
    ]


def main() -> None:
    compare_calls()
    with scratch_folder():
        rows = [["", "Measured"], *compare_children(), *measure_pauses(), *measure_scale()]
    print_table("Storage: children, pauses and scale", rows)


main()
