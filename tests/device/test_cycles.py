"""The software device on the cycle simulator."""

from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, events, simulate, summary
from kernel_support import VADD, call, ints, pack, zeros
from numpy.testing import assert_array_equal
from storage_support import table
from support import BUILD, PROGRAMS, WEFT, run, weft

RECORD = [WEFT, "record", "-o", "r.weft", "--"]
SIMULATE = [WEFT, "emulate", "--cycles", "--"]


def add_vectors(*prefix):
    pack(k=VADD)
    for name in "ab":
        ints(range(1024)).tofile(name)
    zeros(1024).tofile("c")
    result = run(*prefix, PROGRAMS / "device_cases", "xclbin", "call", "k", "a", "b", "c")
    assert_array_equal(np.fromfile("c", np.int32), 2 * np.arange(1024))
    return result


@pytest.mark.parametrize(
    "prefix", [RECORD + SIMULATE, SIMULATE + RECORD], ids=["inside", "outside"]
)
def test_a_frame_has_the_cycles_that_a_standalone_run_has(prefix):
    add_vectors(*prefix)
    [frame] = table("frames")
    assert (frame["invocation"], frame["cycles"]) == (0, 1024 + 10)
    simulate(VADD, a=range(1024), b=range(1024), path="alone.weft")
    weft("diff", "r.weft", "alone.weft")
    weft("check", "r.weft")


def test_with_no_recorder_it_says_where_the_cycles_would_go():
    assert "only under `weft record`" in add_vectors(*SIMULATE).stderr


def test_a_replay_gives_an_old_recording_its_cycles_frame_by_frame():
    weft(
        "pack", *(EXAMPLES / f"{name}.dot" for name in ("gray", "blur", "edges")), "-o", "f.xclbin"
    )
    Path("in.pgm").write_bytes(b"P5 24 200 255\n" + bytes(range(240)) * 20)
    weft(
        "record",
        "-o",
        "old.weft",
        "--",
        WEFT,
        "emulate",
        "--",
        BUILD / "examples/filter",
        "f.xclbin",
        "in.pgm",
        "out.pgm",
    )
    assert "replay --cycles -o" in weft("dump", "cycles", "old.weft", status=2).stderr
    assert "add -o" in weft("replay", "old.weft", "--cycles", status=2).stderr
    weft("replay", "old.weft", "--cycles", "--set=memory.latency=50", "-o", "r.weft")
    frames, invocations = table("frames"), table("invocations")
    assert max(row["run"] for row in frames) == 1
    assert [
        [row[key] for key in ("frame", "run", "kernel", "cycles", "invocation")] for row in frames
    ] == [
        [row[key] for key in ("frame", "run", "kernel", "cycles", "invocation")]
        for row in invocations
    ]
    assert all(
        "memory.latency=50" in kernel["settings"] for kernel in summary()["fabric"]["kernels"]
    )
    last = frames[-1]["frame"]
    assert [row["frame"] for row in events(f"--frame={last}", "--kind=done")] == [last] * 2
    assert (
        "choose one with --invocation"
        in weft("convert", "r.weft", "-o", "x.trace", status=2).stderr
    )


def test_a_kernel_that_deadlocks_fails_its_frame():
    pack(k=(EXAMPLES / "deadlock.dot").read_text())
    result = call("k", ints(range(1024)), zeros(1024), env={"WEFT_DEVICE_CYCLES": "1"}, status=None)
    assert 'kernel k: deadlock: "' in result.stderr
    x, y = ints(range(1024)), zeros(1024)
    call("k", x, y, env={"WEFT_DEVICE_CYCLES": "fifo.depth=512"})
    assert_array_equal(y[:512], x[:512] + x[512:])
