"""The package, from the build tree, and an input of each kind for it."""

import json
import math
from pathlib import Path

import dftracer_support
import pytest
from darshan_support import write_job
from support import BUILD, TESTS
from support import weft as command

PACKAGE = BUILD / "lib/weft/python"

KEPT = TESTS / "store/recordings"
LAYERS = KEPT / "format-1-layers.weft"
MANY = ["WRITES", "SEQ_WRITES", "CONSEC_WRITES", "SIZE_WRITE_0_100", "BYTES_WRITTEN"]
SMALL_WRITES = dict.fromkeys(MANY, 10**6) | {"F_WRITE_TIME": 5}


def converted(name, *options):
    command("convert", LAYERS, "-o", name, *options)
    return name


def write_site(folder, count, first=0):
    """Job n is of the program "app" + n % 3, in the month 1 + n % 2, and writes n + 1 bytes in
    n + 1 milliseconds. Each tenth takes 5 s for small writes besides."""
    for n in range(first, first + count):
        Path(folder, str(n % 2)).mkdir(parents=True, exist_ok=True)
        plain = {"WRITES": 1, "BYTES_WRITTEN": n + 1, "F_WRITE_TIME": (n + 1) / 1000}
        records = [("POSIX", "/scratch/out", 0, plain)]
        records += [("POSIX", "/scratch/log", 0, SMALL_WRITES)] * (n % 10 == 0)
        start = 1_767_312_000 + n % 2 * 31 * 86400
        write_job(
            f"{folder}/{n % 2}/{n}.darshan", records, command=f"app{n % 3}", start=start, ranks=1
        )
    return folder


INPUTS = {
    "layers": lambda: LAYERS,
    "declared API": lambda: KEPT / "format-2.weft",
    "datasets": lambda: KEPT / "format-2-datasets.weft",
    "list": lambda: [KEPT / "format-1.weft", KEPT / "format-2.weft"],
    "log": lambda: converted("l.darshan"),
    "folder": lambda: write_site("logs", 3),
    "DFTracer": lambda: dftracer_support.sample().save("t.pfw.gz"),
    "capture": lambda: converted("capture", "--to", "xrt"),
    "LOOM": lambda: converted("t.trace", "--invocation", 0),
    "waveform": lambda: converted("t.vcd", "--invocation", 0, "--window", "0-200"),
}
each_input = pytest.mark.parametrize("make", INPUTS.values(), ids=INPUTS)


def dumped(name, source, *options):
    paths = source if isinstance(source, list) else [source]
    result = command("dump", name, *paths, "--format", "json", *options, status=None)
    assert result.returncode == 0 or "has no cycles" in result.stderr, result.stderr
    return json.loads(result.stdout or "[]")


def assert_same(rows, expected):
    """`weft dump` sorts some tables, and rounds reals. `exact` has the values that are no reals."""

    def order(row):
        return [(key, str(cell)) for key, cell in row.items() if not isinstance(cell, (int, float))]

    assert len(rows) == len(expected)
    for row, other in zip(sorted(rows, key=order), sorted(expected, key=order), strict=True):
        assert list(row) == list(other)
        if row.get("exact"):
            row, other = row | {"value": row["exact"]}, other | {"value": str(other["value"])}
        for key, cell in row.items():
            is_close = isinstance(cell, float) and math.isclose(cell, other[key], abs_tol=1e-6)
            assert is_close or cell == other[key], (key, row, other)
