"""wrappers.c adds an API to the probe. No reader knows of it, and all must show it."""

from pathlib import Path

import pytest
from capture_support import as_json, info
from format_support import Chunk, read_chunks, read_table, rows_of, write_table
from report_support import Browser, report
from storage_support import counters, table
from support import PROGRAMS, run, weft

TAPE = PROGRAMS / "probe/tape"
NAMES, TRACE, TALLIES = 32, 33, 34
API, FIRST_DECLARED = 1, 5


def record(count, path="r.weft"):
    env = {"LD_PRELOAD": TAPE / "libprobe-with-tape.so", "WEFT_OUTPUT": path}
    run(TAPE / "backup", count, env=env)


def rewrite(kind, change, path="r.weft"):
    chunks = list(read_chunks(Path(path).read_bytes()))
    for chunk in chunks:
        if chunk.kind == kind:
            chunk.content = write_table([change(*row) for row in read_table(chunk.content)])
    Path(path).write_bytes(b"".join(chunk.encode() for chunk in chunks))


def redeclare(old, new, path="r.weft"):
    rewrite(NAMES, lambda fields, tail: (fields, tail.replace(old, new)), path)


def written(path="r.weft"):
    return {row["module"]: row["bytes_written"] for row in table("files", path=path)}


@pytest.mark.parametrize("count", [3, 5000])
def test_info_and_dump_show_it_and_count_each_byte_once(count):
    record(count)
    weft("check", "r.weft")
    assert written() == {"TAPE": 1000 * count, "POSIX": 1008 * count}
    summary = info()
    assert summary["gaps"] == []
    assert summary["storage"]["bytes_written"] == 1000 * count
    assert "TAPE    all: 1 file" in weft("info", "r.weft").stdout
    expected = {"MOUNTS": 1, "REWINDS": 1, "SKIPS": 2, "READS": 1, "BYTES_READ": 1000}
    expected |= {"ACCESS1_ACCESS": 1000, "ACCESS1_COUNT": count + 1, "SIZE_WRITE_100_1K": count}
    assert counters("monday").items() >= {f"TAPE_{k}": v for k, v in expected.items()}.items()
    assert counters("heatmap:TAPE")["HEATMAP_F_BIN_WIDTH_SECONDS"] == 0.1
    assert f"total_TAPE_WRITES: {count}\n" in weft("dump", "totals", "r.weft").stdout


def test_its_calls_are_the_parents_of_those_that_they_make():
    record(3)
    rows = table("ops")
    parents = {op["call"]: op["function"] for op in rows if op["module"] == "TAPE"}
    made = [(parents[op["parent_call"]], op["function"]) for op in rows if op["parent"] == "TAPE"]
    assert made == [
        ("tape_mount", "open"),
        *[("tape_write", "write")] * 6,
        ("tape_rewind", "lseek"),
        *[("tape_skip", "read"), ("tape_skip", "lseek")] * 2,
        *[("tape_read", "read")] * 2,
    ]


def test_the_stream_declares_it_as_the_docs_say():
    record(3)
    rows = rows_of(list(read_chunks(Path("r.weft").read_bytes())), NAMES)
    declared = {tail.split(b"\0")[0]: fields[:2] for fields, tail in rows if fields[3] == API}
    assert declared == {b"POSIX": [0, 30], b"TAPE": [FIRST_DECLARED, 50]}
    assert any(b"\1\1TAPE_WRITES\0\0\x20TAPE_BYTES_READ\0" in tail for _, tail in rows)


def test_diff_compares_its_counters():
    record(3, "a.weft")
    record(5, "b.weft")
    lines = weft("diff", "a.weft", "b.weft", status=1).stdout.splitlines()
    assert [line.split()[:2] for line in lines if "TAPE_BYTES" in line] == [["3000", "5000"]]


def test_the_report_shows_it():
    record(7)
    report("r.weft")
    browser = Browser()
    try:
        browser.open()
        assert browser.figures("Summary")["Written"] == 7000
        browser.show("Storage")
        shown = {row["Module"]: row["Written"] for row in browser.rows("Files")}
        assert shown == {"TAPE": 7000, "POSIX": 7056}
    finally:
        browser.close()


def test_anonymizing_keeps_it_but_for_the_call_sites():
    record(3)
    weft("convert", "r.weft", "--anonymize", "-o", "a.weft")
    assert written("a.weft") == written()
    sites = {op["site"] for op in table("ops", path="a.weft") if op["function"] == "tape_write"}
    assert sites == {None}
    assert "backup.c" in weft("dump", "sites", "r.weft").stdout
    assert "backup.c" not in weft("dump", "sites", "a.weft").stdout
    assert "heatmap:TAPE" in weft("dump", "counters", "a.weft").stdout


def test_a_darshan_log_says_that_it_lacks_it():
    record(3)
    assert "lacks the counters of TAPE" in weft("convert", "r.weft", "-o", "r.darshan").stderr
    assert written("r.darshan") == {"POSIX": 3024}
    files = {row["file"] for row in table("counters", path="r.darshan")}
    assert files == {"monday", "heatmap:POSIX"}


def test_two_tables_of_one_name_stay_apart():
    record(3, "a.weft")
    record(5, "b.weft")
    redeclare(b"TAPE_SKIPS", b"TAPE_JUMPS", "b.weft")
    rows = as_json("dump", "files", "a.weft", "b.weft")
    assert {row["module"]: row["bytes_written"] for row in rows}.items() >= {
        "TAPE": 3000,
        "TAPE#2": 5000,
    }.items()


@pytest.mark.parametrize("name", [b"", b"<b>", b"=1", b"T" * 24])
def test_an_api_that_cannot_be_understood_is_a_gap_with_a_size(name):
    record(3)
    redeclare(b"TAPE\0", name + b"\0")
    [gap] = info()["gaps"]
    assert gap.startswith("8 calls of an unknown API, which read 1000 B and wrote 2.93 KiB")
    assert {op["module"] for op in table("ops")} == {"POSIX"}
    weft("check", "r.weft")

    losses = weft("convert", "r.weft", "--anonymize", "-o", "a.weft").stderr
    assert "the counters that weft cannot read" in losses
    rows = rows_of(list(read_chunks(Path("a.weft").read_bytes())), TALLIES)
    assert FIRST_DECLARED not in [fields[1] for fields, _ in rows]


@pytest.mark.parametrize("rule", [b"\x30\1", b"\0\xff", b"\x0e\0", b"\x44\7"])
def test_a_counter_that_cannot_be_computed_is_a_gap(rule):
    record(3)
    redeclare(b"\1\1TAPE_WRITES", rule + b"TAPE_WRITES")
    assert counters("monday").items() >= {"TAPE_WRITES": -1, "TAPE_READS": 1}.items()
    assert "the counter TAPE_WRITES is -1" in info()["gaps"][0]


def test_whatever_else_a_later_version_adds_is_a_gap():
    record(3)
    rewrite(TALLIES, lambda fields, tail: ([*fields, 7], tail))
    rewrite(NAMES, lambda f, tail: ([*f[:3], 9, *f[4:]] if tail == b"lseek" else f, tail))
    chunks = list(read_chunks(Path("r.weft").read_bytes()))
    [trace] = [chunk for chunk in chunks if chunk.kind == TRACE]
    trace.content = trace.content[:1] + b"\x0e" + trace.content[2:] + bytes(3)
    chunks.append(Chunk(999, 77, trace.stream, 0, bytes(36)))
    Path("r.weft").write_bytes(b"".join(chunk.encode() for chunk in chunks))
    gaps = weft("dump", "ops", "r.weft", "--format", "csv").stderr
    for gap in "1 chunk (100 B) of an unknown", "more fields", "names of kind 9", "more columns":
        assert gap in gaps
    assert written() == {"TAPE": 3000, "POSIX": 3024}
