"""Past each limit of docs/limits.md weft refuses, within little memory and time."""

import resource
import struct
import zlib
from pathlib import Path

import pytest
from darshan_support import write_log
from kernel_support import VADD
from support import SANITIZED, weft

MIB = 1 << 20
LOOM = '{"version": 1, "trace_kind": "loom_cycle_trace", '
CAPTURE = '{"execution": {"threads": []}, "resources": {"kernels": [], '
VCD_END = "$enddefinitions $end\n#0\n"
SIM = ["sim", "k.dot", "--input", "b=b.txt"]


def handshakes(count):
    pairs = (
        f"$var wire 1 v{n} c{n}_valid $end $var wire 1 r{n} c{n}_ready $end\n" for n in range(count)
    )
    return (
        "$scope module t $end $var wire 1 ! clk $end\n"
        + "".join(pairs)
        + VCD_END
        + "0!\n#1\n1!\n#2\n0!\n#3\n1!\n"
    )


def inflating_log():
    write_log("f", {"POSIX": (4, [[bytes(704) * 200_000]])}, [(0, "/f")])
    return Path("f").read_bytes()


def long_name_log():
    write_log("f", {}, [(1, "n" * 70_000)])
    return Path("f").read_bytes()


# The file, its content, the command, and what the message says.
CASES = {
    "inflation": ("l.darshan", inflating_log, ["info"], "limit of 256 times"),
    "logged name": ("l.darshan", long_name_log, ["info"], "limit of 65536"),
    "captured buffer": (
        "replay.json",
        lambda: CAPTURE + '"hwctxs": [], "buffers": [{"name": "b", "size": 68719476737}]}}',
        ["info"],
        "limit of 68719476736",
    ),
    "captured item": (
        "replay.json",
        lambda: CAPTURE + '"hwctxs": ["' + "x" * 65 * MIB + '"]}}',
        ["info"],
        "limit of 67108864",
    ),
    "captured nesting": (
        "replay.json",
        lambda: CAPTURE + '"hwctxs": ' + "[" * MIB + "]" * MIB + "}}",
        ["info"],
        "limit of 64",
    ),
    "trace nesting": ("t.trace", lambda: LOOM + '"x": ' + "[" * MIB, ["info"], "limit of 64"),
    "trace value": (
        "t.trace",
        lambda: LOOM + '"x": "' + "x" * 9 * MIB,
        ["info"],
        "limit of 1048576",
    ),
    "trace nodes": (
        "t.trace",
        lambda: LOOM + '"modules": [' + "".join(f'{{"hw_node_id": {n}}},' for n in range(270_000)),
        ["info"],
        "limit of 262144",
    ),
    "waveform line": ("w.vcd", lambda: "$comment " + "x" * 70 * MIB, ["info"], "limit of 64 MiB"),
    "waveform nesting": (
        "w.vcd",
        lambda: "$scope module m $end\n" * 9999,
        ["info"],
        "limit of 256",
    ),
    "waveform name": (
        "w.vcd",
        lambda: f"$var wire 1 ! {'n' * 5000} $end\n" + VCD_END,
        ["info"],
        "4096",
    ),
    "waveform channels": ("w.vcd", lambda: handshakes(270_000), ["info"], "limit of 262144"),
    "gzip bomb": (
        "w.vcd.gz",
        lambda: zlib.compress(b"$comment " + b"x" * 200 * MIB, 1, wbits=31),
        ["info"],
        "limit of 64 MiB",
    ),
    "kernel size": ("k.dot", lambda: "//" * MIB, ["sim"], "limit of 1048576"),
    "kernel nesting": ("k.dot", lambda: "digraph " + "{" * 40 + "}" * 40, ["sim"], "limit of 32"),
    "kernel nodes": (
        "k.dot",
        lambda: f"digraph {{ {' '.join(f'n{n}' for n in range(4097))} }}",
        ["sim"],
        "limit of 4096",
    ),
    "array header": (
        "a.npy",
        lambda: b"\x93NUMPY\2\0" + struct.pack("<I", 2**31),
        [*SIM, "--input=a=a.npy"],
        "4096",
    ),
    "fabric size": ("f.ini", lambda: "\n" * 5 * MIB, [*SIM, "--fabric=f.ini"], "limit of 4194304"),
    "mesh": ("f.ini", lambda: "[mesh]\nrows = 257\n", [*SIM, "--fabric=f.ini"], "256"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60) if SANITIZED else (10, 10))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (512 * MIB, 512 * MIB))


@pytest.mark.parametrize("name", CASES)
def test_a_refusal_names_the_file_and_the_limit(name):
    path, content, command, limit = CASES[name]
    Path("k.dot").write_text(VADD)
    Path("b.txt").write_text("1\n")
    text = content()
    Path(path).write_bytes(text.encode() if isinstance(text, str) else text)
    result = weft(*command, *[path] * (len(command) == 1), preexec_fn=cap, status=None)
    Path(path).unlink()
    assert result.returncode in (1, 2)
    assert any(
        path in line and limit in line for line in (result.stdout + result.stderr).splitlines()
    ), result
