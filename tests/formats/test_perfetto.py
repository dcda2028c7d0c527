"""Holds the export to the rules of the Trace Event format, and to `weft dump`."""

import json
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

from capture_support import frames, record
from fabric_support import events, simulate
from kernel_support import VADD
from storage_support import IO_LOAD, table
from support import PROGRAMS, SHARED, needs_shared, weft


def export(path="r.weft", *options):
    weft("convert", path, "--to", "perfetto", "-o", "t.json", *options)
    trace = json.loads(Path("t.json").read_text(), parse_float=Decimal)["traceEvents"]
    tracks = defaultdict(list)
    for event in slices(trace):
        tracks[event["pid"], event["tid"]].append((event["ts"], -event["dur"]))
    named = {(event["pid"], event["tid"]) for event in trace if event["ph"] == "M"}
    assert set(tracks) <= named
    for track in tracks.values():
        ends = []
        for start, negated in sorted(track):
            while ends and ends[-1] <= start:
                ends.pop()
            assert not ends or start - negated <= ends[-1], "slices on one track must nest"
            ends.append(start - negated)
    return trace


def slices(trace, *categories):
    return [e for e in trace if e["ph"] == "X" and (not categories or e["cat"] in categories)]


def test_every_operation_is_a_slice():
    weft("record", "-o", "r.weft", "--", IO_LOAD, "random", 500, 2)
    ours = [(e["args"]["offset"], e["args"]["bytes"]) for e in slices(export(), "read")]
    dumped = [(op["offset"], op["length"]) for op in table("ops") if op["operation"] == "read"]
    assert sorted(ours) == sorted(dumped) and len(ours) == 1000


def test_calls_that_overlap_get_lanes():
    daos = PROGRAMS / "probe/daos"
    command = [daos / "workloads", "async", "label"]
    weft("record", "-o", "r.weft", "--", *command, env={"LD_LIBRARY_PATH": daos})
    assert len(slices(export(), "read", "write", "metadata")) == len(table("ops"))


def test_a_flow_leads_from_each_frame_to_its_wait():
    record("threads")
    trace = export()
    drawn = {e["args"]["frame"]: e["dur"] * 1000 for e in slices(trace, "frame")}
    assert drawn == {row["frame"]: row["duration_ns"] for row in frames()}
    for phase, category in [("s", "frame"), ("f", "wait")]:
        places = {
            (e["pid"], e["tid"], e["ts"]): e["args"]["frame"] for e in slices(trace, category)
        }
        flows = [e for e in trace if e["ph"] == phase]
        assert all(places[e["pid"], e["tid"], e["ts"]] == e["id"] - 1 for e in flows)
        assert {e["id"] - 1 for e in flows} == set(drawn)


def test_cycles_lie_within_the_timeline_of_their_frames():
    record("plain")
    weft("replay", "r.weft", "--cycles", "-o", "c.weft")
    trace = export("c.weft")
    starts = {e["args"]["frame"]: e["ts"] for e in slices(trace, "frame")}
    invocations = {e["args"]["frame"]: e["ts"] for e in slices(trace, "invocation")}
    assert invocations == starts


def test_stretches_cover_the_cycles_of_each_node():
    simulate(VADD, settings={"memory.latency": 9}, a=range(50), b=range(50))
    trace = export()
    names = {e["tid"]: e["args"]["name"] for e in trace if e["ph"] == "M"}
    drawn = Counter()
    for event in slices(trace, "cycle"):
        drawn[names[event["tid"]], event["name"]] += event["dur"] * 1000
    fires = Counter(row["name"] for row in events("--kind", "fire"))
    assert {name: n for (name, kind), n in drawn.items() if kind == "node_fire"} == fires


@needs_shared
def test_a_darshan_trace():
    log = SHARED / "darshan/logs/sample-dxt-simple.darshan"
    assert len(slices(export(log), "read", "write")) == len(table("ops", path=log))


@needs_shared
def test_the_calls_of_a_logs_threads_go_on_tracks_of_their_own():
    """`export` holds each track to nesting."""
    log = SHARED / "darshan/logs/made-ior-mpiio-dxt-threads.darshan"
    for path in [log, SHARED / "darshan/logs/nonmpi_dxt_anonymized.darshan"]:
        assert len(slices(export(path))) == len(table("ops", path=path))


def test_so_do_those_of_a_recording_that_became_a_log():
    weft("record", "-o", "r.weft", "--", IO_LOAD, "random", 20000, 4)
    weft("convert", "r.weft", "-o", "r.darshan")
    reads = slices(export("r.darshan"), "read")
    assert len(reads) == 80000 and len({event["tid"] for event in reads}) <= 4
