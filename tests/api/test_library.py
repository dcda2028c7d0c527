"""libweft gives what `weft dump` does."""

import csv
import io
from pathlib import Path

import pytest
from darshan_support import write_job
from interface import TABLES
from support import BUILD, PROGRAMS, SANITIZED, TESTS, run, weft

KEPT = TESTS / "store/recordings/format-1-layers.weft"
TABLE = BUILD / "examples/table"


def dumped(name, path=KEPT, **more):
    text = weft("dump", name, path, "--format", "csv", **more).stdout
    return [[cell.removeprefix("'") for cell in row] for row in csv.reader(io.StringIO(text))]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_has_the_rows_of_the_command(name):
    heading, *rows = [line.split("\t") for line in run(TABLE, name, KEPT).stdout.splitlines()]
    expected = dumped(name)
    assert (heading, sorted(rows)) == (expected[0], sorted(expected[1:]))


def test_errors_and_flaws_are_told():
    assert "absent: No such file" in run(TABLE, "files", "absent", status=2).stderr
    Path("cut.weft").write_bytes(KEPT.read_bytes()[:-9])
    assert "has no end" in run(TABLE, "frames", "cut.weft").stderr


def test_threads_stopping_and_mistakes():
    rows = sum(len(dumped(name)) - 1 for name in TABLES)
    assert run(PROGRAMS / "library_user", KEPT).stdout.splitlines() == [
        f"{weft('--version').stdout.split()[1]} {rows} {rows} 1",
        "3 frames",
        'there is no table "chairs"',
        'unknown option "colour=red"',
    ]


@pytest.mark.parametrize("option", ["apart=no", "apart=yes"])
def test_streams_have_all_rows_however_their_parts_are_released(option):
    weft("record", "-o", "r.weft", PROGRAMS / "io_load", "bytes", 140_000)
    for path in KEPT, "r.weft":
        rows = sum(len(dumped(name, path, status=None)[1:]) for name in TABLES)
        assert run(PROGRAMS / "library_user", path, option).stdout == f"{rows}\n"


@pytest.mark.skipif(SANITIZED, reason="the sanitizer has an allocator of its own")
def test_a_lack_of_memory_is_an_error_and_not_the_end():
    write_job("l.darshan", [("POSIX", f"/f{n}", 0, {"OPENS": 1}) for n in range(5000)])
    assert (
        run(PROGRAMS / "library_user", "l.darshan", "starved").stdout == "opened\nout of memory\n"
    )
