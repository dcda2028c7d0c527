"""A replay of storage: its rate, its times beside the programs', and its predictions."""

import json
import os
import shutil
import statistics
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

from measure import WEFT, Command, measure, print_table, scratch_folder
from planted import SOURCES, build

RUNS = 5
ROWS = "".join(f"INSERT INTO t VALUES (randomblob(999 + {i}));" for i in range(300))
H5PY = """
import h5py, numpy
with h5py.File("a.h5", "w") as file:
    data, rows = file.create_dataset("a", (512, 1 << 16), "f8"), numpy.random.rand(2, 1 << 16)
    for row in range(0, 512, 2):
        data[row : row + 2] = rows
"""
PROGRAMS: dict[str, Command] = {
    "tar, packing": ["tar", "cf", "copy.tar", "-C", "../tree", "."],
    "tar, unpacking": ["tar", "xf", "../tree.tar"],
    "git add": ["sh", "-c", "git init -q; git --work-tree=../tree add ."],
    "SQLite, 300 commits": ["sqlite3", "base", f"CREATE TABLE t(b); {ROWS}"],
    "h5py, 256 MiB": [sys.executable, "-c", H5PY],
}
if shutil.which("ior"):
    PROGRAMS["IOR, 2 ranks"] = ["mpiexec.openmpi", "-n", 2, "ior", "-b128m", "-t256k", "-e"]
WHAT_IFS = [
    ("plain.c", "small-writes", "buffer=1M"),
    ("plain.c", "small-reads", "buffer=1M"),
    ("plain.c", "frequent-syncs", "no-sync"),
    ("plain.c", "reopened", "keep-open"),
    ("parallel.c", "small-writes", "buffer=1M"),
]


def record(command: Command) -> None:
    os.sync()
    measure([WEFT, "record", "-o", "r.weft", "--", *command])


def replay_command(*options: object) -> Command:
    return [WEFT, "replay", "r.weft", "--storage", ".", "--format", "json", "--warm", *options]


def replay(*options: object) -> dict[str, Any]:
    return dict(json.loads(measure(replay_command(*options), keeps_output=True).output))


def rate_row(way: str, count: int) -> list[str]:
    fio = ["fio", "--name=a", "--ioengine=psync", f"--rw=rand{way}", "--bs=4k", "--size=64m"]
    fio += [f"--loops={count >> 14}", "--norandommap", "--invalidate=0", "--output-format=json"]
    measure(fio)
    record(fio)
    ratios, rates, peak = [], [], 0
    for _ in range(RUNS):
        rate = json.loads(measure(fio, keeps_output=True).output)["jobs"][0][way]["iops"]
        cost = measure(replay_command("--include", "*/a.0.0"), keeps_output=True)
        result = json.loads(cost.output)
        rates.append(result["replayed"]["calls"] / result["iterations"][0]["elapsed_ns"] * 1e9)
        ratios.append(rates[-1] / rate)
        peak = max(peak, cost.peak_bytes)
    rate_text = f"{statistics.median(rates) / 1e3:.0f} k/s"
    return [f"{count:,} {way}s", rate_text, f"{statistics.median(ratios):.2f}", f"{peak >> 20} MiB"]


def likeness_row(name: str, command: Command) -> list[str]:
    times, ratios, shares = [], [], []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
            record(command)
            result = replay()
        times.append(result["recorded"]["time_ns"])
        ratios.append(result["replayed"]["time_ns"] / times[-1])
        shares.append(times[-1] / result["recorded_elapsed_ns"])
    time, share, ratio = (statistics.median(values) for values in (times, shares, ratios))
    return [name, f"{time / 1e6:.0f} ms", f"{share:.2f}", f"{ratio:.2f}"]


def replay_pair(command: Command, form: str, *options: object) -> dict[str, Any]:
    """In a new folder, since removing the last run's files would take time."""
    with scratch_folder():
        measure([*command, "prepare"])
        record([*command, form])
        return replay("--include", f"{Path.cwd()}/*", *options)


def what_if_row(source: str, name: str, change: str) -> list[str]:
    command = [*build(SOURCES / source), name]
    result = replay_pair(command, "slow", "--what-if", change, "--iterations", RUNS)
    predicted = statistics.median(one["time_ns"] for one in result["iterations"])
    mended = [replay_pair(command, "mended")["recorded"]["time_ns"] for _ in range(RUNS)]
    times = result["recorded"]["time_ns"], statistics.median(mended), predicted
    return [
        f"{source} {name}",
        change,
        *(f"{t / 1e6:.1f} ms" for t in times),
        f"{times[2] / times[1]:.2f}",
    ]


with tempfile.TemporaryDirectory(dir="/dev/shm") as memory, chdir(memory):
    print_table(
        "Random transfers of 4 KiB in memory",
        [
            ["Calls", "Replay", "Of fio's rate", "Peak memory"],
            *(
                rate_row(way, count)
                for way, count in [("read", 1 << 19), ("write", 1 << 19), ("read", 1 << 22)]
            ),
        ],
    )
with scratch_folder():
    shutil.copytree("/usr/include/c++", "tree")
    measure(["tar", "cf", "tree.tar", "-C", "tree", "."])
    print_table(
        "Time in calls",
        [
            ["Program", "Recorded", "Of its run", "Replayed / recorded"],
            *(likeness_row(name, command) for name, command in PROGRAMS.items()),
        ],
    )
rows = [["Pair", "What if", "Slow", "Mended", "Predicted", "Predicted / mended"]]
for what_if in WHAT_IFS:
    with scratch_folder():
        rows.append(what_if_row(*what_if))
print_table("Predictions", rows)
