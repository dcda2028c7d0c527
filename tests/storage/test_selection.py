"""The reading commands' filters. What they should leave is worked out from the whole trace."""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import pytest
from darshan_support import write_job
from job_support import Mpi
from storage_support import moved, record, table
from support import IGNORING_LEAKS, PROJECT, SHARED, TESTS, WEFT, needs_shared, run, scaled, weft

PROGRAM = """
import os, weft_mark
def write(name, count, size):
    fd = os.open(name, os.O_WRONLY | os.O_CREAT)
    for _ in range(count):
        os.write(fd, bytes(size))
    os.close(fd)
os.mkdir("in")
with weft_mark.phase("set up"):
    write("in/a.H5", 9000, 3)
for epoch in range(2):
    with weft_mark.phase(f"epoch {epoch}"):
        write("log.txt.1", 5, 10 + epoch)
        if os.fork() == 0:
            write("in/worker.bin", 7, 100 + epoch)
            os._exit(0)
        os.wait()
write("partial", 2, 1000)
os.rename("partial", "model.ckpt")
"""
WRITTEN = {"in/a.H5": 27000, "log.txt.1": 105, "in/worker.bin": 1407, "partial": 2000}
TRACED_LOG = "treddy_mpi-io-test_id4373053_*.darshan"


@pytest.fixture
def trained():
    env = IGNORING_LEAKS | {"PYTHONPATH": PROJECT / "python"}
    record(sys.executable, "-B", "-c", PROGRAM, env=env)


def written(*options, **more):
    rows = table("files", *options, **more)
    return {row["file"]: row["bytes_written"] for row in rows if row["bytes_written"]}


def only(*names):
    return {name: WRITTEN[name] for name in names}


def sums_of_ops(ops):
    sums = Counter()
    for op in ops:
        if op["operation"] in ("read", "write") and not op["error"]:
            sums[op["module"], op["file"], op["operation"]] += op["length"]
    return +sums


def sums_of_files(rows):
    ways = {"read": "bytes_read", "write": "bytes_written"}
    return +Counter({(r["module"], r["file"], way): r[ways[way]] for r in rows for way in ways})


def within(op, start, end):
    return start <= op["start_ns"] + max(op["duration_ns"] - 1, 0) < end


def test_paths_are_chosen_by_any_of_their_names(trained):
    assert written("--include", "*.H5") == only("in/a.H5")
    assert written("--include", "./in") == only("in/a.H5", "in/worker.bin")
    assert written("--include", "in", "--exclude", "*.bin") == only("in/a.H5")
    assert written("--exclude", "*", "--include", "log.*", "--include", "*.bin") == only(
        "log.txt.1", "in/worker.bin"
    )
    assert written("--include", "*.ckpt") == only("partial")
    assert written("--exclude", "in:log*") == only("partial")


def test_a_phase_has_its_workers_calls(trained):
    assert written("--phase", "epoch 1") == {"log.txt.1": 55, "in/worker.bin": 707}
    assert written("--phase", "epoch *") == only("log.txt.1", "in/worker.bin")
    assert written("--phase", "set up,epoch 0", "--rank", "1-") == {"in/worker.bin": 700}
    phases = table("phases", "--phase", "epoch*", "--include", "*.bin")
    assert [(row["phase"], row["bytes_written"]) for row in phases] == [
        ("epoch 0", 700),
        ("epoch 1", 707),
    ]
    assert "has no such phase" in weft("info", "r.weft", "--phase", "lunch").stdout


def test_any_span_has_the_calls_that_ended_in_it(trained):
    ops = table("ops")
    ends = [op["start_ns"] + op["duration_ns"] for op in ops if op["file"] in WRITTEN]
    choices = random.Random(1)
    for _ in range(scaled(6)):
        start, end = sorted(choices.sample(ends, 2))
        span = ["--time", f"{start}ns-{end + 1}ns"]
        expected = [op for op in ops if within(op, start, end + 1)]
        assert table("ops", *span) == expected
        assert sums_of_files(table("files", *span)) == sums_of_ops(expected)
        sites = table("sites", *span)
        assert sum(row["bytes_written"] for row in sites) == sum(written(*span).values())


def test_what_a_part_of_the_run_cannot_tell_is_unknown(trained):
    values = {r["counter"]: r["value"] for r in table("counters", "--phase", "set up")}
    assert (values["POSIX_CONSEC_WRITES"], values["POSIX_MEM_NOT_ALIGNED"]) == (8999, -1)
    assert {row["waiting_ns"] for row in table("processes", "--include", "in")} == {None}
    assert [row["rank"] for row in table("processes", "--rank", "0,2")] == [0, 2]


def test_every_reading_command_takes_them(trained):
    chosen = ["--include", "./in", "--module", "posix", "--rank", "0", "--phase", "set up"]
    summary = json.loads(weft("info", "r.weft", *chosen, "--format", "json").stdout)
    assert any("--rank 0" in text for text in summary["left_out"])
    assert summary["storage"]["bytes_written"] == 27000
    weft("check", "r.weft", *chosen, "--time", "0-")
    weft("report", "r.weft", *chosen, "-o", "r.html")
    for name in "part.weft", "part.darshan":
        weft("convert", "r.weft", *chosen, "-o", name)
        weft("check", name)
        assert moved(path=name) == {"in/a.H5": (0, 27000)}
    assert {row["file"] for row in table("files", path="part.weft")} == {"in/a.H5"}
    weft("diff", "r.weft", "part.weft", status=1)
    weft("diff", "r.weft", "part.weft", "--include", "*.H5", "--phase", "set up")


def test_files_add_up_by_mount_extension_user_and_program():
    record("sh", "-c", "dd if=/dev/zero of=a.H5.07 bs=9 count=1 status=none; cp a.H5.07 .b")

    def by(what):
        rows = table("files", "--by", what, "--include", "a.H5*:.b")
        return {row[what]: (row["files"], row["bytes_written"]) for row in rows}

    assert by("extension") == {".h5": (1, 9), None: (1, 9)}
    assert by("program") == {"dd": (1, 9), "cp": (2, 9)}
    assert by("user") == {Path(".b").stat().st_uid: (2, 18)}
    mount = next(folder for folder in [Path.cwd(), *Path.cwd().parents] if folder.is_mount())
    assert by("mount") == {str(mount): (2, 18)}


def test_a_set_of_logs_adds_up_by_them_too():
    Path("logs").mkdir()
    for name, command in ("a", "/bin/ior -w"), ("b", "ior"), ("c", "./other"):
        records = [("POSIX", file, 0, {"BYTES_READ": 5}) for file in ("/scratch/x.nc", f"/{name}")]
        write_job(f"logs/{name}.darshan", records, command=command)
    rows = table("programs", path="logs") + table("mounts", path="logs")
    assert {
        row.get("program", row.get("fs_type")): (row["jobs"], row["files"], row["bytes_read"])
        for row in rows
    } == {"ior": (2, 3, 20), "other": (1, 2, 10), "lustre": (3, 1, 15), "ext4": (3, 3, 15)}


def test_ranks_get_their_own_parts_of_a_shared_file():
    Path("rank.c").write_text(
        "#include <fcntl.h>\n#include <mpi.h>\n#include <unistd.h>\n"
        "int main() { int rank; MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
        'pwrite(open("shared", O_WRONLY | O_CREAT, 0600), "1234", rank + 1, 9 * rank);\n'
        'pwrite(open("other", O_WRONLY | O_CREAT, 0600), "0123456789", 10, 10 * rank);\n'
        "return MPI_Finalize(); }"
    )
    run("mpicc.mpich", "rank.c", "-o", "rank")
    mpi = Mpi("mpich")
    mpi.start(3, WEFT, "record", "-o", "r.weft", "--", "./rank")
    assert {row["rank"] for row in table("counters", "--include", "shared")} == {-1}
    assert written("--rank", "1-2", "--include", ".") == {"shared": 5, "other": 20}
    processes = table("processes", "--include", "./shared")
    assert [row["bytes_written"] for row in processes] == [1, 2, 3]

    mpi.start(3, WEFT, "record", "-o", "c.weft", "--counters-only", "--", "./rank")
    result = weft("dump", "files", "c.weft", "--rank", "1", "--include", "./shared")
    assert "shared" not in result.stdout
    assert "6 B written, may lie partly in the selection" in result.stderr


@pytest.mark.parametrize(
    ("ranks", "count"), [("2-5,0-3,1", 6), ("7,3", 2), ("1999999990-,0", 11), ("2000000000-", 0)]
)
def test_each_chosen_rank_counts_once_however_many_the_job_has(ranks, count):
    write_job("l.darshan", [("POSIX", "/f", 0, {"WRITES": 1})], ranks=2_000_000_000)
    info = json.loads(weft("info", "l.darshan", "--rank", ranks, "--format", "json").stdout)
    assert (info["time"]["whole_ns"] or 0) == count * 8_750_000_000


def test_a_log_without_a_trace_keeps_whole_records_and_sizes_the_rest():
    def between(start, end):
        times = {"F_WRITE_START_TIMESTAMP": start, "F_WRITE_END_TIMESTAMP": end}
        return {"WRITES": 1, "BYTES_WRITTEN": 100 * start} | times

    spans = {"/before": (1, 2), "/within": (4, 5), "/across": (5, 8)}
    write_job("l.darshan", [("POSIX", name, 0, between(*span)) for name, span in spans.items()])
    assert written("--time", "3-6", path="l.darshan") == {"/within": 400}
    assert "1 record of POSIX, with 0 B read and 500 B written" in (
        weft("info", "l.darshan", "--time", "3-6").stdout
    )


@needs_shared
@pytest.mark.parametrize("options", [["--rank", "1,3"], ["--time", "4s-11s"]], ids=" ".join)
def test_a_log_is_divided_by_its_trace(options):
    [path] = (SHARED / "darshan").rglob(TRACED_LOG)
    expected = [
        op
        for op in table("ops", path=path)
        if (op["rank"] in (1, 3) if "--rank" in options else within(op, 4e9, 11e9))
    ]
    assert 0 < len(expected) < len(table("ops", path=path))
    assert table("ops", *options, path=path) == expected
    traced = ["--module", "POSIX,mpiio"]
    rows = table("files", *options, *traced, path=path)
    assert sums_of_files(rows) == sums_of_ops(expected)
    assert sum(row["reads"] + row["writes"] for row in rows) == len(expected)
    weft("convert", path, *options, "-o", "part.darshan")
    assert table("ops", path="part.darshan") == expected


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("files --rank x", '--rank takes ranks such as 0, 4-7 or 0,8-, not "x"'),
        ("files --rank -1", "--rank takes ranks"),
        ("files --time 2-1", "--time takes a span"),
        ("files --module posics", 'there is no module "posics"; --module takes POSIX, MPI-IO'),
        ("files --include=", "--include has an empty value"),
        ("files --by colour", "--by takes file, inode"),
        ("frames --rank 0", "--rank chooses storage calls, and is not for the table of frames"),
    ],
)
def test_mistakes_are_named(words, cause):
    path = TESTS / "store/recordings/format-2.weft"
    assert cause in weft("dump", *words.split(), path, status=2).stderr


def test_a_module_that_the_recording_declares_can_be_chosen():
    rows = table("files", "--module", "tape", path=TESTS / "store/recordings/format-2.weft")
    assert [(row["module"], row["bytes_written"]) for row in rows] == [("TAPE", 7000)]
