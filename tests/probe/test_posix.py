"""The cases that a recorder of POSIX calls gets wrong, each against what the program really did."""

import errno
import signal
import struct
from pathlib import Path

import pytest
from capture_support import info
from storage_support import (
    IO_CASES,
    IO_LOAD,
    compile_foreign,
    counters,
    moved,
    ops,
    record,
    size,
    table,
    transfers,
)
from support import BUILD, IGNORING_LEAKS, needs_debian, scaled, weft

pytestmark = pytest.mark.abi
HUNDRED = [(10 * i, 10) for i in range(100)]


@pytest.fixture(autouse=True)
def input_file(scratch_folder):
    Path("in").write_bytes(bytes(1000))


def shifted(by):
    return [(offset + by, length) for offset, length in HUNDRED]


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ("kill", -signal.SIGKILL),
        ("term", -signal.SIGTERM),
        ("abort", -signal.SIGABRT),
        ("_Exit", 0),
    ],
)
def test_a_process_that_dies_keeps_its_counters_and_trace(how, status):
    record(IO_CASES, "dies", how, status=status)
    assert counters("out")["POSIX_WRITES"] == 100
    assert transfers("out") == HUNDRED
    run_time = weft("dump", "counters", "r.weft").stdout.split("# run time: ")[1].split()[0]
    assert float(run_time) >= round(counters("out")["POSIX_F_WRITE_END_TIMESTAMP"], 4) > 0


def test_a_worker_that_its_parent_kills():
    record(IO_CASES, "dies", "worker")
    assert transfers("worker") == HUNDRED


@pytest.mark.parametrize("case", ["child_inherits", "spawns"])
def test_a_child_moves_the_offset_that_it_shares(case):
    record(IO_CASES, case)
    assert transfers("out") == [(0, 7), *shifted(7), (1007, 3)]
    assert [op["rank"] for op in ops("out") if op["operation"] == "write"] == [0, *[1] * 100, 0]
    assert info()["gaps"] == []


def test_an_exec_with_no_environment_keeps_what_came_before_and_the_descriptor():
    record(IO_CASES, "execs")
    assert transfers("out") == HUNDRED + shifted(1000)
    assert len(table("processes")) == 1


def test_system_and_popen_are_followed_with_no_environment():
    record(IO_CASES, "shells_with_no_environment")
    assert Path("first").read_text() == "it's\n"
    assert moved() == {"first": (0, 5), "second": (0, 6)}


def test_a_vfork_whose_exec_fails_leaves_the_parent_its_descriptors():
    record(IO_CASES, "vfork_fails")
    assert transfers("out") == HUNDRED
    assert transfers("other") == [(0, 5), (5, 1)]


def test_there_is_no_limit_on_files():
    record(IO_LOAD, "files", 5000)
    assert moved() == {f"sample-0-{i:07}.dat": (0, 8) for i in range(5000)}


def test_there_is_no_limit_on_operations():
    reads = scaled(5_000_000)
    record(IO_LOAD, "bytes", reads)
    assert counters("data0")["POSIX_READS"] == reads
    assert f"{reads + 2} events" in weft("check", "r.weft").stdout


def test_copies_within_the_kernel_count_on_both_files():
    record(IO_CASES, "copies")
    assert transfers("in") == [(0, 100), (500, 200), (100, 30), (130, 1)]
    assert transfers("out") == [(0, 100), (100, 200), (700, 30), (300, 1)]


def test_paths_follow_the_folder_that_they_are_relative_to():
    record(IO_CASES, "opens_relatively")
    assert moved() == {"folder/file": (11, 11)}
    assert [op["operation"] for op in ops("folder")] == ["mkdir", "open", *["list"] * 4, "close"]


@needs_debian
def test_the_shell_redirects():
    record(
        "sh", "-c", f"echo ab > out; {IO_CASES} writes_to 1 >> out; cat in > /dev/stderr 2> copy"
    )
    assert transfers("out") == [(0, 3), *shifted(3)]
    record("sh", "-c", "exec 2> copy; cat in > /dev/stderr")
    assert moved() == {"in": (1000, 0), "copy": (0, 1000)}


def test_a_number_that_is_used_again_takes_no_bytes_along():
    record(IO_CASES, "reuses_numbers")
    assert moved() == {"in": (60, 0)}


def test_a_mapping_is_a_gap_that_the_kernel_sizes():
    record(IO_CASES, "maps")
    assert counters("out")["POSIX_MMAPS"] == 1
    assert "mmap cannot be observed: 8.00 MiB in 1 mapping" in info()["gaps"][0]
    assert "mmap" in weft("dump", "files", "r.weft").stderr
    if "tmpfs" not in {row["fs_type"] for row in table("counters")}:
        written = info()["storage"]["unobserved"]["unexplained_bytes_written"]
        assert written == pytest.approx(8 << 20, rel=0.05)


def test_every_form_of_stat_counts():
    record(IO_CASES, "stats")
    assert counters("in")["POSIX_STATS"] == 50


def test_appends_have_their_true_offsets():
    record(IO_CASES, "appends")
    assert transfers("in") == [(1000, 10), (1010, 20), (1030, 30), (1060, 40)]
    assert counters("in")["POSIX_MAX_BYTE_WRITTEN"] == size("in") - 1


def test_each_description_has_its_own_offset_and_copies_share_one():
    record(IO_CASES, "reads_through_several")
    assert transfers("in") == [(0, 10), (0, 20), (10, 30), (40, 40), (80, 50), (995, 5), (1000, 0)]


@pytest.mark.threads
@pytest.mark.parametrize("how", ["threads", "threads append", "fork", "fork append", "fork own"])
def test_a_racing_writer_has_its_true_offset_or_is_marked(how):
    record(IO_CASES, "races", how)
    assert_true_offsets_or_marked(how)


def test_a_writer_that_was_overtaken_misleads_no_other():
    compile_foreign("late_write.c", "-shared", "-fPIC")
    preloaded = f"{BUILD}/lib/weft/libweft-probe.so:{Path('program').resolve()}"
    case = ["races", "once"]
    for _ in range(5):
        record("env", f"LD_PRELOAD={preloaded}", IO_CASES, *case, env=IGNORING_LEAKS)
        assert_true_offsets_or_marked("threads")


def assert_true_offsets_or_marked(how):
    records = enumerate(struct.iter_unpack("ii", Path("out").read_bytes()))
    truth = {key: 8 * place for place, key in records}
    seen = {}
    for op in (op for op in ops("out") if op["operation"] == "write"):
        seen[op["thread"]] = number = seen.get(op["thread"], -1) + 1
        assert op["flags"] == "approximate" or op["offset"] == truth[op["thread"], number]
        assert how != "fork own" or not op["flags"]
    assert sum(seen.values()) + len(seen) == len(truth)
    is_any_marked = any(op["flags"] for op in ops("out"))
    assert is_any_marked == any("approximate" in gap for gap in info()["gaps"])


def test_a_descriptor_may_have_any_number():
    record(IO_CASES, "uses_high_numbers")
    assert transfers("out") == HUNDRED


def test_failed_calls_are_kept_with_their_errno_and_count_nowhere_else():
    record(IO_CASES, "fails")
    assert [(op["operation"], op["file"], op["errno"]) for op in table("ops") if op["errno"]] == [
        ("open", "missing", errno.ENOENT),
        ("write", "in", errno.EBADF),
        ("seek", "in", errno.EINVAL),
        ("mkdir", "in", errno.EEXIST),
        ("open", "missing", errno.ENOENT),
    ]
    assert (counters("in")["POSIX_WRITES"], counters("missing")) == (0, {})
    assert info()["storage"]["failures"] == 5


def test_vectors_syncs_and_names():
    record(IO_CASES, "makes_every_call")
    assert transfers("out", "write") == [(0, 7), (100, 7), (7, 7), (107, 7), (14, 5)]
    assert transfers("out", "read") == [(19, 7), (1, 7), (26, 7), (50, 2)]
    rest = (
        "fsync fdatasync truncate truncate allocate close rename_from rename_to link remove remove"
    )
    assert [op["operation"] for op in table("ops")][10:] == rest.split()
    (old_id,) = {row["record_id"] for row in table("counters") if row["file"] == "out"}
    assert counters("new")["POSIX_RENAMED_FROM"] % 2**64 == old_id
    assert counters("out")["POSIX_MODE"] == 0o640


def test_posix_aio_is_timed_until_the_program_learns_of_its_end():
    record(IO_CASES, "uses_posix_aio")
    first, *listed, last = ops("in")[1:]
    assert (first["offset"], first["length"], first["flags"]) == (950, 50, "async")
    assert first["duration_ns"] >= 20_000_000
    assert [(op["operation"], op["length"]) for op in listed] == [("read", 50), ("write", 100)]
    assert last["flags"] == "async unfinished"
    assert moved() == {"in": (100, 100)}
    assert "1 asynchronous operation never seen to complete" in info()["gaps"][0]


def test_a_function_that_is_found_by_its_name_works():
    record(IO_CASES, "looks_up_functions")
    assert counters("in")["POSIX_STATS"] == 1
