"""weft/trace.h, from C and from Verilator."""

import shutil

import pytest
from fabric_support import nodes, summary
from storage_support import table
from support import BUILD, PROGRAMS, PROJECT, SANITIZED, run, weft
from waveform_support import channel_counts, token_values


def write(case, path="r.weft", **more):
    return run(PROGRAMS / "trace_writer", case, path, **more)


def test_nodes_channels_and_values():
    write("plain")
    assert channel_counts(path="r.weft") == {"link": (3000, 6000, 0)}
    assert token_values(path="r.weft") == list(range(3000))
    assert {name: (n["active"], n["stall_in"], n["stall_out"]) for name, n in nodes().items()} == {
        "source": (3000, 0, 6000),
        "timer": (4500, 4500, 0),
    }
    weft("check", "r.weft")
    assert summary()["gaps"] == []


def test_an_invocation_that_fails_is_followed_by_another():
    write("fails")
    assert [(row["cycles"], row["ending"], row["message"]) for row in table("invocations")] == [
        (3000, "error", "parity"),
        (6000, "completed", None),
    ]


@pytest.mark.parametrize(
    ("case", "message"),
    [("misuses", "there is no channel 7"), ("declares_late", "must come before the first cycle")],
)
def test_a_misuse_is_told_and_what_came_before_is_kept(case, message):
    assert message in write(case, status=1).stderr
    assert channel_counts(path="r.weft") == {"link": (1000, 2000, 0)}


def test_a_killed_simulator_leaves_its_whole_blocks():
    write("dies", status=-9)
    weft("recover", status=None)
    assert channel_counts(path="r.weft", status=None)["link"][0] == 2 * 4032 // 3


@pytest.mark.parametrize("path", ["no/such/folder", "/dev/full"])
def test_an_output_that_cannot_be_written_harms_nothing(path):
    assert path in write("plain", path, status=1).stderr


@pytest.mark.skipif(SANITIZED or not shutil.which("verilator"), reason="it needs a plain Verilator")
def test_the_verilator_example():
    paths = {"PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"}
    flags = run("pkg-config", "--libs", "weft-trace", env=paths).stdout.strip()
    source = PROJECT / "examples/verilator/pipeline.sv"
    run("verilator", "--binary", source, "-LDFLAGS", flags, "-MAKEFLAGS", "OPT_GLOBAL= OPT_FAST=")
    run("obj_dir/Vpipeline")
    rows = [row for row in table("tokens", path="pipeline.weft") if row["name"] == "squares"]
    assert [(row["cycle"], int(row["value"], 16)) for row in rows] == [
        (3 * n + 2, n * n) for n in range(20)
    ]
    weft("check", "pipeline.weft")
