"""What the benchmarks share."""

import ctypes.util
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

BUILD = Path(os.environ["WEFT_BUILD"])
WEFT = BUILD / "bin/weft"
PROJECT = Path(__file__).resolve().parent.parent
E3SM = PROJECT.parent / "shared/darshan/logs/e3sm_io_heatmap_only.darshan"
ROUNDS = 9
PAIRS = int(os.environ.get("PAIRS", 15))

Command = Sequence[object]


@dataclass
class Cost:
    seconds: float
    peak_bytes: int
    output: str


@contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


def measure(
    command: Sequence[object], env: dict[str, str] | None = None, keeps_output: bool = False
) -> Cost:
    """Runs a command once. A child's peak counts its parent's at the fork, so `time` starts it."""
    with tempfile.NamedTemporaryFile("r") as peak:
        words = ["/usr/bin/time", "-o", peak.name, "-f", "%M", *map(str, command)]
        output = subprocess.PIPE if keeps_output else subprocess.DEVNULL
        start = time.perf_counter()
        result = subprocess.run(
            words, env=os.environ | (env or {}), stdout=output, text=True, check=True
        )
        return Cost(time.perf_counter() - start, int(peak.read()) << 10, result.stdout)


class Times(NamedTuple):
    elapsed: float
    cpu: float


def times_of(command: Command) -> Times:
    """Of the command and all its children."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Times(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def cpu_seconds(command: Command) -> float:
    return times_of(command).cpu


def darshan_recorders() -> dict[str, Command]:
    """None unless the loader finds its library, or DARSHAN_LIBRARY names that."""
    library = os.environ.get("DARSHAN_LIBRARY") or ctypes.util.find_library("darshan")
    if not library:
        return {}
    # By default Darshan stops after 1,024 files and some 50,000 traced calls.
    settings = Path("darshan.conf").resolve()
    settings.write_text("MODMEM 2048\nNAMEMEM 64\nMAX_RECORDS 200000 DXT_POSIX\n")
    # Some builds want a folder for the day.
    Path("logs/{}/{}/{}".format(*time.localtime())).mkdir(parents=True, exist_ok=True)
    counters = ["env", f"LD_PRELOAD={library}", "DARSHAN_ENABLE_NONMPI=1"]
    counters.append(f"DARSHAN_LOGPATH={Path.cwd()}/logs")
    return {
        "Darshan": [*counters, "DXT_ENABLE_IO_TRACE=1", f"DARSHAN_CONFIG_PATH={settings}"],
        "Darshan, counters": counters,
    }


def added_cpu(
    alone: Command, commands: Mapping[str, Command], pairs: int = PAIRS
) -> dict[str, float]:
    """The median of what each takes beyond a run of `alone` just before it. Where the machine's
    speed changes by more than what is added, the difference of two best times can be negative."""
    added: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(pairs):
        for name, command in commands.items():
            before = cpu_seconds(alone)
            added[name].append(cpu_seconds(command) - before)
    return {name: statistics.median(times) for name, times in added.items()}


def median_cpu(command: Command) -> float:
    return statistics.median(cpu_seconds(command) for _ in range(PAIRS))


def best_of(rounds: int, command: Sequence[object], env: dict[str, str] | None = None) -> Cost:
    return min((measure(command, env) for _ in range(rounds)), key=lambda cost: cost.seconds)


def size_of(path: str) -> int:
    return sum(item.stat().st_size for item in [Path(path), *Path(path).rglob("*")])


def print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for number, row in enumerate(rows):
        print("| " + " | ".join(row) + " |")
        if number == 0:
            print("|---" * len(row) + "|")
