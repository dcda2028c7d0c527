"""Every byte is counted, or its absence is sized."""

import os
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from capture_support import info
from storage_support import (
    IO_CASES,
    SIDEWAYS_CASES,
    compile_foreign,
    counters,
    moved,
    ops,
    record,
    table,
    transfers,
)
from support import BUILD, FROM_CONDA, IGNORING_LEAKS, SANITIZED, run

MIB = 1 << 20
RING_WRITES = [(4096 * block, 4096) for block in range(64)]

pytestmark = pytest.mark.skipif(
    not Path("/proc/self/io").exists(), reason="this kernel does not count bytes"
)


def unexplained():
    return info()["storage"]["unobserved"]["unexplained_bytes_written"]


def file_row(name):
    [row] = [row for row in table("files") if row["file"] == name]
    return row


def record_or_skip(*command, status=0, **more):
    result = record(*command, status=None, **more)
    if result.returncode == 77:
        pytest.skip("this machine cannot run the case")
    assert result.returncode == status, result.stderr


@pytest.mark.parametrize(
    ("case", "status"),
    [
        ("bypasses_libc", 0),
        ("has_a_child_that_bypasses_libc", 0),
        ("is_killed_after_bypassing_libc", -signal.SIGKILL),
    ],
)
def test_calls_without_libc_are_a_gap_of_their_size(case, status):
    record_or_skip(SIDEWAYS_CASES, case, status=status)
    assert moved() == {"out": (0, 1000)}
    assert unexplained() == pytest.approx(8 * MIB, rel=0.01)
    [gap] = [gap for gap in info()["gaps"] if "the kernel counted" in gap]
    assert (
        f"8.00 MiB written by process {table('processes')[-1]['process']} (sideways_cases)" in gap
    )
    assert "--syscalls" in gap


@pytest.mark.parametrize(
    "command",
    [
        [SIDEWAYS_CASES, "talks"],
        ["sh", "-c", "head -c 9M /dev/zero | cat | (sort; true) | wc -c"],
        [
            "sh",
            "-c",
            "for i in $(seq 100); do env true; done; cat /proc/self/maps /usr/bin/ls | sum",
        ],
        [sys.executable, "-c", "import os; os.urandom(1 << 24); os.system('exec wc /bin/sh')"],
    ],
    ids=["pipes and sockets", "pipeline", "children", "python"],
)
def test_an_ordinary_program_has_no_gap(command):
    record(*command, env=IGNORING_LEAKS)
    assert info()["gaps"] == []
    assert unexplained() == 0


def test_the_program_before_an_exec_is_named():
    record_or_skip(SIDEWAYS_CASES, "bypasses_libc_and_execs")
    [gap] = info()["gaps"]
    assert "(true), perhaps while it was sideways_cases" in gap


def test_an_orphan_is_not_passed_over_in_silence():
    record_or_skip(SIDEWAYS_CASES, "has_an_orphan_that_bypasses_libc", env=IGNORING_LEAKS)
    is_said = any("nobody waited for" in text for text in info()["left_out"])
    assert is_said or unexplained() == pytest.approx(8 * MIB, rel=0.01)


@pytest.mark.skipif(SANITIZED, reason="the sanitizers' own writes are allowed for")
def test_a_static_childs_few_bytes_are_sized():
    record("bash", "-c", "/bin/busybox dd if=/dev/zero of=out bs=1k count=200; true")
    assert unexplained() == pytest.approx(200 << 10, rel=0.01)


def test_a_child_that_is_never_heard_from_is_a_gap():
    record(SIDEWAYS_CASES, "starts_a_child_that_may_write_no_file")
    [gap] = info()["gaps"]
    assert "true" in gap


@pytest.mark.parametrize("folder", ["/var/tmp", "/dev/shm"])
def test_data_is_recorded_wherever_it_lies(folder):
    with tempfile.NamedTemporaryFile(dir=folder) as file:
        record("dd", "if=/dev/zero", f"of={file.name}", "bs=1000", "count=7")
        assert moved()[file.name] == (0, 7000)


def test_what_is_left_out_is_sized_and_nothing_is_not_mentioned():
    record(
        "dd",
        "if=/usr/bin/ls",
        "of=/dev/null",
        "bs=1k",
        "count=9",
        "status=none",
        env={"LC_ALL": "C"},
    )
    [statement] = info()["left_out"]
    assert SANITIZED or statement.endswith(": 1 open, 9.00 KiB read")
    record(IO_CASES, "writes_to", 1)
    assert SANITIZED or info()["left_out"] == []


def test_a_mapping_that_is_never_touched_is_no_gap():
    Path("in").write_bytes(bytes(8 * MIB))
    record(SIDEWAYS_CASES, "maps_and_touches_nothing")
    assert (info()["gaps"], file_row("in")["mapped_in_bytes"]) == ([], 0)


@pytest.mark.parametrize("ending", ["unmaps", "exits"])
def test_a_mapping_has_the_bytes_that_were_mapped_in(ending):
    with Path("in").open("wb") as file:
        file.truncate(8 * MIB)
    record(SIDEWAYS_CASES, "stores", ending)
    assert 2 * MIB <= file_row("in")["mapped_in_bytes"] <= 4 * MIB
    [sync] = [op for op in ops("in") if op["operation"] == "sync"]
    assert (sync["function"], sync["offset"], sync["length"]) == ("msync", 4096, MIB)
    assert (counters("in")["POSIX_FSYNCS"], moved()) == (0, {})
    [gap] = info()["gaps"]
    assert "mmap cannot be observed: 8.00 MiB in 1 mapping" in gap


def test_faults_fetch_bytes_and_take_time():
    Path("in").write_bytes(os.urandom(16 * MIB))
    faults = int(record(SIDEWAYS_CASES, "faults").stdout)
    if faults < 2048:
        pytest.skip("this file system has no pages to fetch")
    assert file_row("in")["fetched_bytes"] == 2048 * 4096
    [process] = table("processes")
    assert faults <= process["major_faults"] < faults + 50
    assert 0 < process["fault_ns"] < info()["jobs"][0]["duration_ns"]


def ring_program(linking):
    if FROM_CONDA and linking == "static":
        pytest.skip("conda-forge has no static liburing")
    return compile_foreign("ring.c", f"-Wl,-B{linking}", "-luring", "-Wl,-Bdynamic")


@pytest.mark.parametrize(
    ("arguments", "start"),
    [(["open"], "67 operations through io_uring went unseen"), ([], "bytes that move through io_")],
)
def test_a_ring_that_no_call_shows_is_a_gap(arguments, start):
    record_or_skip(ring_program("static"), *arguments)
    [gap] = info()["gaps"]
    assert gap.startswith(start)
    assert "--syscalls" in gap


@pytest.mark.parametrize(
    ("linking", "options"),
    [("dynamic", []), ("dynamic", ["--syscalls"]), ("static", ["--syscalls"])],
)
def test_a_rings_operations_are_recorded(linking, options):
    record_or_skip(ring_program(linking), options=options)
    assert sorted(transfers("out", "write")) == RING_WRITES
    assert transfers("out", "read") == [(64 * 4096 - 100, 100)]
    assert [counters("out")[f"POSIX_{name}"] for name in ("OPENS", "FSYNCS")] == [1, 1]
    assert all("async" in op["flags"] and op["duration_ns"] > 0 for op in ops("out"))
    assert info()["gaps"] == []


@pytest.mark.parametrize("probe_is_first", [True, False])
def test_an_interposer_that_calls_libc_through_a_handle(probe_is_first):
    compile_foreign("interposer.c", "-shared", "-fPIC")
    libraries = [BUILD / "lib/weft/libweft-probe.so", Path("program").resolve()]
    preloaded = ":".join(map(str, libraries if probe_is_first else libraries[::-1]))
    env = IGNORING_LEAKS | {"LD_PRELOAD": preloaded, "WEFT_OUTPUT": "r.weft"}
    run("dd", "if=/dev/zero", "of=out", "bs=4096", "count=64", env=env)
    assert transfers("out") == RING_WRITES


def test_the_part_of_a_write_that_sigpipe_ended_is_put_down_to_the_kill():
    script = "dd if=/dev/zero bs=8M count=1 status=none | head -c 4M >/dev/null; true"
    record("sh", "-c", script, env=IGNORING_LEAKS)
    [gap] = info()["gaps"]
    assert "(dd)" in gap
    assert "was killed, perhaps within a call" in gap
