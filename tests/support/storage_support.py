"""Records file I/O, and reads the storage tables."""

import csv
import functools
import io
import os
import re
from collections import Counter, defaultdict
from pathlib import Path

from support import CC, CXX, PROGRAMS, TESTS, run, weft

IO_CASES = PROGRAMS / "io_cases"
HARD_CASES = PROGRAMS / "hard_cases"
IO_LOAD = PROGRAMS / "io_load"
SIDEWAYS_CASES = PROGRAMS / "sideways_cases"
READS = "read,pread64,readv,preadv,preadv2"
WRITES = "write,pwrite64,writev,pwritev,pwritev2"


def record(*command, options=(), **more):
    return weft("record", "-o", "r.weft", *options, "--", *command, **more)


def compile_foreign(source, *flags):
    compiler = {".c": CC, ".cpp": CXX, ".f90": "gfortran"}[Path(source).suffix]
    run(compiler, "-O1", "-o", "program", TESTS / "programs/foreign" / source, *flags)
    return "./program"


@functools.lru_cache(maxsize=1 << 16)
def _typed(text):
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text or None


def table(name, *options, path="r.weft", **more):
    """The rows, with numbers as numbers, and the files of this folder by their short names."""
    text = weft("dump", name, path, "--format", "csv", *options, **more).stdout
    here = os.environ.get("FOLDER_AS_RECORDED", os.getcwd()) + "/"
    return [
        {
            key: cell.removeprefix(here) if key == "file" else _typed(cell)
            for key, cell in row.items()
        }
        for row in csv.DictReader(io.StringIO(text))
    ]


def counters(file, **more):
    """A file's counters, added over the ranks."""
    sums = Counter()
    for row in table("counters", **more):
        if row["file"] == file:
            sums[row["counter"]] += row["value"]
    return dict(sums)


def moved(**more):
    """The bytes read and written for each file that had any, over all modules."""
    sums = defaultdict(lambda: (0, 0))
    for row in table("files", **more):
        read, written = sums[row["file"]]
        sums[row["file"]] = (read + row["bytes_read"], written + row["bytes_written"])
    return {file: pair for file, pair in sums.items() if any(pair)}


def ops(file):
    return [row for row in table("ops") if row["file"] == file]


def transfers(file, kind=None):
    """The offset and length of each read or write that succeeded."""
    kinds = [kind] if kind else ["read", "write"]
    return [
        (op["offset"], op["length"])
        for op in ops(file)
        if op["operation"] in kinds and not op["errno"]
    ]


def size(path):
    return Path(path).stat().st_size


def strace_command(folder):
    calls = f"trace={READS},{WRITES},copy_file_range,sendfile,splice"
    return ["strace", "-ff", "-y", "-s0", "-o", folder / "calls", "-e", calls]


def bytes_by_strace(folder):
    sums = defaultdict(lambda: [0, 0])
    for log in folder.glob("calls.*"):
        for line in log.read_text(errors="replace").splitlines():
            call = re.match(r"(\w+)\((.*)\)\s+= (\d+)$", line)
            files = re.findall(r"\d+<([^>]*)>", call[2]) if call else []
            ways = (
                [0] if call and call[1] in READS else [1] if call and call[1] in WRITES else [0, 1]
            )
            for file, way in zip(files[::-1] if "sendfile" in line else files, ways, strict=False):
                sums[file][way] += int(call[3])
    here = f"{Path.cwd()}/"
    return {
        file.removeprefix(here): tuple(pair)
        for file, pair in sums.items()
        if file.startswith(here) and any(pair)
    }
