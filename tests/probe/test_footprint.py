"""What the probe takes from the program, and what it gives to `weft record` to do."""

import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from capture_support import info, on_small_disk
from process_support import spools, start, wait_until
from storage_support import IO_LOAD, compile_foreign, counters, moved, ops, record, table, transfers
from support import BUILD, FROM_CONDA, PORTABLE, PROGRAMS, SANITIZED, WEFT, needs_debian, run, weft

CASES = PROGRAMS / "footprint_cases"
MANY = 100000
PRELOADED = {"LD_PRELOAD": BUILD / "lib/weft/libweft-probe.so", "WEFT_OUTPUT": "r.weft"}
needs_plain_build = pytest.mark.skipif(SANITIZED, reason="the sanitizer has needs of its own")
needs_own_stack_switch = pytest.mark.skipif(
    SANITIZED or PORTABLE, reason="libc's way of switching stacks makes a system call"
)


def assert_whole(written):
    summary = info()
    assert (summary["storage"]["bytes_written"], summary["gaps"]) == (written, [])
    assert summary["storage"]["traced_operations"] == summary["storage"]["operations"]
    weft("check", "r.weft")


@needs_plain_build
def test_the_lowest_descriptor_stays_the_programs():
    record(CASES, "reopens_stdin")
    assert_whole(3 * MANY)


@needs_plain_build
def test_spools_take_at_most_half_of_a_memory_file_system():
    script = f"WEFT_SPOOL=disk {WEFT} record -o r.weft -- {CASES} has_many_threads disk"
    used = on_small_disk("24m", script).stdout
    assert int(used) <= 12 << 20
    assert_whole(500 * 1100 + len(used))


@needs_plain_build
def test_memory_does_not_grow_with_names():
    def peak(count):
        return int(record(CASES, "names_many", count, options=["--counters-only"]).stdout)

    assert peak(300000) - peak(100000) < 2048


@pytest.mark.threads
@pytest.mark.parametrize("options", [[], ["--counters-only"]])
def test_counters_stay_exact_when_names_are_forgotten(options):
    record(CASES, "names_many", 60000, options=options)
    assert info()["storage"]["failures"] == 2 * 60000
    assert info()["gaps"] == []
    weft("check", "r.weft")
    text = weft("dump", "files", "r.weft", "--format", "csv").stdout
    assert len(re.findall(r"/[ab]\d+(?:,|$)", text, re.MULTILINE)) == 2 * 60000
    found = {
        (row["file"], row["counter"].removeprefix("POSIX_")): row["value"]
        for row in table("counters")
        if row["counter"] in ["POSIX_OPENS", "POSIX_CONSEC_WRITES", "POSIX_RW_SWITCHES"]
    }
    assert found == {
        ("kept", "OPENS"): 1,
        ("kept", "CONSEC_WRITES"): 3,
        ("kept", "RW_SWITCHES"): 0,
        ("closed", "OPENS"): 2,
        ("closed", "CONSEC_WRITES"): 1,
        ("closed", "RW_SWITCHES"): 1,
    }


@needs_plain_build
def test_a_kill_amid_forgetting_counts_each_call_once():
    chance = random.Random(1)
    for _ in range(5):
        delay = chance.uniform(0.1, 0.3)
        record("timeout", "-s", "KILL", delay, CASES, "names_many", 10**8, status=None)
        traced = weft("dump", "ops", "r.weft", "--format", "csv").stdout.count("ENOENT")
        assert info()["storage"]["failures"] == traced > 0


@needs_own_stack_switch
def test_a_program_that_may_only_write():
    record(CASES, "only_writes")
    assert_whole(MANY)


@needs_debian
@needs_own_stack_switch
def test_a_confined_programs_files_keep_their_names():
    record("sh", "-c", f"(echo a; {CASES} opens_when_confined) >log")
    assert transfers("out") == [(0, 1), (1, 1)]
    assert transfers("log") == [(0, 2), (2, 1), (3, 1), (4, 1)]
    assert "could not ask for shared offsets" in str(info()["gaps"])


@needs_own_stack_switch
@pytest.mark.parametrize("case", ["only_writes", "is_strict"])
def test_a_confined_program_with_preloading_alone(case):
    run(CASES, case, env=PRELOADED)
    weft("recover")
    assert counters("out")["POSIX_WRITES"] == MANY


@needs_plain_build
def test_a_filter_that_the_probe_would_not_survive_is_a_gap_for_children():
    record(CASES, "forbids_locks")
    assert Path("by_system").read_text() + Path("by_exec").read_text() == "a\nb\n"
    assert "confined itself with seccomp" in str(info()["gaps"])


def test_a_moment_without_descriptors_loses_nothing():
    assert run(CASES, "runs_out_of_descriptors", env=PRELOADED).stderr == ""
    assert_whole(MANY)


@needs_plain_build
def test_after_a_moment_without_memory_the_recording_goes_on():
    record(CASES, "runs_out_of_memory")
    [missing] = re.findall(r"(\d+) storage calls are missing", str(info()["gaps"]))
    assert moved() == {"during": (0, MANY // 10 - int(missing)), "out": (0, MANY)}


@needs_plain_build
def test_thread_sanitizer_finds_the_programs_races_and_no_others():
    program = compile_foreign("racer.c", "-fsanitize=thread", "-pthread")
    if run(program, status=None, env={"TSAN_OPTIONS": "log_path=log"}).returncode:
        pytest.skip("ThreadSanitizer does not run here")
    record(program)
    assert_whole(4 * 5000)
    record(program, "race", status=66, env={"TSAN_OPTIONS": "log_path=log"})
    summaries = re.findall("SUMMARY.*", "".join(log.read_text() for log in Path().glob("log.*")))
    assert summaries and all(line.endswith(" in work") for line in summaries)


@needs_plain_build
@pytest.mark.parametrize("tool", ["memcheck", "helgrind", "drd"])
def test_valgrind_finds_nothing(tool):
    program = compile_foreign("racer.c", "-pthread")
    command = ["valgrind", "-q", f"--tool={tool}", program]
    if FROM_CONDA and run(*command, status=None).returncode != 0:
        pytest.skip("Valgrind fails without weft too, as it does when glibc's symbols are missing")
    assert record(*command).stderr == ""
    assert [moved()[f"out{number}"] for number in range(4)] == [(0, 5000)] * 4


def test_processes_that_take_turns_have_exact_offsets():
    record(CASES, "take_turns")
    assert sorted(transfers("out")) == [(offset, 1) for offset in range(40 * 1000)]
    assert info()["gaps"] == []


def test_an_offset_that_a_stranger_moves_is_right_or_in_a_gap():
    record("sh", "-c", f"{CASES} is_disturbed >out")
    true = [*range(1000), *range(1007, 2007)]
    wrong = sum(a != b for (a, _), b in zip(transfers("out"), true, strict=True))
    assert wrong <= sum(map(int, re.findall(r"up to (\d+) of", str(info()["gaps"]))))


def test_redirected_descriptors_have_exact_offsets():
    Path("in").write_bytes(bytes(20000))
    record("sh", "-c", "(dd bs=1 count=5000; dd bs=1) <in >out 2>/dev/null")
    assert transfers("out") == [(offset, 1) for offset in range(20000)]
    assert transfers("in") == [*transfers("out"), (20000, 0)]


def test_relative_names_follow_the_working_folder():
    record(CASES, "changes_folder")
    assert {"a/1", "b/2", "3", "b/seen"} <= {row["file"] for row in table("files")}
    assert not ops("seen")


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_a_program_does_not_wait_for_its_collector(fate):
    script = f"exec 3<&0; (echo; read go <&3; {IO_LOAD} random 200000 2; echo) & wait"
    recorder = start(
        WEFT, "record", "-o", "r.weft", "--", "sh", "-c", script, stdin=subprocess.PIPE
    )
    recorder.stdout.readline()
    os.kill(recorder.pid, fate)
    time.sleep(0.05)
    recorder.stdin.close()
    recorder.stdout.readline()
    os.kill(recorder.pid, signal.SIGCONT)
    recorder.wait()
    wait_until(lambda: not spools())
    assert info()["storage"]["reads"] == 2 * 200000


@needs_debian
def test_spools_that_are_removed_before_they_are_finished_are_a_gap():
    script = """kill -STOP $PPID; sleep 0.05; /bin/echo a >out
        rm $WEFT_SPOOL/*; kill -CONT $PPID"""
    record("sh", "-c", script)
    assert "removed the spools of 2 processes" in str(info()["gaps"])
