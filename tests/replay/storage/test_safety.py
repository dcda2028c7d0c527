"""A recording is data. Traces in DFTracer's form can say anything."""

import os
import random
import re
import signal
import stat
import sys
from pathlib import Path

import pytest
from capture_support import on_small_disk
from dftracer_support import Trace
from process_support import start, wait_until
from replay_support import replay, tree
from storage_support import record
from support import IGNORING_LEAKS, WEFT, run, scaled

BY_NAME = [
    "mkdir",
    "rmdir",
    "unlink",
    "remove",
    "stat",
    "lstat",
    "access",
    "chmod",
    "chown",
    "truncate",
    "opendir",
]
TWO_NAMES = ["rename", "link", "symlink"]
ON_FILES = ["read", "write", "pread", "pwrite", "lseek", "ftruncate", "fsync", "fstat", "close"]


def hostile_trace(choices):
    outside = Path("outside").resolve()
    parts = ["..", "..", ".", "a", "b", "outside", "precious", "weft-link", "x" * 300, "", "-é\n"]
    names = [f"{outside}/precious", "/dev/null", "/proc/self/cwd/outside/precious", "/", "/.."]
    names += [
        choices.choice(["/", "", "../", f"{outside}/"])
        + "/".join(choices.choices(parts, k=choices.randrange(1, 6)))
        for _ in range(12)
    ]
    trace = Trace(hashes=False)
    for _ in range(300):
        trace.pid = choices.randrange(70, 73)
        call = choices.choice([*BY_NAME, *TWO_NAMES * 3, *ON_FILES, *["open"] * 6])
        size = choices.choice([0, 1, 5000, 70000])
        trace.event(
            call,
            file=choices.choice(names),
            tid=choices.randrange(2),
            newpath=choices.choice(names),
            flags=choices.getrandbits(choices.choice([2, 11, 24])),
            mode=0o6777,
            fd=choices.randrange(3, 6),
            offset=choices.choice([0, 9, 1 << 20]),
            count=size,
            ret=choices.choice([-1, size, size, size])
            if "open" not in call
            else choices.choice([-1, 3, 4, 5]),
        )
    return trace


@pytest.mark.parametrize("seed", range(scaled(int(os.environ.get("REPLAY_SEEDS", 24)))))
def test_nothing_outside_the_folder_is_touched(seed):
    Path("outside").mkdir()
    Path("outside/precious").write_text("mine")
    Path("target").mkdir()
    hostile_trace(random.Random(seed)).save("t.pfw")
    before = [os.stat(path) for path in ("outside", "outside/precious")]
    strace = [
        "strace",
        "-f",
        "-y",
        "-s999",
        "--seccomp-bpf",
        "-e",
        "trace=%file,syncfs",
        "-o",
        "calls",
    ]
    command = [WEFT, "replay", "t.pfw", "--storage", "target", "--keep", "-o", "again.weft"]
    assert run(*strace, *command, status=None, env=IGNORING_LEAKS).returncode in (0, 1)
    assert [os.stat(path) for path in ("outside", "outside/precious")] == before
    [root] = Path("target").resolve().iterdir()
    calls = Path("calls").read_text().partition(root.name)[2]
    paths = re.findall(rf'<{root}>, "((?:[^"\\]|\\.)*)"', calls)
    assert len(paths) > 50
    assert not [path for path in paths if path.startswith("/") or ".." in path.split("/")]
    opened = re.findall(r"= \d+<([^>]*)>", calls.partition("syncfs(")[2])
    own = (str(root), f"{Path.cwd()}/#", "/proc/sys/vm/overcommit_memory")  # the last is malloc's
    assert [path for path in opened if not path.startswith(own)] == []
    for path in root.rglob("*"):
        mode = path.lstat().st_mode
        assert (
            "/" not in os.readlink(path)
            if stat.S_ISLNK(mode)
            else stat.S_IMODE(mode) in (0o600, 0o700)
        )
    run(WEFT, "check", "again.weft")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_replay_cleans_up(number):
    trace = Trace()
    for trace.pid in 70, 71:
        trace.event("pwrite", file=f"/d/{trace.pid}", start=0, fd=3, offset=0, count=9, ret=9)
        trace.event("fsync", file=f"/d/{trace.pid}", start=10**9, fd=3, ret=0)
    Path("target").mkdir()
    command = [WEFT, "replay", trace.save("t.pfw"), "--storage", "target", "--pace", "recorded"]
    process = start(*command, "--keep", start_new_session=True)
    wait_until(lambda: len(list(Path("target").glob("*/d/7?"))) == 2)
    os.killpg(process.pid, number)
    assert process.wait() == -number
    if number == signal.SIGKILL:
        process.stdout.read()  # the janitor has it too
    assert tree("target") == {}


def test_a_replay_that_does_not_fit_is_refused():
    Path("in").write_bytes(bytes(3 << 20))
    record(
        sys.executable,
        "-Sc",
        "open('out', 'wb').write(open('in', 'rb').read())",
        env=IGNORING_LEAKS,
    )
    said = on_small_disk(
        "5m", f"{WEFT} replay r.weft --storage disk 2>&1 || echo $?; ls disk"
    ).stdout
    assert re.search(r"the replay needs 6\.\d\d MiB, and disk has 5.00 MiB free\n2\n$", said)
    assert 6 << 20 <= replay()["bytes_needed"] < 6.2 * 2**20
