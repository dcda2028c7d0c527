"""Recordings move between x86-64 and AArch64. `make test-aarch64` runs these, with both builds."""

import itertools
import json
import struct
from pathlib import Path

import numpy as np
import pytest
from kernel_support import VADD, binary_kernel, pack, write_kernels
from support import BUILD, EMULATED, PROJECT, run

pytestmark = [pytest.mark.abi, pytest.mark.skipif(not EMULATED, reason="it takes two builds")]
BUILDS = {"aarch64": BUILD, "x86-64": PROJECT / "build"}
both_ways = pytest.mark.parametrize(
    ("here", "there"), list(itertools.permutations(BUILDS.values())), ids=BUILDS
)


def weft_of(build, *arguments, **options):
    return run(build / "bin/weft", *arguments, **options).stdout


def test_the_builds_are_for_two_processors():
    programs = [(build / "bin/weft").read_bytes() for build in BUILDS.values()]
    assert [struct.unpack_from("<H", program, 18)[0] for program in programs] == [183, 62]


@pytest.mark.parametrize("here", BUILDS.values(), ids=BUILDS)
def test_frames_replay_on_both(here):
    pack(vadd=VADD)
    program = [here / "tests/capture_cases", "xclbin", "each_read"]
    weft_of(here, "record", "-o", "r.weft", "--", here / "bin/weft", "emulate", "--", *program)
    for build in BUILDS.values():
        result = json.loads(weft_of(build, "replay", "r.weft", "--format", "json"))
        assert (result["result"], result["verified_frames"]) == ("match", 3)
    for table in ["frames", "buffers", "ops", "counters"]:
        assert len({weft_of(build, "dump", table, "r.weft") for build in BUILDS.values()}) == 1


def open_flags(build, path):
    return {
        Path(op["file"]).name: int(op["detail"].split()[1], 8)
        for op in json.loads(weft_of(build, "dump", "ops", path, "--format", "json"))
        if op["operation"] == "open" and Path(op["file"]).name in ("direct", "folder")
    }


@both_ways
def test_the_flags_of_open_keep_their_meaning(here, there):
    """The numbers are those of the kernel's asm-generic/fcntl.h."""
    direct, folder, no_follow = 0o40000, 0o200000, 0o400000
    weft_of(here, "record", "-o", "r.weft", "--", here / "tests/io_cases", "opens_with_flags")
    assert open_flags(there, "r.weft") == {"direct": 0o101 | direct, "folder": folder | no_follow}

    Path("again").mkdir()
    replay = [there / "bin/weft", "replay", "r.weft", "--storage", "again"]
    weft_of(there, "record", "-o", "replay.weft", "--", *replay)
    replayed = open_flags(here, "replay.weft")
    assert {name: flags & (direct | folder) for name, flags in replayed.items()} == {
        "direct": direct,
        "folder": folder,
    }


def test_a_kernel_makes_the_same_bits_on_both():
    values = np.array([0, -0.0, 1e-42, 3, np.inf, -np.inf, np.nan], np.float32)
    np.save("a.npy", np.repeat(values, len(values)))
    np.save("b.npy", np.tile(values, len(values)))
    kernel = binary_kernel("fdiv").replace("put]", "put, datatype=float]")
    results = set()
    for build in BUILDS.values():
        inputs = ["--input=a=a.npy", "--input=b=b.npy", "--output=c=c.npy"]
        weft_of(build, "sim", *write_kernels(k=kernel), *inputs)
        results.add(np.load("c.npy").tobytes())
    with np.errstate(all="ignore"):
        assert results == {(np.load("a.npy") / np.load("b.npy")).tobytes()}
