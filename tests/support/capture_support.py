"""Records XRT programs on the software device, and replays them."""

import json
import re
from pathlib import Path

import pytest
from format_support import ACCEL_EVENTS, EVENT_FIELDS, read_chunks, read_table
from kernel_support import SPIN, VADD, binary_kernel, pack
from support import PROGRAMS, WEFT, XRT, run, weft

needs_unpacked = pytest.mark.skipif(not XRT.exists(), reason="the system's XRT is in use")

PADDED = """digraph { x [type=input]; y [type=output]; one [type=const, value=1]
    factor [opcode=load, array=scratchpad]; product [opcode=mul]
    one -> factor; x -> product; factor -> product; product -> y }"""
MEMORIES = ["separate", "shared"]
KERNELS = {"vadd": VADD, "vsub": binary_kernel("sub"), "ratio": binary_kernel("div"), "spin": SPIN}


def case_command(*case, flow="xclbin", program="capture_cases", kernels=None):
    """Packs the kernels, and gives the arguments of `weft` that run a case."""
    pack(flow, **(kernels or KERNELS), **({} if flow == "xclbin" else {"padded": PADDED}))
    return ["emulate", "--", PROGRAMS / program, flow, *case]


def record(
    *case,
    flow="xclbin",
    program="capture_cases",
    kernels=None,
    buffers=None,
    memory="separate",
    window=(),
    env=None,
    **options,
):
    """Records a case in r.weft, and the device's commands in recorded.log."""
    command = case_command(*case, flow=flow, program=program, kernels=kernels)
    recorder = [
        WEFT,
        "record",
        "-o",
        "r.weft",
        *(["--buffers", buffers] if buffers else []),
        *window,
        "--",
    ]
    env = {"WEFT_DEVICE_LOG": "recorded.log"} | (env or {})
    result = weft("emulate", "--memory", memory, "--", *recorder, *command[2:], env=env, **options)
    for image in ["k.xclbin", "k.elf", "m.elf"]:
        Path(image).unlink(missing_ok=True)
    return result


def record_habit(*case, **options):
    return record(*case, program="npu_habits", **options)


def read_events(path="r.weft"):
    """The accelerator's events as the file has them."""
    chunks = [c for c in read_chunks(Path(path).read_bytes()) if c.kind == ACCEL_EVENTS]
    return [
        dict(zip(EVENT_FIELDS, fields, strict=True))
        for chunk in sorted(chunks, key=lambda c: c.sequence)
        for fields, _ in read_table(chunk.content)
    ]


def as_json(*arguments, **options):
    return json.loads(weft(*arguments, "--format", "json", **options).stdout)


def replay(*arguments, path="r.weft", fault=None, env=None, **options):
    Path("replayed.log").unlink(missing_ok=True)
    env = {"WEFT_DEVICE_LOG": "replayed.log", "WEFT_DEVICE_FAULT": fault or ""} | (env or {})
    return as_json("replay", path, *arguments, env=env, **options)


def info(path="r.weft", **options):
    return as_json("info", path, **options)


def frames(path="r.weft", **options):
    return as_json("dump", "frames", path, **options)


def findings():
    return {finding["id"]: finding["text"] for finding in info()["findings"]}


def device_log(name):
    return Path(name).read_text().splitlines()


def assert_replays(in_order=True, **options):
    """The device, which knows nothing of the recording, must see the same commands and data."""
    result = replay(**options)
    arrange = list if in_order else sorted
    assert arrange(device_log("replayed.log")) == arrange(device_log("recorded.log"))
    assert result["verified_frames"] == info()["accelerator"]["verifiable_frames"]
    assert result["replayed_frames"] == result["frames"]
    return result


def on_small_disk(size, script):
    """Runs a shell script with a file system of this size at ./disk."""
    Path("disk").mkdir()
    if run("unshare", "-rm", "mount", "-t", "tmpfs", "none", "disk", status=None).returncode:
        pytest.skip("file systems cannot be mounted here")
    return run("unshare", "-rm", "sh", "-ec", f"mount -t tmpfs -o size={size} none disk; {script}")


def on_reference(reference):
    """The environment in which the shared reference device prints a checksum for each command."""
    return {"LD_PRELOAD": reference / "device.so", "REFDEV_ROOT": reference / "fs", "REFDEV_SUM": 1}


def checksums(result):
    return re.findall(r"n=\d+:\w{8}", result.stderr)
