"""Streams: their bytes are exact, and counted in one module only."""

import errno
from pathlib import Path

import pytest
from capture_support import info
from storage_support import compile_foreign, counters, moved, ops, record, size, table, transfers
from support import PROGRAMS, SANITIZED, run

pytestmark = pytest.mark.abi
CASES = PROGRAMS / "stdio_cases"
BUILDS = [CASES, PROGRAMS / "stdio_cases_fortified"]


@pytest.fixture(autouse=True)
def input_file(scratch_folder):
    Path("in").write_text("".join(f"{i:09}\n" for i in range(10000)))


def covers_once(pieces, end):
    position = 0
    for offset, length in sorted(piece for piece in pieces if piece[1]):
        assert offset == position
        position += length
    return position == end


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's headers turn fortifying off")
def test_the_fortified_build_is_what_it_says():
    symbols = run("nm", "-D", BUILDS[1]).stdout
    assert all(f"__{name}_chk" in symbols for name in ["fread", "fgets", "fprintf", "read"])


@pytest.mark.parametrize("program", BUILDS)
def test_every_way_of_reading(program):
    record(program, "reads_by_every_call")
    by_stream = [(10 * i, 10) for i in range(6)] + [(60, 9), (69, 1), (70, 0)]
    after_seeks = [(99980, 20), (100000, 0), (0, 50000)]
    assert transfers("in") == [*by_stream, *after_seeks, (0, 10), (5, 10)]
    found = counters("in")
    assert (found["STDIO_BYTES_READ"], found["POSIX_BYTES_READ"]) == (50090, 20)
    assert (found["STDIO_OPENS"], found["STDIO_READS"], found["STDIO_SEEKS"]) == (1, 12, 2)


@pytest.mark.parametrize("program", BUILDS)
def test_every_way_of_writing(program):
    printed = record(program, "writes_by_every_call").stdout
    assert transfers("out") == [*((10 * i, 10) for i in range(5)), (50, 1), (100, 20000)]
    assert counters("out")["STDIO_FLUSHES"] == 1
    assert moved() == {"out": (0, 20051), "<STDOUT>": (0, len(printed))}


def test_macros_have_exact_bytes_and_claim_no_calls():
    record(CASES, "copies_by_macros")
    assert moved() == {"in": (54321, 0), "out": (0, size("out"))}
    assert covers_once(transfers("in"), 54321)
    assert covers_once(transfers("out"), 54328)
    assert (counters("in")["STDIO_READS"], counters("out")["STDIO_WRITES"]) == (0, 1)
    assert "getc and putc" in info()["left_out"][-1]


def test_reading_and_writing_one_stream():
    record(CASES, "updates_in_place")
    assert transfers("in") == [(0, 25), (25, 5), (30, 7), (0, 3), (100000, 4)]


def test_a_stream_and_its_descriptor_share_an_offset_but_no_bytes():
    record(CASES, "mixes_with_posix")
    writes = [(op["module"], op["offset"], op["length"]) for op in ops("out") if op["length"]]
    assert writes == [("STDIO", 0, 10), ("POSIX", 10, 20), ("STDIO", 30, 30)]
    assert transfers("second") == [(0, 40)]
    assert (counters("out")["STDIO_FDOPENS"], counters("out")["POSIX_FILENOS"]) == (1, 1)


def test_wide_streams_count_bytes_and_not_characters():
    record(CASES, "uses_wide_characters")
    assert moved() == {"in": (100000, 0), "out": (0, 6000)}


def test_a_buffer_that_a_fork_doubles_is_counted_as_the_file_got_it():
    record(CASES, "forks_with_a_full_buffer")
    assert moved() == {"out": (0, 20)} == {"out": (0, size("out"))}


@pytest.mark.threads
def test_threads_share_a_stream():
    record(CASES, "shares_between_threads")
    assert sorted(transfers("out")) == [(10 * i, 10) for i in range(20000)]


def test_streams_in_memory_are_no_files():
    record(CASES, "has_no_file")
    assert table("files") == []


def test_a_mapped_stream_is_a_gap():
    record(CASES, "maps_its_stream")
    assert moved() == {}
    assert "mmap cannot be observed" in info()["gaps"][0]


def test_failures_keep_their_errno():
    record(CASES, "fills_the_disk", options=["--include", "/dev/full"])
    failures = [(op["operation"], op["errno"]) for op in ops("/dev/full") if op["errno"]]
    assert failures[0] == ("flush", errno.ENOSPC)


def test_shells_take_turns_on_one_file():
    record("bash", "-c", "{ echo a; /bin/echo bb; echo ccc; } > out; echo dddd >> out")
    assert covers_once(transfers("out"), 14)
    assert info()["gaps"] == []


@pytest.mark.parametrize("source", ["streams.cpp", "streams.f90"])
def test_the_streams_of_other_languages(source):
    record("sh", "-c", f"{compile_foreign(source)} > printed")
    assert moved() == {"in": (100000, 0), "out": (0, 100000), "printed": (0, 100000)}


def test_only_calls_in_a_burst_go_without_a_time_of_their_own():
    record(CASES, "bursts_and_trickles")
    writes = [op for op in ops("out") if op["operation"] == "write"]
    assert [op["offset"] for op in writes] == list(range(0, 50400, 10))
    starts = [op["start_ns"] for op in writes]
    assert starts == sorted(starts)
    assert not any(op["flags"] for op in writes[:1000] + writes[-24:])
    assert all(b - a >= 2e6 for a, b in zip(starts[-24:], starts[-23:], strict=False))
    assert {op["flags"] for op in writes} <= {None, "untimed"}
