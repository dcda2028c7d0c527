"""The tables, filters and comparison of cycle traces."""

import json
import struct
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, events, kernel_summary, nodes, simulate, summary
from kernel_support import VADD, binary_kernel
from storage_support import table
from support import weft

X = np.arange(300)
SLOW = {"memory.latency": 30, "memory.jitter": 20, "memory.outstanding": 2, "fifo.depth": 2}


def stencil(*options, **more):
    """Has all kinds of stall, and two blocks."""
    words = ["--param=width=10", "--count=280", *options]
    return simulate(EXAMPLES / "stencil.dot", *words, grid=X, settings=SLOW, **more)


def diff(*words, status):
    return json.loads(weft("diff", *words, "--format=json", status=status).stdout)["fabric"]


def test_the_statistics_are_those_of_the_events():
    stencil()
    rows, cycles = events(), kernel_summary()["cycles"]
    assert (rows[0]["event"], rows[-1]["event"]) == ("invocation_start", "invocation_done")
    assert [row["cycle"] for row in rows] == sorted(row["cycle"] for row in rows)
    assert rows[-1]["cycle"] == cycles - 1 > 4032
    assert Counter(row["event"] for row in rows) == +Counter(kernel_summary()["events"])

    states = defaultdict(lambda: defaultdict(list))
    for row in rows:
        states[row["name"]][row["event"]].append(row)
    for name, node in nodes().items():
        own = states[name]
        active = sorted({row["cycle"] for row in own["node_fire"] + own["route_use"]})
        stalls = [[row["cycle"] for row in own[f"node_stall_{side}"]] for side in ("in", "out")]
        busy = active + stalls[0] + stalls[1]
        assert len(busy) == len(set(busy)), "one state in each cycle"
        counted = [len(active), *map(len, stalls), cycles - len(busy), len(own["config_write"])]
        assert counted == [
            node[k] for k in ("active", "stall_in", "stall_out", "idle", "config_writes")
        ]
        made = len(own["route_use"]) + sum(row["tokens_out"] for row in own["node_fire"])
        assert made == node["tokens_out"]
        assert node["utilization"] == pytest.approx(len(active) / cycles, abs=1e-6)
        assert node["interval"] == pytest.approx(np.diff(active).mean(), abs=1e-6)
        if node["kind"] == "fifo":
            change = np.zeros(cycles + 1)
            for row in own["node_fire"]:
                change[row["cycle"] + 1] = row["tokens_in"] - row["tokens_out"]
            assert node["peak_occupancy"] == change.cumsum().max()
            assert node["occupancy"] == pytest.approx(change.cumsum()[:-1].mean(), abs=1e-6)


def test_a_stall_names_its_port_and_a_route_its_edge():
    simulate(
        "digraph { x [type=input]; m [opcode=mul]; s [opcode=sub]; x -> {m s}; x -> m -> s }", x=[1]
    )
    assert {(row["port"], row["edge"]) for row in events("--node=s", "--kind=stall_in")} == {
        (1, "m->s")
    }
    assert {row["edge"] for row in events("--node=s.in0", "--kind=stall_out")} == {"x->s"}
    channels = {row["name"]: row for row in table("channels")}
    for row in events("--kind=route"):
        [out] = [
            c for name, c in channels.items() if name.startswith(f"{row['name']}:{row['port']}->")
        ]
        [into] = [
            c
            for name, c in channels.items()
            if name.endswith(f"->{row['name']}:{row['from_port']}")
        ]
        assert row["edge"] == out["edge"]
        assert set(out["edge"].split()) <= set(into["edge"].split())
    # s has its first operand, and waits for the second, for as long as the product takes.
    waited = nodes()["s"]["stall_in"]
    assert waited >= 3 + 2
    assert channels["s.in0:0->s:0"]["stalled"] == channels["s.in1:0->s:1"]["starved"] == waited


FILTERS = {
    "--window=4000-4100": (lambda row: 4000 <= row["cycle"] <= 4100, "cycles 4000 to 4100"),
    "--window=5000-": (lambda row: row["cycle"] >= 5000, "cycles from 5000 on"),
    "--node=north,sw_*": (
        lambda row: str(row["name"]).startswith(("sw_", "north")) and "." not in row["name"],
        "nodes north,sw_*",
    ),
    "--kind=STALL": (lambda row: "stall" in row["event"], "node_stall_in, node_stall_out"),
    "--sample=3/100": (lambda row: row["cycle"] % 100 < 3, "3 of every 100 cycles"),
}


@pytest.mark.parametrize("option", FILTERS)
def test_a_filter_keeps_what_it_says_and_the_statistics_stay_exact(option):
    keeps, stated = FILTERS[option]
    stencil(path="whole.weft")
    stencil(option)
    whole = events(path="whole.weft")
    kept = [row for row in whole if keeps(row)]
    assert 0 < len(kept) < len(whole)
    assert events(option, path="whole.weft") == kept
    assert events() == [row for row in whole if keeps(row) or "invocation" in row["event"]]
    for name in "nodes", "channels":
        assert table(name) == table(name, path="whole.weft")
    assert stated in summary()["left_out"][0]
    assert stated in weft("dump", "cycles", "r.weft", "--limit=1").stderr
    weft("check", "r.weft")
    weft("diff", "whole.weft", "r.weft")


def chunks(path):
    """The kind, start and end of each."""
    data, at = Path(path).read_bytes(), 0
    while at < len(data):
        kind, plain, stored = struct.unpack_from("<10xH16xII", data, at)
        yield kind, at, (at := at + 64 + plain + stored)


def test_a_window_is_reached_without_reading_what_precedes_it():
    stencil()
    late = events("--window=5000-5010")
    _, start, end = next(chunk for chunk in chunks("r.weft") if chunk[0] == 50)
    data = bytearray(Path("r.weft").read_bytes())
    data[(start + end) // 2] ^= 1
    Path("r.weft").write_bytes(data)
    assert events("--window=5000-5010") == late
    assert "damaged" in weft("dump", "cycles", "r.weft", "--window=5-10", status=1).stderr
    assert events(status=1)[-1]["event"] == "invocation_done"
    weft("check", "r.weft", status=1)


def test_a_trace_that_was_cut_is_counted_up_to_the_cut():
    stencil()
    _, _, end = next(chunk for chunk in chunks("r.weft") if chunk[0] == 50)
    Path("cut.weft").write_bytes(Path("r.weft").read_bytes()[:end])
    rows = events(path="cut.weft", status=1)
    cut = summary("cut.weft", status=1)
    assert cut["fabric"]["events"] == len(rows) > 0
    assert "stops with no end" in cut["gaps"][0]


def test_the_trace_is_small():
    simulate(EXAMPLES / "fir.dot", x=np.arange(3000))
    assert Path("r.weft").stat().st_size < 0.25 * summary()["fabric"]["events"]


def test_diff_names_the_first_divergence_and_what_changed():
    kernel = binary_kernel("mul")
    simulate(kernel, a=X, b=X, path="a.weft")
    simulate(kernel, a=X, b=X, path="same.weft")
    simulate(kernel, a=X, b=X, path="b.weft", settings={"latency.mul": 5})
    assert diff("a.weft", "same.weft", status=0)["first_divergence"] is None

    found = diff("a.weft", "b.weft", status=1)
    # The first product is made in cycle 6, and reaches the switch 3 cycles later, or 5.
    first = found["first_divergence"]
    assert (first["cycle"], first["event"], first["only_in"]) == (9, "route_use", "A")
    assert "result->c" in first["text"]
    assert found["cycles"] == [312, 314]
    assert found["design"] == ['the latency of "result" goes from 3 to 5']
    assert diff("b.weft", "a.weft", "--node=c", status=1)["first_divergence"]["cycle"] == 11
    diff("a.weft", "b.weft", "--node=a,b", status=0)
    diff("a.weft", "b.weft", "--window=0-8", status=0)
    for tolerance, status in ("1", 1), ("2", 0), ("0.5%", 1), ("0.7%", 0):
        weft("diff", "a.weft", "b.weft", "--tolerance", tolerance, status=status)


def test_diff_gives_each_nodes_change():
    simulate(VADD, a=X, b=X, path="a.weft")
    simulate(VADD, a=X, b=X, path="b.weft", settings={"fifo.depth": 1})
    before, after = nodes("a.weft"), nodes("b.weft")
    changed = diff("a.weft", "b.weft", status=1)["nodes"]
    assert changed[0]["name"] in "ab"
    for node in changed:
        assert node["stall_out"] == [side[node["name"]]["stall_out"] for side in (before, after)]
    assert f"+{after['a']['stall_out']}" in weft("diff", "a.weft", "b.weft", status=1).stdout


def test_diff_finds_a_divergence_in_a_later_block_and_after_another_configuration():
    x = np.ones(9000, int)
    kernel = """digraph { x [type=input]; keep [opcode=branch]; y [type=output]
        x -> keep; x -> keep -> y }"""
    simulate(kernel, x=x, path="a.weft")
    x[8500] = 0
    simulate(kernel, x=x, path="b.weft")
    simulate(kernel, x=x, path="c.weft", settings={"config.words_per_cycle": 1})
    config = kernel_summary("a.weft")["config_cycles"]
    for other in "b.weft", "c.weft":
        first = diff("a.weft", other, status=1)["first_divergence"]
        assert (first["cycle"], first["name"]) == (config + 3 + 8500, "keep")


def test_no_tolerance_covers_other_values_or_another_ending():
    simulate(VADD, a=X, b=X, path="a.weft")
    simulate(VADD, a=X, b=X + 1, path="b.weft")
    simulate(VADD, "--max-cycles=305", a=X, b=X, path="c.weft", status=1)
    assert "other values" in weft("diff", "a.weft", "b.weft", "--tolerance=99%", status=1).stdout
    assert "cycle limit" in weft("diff", "a.weft", "c.weft", "--tolerance=99%", status=1).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["cycles", "--window=9-3"], "a window is FIRST-LAST"),
        (["cycles", "--kind=fires"], 'no kind of event "fires"'),
        (["cycles", "--sample=5/2"], "a sample is N"),
        (["cycles", "--invocation=1"], "has no cycles of invocation 1"),
        (["nodes", "--window=1-2"], "--window is not for the table of nodes"),
        (["nodes", "--node=a,nobody"], 'no node is named or numbered "nobody"'),
    ],
)
def test_a_bad_filter_is_refused(words, message):
    simulate(VADD, a=[1], b=[1])
    assert message in weft("dump", *words, "r.weft", status=2).stderr
