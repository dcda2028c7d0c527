"""The counters' meanings, the options that choose what is kept, and the tables."""

import json
import os
import statistics
import sys
from pathlib import Path

import pytest
from capture_support import as_json, frames, info
from capture_support import record as record_xrt
from format_support import read_chunks, read_table, read_varint, varint, write_table
from storage_support import (
    HARD_CASES,
    IO_CASES,
    IO_LOAD,
    counters,
    moved,
    record,
    size,
    table,
    transfers,
)
from support import IGNORING_LEAKS, PROJECT, SHARED, needs_shared, run, weft

TALLIES = 34


@pytest.fixture(autouse=True)
def input_file(scratch_folder):
    Path("in").write_bytes(bytes(1000))


def untimed(found):
    return {
        name: value for name, value in found.items() if "_F_" not in name and "TIME" not in name
    }


def test_counters_have_darshans_meanings():
    record(IO_CASES, "follows_a_pattern")
    block = Path("in").stat().st_blksize
    expected = {
        "OPENS": 1,
        "READS": 7,
        "WRITES": 1,
        "BYTES_READ": 281,
        "BYTES_WRITTEN": 2000,
        "MAX_BYTE_READ": 309,
        "MAX_BYTE_WRITTEN": 6095,
        "CONSEC_READS": 2,
        "SEQ_READS": 5,
        "SEQ_WRITES": 1,
        "RW_SWITCHES": 2,
        "MEM_NOT_ALIGNED": 3,
        "MEM_ALIGNMENT": 8,
        "FILE_NOT_ALIGNED": 5 + (4096 % block != 0),
        "FILE_ALIGNMENT": block,
        "SIZE_READ_0_100": 6,
        "SIZE_READ_100_1K": 1,
        "SIZE_WRITE_1K_10K": 1,
        **{"STRIDE1_STRIDE": 30, "STRIDE1_COUNT": 2, "STRIDE2_STRIDE": 70, "STRIDE2_COUNT": 1},
        **{"ACCESS1_ACCESS": 50, "ACCESS1_COUNT": 3, "ACCESS2_ACCESS": 10, "ACCESS2_COUNT": 3},
        **{"ACCESS3_ACCESS": 2000, "ACCESS3_COUNT": 1, "ACCESS4_ACCESS": 101, "ACCESS4_COUNT": 1},
    }
    found = {name[6:]: value for name, value in untimed(counters("in")).items() if value}
    assert found == expected


def test_a_common_size_is_found_however_late_it_comes():
    record(IO_CASES, "follows_a_pattern", "many sizes")
    found = counters("in")
    assert (found["POSIX_ACCESS1_ACCESS"], found["POSIX_ACCESS1_COUNT"]) == (500, 1000)
    assert "lower bounds" in weft("dump", "counters", "r.weft").stderr


def test_times_are_those_of_the_trace():
    record(IO_LOAD, "random", 10000)
    reads = [op for op in table("ops") if op["operation"] == "read"]
    found, slowest = counters("data0"), max(reads, key=lambda op: op["duration_ns"])
    seconds = {
        "READ_TIME": sum(op["duration_ns"] for op in reads),
        "MAX_READ_TIME": slowest["duration_ns"],
        "READ_START_TIMESTAMP": reads[0]["start_ns"],
        "READ_END_TIMESTAMP": reads[-1]["start_ns"] + reads[-1]["duration_ns"],
    }
    for name, nanoseconds in seconds.items():
        assert found[f"POSIX_F_{name}"] == pytest.approx(nanoseconds / 1e9, abs=2e-6)
    assert found["POSIX_MAX_READ_TIME_SIZE"] == slowest["length"]


def test_times_keep_to_the_systems_clock():
    script = """import os, time
fd = os.open("in", os.O_RDONLY)
for length in range(2, 30):
    for _ in range(2000): os.pread(fd, 1, 0)
    before = time.monotonic_ns(); os.pread(fd, length, 0); print(before, time.monotonic_ns())"""
    lines = record(sys.executable, "-c", script).stdout.splitlines()
    marked = [op for op in table("ops") if op["file"] == "in" and (op["length"] or 0) > 1]
    brackets = [[int(word) for word in line.split()] for line in lines]
    # One shift must fit every operation between its two readings.
    lowest = max(a - op["start_ns"] for (a, _), op in zip(brackets, marked, strict=True))
    highest = min(b - op["start_ns"] for (_, b), op in zip(brackets, marked, strict=True))
    assert lowest < highest + 2000


def test_counters_only_gives_the_same_counters_and_says_what_it_left_out():
    record(IO_LOAD, "random", 30000, 2)
    traced = untimed(counters("data1"))
    record(IO_LOAD, "random", 30000, 2, options=["--counters-only"])
    assert untimed(counters("data1")) == traced
    assert table("ops") == []
    assert "--counters-only" in weft("dump", "ops", "r.weft").stderr


def test_a_budget_ends_the_trace_and_says_so():
    record(IO_LOAD, "random", 100000, options=["--budget", "100 KiB"])
    storage = info()["storage"]
    assert 100 << 10 <= Path("r.weft").stat().st_size < 160 << 10
    assert (storage["reads"], storage["traced_operations"]) == (100000, len(table("ops")))
    assert info()["gaps"] == [
        f"{100002 - storage['traced_operations']} of 100002 storage operations are counted but "
        "not traced: the recording had reached its budget"
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {"in", "sub/a.log", "sub/b.h5"}),
        (["--exclude", "*.log", "--exclude", "./in"], {"sub/b.h5"}),
        (["--exclude", "sub"], {"in"}),
        (["--exclude", "su"], {"in", "sub/a.log", "sub/b.h5"}),
        (["--exclude", "*", "--include", "sub/?.h5"], {"sub/b.h5"}),
        (["--include", "/etc/passwd", "--exclude", "sub/"], {"in", "/etc/passwd"}),
    ],
)
def test_patterns_choose_the_files(options, expected):
    Path("sub").mkdir()
    for name in ["sub/a.log", "sub/b.h5"]:
        Path(name).write_text("x")
    record("env", "-i", "cat", "in", "sub/a.log", "sub/b.h5", "/etc/passwd", options=options)
    assert set(moved()) == expected
    left_out = {"in": 1000, "sub/a.log": 1, "sub/b.h5": 1}.items() - {
        (f, size(f)) for f in expected
    }
    stated = [text for text in info()["left_out"] if text.startswith("files matching")]
    assert len(stated) == bool(left_out)
    for text in stated:
        assert f": {len(left_out)} open" in text
        assert text.endswith(f" {sum(count for _, count in left_out)} B read")


@pytest.mark.parametrize(
    ("options", "env"), [(["--budget", "lots"], {}), ([], {"WEFT_COUNTERS_ONLY": "perhaps"})]
)
def test_a_bad_option_is_refused_before_the_command_runs(options, env):
    assert " takes " in record("touch", "ran", options=options, env=env, status=2).stderr
    assert not Path("ran").exists()


def test_a_file_that_all_processes_use_is_reduced():
    record(IO_CASES, "child_inherits")
    rows = [row for row in table("counters") if row["file"] == "out"]
    found = {row["counter"]: row["value"] for row in rows}
    assert {row["rank"] for row in rows} == {-1}
    assert found["POSIX_F_VARIANCE_RANK_BYTES"] == statistics.pvariance([10, 1000])
    ends = {
        found[f"POSIX_{end}_RANK"]: found[f"POSIX_{end}_RANK_BYTES"]
        for end in ["FASTEST", "SLOWEST"]
    }
    assert ends == {0: 10, 1: 1000}
    (perf,) = table("perf")
    assert perf["total_bytes"] == 1010
    assert perf["agg_time_by_slowest"] == found["POSIX_F_SLOWEST_RANK_TIME"]


def test_the_variance_of_the_ranks_times():
    script = """import os, time
os.mkfifo("pipe")
child = os.fork()
pipe = os.open("pipe", os.O_RDWR)
os.read(pipe, 1) if child else time.sleep(0.2) or os.write(pipe, b"x")"""
    record(sys.executable, "-c", script, env=IGNORING_LEAKS)
    found = {row["counter"]: row["value"] for row in table("counters") if row["file"] == "pipe"}
    times = [found[f"POSIX_F_{end}_RANK_TIME"] for end in ["FASTEST", "SLOWEST"]]
    variance = pytest.approx(statistics.pvariance(times), abs=2e-6)
    assert 0.001 < found["POSIX_F_VARIANCE_RANK_TIME"] == variance


def test_a_file_that_some_processes_use_keeps_its_ranks_and_is_added_up_in_files():
    record("sh", "-c", "cat in; head -c 10 in; true")
    assert {row["rank"] for row in table("counters") if row["file"] == "in"} == {1, 2}
    (row,) = [row for row in table("files") if row["file"] == "in"]
    assert (row["processes"], row["bytes_read"]) == (2, 1010)
    assert "\ntotal_POSIX_BYTES_READ: 1010\n" in weft("dump", "totals", "r.weft").stdout
    assert [row["bytes_read"] for row in table("processes")] == [0, 1000, 10]


def test_heat_maps_put_each_processes_bytes_at_their_time():
    record("sh", "-c", "cat in; sleep 0.35; dd if=in of=out bs=100 count=3; true")
    heat = [row for row in table("counters") if row["file"] == "heatmap:POSIX"]
    assert {row["record_id"] for row in heat} == {16592106915301738621}
    for op in (op for op in table("ops") if op["operation"] == "read" and op["length"]):
        own = {row["counter"]: row["value"] for row in heat if row["rank"] == op["rank"]}
        edges = [op["start_ns"] // 10**8, (op["start_ns"] + op["duration_ns"]) // 10**8]
        assert (
            sum(own[f"HEATMAP_READ_BIN_{i}"] for i in range(edges[0], edges[1] + 1)) >= op["length"]
        )
    assert sum(row["value"] for row in heat if "READ" in row["counter"]) == 1300


def test_no_bin_of_a_heat_map_lies_past_the_jobs_end():
    """A rank's bins start with its own recorder, so the middle of its last may lie there."""

    def moved_on(fields, tail):
        if fields[:2] != [0, 0]:
            return fields, tail
        origin = read_varint(tail, 0)[0] + 55_000_000
        return fields, b"".join(map(varint, [origin, 0, 1, 1000, 0]))

    record("sh", "-c", "sleep 0.055; read -r line <in || true")
    chunks = list(read_chunks(Path("r.weft").read_bytes()))
    for chunk in (chunk for chunk in chunks if chunk.kind == TALLIES):
        chunk.content = write_table([moved_on(list(f), t) for f, t in read_table(chunk.content)])
    Path("r.weft").write_bytes(b"".join(chunk.encode() for chunk in chunks))
    bins = [row["value"] for row in table("counters") if "HEATMAP_READ" in row["counter"]]
    end = max(row["start_ns"] + row["duration_ns"] for row in table("processes"))
    assert sum(bins) == 1000 and len(bins) == end // 10**8 + 1


def test_record_ids_are_darshans():
    record("/bin/echo")
    assert {row["record_id"] for row in table("counters") if row["file"] == "<STDOUT>"} == {
        15920181672442173319
    }


@needs_shared
def test_counters_have_darshans_names_and_order():
    expected = SHARED / "darshan/expected/mpi-io-test-x86_64-3.5.0.counters.zst"

    def names(text):
        rows = [line.split("\t") for line in text.splitlines()]
        return list(dict.fromkeys(row[3] for row in rows if row[0] in ("POSIX", "STDIO")))

    record("sh", "-c", "cat in; sha256sum in")
    assert names(weft("dump", "counters", "r.weft").stdout) == names(
        run("zstdcat", expected).stdout
    )


def test_a_long_trace_is_grouped_as_darshan_prints_one():
    record(IO_LOAD, "bytes", 300000, 2)
    groups = weft("dump", "ops", "r.weft").stdout.split("# DXT, file_id")[1:]
    assert len(groups) == 2
    for group in groups:
        assert "write_count: 0, read_count: 300000" in group
        rows = [line.split()[:6] for line in group.splitlines() if "X_POSIX" in line]
        assert rows == [["X_POSIX", "0", "read", str(i), str(i), "1"] for i in range(300000)]
    failure = weft("dump", "ops", "r.weft", env={"TMPDIR": "nowhere"}, status=2)
    assert "cannot make a temporary file in nowhere" in failure.stderr


def test_files_by_folder_sorted_and_limited():
    record("sh", "-c", "mkdir a b; cp in a/1; cp in a/2; cat in in in > b/3")
    rows = table("files", "--by", "folder", "--sort", "bytes_written", "--limit", "2")
    found = [(Path(row["folder"]).name, row["files"], row["bytes_written"]) for row in rows]
    assert found == [("b", 1, 3000), ("a", 2, 2000)]
    times = [row["time_ns"] for row in table("files")]
    assert times == sorted(times, reverse=True)
    assert times[0] == info()["storage"]["busiest_files"][0]["time_ns"]
    assert (
        "--sort takes module, " in weft("dump", "files", "r.weft", "--sort", "x", status=2).stderr
    )


@pytest.mark.parametrize("name", ["counters", "totals", "perf", "ops", "files", "processes"])
def test_json_and_csv_agree(name):
    record(IO_CASES, "makes_every_call")

    def plain(rows):
        return [[str(v).removeprefix(f"{Path.cwd()}/") for v in row.values()] for row in rows]

    assert plain(as_json("dump", name, "r.weft")) == plain(table(name)) != []


def test_names_stay_text():
    name = os.fsdecode(b'a\tb\n"c",\xff\x1b[2J')
    Path(name).write_text("x")
    record("cat", name)
    assert 'a\tb\n"c",\\xff\x1b[2J' in moved()
    for command in [["info"], ["dump", "counters"], ["dump", "ops"], ["dump", "files"]]:
        assert 'a\\x09b\\x0a"c",\\xff\\x1b[2J' in weft(*command, "r.weft").stdout


@pytest.mark.parametrize(
    ("script", "largest"), [("time.sleep(1)", "waiting_ns"), ("sum(range(10**7))", "cpu_ns")]
)
def test_info_says_where_the_time_went(script, largest):
    record(sys.executable, "-c", f"import time; {script}")
    times = info()["time"]
    assert times[largest] > times["io_ns"]
    assert times["waiting_ns"] > 0.5e9 if largest == "waiting_ns" else times["cpu_ns"] > 0.05e9


def test_counters_that_a_cut_took_are_made_again_from_the_trace():
    record(IO_LOAD, "random", 10000)
    whole, data = counters("data0"), Path("r.weft").read_bytes()
    cut = next(chunk.offset for chunk in read_chunks(data) if chunk.kind == TALLIES)
    Path("r.weft").write_bytes(data[:cut])
    assert counters("data0", status=1) == whole | {"POSIX_MEM_NOT_ALIGNED": 0}
    assert "made again from its trace" in info(status=1)["gaps"][0]


def test_phases_from_c():
    assert run(HARD_CASES, "marks_phases").stderr == ""
    record(HARD_CASES, "marks_phases")
    rows = table("phases")
    assert [(r["phase"], r["depth"], r["calls"], r["bytes_written"], r["state"]) for r in rows] == [
        ("epoch 1", 0, 3, 210, "ended"),
        ("checkpoint", 1, 2, 200, "ended"),
        ("never ended", 0, 1, 3000, "unfinished"),
    ]
    (sync,) = [op for op in table("ops") if op["operation"] == "fsync"]
    assert rows[1]["start_ns"] < sync["start_ns"] < rows[1]["start_ns"] + rows[1]["duration_ns"]
    assert rows[0]["duration_ns"] > rows[1]["duration_ns"] > 5_000_000


def test_phases_from_python():
    script = """import weft_mark
for epoch in range(2):
    with weft_mark.phase(f"époque {epoch}"):
        open("in", "rb").read()
print(weft_mark.is_recording())"""
    command, env = [sys.executable, "-B", "-c", script], {"PYTHONPATH": PROJECT / "python"}
    assert run(*command, env=env).stdout == "False\n"
    assert record(*command, env=env).stdout == "True\n"
    phases = json.loads(weft("dump", "phases", "r.weft", "--format", "json").stdout)
    assert [(p["phase"], p["bytes_read"]) for p in phases] == [
        ("époque 0", 1000),
        ("époque 1", 1000),
    ]


def test_storage_and_frames_share_a_clock():
    record_xrt("each_read")
    # The device writes a line of its log as it runs each frame.
    writes = [
        op for op in table("ops") if op["file"] == "recorded.log" and op["operation"] == "write"
    ]
    assert len(transfers("recorded.log")) == len(frames())
    for frame, write in zip(frames(), writes, strict=True):
        assert frame["start_ns"] < write["start_ns"] < frame["start_ns"] + frame["duration_ns"]
