"""The simulator against Verilog of the same fabric, whose waveform is imported."""

import pytest
from fabric_support import nodes, summary
from rtl_support import ELEMENTS, simulate_and_wire
from storage_support import table
from support import SANITIZED, run, weft


def run_rtl():
    run("iverilog", "-g2012", "-o", "fabric", "fabric.v", ELEMENTS)
    run("vvp", "-n", "fabric", "+trace")


def outer_channels():
    rows = table("channels", "--depth", 0, path="fabric.vcd")
    return {int(row["name"].removeprefix("fabric.c")): row for row in rows}


@pytest.mark.parametrize(
    ("kernel", "settings"),
    [
        ("vadd", {}),
        ("fir", {}),
        ("fir", {"fifo.depth": 1, "mesh.seed": 5}),
        ("running", {"latency.add": 4}),
        ("running", {}),
        ("running", {"mesh.feedback": 0}),
        ("counted", {}),
        ("fir", {"fifo.sum.in0": 1, "fifo.p0.in0": 17}),
        ("either", {"fifo.depth": 2}),
        ("gather", {"memory.outstanding": 3, "stream.latency": 4, "stream.outstanding": 2}),
        ("histogram", {"memory.latency": 5}),
    ],
)
def test_every_transfer_of_every_cycle_agrees(kernel, settings):
    simulate_and_wire(kernel, 40, "--tokens", settings=settings)
    run_rtl()
    compare_transfers()


@pytest.mark.skipif(SANITIZED, reason="Verilator takes long, and adds nothing here")
def test_verilator_agrees_on_feedback_and_single_depths():
    simulate_and_wire("counted", 40, "--tokens", settings={"fifo.w.in0": 2})
    assert [nodes()[name]["depth"] for name in ("w.in0", "late.in1", "y.in0")] == [2, 9, 1]
    quickly = ["-MAKEFLAGS", "OPT_GLOBAL= OPT_FAST=", "-Wno-fatal", "-Wno-lint"]
    run("verilator", "--binary", "--trace", *quickly, "fabric.v", ELEMENTS)
    run("obj_dir/Vfabric", "+trace")
    compare_transfers()


def compare_transfers():
    [ours], [theirs] = table("invocations"), table("invocations", path="fabric.vcd")
    start = ours["config_cycles"]
    assert theirs["cycles"] == ours["cycles"] - start

    simulated = [(row["cycle"] - start, row["channel"], row["value"]) for row in table("tokens")]
    sampled = [
        (row["cycle"], int(row["name"].removeprefix("fabric.c")), row["value"])
        for row in table("tokens", "--depth", 0, path="fabric.vcd")
    ]
    assert sampled == simulated
    assert len(simulated) >= 40 * len(nodes()) // 2

    fields = ("transfers", "stalled", "starved")
    assert {c: [row[key] for key in fields] for c, row in outer_channels().items()} == {
        row["channel"]: [row[key] for key in fields] for row in table("channels")
    }
    weft("check", "fabric.vcd")


def test_the_check_notices_a_slower_multiplier():
    simulate_and_wire("fir", 20, "--tokens")
    run_rtl()
    weft("convert", "fabric.vcd", "-o", "right.weft")
    with open("fabric.v") as file:
        text = file.read()
    with open("fabric.v", "w") as file:
        file.write(text.replace(".LATENCY(3)", ".LATENCY(4)", 1))
    run_rtl()
    assert "u_p0" in weft("diff", "right.weft", "fabric.vcd", status=1).stdout
    weft("diff", "right.weft", "fabric.vcd", "--tokens")


def test_packed_ports_lead_to_their_modules():
    simulate_and_wire("either", 40, settings={"fifo.depth": 2})
    run_rtl()
    theirs = {row["node"]: name for name, row in nodes("fabric.vcd").items()}
    units = {row["node"]: f"fabric.u_{name}" for name, row in nodes().items() if row["operation"]}
    found = {row["name"]: row for row in table("channels", path="fabric.vcd")}
    for row in table("channels"):
        wire = found[f"fabric.c{row['channel']}"]
        assert theirs[wire["to"]] == units.get(row["to"], f"fabric.x{row['channel']}")
        assert row["from"] not in units or theirs[wire["from"]] == units[row["from"]]
    assert summary("fabric.vcd")["gaps"] == []
