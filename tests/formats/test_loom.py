import json
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, LOOM, events, kernel_summary, nodes, simulate, summary
from storage_support import table
from support import needs_shared, weft

KINDS = ["node_fire", "node_stall_in", "node_stall_out", "route_use", "config_write"]
KINDS += ["invocation_start", "invocation_done", "device_error"]
FILES = sorted(path for path in LOOM.glob("*/*") if path.suffix != ".txt")
JSON_TRACES = [*LOOM.glob("standalone/*.trace"), *LOOM.glob("gem5/*.trace")]
PAIR = [LOOM / f"standalone/{name}.sim.trace" for name in ("addmul", "addmul_slowmul")]


def stat(path):
    return dict(re.findall(r"^(\w+): (.*)", Path(path).read_text(), re.MULTILINE))


def event(cycle, kind, node=0, **more):
    blank = dict.fromkeys(
        ["epoch_id", "invocation_id", "core_id", "lane", "flags", "arg0", "arg1"], 0
    )
    return (
        blank | {"cycle": cycle, "phase": "commit", "hw_node_id": node, "event_kind": kind} | more
    )


def module(node, kind, name, component=None, ordinal=-1):
    return {
        "hw_node_id": node,
        "kind": kind,
        "name": name,
        "component_name": component or name,
        "function_unit_name": name if kind == "function_unit" else "",
        "boundary_ordinal": ordinal,
    }


MODULES = [
    module(10, "boundary_input", "in0", "module_in", 0),
    module(20, "spatial_sw", "sw"),
    module(30, "function_unit", 'fu "é"\n', "pe"),
]
EVENTS = [
    event(0, "invocation_start", phase="evaluate", core_id=3),
    event(0, "node_fire", 10),
    event(1, "route_use", 20, lane=2, arg0=1, flags=9, invocation_id=2**63),
    event(1, "node_fire", 30),
    event(5, "invocation_done"),
]


def write_trace(rows=EVENTS, path="t.sim.trace", **options):
    header = {"version": 1, "trace_kind": "loom_cycle_trace", "producer": "loom"}
    header |= {"epoch_id": 1, "invocation_id": 2, "core_id": 3}
    document = header | {"modules": MODULES, "events": rows}
    Path(path).write_text(json.dumps(document, **options))
    return document


def round_trip(path):
    weft("convert", path, "--to", "weft", "-o", "r.weft")
    weft("convert", "r.weft", "--to", "loom", "-o", "back.trace")
    return json.loads(Path("back.trace").read_text())


@needs_shared
@pytest.mark.parametrize("path", FILES, ids=[f"{path.parent.name}-{path.name}" for path in FILES])
def test_every_file_is_read_and_has_the_cycles_that_loom_states(path):
    [stated] = path.parent.glob(path.name.partition(".")[0] + ".*stat")
    legacy = json.loads(stated.read_text()) if path.parent.name == "legacy" else None
    expected = (
        [legacy["totalCycles"], legacy["configCycles"]]
        if legacy
        else [int(stat(stated)[key]) for key in ("total_cycles", "config_cycles")]
    )
    kernel = kernel_summary(path)
    assert [kernel["cycles"], kernel["config_cycles"]] == expected
    assert "cannot give: stalls" in summary(path)["gaps"][0]


@needs_shared
@pytest.mark.parametrize("path", JSON_TRACES, ids=[path.name for path in JSON_TRACES])
def test_a_json_trace_survives_a_round_trip(path):
    assert round_trip(path) == json.loads(path.read_text())
    if path.parent.name == "standalone":
        assert Path("back.trace").read_bytes() == path.read_bytes()
        assert stat("back.stat") | {"perf_snapshot_count": "0"} == stat(path.with_suffix(".stat"))


@needs_shared
@pytest.mark.parametrize("name", ["addmul", "starved"])
def test_a_binary_trace_has_its_events_and_looms_clean_counters(name):
    path = LOOM / f"legacy/{name}.trace"
    records = struct.iter_unpack("<QIQHIBBHII", path.read_bytes()[16:])
    assert [
        (e["cycle"], e["hw_node_id"], e["event_kind"], e["lane"], e["arg0"])
        for e in round_trip(path)["events"]
    ] == [(r[0], r[4], KINDS[r[5]], r[6], r[8]) for r in records]
    ours = {row["node"]: row["active"] for row in table("nodes", path=path)}
    theirs = json.loads(path.with_suffix(".stat").read_text())["nodePerf"]
    assert ours == {row["nodeIndex"]: row["activeCycles"] for row in theirs}


@needs_shared
def test_what_loom_does_not_record_is_empty_and_not_zero():
    found = nodes(PAIR[0])
    assert [found["fu_muli"][key] for key in ("active", "stall_in", "idle", "tokens_in")] == [
        17,
        None,
        None,
        None,
    ]
    assert (found["sw_0"]["active"], found["sw_0"]["tokens_out"]) == (15, 24)
    channels = {row["name"]: row for row in table("channels", path=PAIR[0])}
    assert channels["sw_1:0->fu_muli:0"]["transfers"] == 8
    assert channels["fu_muli:0->out0:0"]["transfers"] is None
    assert {row["stalled"] for row in channels.values()} == {None}


@needs_shared
@pytest.mark.parametrize("name", ["addmul", "vecadd_mem"])
def test_the_binary_image_gives_what_the_json_one_does(name):
    for ending in "sim.trace", "sim.stat", "simimage.bin":
        shutil.copy(LOOM / f"standalone/{name}.{ending}", ".")
    model = json.loads((LOOM / f"standalone/{name}.simimage.json").read_text())["static_model"]
    ends = [(row["from"], row["to"]) for row in table("channels", path=f"{name}.sim.trace")]
    assert ends == [(channel["src_node"], channel["dst_node"]) for channel in model["channels"]]
    for part in "nodes", "channels":
        assert table(part, path=f"{name}.sim.trace") == table(
            part, path=LOOM / f"standalone/{name}.sim.trace"
        )


@needs_shared
def test_diff_on_the_regression_pair_points_at_the_multiplier():
    text = weft("diff", *PAIR, status=1).stdout
    assert "79 in A and 95 in B" in text
    assert "at cycle 7, only A has node_fire at node 7 (fu_muli)" in text
    assert 'the latency of "fu_muli" goes from 3 to 5' in text
    weft("diff", PAIR[0], PAIR[0])


@needs_shared
def test_endings_come_from_the_statistics():
    names = {"deadlock": "deadlock", "leftover": "tokens left over", "timeout": "cycle limit"}
    for name, ending in names.items():
        assert (
            table("invocations", path=LOOM / f"standalone/{name}.sim.trace")[0]["ending"] == ending
        )
    assert (
        "no closing event" in weft("check", LOOM / "standalone/timeout.sim.trace", status=1).stdout
    )


@pytest.mark.parametrize("options", [{}, {"indent": 4, "sort_keys": True}])
def test_every_field_survives_however_the_json_is_laid_out(options):
    document = write_trace(**options)
    Path("t.sim.trace").write_bytes(
        b"\xef\xbb\xbf" + Path("t.sim.trace").read_bytes().replace(b"\n", b"\r\n")
    )
    assert round_trip("t.sim.trace") == document


def test_a_count_in_the_statistics_must_be_a_number():
    write_trace()
    Path("t.sim.stat").write_text('termination: completed\ntotal_cycles: "79"\n')
    assert "total_cycles takes a whole number" in weft("info", "t.sim.trace", status=1).stdout


def test_a_map_ties_routes_to_the_kernels_edges():
    write_trace()
    ports = [
        {"id": 1, "kind": "module_in", "index": 0, "dir": "out"},
        {"id": 2, "kind": "sw", "name": "sw", "index": 1, "dir": "in"},
        {"id": 3, "kind": "sw", "name": "sw", "index": 2, "dir": "out"},
        {"id": 4, "kind": "fu", "pe": "pe", "fu": MODULES[2]["name"], "index": 0, "dir": "in"},
    ]
    mapping = {
        "node_mappings": [{"sw_node": 7, "hw_node": 30, "sw_op": "arith.addi"}],
        "edge_routings": [{"sw_edge": 0, "kind": "routed", "path": [1, 2, 3, 4]}],
        "port_table": ports,
    }
    Path("t.map.json").write_text(json.dumps(mapping))
    assert [row["edge"] for row in events("--kind=route", path="t.sim.trace")] == [
        "in0->arith.addi#7"
    ]
    assert [(r["from"], r["to"], r["transfers"]) for r in table("channels", path="t.map.json")] == [
        (10, 20, 1),
        (20, 30, 1),
    ]
    for wrong, named in [('"30"', 'the text "30"'), ("30.5", "30.5")]:
        Path("t.map.json").write_text(json.dumps(mapping).replace("30", wrong))
        cause = f't.map.json: "hw_node" takes a whole number, not {named}'
        assert cause in weft("info", "t.sim.trace", status=1).stdout
    Path("t.map.json").write_text("[" * 100000)
    assert "t.map.json: line 1: it nests deeper" in weft("info", "t.sim.trace", status=1).stdout


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ([0, 2, 1, 4], "cycle 0: an event comes after one of a later cycle"),
        ([1, 0, 4], "comes before the invocation's start"),
        ([0, 0, 4], "starts a second time"),
        ([0, 4, 5], "comes after the closing one"),
        ([0, 3, 6, 4], "cycle 1: a node is in two states"),
        ([0, 1], "no closing event"),
    ],
)
def test_check_names_the_rule_that_is_broken(order, message):
    rows = [*EVENTS, event(5, "node_fire", 10), event(1, "node_stall_in", 30)]
    document = write_trace([rows[i] for i in order])
    assert message in weft("check", "t.sim.trace", status=1).stdout
    assert round_trip("t.sim.trace") == document


def test_a_cut_trace_gives_its_events_up_to_the_cut():
    write_trace()
    text = Path("t.sim.trace").read_text()
    Path("t.sim.trace").write_text(text[: text.rindex("node_fire")])
    assert len(events(path="t.sim.trace", status=1)) == 3
    assert "t.sim.trace: after 3 events" in weft("info", "t.sim.trace", status=1).stdout
    Path("t.sim.trace").write_text(text.replace('"version": 1', '"version": 2'))
    assert "only version 1" in weft("info", "t.sim.trace", status=2).stderr
    Path("b.trace").write_bytes(b"LTRC" + struct.pack("<IQ", 1, 2**60) + bytes(50))
    assert "event 1 of" in weft("info", "b.trace", status=1).stdout


def test_our_own_trace_is_exported_with_its_statistics():
    simulate(EXAMPLES / "dot.dot", x=np.arange(40), y=np.arange(40))
    weft("convert", "r.weft", "--to", "loom", "-o", "X.trace")
    document = json.loads(Path("X.trace").read_text())
    assert (document["version"], document["trace_kind"]) == (1, "loom_cycle_trace")
    assert [(e["cycle"], e["hw_node_id"], e["event_kind"]) for e in document["events"]] == [
        (row["cycle"], row["node"] or 0, row["event"]) for row in events()
    ]
    keys = ["node", "active", "stall_in", "stall_out", "tokens_in", "tokens_out", "config_writes"]
    assert Path("X.stat").read_text().partition("[node_perf]\n")[2].splitlines() == [
        " ".join(f"{key}={row[key]}" for key in keys) for row in table("nodes")
    ]
    assert stat("X.stat")["total_cycles"] == str(kernel_summary()["cycles"])
    for ours, back in zip(table("nodes"), table("nodes", path="X.trace"), strict=True):
        assert [ours[key] for key in [*keys, "idle"]] == [back[key] for key in [*keys, "idle"]]
    weft("diff", "r.weft", "X.trace")

    weft("convert", "r.weft", "--window=20-30", "-o", "part.trace")
    assert "since it was filtered" in summary("part.trace")["gaps"][0]
