"""In each, the program behaves as it does unrecorded, and the recording is true or says why not."""

import os
import re
import resource
import shutil
import sys
from pathlib import Path

import pytest
from capture_support import case_command, info, on_small_disk, replay
from storage_support import (
    HARD_CASES,
    IO_LOAD,
    compile_foreign,
    counters,
    moved,
    record,
    size,
    table,
)
from support import SANITIZED, WEFT, run, scaled, weft

MANY = 20000
MODES = {"trace": [], "counters": ["--counters-only"]}


def sizes(pattern):
    return {str(path): (0, size(path)) for path in Path().glob(pattern) if size(path)}


def lacking(pattern):
    """For each file, how many of its bytes the recording does not have."""
    found = moved()
    return {name: pair[1] - found.get(name, (0, 0))[1] for name, pair in sizes(pattern).items()}


@pytest.mark.parametrize("case", ["closes_everything", "has_no_descriptor_left"])
def test_the_recorder_needs_none_of_the_programs_descriptors(case):
    plain = run(HARD_CASES, case).stdout
    assert record(HARD_CASES, case).stdout == plain
    assert set(lacking("[fso]*").values()) == {0}
    assert {pair[1] for pair in sizes("[fso]*").values()} == {MANY}
    assert info()["gaps"] == []


@pytest.mark.threads
def test_a_drain_never_writes_to_a_descriptor_that_another_thread_took_over():
    result = record(HARD_CASES, "replaces_descriptors")
    assert (result.stdout, result.stderr) == ("0\n", "")
    weft("check", "r.weft")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_a_program_that_changes_its_folder_and_user():
    result = record(HARD_CASES, "changes_user")
    assert result.stdout == "child\n"
    assert result.stderr == ""
    assert "gave up being root" in " ".join(info()["gaps"])
    assert moved()["out"][1] == MANY


@pytest.mark.parametrize("how", ["returns", "small stack", "jumps out", "exits"])
def test_calls_from_a_signal_handler(how):
    if SANITIZED and how == "small stack":
        pytest.skip("the sanitizer needs more stack")
    record(HARD_CASES, "calls_from_a_handler", how)
    assert set(lacking("handler*").values()) == {0}
    assert 0 <= lacking("out")["out"] <= {"jumps out": 2002, "exits": 1}.get(how, 0)
    weft("check", "r.weft")


@pytest.mark.threads
def test_cancelled_threads_leave_no_stream_locked():
    record(HARD_CASES, "cancels_threads")
    assert Path("lines").read_text().endswith("done\n")
    assert 0 <= lacking("out")["out"] <= 200
    weft("check", "r.weft")


@pytest.mark.threads
def test_threads_that_end_pass_their_journals_on():
    command = f"WEFT_SPOOL=disk {WEFT} record -o r.weft -- {HARD_CASES} starts_many_threads"
    assert on_small_disk("2m", command).stderr == ""
    assert len({op["thread"] for op in table("ops") if op["operation"] == "write"}) > 1000
    assert moved() == {"out": (0, 2000)}


@pytest.mark.threads
def test_threads_that_run_on_through_the_exit_lose_only_their_calls_in_flight():
    record(HARD_CASES, "exits_while_threads_write")
    assert 0 <= min(lacking("part*").values()) <= sum(lacking("part*").values()) <= 2


@pytest.mark.skipif(SANITIZED, reason="the sanitizer has an allocator too")
def test_an_allocator_that_does_io_is_never_entered_by_the_recorder():
    record(compile_foreign("own_allocator.c", "-fno-builtin"))
    assert moved() == sizes("out") | sizes("allocations")


@pytest.mark.parametrize("mode", MODES)
def test_a_thousand_kills_lose_at_most_the_call_in_flight(mode):
    kills = scaled(1000)
    record(HARD_CASES, "kills_writers", kills, options=MODES[mode])
    by_writer = {}
    for name, count in lacking("*/part*").items():
        assert count >= 0
        by_writer[Path(name).parent] = by_writer.get(Path(name).parent, 0) + count
    assert set(by_writer.values()) <= {0, 1}
    assert set(moved()) <= set(sizes("*/part*"))
    assert os.listdir(os.environ["WEFT_SPOOL"]) == []
    drained = sum(pair[1] > 4096 / 3 for pair in moved().values())
    assert drained > 0.03 * kills, "few came as far as a drain"
    weft("check", "r.weft")


def test_a_full_disk_stops_the_trace_and_not_the_counters():
    result = on_small_disk(
        "256k",
        f"""{WEFT} record -o disk/r.weft --budget 1G -- {IO_LOAD} random 200000
        mount -o remount,size=9m -t tmpfs none disk; {WEFT} recover; cp disk/r.weft .""",
    )
    assert result.stderr.count("no longer traced") == 1
    assert counters("data0")["POSIX_READS"] == 200000
    assert "counted but not traced: the recording could not be written" in info()["gaps"][0]


@pytest.mark.parametrize("ranks", [0, 1, 3])
def test_by_default_the_trace_leaves_half_of_the_disk(ranks):
    command = f"{WEFT} record -o disk/r.weft -- {IO_LOAD} random 900000"
    starts = [f"PMI_RANK={n} PMI_SIZE={ranks} {command}" for n in range(ranks)] or [command]
    result = on_small_disk("2m", "; ".join([*starts, "cp -r disk/* ."]))
    size = sum(path.stat().st_size for path in Path().glob("**/*.weft"))
    assert result.stderr == "" and 1 << 19 < size < 1 << 20
    assert counters("data0")["POSIX_READS"] == 900000 * len(starts)
    assert any("nearing half of the disk's free space" in gap for gap in info()["gaps"])


@pytest.mark.parametrize("memory", ["separate", "shared"])
def test_buffers_do_not_fill_the_disk_and_earlier_frames_replay(memory):
    *_, program, flow = case_command(program="npu_habits")
    result = on_small_disk(
        "16m",
        f"""{WEFT} emulate --memory {memory} -- {WEFT} record -o disk/r.weft -- \\
        {program} {flow} noisy_inputs {1 << 18} 100; cp disk/r.weft .""",
    )
    assert result.stdout == "passed\n" and 4 << 20 < size("r.weft") < 8 << 20
    assert info()["accelerator"]["frames"] == 100
    kept = size("r.weft") >> 18
    named = re.match(r"from frame (\d+) on, the contents of XRT's buffers", info()["gaps"][0])
    assert int(named[1]) in (kept - 1, kept), "the last one may lack its readback"
    replayed = replay()
    assert (replayed["verified_frames"], replayed["differing_frames"]) == (kept, 0)


def test_names_do_not_fill_the_disk_either():
    Path("names.py").write_text("""import os
for _ in range(60000): os.path.exists(os.urandom(40).hex())
open("disk/result", "w").write("x" * 100000)""")
    result = on_small_disk(
        "2m", f"{WEFT} record -o disk/r.weft -- {sys.executable} names.py; wc -c <disk/result"
    )
    assert result.stdout == "100000\n" and "most of the disk's free space" in result.stderr


@pytest.mark.parametrize("room", ["128k", "400k"])
def test_calls_that_a_full_spool_misses_are_counted(room):
    record(IO_LOAD, "files", 9000)
    whole = info()["storage"]["operations"]
    result = on_small_disk(room, f"WEFT_SPOOL=disk {WEFT} record -o r.weft -- {IO_LOAD} files 9000")
    assert result.stderr.count("No space left on device; process") == 1
    [missing] = re.findall(r"(\d+) storage calls are missing", str(info()["gaps"]))
    assert info()["storage"]["operations"] + int(missing) == whole
    assert set(moved().values()) <= {(0, 8)}


def test_a_file_size_limit_sends_no_signal():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "File too large" in record(IO_LOAD, "random", 400000, preexec_fn=limit).stderr
    weft("recover")
    assert counters("data0")["POSIX_READS"] == 400000


def test_a_read_only_folder():
    script = f"mount -o remount,ro -t tmpfs none disk; {WEFT} record -o disk/r.weft -- echo ran"
    result = on_small_disk("64k", script)
    assert result.stdout == "ran\n"
    assert "Read-only file system" in result.stderr


def test_children_that_cannot_be_observed_are_reported():
    Path("static.c").write_text("int main(void) { return 0; }")
    run("gcc", "-static", "-o", "static", "static.c")
    Path("script").write_text("#!./static\n")
    Path("script").chmod(0o700)
    record("sh", "-c", "./static; ./script; PATH=$PWD:$PATH env static; ./static.c; true")
    assert [gap.split(" is ")[0] for gap in info()["gaps"]] == [
        "./static",
        "the interpreter of ./script",
        "static",
    ]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_setuid_child_is_reported():
    shutil.copy("/bin/true", "privileged")
    os.chown("privileged", 65534, -1)
    Path("privileged").chmod(0o4755)
    record("sh", "-c", "./privileged; true")
    is_honoured = not os.statvfs(".").f_flag & os.ST_NOSUID
    assert any("./privileged is setuid" in gap for gap in info()["gaps"]) == is_honoured
