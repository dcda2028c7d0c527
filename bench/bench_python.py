"""Data frames and the survey, beside PyDarshan if the notebook's Python finds it."""

import functools
import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

from measure import BUILD, E3SM, WEFT, measure, print_table, scratch_folder

PYTHON = os.environ.get("NOTEBOOK_PYTHON", BUILD / "notebook/bin/python")
ENV = {"PYTHONPATH": f"{BUILD}/lib/weft/python:{os.environ.get('PYTHONPATH', '')}"}
OPERATIONS = 2_000_000
LOGS, FEWER_LOGS, LOOPED_LOGS = 20_000, 2_000, 1_000

TIMING = """import sys, time, warnings, pandas, pyarrow
warnings.simplefilter("ignore")
{}
def timed():
    start = time.perf_counter()
    return read(sys.argv[1]), time.perf_counter() - start
print(*min((timed() for _ in range(int(sys.argv[2]))), key=lambda pair: pair[1]))
"""
OUR_FRAME = """import weft
def read(path):
    return len(weft.open(path).table("ops").to_pandas())
"""
THEIR_FRAME = """import darshan
def read(path):
    with darshan.DarshanReport(path, read_all=False) as report:
        modules = [name for name in report.modules if name.startswith("DXT_")]
        for name in modules:
            report.mod_read_all_dxt_records(name, dtype="pandas")
        records = [record for name in modules for record in report.records[name].to_df()]
    ways = "read_segments", "write_segments"
    return len(pandas.concat(record[way] for record in records for way in ways))
"""
THEIR_LOOP = f"""import darshan, pathlib
def read(folder):
    logs = sorted(pathlib.Path(folder).rglob("*.darshan"))[:{LOOPED_LOGS}]
    for log in logs:
        with darshan.DarshanReport(str(log), read_all=False) as report:
            for name in {{"POSIX", "MPI-IO", "STDIO"}} & set(report.modules):
                report.mod_read_all_records(name)
                report.records[name].to_df()
    return len(logs)
"""


def timed(reader: str, path: object, rounds: int) -> tuple[int, float]:
    command = [PYTHON, "-c", TIMING.format(reader), path, rounds]
    count, seconds = measure(command, ENV, keeps_output=True).output.split()
    return int(count), float(seconds)


def has_pydarshan() -> bool:
    command = [str(PYTHON), "-c", "import darshan.backend.cffi_backend"]
    return subprocess.run(command, env=os.environ | ENV, capture_output=True).returncode == 0


def frame_row(title: str, path: Path) -> list[str]:
    count, seconds = timed(OUR_FRAME, path, 5)
    row = [title, f"{count:,}", f"{seconds:.3f} s", f"{count / seconds / 1e6:.1f}"]
    if path.suffix != ".darshan" or not has_pydarshan():
        return [*row, "", ""]
    theirs = timed(THEIR_FRAME, path, 2)[1]
    return [*row, f"{theirs:.2f} s", f"{theirs / seconds:.0f}x"]


def frames() -> None:
    load = [BUILD / "tests/io_load", "bytes", OPERATIONS]
    measure([WEFT, "record", "-o", "one.weft", "--", *load])
    measure([WEFT, "convert", "one.weft", "-o", "one.darshan"])
    both = " ".join(map(str, [*load[:2], OPERATIONS // 2]))
    measure([WEFT, "record", "-o", "two.weft", "--", "sh", "-c", f"{both} & {both}; wait"])
    rows = [
        ["`ops` as a data frame", "Rows", "weft", "Million a second", "PyDarshan", "Speed-up"],
        frame_row("A recording", Path("one.weft")),
        frame_row("One of two processes at once", Path("two.weft")),
        frame_row("The first as a Darshan log", Path("one.darshan")),
    ]
    for real in E3SM.parent.glob("nonmpi_dxt_anonymized.darshan"):
        rows.append(frame_row("A real log", real))
    print_table("Data frames", rows)


@functools.cache
def start_of(log: Path) -> str:
    command = [str(WEFT), "dump", "jobs", str(log), "--format", "json"]
    return str(json.loads(subprocess.run(command, capture_output=True).stdout)[0]["start"])


def make_site(folder: str, count: int) -> None:
    """In folders by date, as Darshan writes them."""
    logs = [log for log in sorted(E3SM.parent.glob("*.darshan")) if log.stat().st_size < 100_000]
    copies = sorted(itertools.islice(itertools.cycle(logs), count), key=start_of)
    for number, log in enumerate(copies):
        Path(folder, f"{number // 500:03}").mkdir(parents=True, exist_ok=True)
        shutil.copy(log, f"{folder}/{number // 500:03}/{number}.darshan")


def surveys() -> None:
    rows = [["Survey", "Workers", "Time", "Largest process", "Speed-up"]]
    make_site("many", LOGS)
    make_site("fewer", FEWER_LOGS)
    loop = timed(THEIR_LOOP, "many", 1)[1] / LOOPED_LOGS if has_pydarshan() else 0
    for folder, count, workers in ("fewer", FEWER_LOGS, 2), ("many", LOGS, 1), ("many", LOGS, 2):
        command = [PYTHON, "-m", "weft.survey", folder, "-o", f"{folder}-{workers}"]
        cost = measure([*command, "--workers", workers], ENV)
        figures = [f"{cost.seconds:.1f} s", f"{cost.peak_bytes / 2**20:.0f} MiB"]
        gain = f"{loop * count / cost.seconds:.0f}x" if loop else ""
        rows.append([f"{count:,} logs", str(workers), *figures, gain])
    rows.append(["The same again", "", f"{measure(command, ENV).seconds:.1f} s", "", ""])
    rows.append(["A loop of PyDarshan", "", f"{loop * LOGS:.0f} s" if loop else "absent", "", ""])
    print_table("The survey", rows)


with scratch_folder():
    frames()
    if E3SM.exists():
        surveys()
