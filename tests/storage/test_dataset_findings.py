"""The rules on datasets and loaders, on real programs that have their faults and are then mended.

How near the costs are is shown in bench/, since that takes timing."""

import re
import sys
from pathlib import Path

import pytest
from capture_support import info
from storage_support import record, table
from support import IGNORING_LEAKS, PROJECT, SHARED, needs_debian, needs_shared, run, weft

PAIRS = PROJECT / "bench/pairs"
ENV = IGNORING_LEAKS | {"PYTHONPATH": PROJECT / "python"}
OF_DATASETS = {"chunk-shape", "chunk-cache", "tiny-chunks", "reopening", "small-accesses"}


def findings_of(*arguments):
    record(sys.executable, "-B", *arguments, env=ENV)
    return {finding["id"]: finding for finding in info()["findings"]}


@needs_debian
@pytest.mark.parametrize(
    ("pair", "reason", "advice"),
    [
        ("rows_across_chunks", "chunk-shape", "chunks of 1x16384"),
        ("small_cache", "chunk-cache", "cache of 4 MiB"),
        ("reopened_dataset", "reopening", "Open it once"),
        ("flushed_rows", "frequent-flushes", "Flush once"),
        ("field_by_field", "rereading", "one field"),
        ("nc_late_definitions", "redefinition", "Define all"),
        ("nc_tiny_chunks", "tiny-chunks", "chunks of 13x100x200"),
        ("nc_classic_series", "chunk-shape", "chunks of 200x1x1"),
    ],
)
def test_the_finding_has_the_dataset_the_line_and_the_mend(pair, reason, advice):
    source = PAIRS / "arrays.py"
    run(sys.executable, "-B", source, pair, "prepare")
    found = findings_of(source, pair, "slow")
    assert list(found) == [reason]
    path, number = found[reason]["site"].split(":")
    assert Path(path).read_text().splitlines()[int(number) - 1].endswith(f"planted {pair}")
    assert re.search(r":/?(values|t)$|data.(h5|nc)$", found[reason]["subject"])
    assert advice in found[reason]["advice"]
    assert not (OF_DATASETS | {reason}) & set(findings_of(source, pair, "mended"))


MADE = """
import h5py, numpy as np
x = np.random.default_rng(0).integers(0, 50, (4096, 2048)).astype("f4")
with h5py.File("p.h5", "w") as f:
    f.create_dataset("rows", data=x, chunks=(64, 2048), compression=1)
    f.create_dataset("squares", data=x, chunks=(512, 512), compression=1)
    f.create_dataset("texts", data=["x" * 2000] * 20000, dtype=h5py.string_dtype())
"""
RECORDS = """
import netCDF4, numpy as np
with netCDF4.Dataset("a.nc", "w", format="NETCDF3_64BIT_OFFSET") as f:
    f.set_fill_off(), f.createDimension("time"), f.createDimension("x", 65000)
    v = f.createVariable("t", "f4", ["time", "x"])
    for i in range(600): v[i] = np.ones(65000, "f4")
"""


def findings_on_made(*lines):
    run(sys.executable, "-c", MADE)
    Path("main.py").write_text("\n".join(["import h5py; f = h5py.File('p.h5')", *lines]))
    return findings_of("main.py")


@pytest.mark.parametrize(
    "program",
    [
        "d = f['texts']\nfor _ in range(9): d[:]",
        "d = f['rows']\nfor i in range(4096): d[i]",
        RECORDS,
    ],
    ids=["strings", "rows in order", "whole records"],
)
def test_work_that_no_layout_would_spare_is_not_blamed_on_it(program):
    assert not {"chunk-shape", "tiny-chunks", "small-writes"} & set(findings_on_made(program))


def test_sound_reads_do_not_hide_wasteful_ones():
    found = findings_on_made("d = f['rows']; d[:]; d[:]; d[:]", "d[:, 0]; d[:, 1]")["chunk-shape"]
    assert found["site"].endswith("main.py:3") and "2 reads of 4096x1 " in found["text"]


def test_the_chunks_for_strided_reads_skip_rows():
    found = findings_on_made("f['squares'][::4, ::4]; f['squares'][1::4, ::4]")
    assert "chunks of 1x2048" in found["chunk-shape"]["advice"]


TRAINER = """
import multiprocessing, os, sys, time, weft_mark
def work(queue, pause):
    fd = os.open("data", os.O_RDONLY)
    for _ in range(20):
        for piece in range(16):
            os.pread(fd, 1 << 20, piece << 20)
        time.sleep(pause)
        queue.put(1)
if __name__ == "__main__":
    with open("data", "wb") as file:
        file.truncate(16 << 20)
    context = multiprocessing.get_context(sys.argv[1])
    queue, loading, stepping = context.Queue(), float(sys.argv[2]), float(sys.argv[3])
    worker = context.Process(target=work, args=(queue, loading))
    with weft_mark.phase("epoch"):
        worker.start()
        for _ in range(20):
            queue.get()
            time.sleep(stepping)
    worker.join()
"""


@pytest.mark.parametrize("start", ["fork", "spawn", "forkserver"])
def test_a_trainer_waits_for_data_only_if_it_does(start):
    Path("train.py").write_text(TRAINER)
    starved = findings_of("train.py", start, 0.08, 0.03)
    assert starved["data-loader"]["site"] == f"{Path.cwd()}/train.py:7"
    [phase] = table("phases")
    assert 20 * 16 << 20 <= phase["bytes_read"] < 21 * 16 << 20
    assert not {"data-loader", "repeated-reads"} & set(findings_of("train.py", start, 0, 0.15))


def test_an_iterator_is_marked_as_loads_and_steps():
    script = "import weft_mark\nprint([x for x in weft_mark.iterate('abc')])"
    assert record(sys.executable, "-B", "-c", script, env=ENV).stdout == "['a', 'b', 'c']\n"
    names = [(row["phase"], row["state"]) for row in table("phases")]
    assert [name for name, _ in names] == ["load", *["load", "step"] * 3, "load"]
    assert {state for _, state in names} == {"ended"}


def test_a_blocked_pipe_is_not_metadata():
    script = "mkfifo p; (for i in $(seq 60); do sleep 0.01; : >p; done) & "
    script += "for i in $(seq 60); do cat p; done"
    record("sh", "-c", script, env=IGNORING_LEAKS)
    [pipe] = [row for row in table("files") if (row["file"], row["module"]) == ("p", "POSIX")]
    assert pipe["time_ns"] > 2 * info()["time"]["io_ns"]
    assert info()["findings"] == []


def test_waiting_for_standard_input_is_no_io_and_its_bytes_have_no_rate():
    Path("in").write_text("line\n" * 1000)
    record("sh", "-c", "(sleep 0.3; seq 50000) | sed s/l/m/ in - >out", env=IGNORING_LEAKS)
    rows = {row["file"]: row for row in table("files") if row["module"] == "STDIO"}
    summary = info()
    others = sum(row["time_ns"] for row in table("files") if not row["file"].startswith("<"))
    assert rows["<STDIN>"]["time_ns"] > 0
    assert summary["time"]["io_ns"] == others
    rate = summary["storage"]["reading"]["bytes_per_second_in_calls"]
    reads = [op for op in table("ops") if (op["file"], op["operation"]) == ("in", "read")]
    assert rate == pytest.approx(5000 / sum(op["duration_ns"] for op in reads) * 1e9, rel=0.001)


def test_percentiles_leave_out_the_calls_that_a_buffer_served():
    Path("in").write_text("line\n" * 100_000)
    record("sh", "-c", "sed s/l/m/ in >out")
    writes = [op["duration_ns"] for op in table("ops") if op["operation"] == "write"]
    times = sorted(filter(None, writes))
    assert len(writes) > 100 * len(times)
    median = info()["storage"]["writing"]["latency_p50_ns"]
    assert median == pytest.approx(times[(len(times) - 1) // 2], rel=0.07)


def test_info_has_rates_and_percentiles_that_the_trace_bears_out():
    record(
        "dd", "if=/dev/zero", "of=out", "bs=4096", "count=20000", "status=none", *["bs=4096"] * 99
    )
    times = sorted(op["duration_ns"] for op in table("ops") if op["operation"] == "write")
    storage = info()["storage"]
    for percent in [50, 90, 99]:
        expected = times[percent * len(times) // 100 - 1]
        assert storage["writing"][f"latency_p{percent}_ns"] == pytest.approx(expected, rel=0.07)
    rate = storage["writing"]["bytes_per_second_in_calls"]
    assert rate == pytest.approx(4096 * 20000 / sum(times) * 1e9, rel=0.001)
    assert len(weft("info", "r.weft").stdout.splitlines()[0]) < 200


def test_a_rate_over_threads_says_so():
    script = "import threading\nfor n in 'ab': threading.Thread(target=open, args=(n, 'w')).start()"
    record(sys.executable, "-B", "-c", script, env=ENV)
    assert "added over threads" in weft("dump", "perf", "r.weft").stdout
    record("touch", "a")
    assert "added over threads" not in weft("dump", "perf", "r.weft").stdout


@needs_shared
def test_no_log_has_a_share_above_all_or_seconds_by_the_thousand():
    for log in sorted((SHARED / "darshan/logs").glob("*.darshan")):
        text = weft("info", log, status=None).stdout
        assert all(float(share) <= 100 for share in re.findall(r"([\d.]+)%", text)), log
        assert not re.search(r"\d{4} s\b", text), log
