"""DFTracer's traces."""

import gzip
from pathlib import Path

import pytest
from capture_support import info
from dftracer_support import Trace, sample
from storage_support import moved, table
from support import weft

MOVED = {"/d/in": (160, 0), "/d/out": (0, 32)}


def columns(name, path, *keys, options=()):
    return [tuple(row[key] for key in keys) for row in table(name, *options, path=path)]


@pytest.mark.parametrize("hashes", [True, False])
@pytest.mark.parametrize("name", ["t.pfw", "T.PFW.gz"])
def test_calls_become_operations_and_the_rest_phases(hashes, name):
    sample(hashes=hashes).save(name)
    assert columns("ops", name, "function", "offset", "length", "start_ns", "error") == [
        ("open64", None, None, 0, None),
        ("read", 0, 100, 10_000, None),
        ("lseek64", 500, None, 20_000, None),
        ("read", 500, 60, 30_000, None),
        ("close", None, None, 40_000, None),
        ("open", None, None, 50_000, "failed"),
        ("fopen", None, None, 60_000, None),
        ("fwrite", 0, 24, 70_000, None),
        ("fwrite", 24, 8, 80_000, None),
    ]
    assert columns("phases", name, "phase", "depth", "duration_ns", "calls", "bytes_read") == [
        ("main", 0, 100_000, 9, 160),
        ("load", 1, 30_000, 3, 160),
    ]
    assert columns("jobs", name, "source", "user", "start", "failures") == [
        (name, None, "2023-11-14 22:13:20 UTC", 1)
    ]
    assert columns("processes", name, "host", "cpu_ns", "ending") == [("node1", None, "last seen")]
    assert info(name)["gaps"] == [
        "DFTracer's trace lacks the outcome of 1 call, and those count as having succeeded"
    ]


def test_processes_that_start_together_keep_their_order():
    traces = [Trace(pid) for pid in range(70, 80)]
    for trace in traces:
        trace.event("write", file="/d/out", ret=1)
    Path("t.pfw").write_text("".join(trace.text() for trace in traces))
    assert columns("processes", "t.pfw", "rank", "process") == list(enumerate(range(70, 80)))


def test_every_command_reads_it():
    sample().save("t.pfw")
    weft("check", "t.pfw")
    weft("report", "t.pfw", "-o", "t.html")
    weft("convert", "t.pfw", "-o", "t.json")
    for name in "t.weft", "t.darshan":
        weft("convert", "t.pfw", "-o", name)
        assert moved(path=name) == MOVED
    weft("diff", "t.pfw", "t.weft")
    weft("convert", "t.pfw", "--anonymize", "-o", "hidden.weft")
    assert columns("phases", "hidden.weft", "depth", "bytes_read") == [(0, 160), (1, 160)]
    assert columns("files", "t.pfw", "file", options=["--phase", "load"]) == [("/d/in",)]


def test_a_folder_is_a_job_whose_children_have_their_parents_rank_and_names():
    for rank in 0, 1:
        parent = sample(pid=70 + rank)
        parent.metadata("PR", "rank", str(rank))
        command = parent.hash_of("SH", "python;train.py;--token;hunter2;")
        parent.event("start", "dftracer", start=0, dur=0, cmd_hash=command, ppid=1)
        parent.event("fork", ret=80 + rank)
        parent.save(f"job/b-{rank}.pfw")
        child = Trace(pid=80 + rank)
        child.known = parent.known
        child.event("pread", file="/d/in", start=200, fd=5, offset=7, count=4, ret=4)
        child.event("read", file="/d/in", start=210, fd=5, count=1, ret=1)
        child.save(f"job/a-{rank}.pfw.gz")
    assert columns("jobs", "job", "processes", "bytes_read", "command") == [
        (2, 330, "python train.py --token '***'")
    ]
    assert columns("processes", "job", "rank", "process", "parent") == [
        (0, 70, 1),
        (0, 80, 70),
        (1, 71, 1),
        (1, 81, 71),
    ]
    late = columns("ops", "job", "file", "flags", options=["--time", "200us-", "--rank", "1"])
    assert late == [("/d/in", None), ("/d/in", "approximate")]
    assert any("the end of 2 processes" in gap for gap in info("job")["gaps"])


def test_a_rename_has_both_its_names():
    trace = sample()
    trace.event("rename", file="/d/out", newpath_hash=trace.hash_of("FH", "/d/final"))
    rows = columns("files", trace.save("t.pfw"), "module", "file", "last_name")
    assert ("STDIO", "/d/out", "/d/final") in rows


def test_a_long_trace_out_of_order_is_still_chosen_by_time():
    trace = Trace()
    for start in [*range(10_000, 19_000), *range(9000)]:
        trace.event("pwrite", file="/f", start=start, dur=1, offset=start, count=1, ret=1)
    chosen = columns("ops", trace.save("t.pfw"), "offset", options=["--time", "8998us-10002us"])
    assert chosen == [(8998,), (8999,), (10_000,), (10_001,)]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("}\n{", "},\n\n  {"),
        lambda text: text.strip("[]\n"),
        lambda text: text.replace("POSIX", "posix").replace('"ph": "X"', '"ph": 1'),
    ],
)
def test_it_reads_however_it_was_saved(change):
    Path("t.pfw").write_bytes(change(sample().text()).encode())
    assert moved(path="t.pfw") == MOVED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"name": "read", "args": {"ret": 1}', "it is not one whole event in JSON"),
        ('{"name": "a "quoted" name"}', "it is not one whole event in JSON"),
        ('{"a":' * 99 + "1" + "}" * 99, "it is not one whole event in JSON"),
        ('{"name": "read", "pid": 1, "ts": -5}', "its ts or dur is not a whole number"),
        ("x" * (3 << 20), "it is longer than the limit of 1 MiB"),
    ],
    ids=range(5),
)
def test_a_bad_line_costs_only_itself(line, cause):
    trace = sample()
    trace.lines.insert(3, line)
    assert moved(path=trace.save("t.pfw"), status=1) == MOVED
    assert f"t.pfw: line 5: {cause}" in weft("check", "t.pfw", status=1).stdout


def test_a_cut_file_gives_its_start_and_one_without_events_is_refused():
    Path("t.pfw.gz").write_bytes(gzip.compress(sample().text().encode())[:-30])
    assert moved(path="t.pfw.gz", status=1)["/d/in"] == (160, 0)
    Path("empty.pfw").write_text("[\n")
    assert (
        "empty.pfw: this trace has no single events" in weft("info", "empty.pfw", status=2).stderr
    )
    assert "absent.pfw: No such file" in weft("info", "absent.pfw", status=2).stderr


@pytest.mark.parametrize(("wait", "found"), [(50_000, True), (100, False)])
def test_only_a_loops_own_halves_tell_of_a_slow_loader(wait, found):
    trace = Trace()
    for _ in range(20):
        trace.event("DataLoader.read", "app", start=trace.now, dur=40_000)
        trace.event("loop.iter", "app", dur=wait)
        trace.event("loop.yield", "app", dur=50_000)
    ids = [finding["id"] for finding in info(trace.save("t.pfw"))["findings"]]
    assert ids == ["data-loader"] * found
