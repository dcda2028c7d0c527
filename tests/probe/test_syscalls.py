"""`weft record --syscalls`, on programs that the probe cannot enter."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from capture_support import info
from process_support import wait_until
from storage_support import (
    IO_CASES,
    SIDEWAYS_CASES,
    bytes_by_strace,
    counters,
    moved,
    ops,
    record,
    size,
    strace_command,
    table,
    transfers,
)
from support import (
    IGNORING_LEAKS,
    SANITIZED,
    TESTS,
    WEFT,
    needs_debian,
    run,
    skip_if_out_of_reach,
    weft,
)

BUSYBOX = "/bin/busybox"
COMPILERS = {"static": ["gcc", "-static"], "musl": ["musl-gcc"]}
PROGRAMS = {
    "go": ["gofmt", "-w", "tree"],
    "static": [BUSYBOX, "sh", "-ec", "tar cf all tree; cp all copy; cat tree/* | sort > sorted"],
    "below a shell": ["sh", "-c", f"cp tree/1.go copy; gofmt copy > tidy; {BUSYBOX} md5sum tidy"],
}
SYSCALLS = ["--syscalls"]


@pytest.fixture(autouse=True)
def tracing(monkeypatch):
    if run("strace", "-o", "/dev/null", "true", status=None).returncode:
        pytest.skip("processes cannot be traced here")
    monkeypatch.setenv("ASAN_OPTIONS", IGNORING_LEAKS["ASAN_OPTIONS"])


def make_tree():
    shutil.rmtree("tree", ignore_errors=True)
    Path("tree").mkdir()
    for n in range(20):
        lines = (f"var  v{i}={i}\n" for i in range(300 * n))
        Path(f"tree/{n}.go").write_text("package p\n" + "".join(lines))


def lasting(sums):
    """gofmt's backups have random names."""
    return {file: pair for file, pair in sums.items() if not re.search(r"\.go\.\d|^[/<]", file)}


@needs_debian
@pytest.mark.parametrize("name", PROGRAMS)
def test_bytes_agree_with_strace(name, tmp_path_factory):
    logs = tmp_path_factory.mktemp("strace")
    make_tree()
    output = run(*strace_command(logs), *PROGRAMS[name]).stdout
    make_tree()
    assert record(*PROGRAMS[name], options=SYSCALLS).stdout == output
    assert lasting(moved()) == lasting(bytes_by_strace(logs)) != {}
    assert info()["gaps"] == []
    weft("check", "r.weft")


@pytest.mark.parametrize("command", [["gofmt", "-w", "big.go"], [BUSYBOX, "cp", "big.go", "copy"]])
def test_without_the_option_the_gap_is_sized_and_names_it(command):
    Path("big.go").write_text("package  p\n" + f"// {'x' * 1020}\n" * 8192)
    record(*command)
    assert any("--syscalls" in gap and "8.00 MiB read" in gap for gap in info()["gaps"])


def calls(file):
    keys = ["rank", "operation", "offset", "length", "error"]
    return [[op[key] for key in keys] for op in ops(file) if op["operation"] in ("read", "write")]


@pytest.mark.parametrize("libc", COMPILERS)
def test_the_tables_are_those_that_the_probe_gives(libc):
    if SANITIZED and libc == "musl":
        pytest.skip("musl's loader cannot load the sanitizers")
    source = TESTS / "programs/foreign/offsets.c"
    found = []
    for compiler, options in (["gcc"], []), (COMPILERS[libc], SYSCALLS):
        run(*compiler, "-o", "program", source)
        record("./program", options=options)
        untimed = {k: n for k, n in counters("out").items() if not re.search("_F_|TIME|RANK", k)}
        found.append((calls("out"), untimed, info()["gaps"]))
    assert found[0] == found[1]
    assert found[0][0][-1] == [0, "read", size("out") - 4, 4, None]


def test_calls_through_libc_and_past_it_count_once():
    record(SIDEWAYS_CASES, "bypasses_libc", options=SYSCALLS)
    assert transfers("out") == [(0, 1000), *((1000 + (i << 16), 1 << 16) for i in range(128))]
    assert (info()["gaps"], len(table("processes"))) == ([], 1)


def test_a_program_that_the_probe_sees_is_recorded_alike():
    record(IO_CASES, "child_inherits")
    plain = calls("out")
    record(IO_CASES, "child_inherits", options=SYSCALLS)
    assert calls("out") == plain


@pytest.mark.parametrize(
    ("ending", "status"), [("exit 7", 7), ("kill -9 $$", -9), ("kill $$", -15)]
)
def test_the_program_ends_as_it_would_and_keeps_its_calls(ending, status):
    record(BUSYBOX, "sh", "-c", f"echo abc > out; {ending}", options=SYSCALLS, status=status)
    assert moved() == {"out": (0, 4)}


def test_ignored_signals_cut_no_call_short():
    record(SIDEWAYS_CASES, "blocks_while_children_end", options=SYSCALLS)


def start_waiter():
    script = "echo $$ > pid; while ! test -e go; do usleep 10000; done; echo abc > out"
    command = [WEFT, "record", "-o", "r.weft", *SYSCALLS, "--", BUSYBOX, "sh", "-c", script]
    skip_if_out_of_reach(command)
    recorder = subprocess.Popen(command, start_new_session=True)
    wait_until(lambda: Path("pid").exists() and size("pid"))
    return recorder, int(Path("pid").read_text())


def status_of(pid, key):
    return re.search(rf"{key}:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]


def test_the_program_outlives_a_tracer_that_is_killed():
    recorder, pid = start_waiter()
    os.kill(int(status_of(pid, "TracerPid")), signal.SIGKILL)
    Path("go").touch()
    assert (recorder.wait(), size("out")) == (0, 4)
    assert "pid" in moved()
    assert any("trac" in gap for gap in info()["gaps"])


def test_the_program_can_be_stopped_and_continued():
    recorder, pid = start_waiter()
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: status_of(recorder.pid, "State") == "T" or status_of(pid, "State") == "t")
    Path("go").touch()
    with pytest.raises(subprocess.TimeoutExpired):
        recorder.wait(0.3)
    assert not Path("out").exists()
    os.killpg(recorder.pid, signal.SIGCONT)
    assert (recorder.wait(), moved()["out"]) == (0, (0, 4))


def test_a_debugger_still_works():
    script = "import os; os.write(os.open('out', os.O_WRONLY | os.O_CREAT), b'abc')"
    record("strace", "-o", "log", sys.executable, "-c", script, options=SYSCALLS)
    assert '"abc", 3)' in Path("log").read_text()
    assert moved()["out"] == (0, 3)
