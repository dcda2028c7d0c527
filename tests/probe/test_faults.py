"""A failure at each of the recorder's writes and allocations, and spools among strangers."""

import itertools
import os
import pty
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from capture_support import case_command, device_log, info
from storage_support import IO_LOAD
from support import BUILD, PORTABLE, PROGRAMS, SANITIZED, WEFT, run, weft

PROBE = BUILD / "lib/weft/libweft-probe.so"
ERRORS = {
    "write": "ENOSPC",
    "madvise": "EFAULT",
    "ftruncate": "EFBIG",
    "mmap": "ENOMEM",
    "openat": "ENFILE",
}
needs_plain_build = pytest.mark.skipif(
    SANITIZED or PORTABLE, reason="the probe's calls are told by their addresses"
)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to play another user")


class Workload:
    """Runs under the probe alone, so that there is one process to fail in."""

    def __init__(self, name):
        self.name = name
        self.is_xrt = name != "storage"
        self.command = (
            case_command("list", flow="elf")[2:] if self.is_xrt else [IO_LOAD, "random", 5000, 1]
        )
        self.env = {"WEFT_OUTPUT": "r.weft", "WEFT_DEVICE_LOG": "device.log"}
        self.env |= {"scan": {"WEFT_BUFFERS": "scan"}, "last": {"WEFT_LAST": 1}}.get(name, {})
        self.alone = self.run([], [])[0]
        self.whole = self.run([], [PROBE])[2]

    def run(self, tracer, libraries, status=0, **env):
        for path in [*Path().glob("r.weft*"), *Path().glob("data*"), *Path().glob("device.log")]:
            path.unlink()
        device = [BUILD / "lib/weft/libweft-device.so"] * self.is_xrt
        preload = ":".join(map(str, [*device, *libraries]))
        result = run(
            *tracer,
            "env",
            f"LD_PRELOAD={preload}",
            *self.command,
            env=self.env | env,
            status=status,
        )
        files = {path.name: path.read_bytes() for path in Path().glob("data*")}
        outcome = (result.stdout, device_log("device.log")) if self.is_xrt else files
        return outcome, result.stderr, self.recorded()

    def recorded(self):
        weft("recover", status=None)
        if weft("check", "r.weft", status=None).returncode:
            return None
        summary = info()
        counts = summary["storage"]["bytes_read"], summary["accelerator"]["verifiable_frames"]
        return counts, summary["gaps"]

    def judge(self, outcome, stderr, recorded):
        assert outcome == self.alone
        is_stated = "weft: " in stderr or recorded is None or recorded[1] != self.whole[1]
        assert recorded == self.whole or is_stated


def calls_of_probe(trace):
    """Each of the probe's own calls: its name, how many such calls there had been, and its line."""
    text, seen = Path(trace).read_text(), Counter()
    size, start = re.search(r"libweft-probe.so.*?\n.*?mmap\(NULL, (\d+),.*= (0x\w+)", text).groups()
    for address, name, rest in re.findall(r"^\[(\w+)\] (\w+)\((.*)", text, re.MULTILINE):
        seen[name] += 1
        if 0 <= int(address, 16) - int(start, 16) < int(size):
            yield name, seen[name], rest


@needs_plain_build
@pytest.mark.parametrize("name", ["storage", "synced", "last"])
def test_each_system_call_fails_in_turn(name):
    workload = Workload(name)
    tracer = ["strace", "-i", "-o", "trace", "-s", 0, "-e", f"trace={','.join(ERRORS)}"]
    workload.run(tracer, [PROBE])
    injected = Counter()
    for call, number, _ in list(calls_of_probe("trace")):
        fault = ["-e", f"inject={call}:error={ERRORS[call]}:when={number}"]
        result = workload.run(tracer + fault, [PROBE], status=None)
        # The probe's calls vary a little with the timing, so the number may hit the program's own.
        if any("INJECTED" in rest for *_, rest in calls_of_probe("trace")):
            assert Path("trace").read_text().endswith("exited with 0 +++\n")
            workload.judge(*result)
            injected[call] += 1
    assert min(injected[call] for call in ["write", "madvise", "mmap", "openat"]) > 0


@needs_plain_build
@pytest.mark.parametrize("name", ["synced", "scan", "last"])
def test_each_allocation_fails_in_turn(name):
    workload = Workload(name)
    for number in itertools.count(1):
        libraries = [PROBE, PROGRAMS / "libfailing_allocator.so"]
        outcome, stderr, recorded = workload.run([], libraries, FAIL_ALLOCATION=number)
        workload.judge(outcome, stderr, recorded)
        if "refused" not in stderr:
            break
    assert number > 20 and recorded == workload.whole


def leave_a_spool(umask=0):
    env = {"LD_PRELOAD": PROBE, "WEFT_OUTPUT": "old.weft"}
    run("sh", "-c", "echo a >a; kill -9 $$", env=env, status=-signal.SIGKILL, umask=umask)
    [spool] = Path(os.environ["WEFT_SPOOL"]).iterdir()
    return spool


def test_no_umask_locks_weft_out_of_its_own_files(monkeypatch):
    monkeypatch.setenv("WEFT_SPOOL", str(Path("new").resolve()))
    made = [leave_a_spool(umask=0o777), Path("new"), Path("old.weft")]
    assert [path.stat().st_mode & 0o777 for path in made] == [0o600, 0o700, 0o600]


def test_a_spool_is_private_and_does_not_stay_unnoticed():
    assert leave_a_spool().stat().st_mode & 0o777 == 0o600

    def said_on_a_terminal():
        ours, theirs = pty.openpty()
        subprocess.run([WEFT, "record", "--", "true"], stderr=theirs, check=True)
        return os.read(ours, 4096).decode()

    assert "1 spool of earlier recordings; `weft recover`" in said_on_a_terminal()
    weft("recover")
    assert "earlier recordings" not in said_on_a_terminal()


@needs_root
def test_another_users_spool_steers_no_write():
    os.chown(leave_a_spool(), 65534, 65534)
    Path("old.weft").unlink(missing_ok=True)
    assert "belongs to another user" in weft("recover", status=2).stderr
    assert not Path("old.weft").exists()


@needs_root
@pytest.mark.parametrize(
    "trap", ["mkdir $F; chown 65534 $F", "mkdir -m 777 $F", "ln -s $PWD/lair $F"]
)
def test_a_folder_that_a_stranger_prepared_is_not_used(trap):
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("file systems cannot be mounted here")
    Path("lair").mkdir()
    script = f"""mount -t tmpfs none /dev/shm; F=/dev/shm/weft-0; {trap}
        {WEFT} record -o r.weft -- sh -c 'echo a >a; ls -A /dev/shm/weft-0/'"""
    result = run("unshare", "-m", "sh", "-ec", script, env={"WEFT_SPOOL": ""})
    assert result.stdout == result.stderr == ""
    assert info()["storage"]["bytes_written"] == 2
