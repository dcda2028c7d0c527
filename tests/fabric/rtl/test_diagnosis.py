"""The bottleneck and the findings of designs that Icarus simulates, whose cause is known."""

import random
import shutil
from pathlib import Path

import pytest
from design_support import TOKENS, Design, trial
from fabric_support import kernel_summary, nodes, summary
from storage_support import table
from support import SHARED, needs_shared, run, scaled, weft

CASES = SHARED / "cases/fabric"


def test_generated_designs_against_their_mended_selves():
    trials = [trial(seed) for seed in range(scaled(70))]
    assert [one for one in trials if not one.is_blame_right] == []
    # A block that is never pushed need not show how slow it is, so a few savings are overstated.
    assert len([one for one in trials if not one.is_prediction_right]) <= len(trials) // 20


@pytest.fixture
def design():
    return Design(random.Random(0))


def block(design, module):
    return next(one for one in design.blocks if one.module == module)


def add_sink(design, stream, **parameters):
    design.add("sink", [stream], [design.end()], N=stream.count, **parameters)


def diagnosis(*options):
    found = summary("tb.vcd", *options)
    findings = {finding["id"]: finding["text"] for finding in found["findings"]}
    return found["fabric"]["kernels"][0]["bottleneck"], findings


def test_taking_and_giving_are_one_firing(design):
    add_sink(design, design.through("fifo", design.source()), EVERY=3)
    design.simulate("+trace")
    assert nodes("tb.vcd")["tb.fifo1"]["interval"] == pytest.approx(3, abs=0.02)
    bottleneck, _ = diagnosis()
    assert bottleneck["lost_cycles"] == pytest.approx(2 * TOKENS, abs=5)
    assert bottleneck["speedup"] == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize(
    ("module", "parameters", "advice"),
    [
        ("fifo", {"DEPTH": 1}, "Give it room for 2"),
        ("iterative", {"CYCLES": 4}, "pipeline it"),
    ],
)
def test_advice_fits_the_block(design, module, parameters, advice):
    add_sink(design, design.through(module, design.source(), **parameters))
    design.simulate("+trace")
    bottleneck, _ = diagnosis()
    assert bottleneck["node"] == f"tb.{module}1" and advice in bottleneck["advice"]


def test_a_way_with_no_fifo_is_told_to_get_one(design):
    short, long, out = (design.stream(TOKENS) for _ in range(3))
    design.add("splitter", [design.source(), short, long])
    design.add("joiner", [short, design.through("unit", long, LATENCY=5), out])
    add_sink(design, out)
    design.simulate("+trace")
    bottleneck, _ = diagnosis()
    assert 'nothing buffers "tb.c0"' in bottleneck["text"]
    assert bottleneck["advice"].startswith("Put a FIFO of about 7 there")
    assert bottleneck["speedup"] == pytest.approx(6, abs=0.1)


def test_blocks_of_one_pace_are_named_together(design):
    stream = design.through("iterative", design.source(), CYCLES=3)
    add_sink(design, design.through("iterative", design.through("fifo", stream), CYCLES=3))
    design.simulate("+trace")
    text = diagnosis()[0]["text"]
    assert "to be mended with it" in text and "iterative1" in text and "iterative3" in text


def test_a_loop(design):
    """One token goes round four stages, and every input needs it."""
    back, joined, out, again = (design.stream(TOKENS) for _ in range(4))
    design.add("joiner", [design.source(), back, joined])
    design.add("splitter", [design.through("unit", joined, LATENCY=4), out, again])
    design.add("primed", [again, back])
    add_sink(design, out)
    design.simulate("+trace")
    bottleneck, findings = diagnosis()
    assert list(findings) == ["bottleneck"]
    assert (bottleneck["cause"], bottleneck["node"]) == ("loop", "tb.unit2")
    assert bottleneck["speedup"] == pytest.approx(5, abs=0.1)


def test_occupancy_and_the_depth_that_is_needed(design):
    """The FIFO takes a token in each of 480 cycles, and gives 160 in those."""
    stream = design.through("fifo", design.source(), DEPTH=1024)
    add_sink(design, design.through("unit", stream, LATENCY=3, EVERY=3))
    before = design.simulate("+trace")
    rows = nodes("tb.vcd")
    assert (rows["tb.fifo1"]["peak_occupancy"], rows["tb.unit2"]["peak_occupancy"]) == (320, 1)
    stays = sum(1 + 2 * token for token in range(TOKENS))
    cycles = kernel_summary("tb.vcd")["cycles"]
    assert rows["tb.fifo1"]["occupancy"] == pytest.approx(stays / cycles)
    assert rows["tb.source0"]["peak_occupancy"] is None
    for less, is_stalled in (0, False), (1, True):
        block(design, "fifo").parameters["DEPTH"] = rows["tb.fifo1"]["needed_depth"] - less
        assert design.simulate("+trace") == before
        assert (table("channels", path="tb.vcd")[0]["stalled"] > 0) == is_stalled


def cut_short(share):
    lines = Path("tb.vcd").read_text().splitlines(keepends=True)
    Path("tb.vcd").write_text("".join(lines[: int(share * len(lines))]))


def test_a_queue_grows_only_if_it_is_not_drained(design):
    add_sink(design, design.through("fifo", design.source(), DEPTH=1024), EVERY=3)
    design.simulate("+trace")
    assert list(diagnosis()[1]) == ["bottleneck"]
    cut_short(0.3)
    bottleneck, findings = diagnosis()
    assert bottleneck["node"] == "tb.sink2" and bottleneck["speedup"] == pytest.approx(3, abs=0.1)
    assert '"tb.fifo1" grows to' in findings["growing-queue"]


def test_a_window_has_its_own_diagnosis(design):
    """The source is slow for its first 100 tokens, and the sink from then on."""
    add_sink(design, design.through("fifo", design.source()))
    design.declarations.append(
        "always @(negedge clk) if (c0_valid && c0_data < 100) begin #11 source0.p.left = 3; end"
        "\n  always @(negedge clk) if (c1_ready && c1_data > 100) begin #11 sink2.p.left = 2; end"
    )
    design.simulate("+trace")
    early, late = (summary("tb.vcd", f"--window={window}") for window in ("0-299", "600-899"))
    for found, name in (early, "tb.source0"), (late, "tb.sink2"):
        [kernel] = found["fabric"]["kernels"]
        assert (kernel["cycles"], kernel["bottleneck"]["node"]) == (300, name)
        assert 100 <= kernel["bottleneck"]["lost_cycles"] < 300
    assert "starts after the last" in weft("info", "tb.vcd", "--window=9999-", status=2).stderr


def test_a_recording_gives_what_its_waveform_does():
    trial(6)
    weft("convert", "tb.vcd", "-o", "r.weft")
    assert kernel_summary() == kernel_summary("tb.vcd")
    assert table("transactions") == table("transactions", path="tb.vcd") != []
    weft("check", "r.weft")
    weft("convert", "tb.vcd", "-o", "r.baseline")
    assert "not all its cycles were stored" in kernel_summary("r.baseline")["bottleneck"]["text"]


@needs_shared
@pytest.mark.parametrize(
    ("name", "blamed", "said", "status"),
    [
        ("axi_shared_port_deadlock", None, ['"tb.w" is starved', '"tb.ar" is stalled'], 1),
        ("axi_unanswered", None, ["since cycle 44", "44 requests and 40 answers"], 1),
        ("deep_fifo", "tb.snk", ["grows to 1333 tokens", "every 3.0 cycles"], 0),
        ("half_rate_stage", "tb.half", ["loses 999 of its 2000", "room for 2"], 0),
        ("lost_cycles_halved", "tb.snk", ["loses 1332 of its 2000"], 0),
        ("starved_input", None, ['"tb.b" held valid for all 2000 cycles'], 0),
        ("tied_off_channel", "tb.cpu", ["slow to ask"], 0),
        ("tkeep_masked", None, [], 0),
        ("two_clocks", "tb.snk", ["tb.slow_clk is 2.6 times as slow", "2 channels"], 0),
        ("valid_waits_for_ready", None, ["moved at cycle 50", "seems to wait for its ready"], 1),
    ],
)
def test_known_causes(name, blamed, said, status):
    shutil.copy(CASES / "common.vh", ".")
    run("iverilog", "-g2012", CASES / f"{name}.v")
    run("vvp", "a.out")
    assert kernel_summary(f"{name}.vcd")["bottleneck"]["node"] == blamed
    text = weft("info", f"{name}.vcd").stdout
    assert [words for words in said if words not in text] == []
    weft("check", f"{name}.vcd", status=status)
