"""Converting to and from Darshan logs: exports, merges, anonymizing, and the real logs."""

import os
import shutil
import socket
import stat
import statistics
import sys
import zlib
from pathlib import Path

import pytest
from capture_support import info
from darshan_support import numbered, posix_record, rows, write_log
from format_support import read_chunks
from storage_support import HARD_CASES, IO_CASES, IO_LOAD, counters, record, table
from support import SHARED, WEFT, needs_debian, needs_shared, run, sampled, weft

LOGS = SHARED / "darshan/logs"


def facts(name, path):
    """All that scripts rely on, but for the format's version."""
    lines = weft("dump", name, path).stdout.splitlines()
    return [line for line in lines if not line.startswith("# darshan log version")]


def test_a_recording_is_exported_with_its_counters_heat_maps_and_trace():
    Path("in").write_bytes(bytes(1000))
    record(
        "sh",
        "-c",
        f"{IO_CASES} child_inherits; {IO_CASES} fails; sha256sum in; {HARD_CASES} marks_phases",
    )
    lacks = weft("convert", "r.weft", "--to", "darshan", "-o", "out", "--force").stderr
    for loss in ["the trace of STDIO", "the calls that failed", "the marked phases", "flags"]:
        assert loss in lacks
    assert rows("counters", "out") == rows("counters", "r.weft")
    assert any(row.startswith("HEATMAP") for row in rows("counters", "out"))
    traced = [row.split()[:8] for row in rows("ops", "r.weft") if "X_POSIX" in row]
    assert [row.split()[:8] for row in rows("ops", "out")] == traced
    assert Path("out").read_bytes()[:4] == b"3.41"
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o600


def test_an_export_carries_the_gaps():
    record(IO_LOAD, "random", 50000, options=["--budget", "50K"])
    weft("convert", "r.weft", "-o", "out.darshan")
    gaps = " ".join(info("out.darshan")["gaps"])
    assert "reached its budget" in gaps
    assert "DXT_POSIX data is incomplete" in gaps


def test_a_long_command_is_cut_and_named():
    record("true", *["word"] * 2000)
    assert "the command past its first" in weft("convert", "r.weft", "-o", "x.darshan").stderr
    assert info("x.darshan")["jobs"][0]["command"][0].startswith("true word word")


def test_an_unknown_module_is_skipped_and_kept():
    content = [b"something that only a later Darshan knows"]
    write_log("log", {"POSIX": (4, [posix_record(1, 0)]), 40: (3, [content])}, [(1, "/a")])
    assert "cannot read the module number 40 in version 3" in weft("dump", "counters", "log").stderr
    weft("convert", "log", "-o", "log.weft")
    weft("convert", "log.weft", "-o", "again.darshan")
    data = Path("again.darshan").read_bytes()
    offset = int.from_bytes(data[48 + 16 * 40 :][:8], "little")
    assert (zlib.decompress(data[offset:]), data[1072 + 4 * 40]) == (content[0], 3)
    anonymized = weft("convert", "log", "--anonymize", "-o", "hidden.darshan")
    assert "lacks the module number 40" in anonymized.stderr


def test_merging_adds_up_shared_files_and_puts_ranks_and_times_in_turn():
    amounts = [10, 200, 3000]
    for i, amount in enumerate(amounts):
        records = [posix_record(1, 0, amount, 1.0 + i), posix_record(10 + i, 0, 5)]
        heat = [99, 0, 0.1, 2, 0, 0, amount, 0, 0, 0]
        group = [1, 0, 0, b"n".ljust(64, b"\0"), 1, 0, 0, amount, 1.0, 1.5]
        modules = {"POSIX": (4, records), "HEATMAP": (1, [heat]), "DXT_POSIX": (1, [group])}
        names = [(1, "/shared"), (10 + i, f"/own{i}"), (99, "heatmap:POSIX")]
        write_log(f"{i}.darshan", modules, names, ranks=1, start=1_700_000_000 + 2 * i)
    weft("convert", "0.darshan", "1.darshan", "2.darshan", "--to", "darshan", "-o", "all")
    shared = counters("/shared", path="all")
    assert (shared["POSIX_BYTES_WRITTEN"], shared["POSIX_OPENS"]) == (3210, 3)
    assert (shared["POSIX_SLOWEST_RANK"], shared["POSIX_FASTEST_RANK_BYTES"]) == (2, 10)
    assert shared["POSIX_F_VARIANCE_RANK_BYTES"] == pytest.approx(statistics.pvariance(amounts))
    found = table("counters", path="all")
    assert {(r["file"], r["rank"]) for r in found if r["module"] == "POSIX"} == {
        ("/shared", -1), ("/own0", 0), ("/own1", 1), ("/own2", 2)
    }  # fmt: skip
    assert counters("/own2", path="all")["POSIX_F_WRITE_START_TIMESTAMP"] == 5
    assert [
        (r["rank"], r["counter"]) for r in found if "_BIN_" in r["counter"] and r["value"] >= 10
    ] == [(i, f"HEATMAP_WRITE_BIN_{20 * i}") for i in range(3)]
    assert [(op["rank"], op["start_ns"] / 1e9) for op in table("ops", path="all")] == [
        (0, 1),
        (1, 3),
        (2, 5),
    ]


def test_recordings_and_logs_join_in_one_recording_and_stay_jobs_of_their_own():
    write_log("a.darshan", {"POSIX": (4, [posix_record(1, 0, 7)])}, [(1, "/a")])
    record(IO_CASES, "child_inherits")
    Path("r.weft").rename("first.weft")
    record(IO_CASES, "child_inherits")
    weft("convert", "first.weft", "r.weft", "a.darshan", "-o", "all.weft")
    jobs = table("jobs", path="all.weft")
    assert [(job["processes"], job["bytes_written"]) for job in jobs] == [
        (2, 1010),
        (2, 1010),
        (2, 7),
    ]
    assert table("files", "--sort", "bytes_written", path="all.weft")[0]["jobs"] == 2
    weft("check", "all.weft")


def plain_bytes(path):
    data = Path(path).read_bytes()
    if path.endswith(".weft"):
        return b"".join(chunk.content for chunk in read_chunks(data))
    data, plain = data[1328:], b""
    while data:
        stream = zlib.decompressobj()
        plain, data = plain + stream.decompress(data), stream.unused_data
    return plain


@needs_debian
def test_anonymizing_hides_the_same_names_in_both_formats():
    Path("confidential").mkdir()
    Path("static.c").write_text("int main(void) { return 0; }")
    run("gcc", "-static", "-o", "confidential/static", "static.c")
    script = f"cd confidential; ./static; {IO_CASES} makes_every_call; echo x > other"
    record("sh", "-c", script, options=["--exclude", "confidential/x"])
    old_ids = {row["record_id"] for row in table("counters") if row["file"].startswith("conf")}
    for path in ["a.weft", "a.darshan"]:
        weft("convert", "r.weft", "--anonymize", "--key", "k", "-o", path)
        weft("check", path)
        assert b"confidential" not in plain_bytes(path)
        assert b"io_cases" not in plain_bytes(path)
        shown = weft("dump", "counters", path).stdout + weft("dump", "ops", path).stdout
        assert not any(str(record_id) in shown for record_id in old_ids)
        assert f"hostname: {socket.gethostname()}\n" not in shown
        assert f"# uid: {os.getuid()}\n" not in shown
        assert "details were removed" in info(path)["gaps"][0]
        (folder,) = [
            row for row in table("files", "--by", "folder", path=path) if row["bytes_written"]
        ]
        assert folder["bytes_written"] == 35
    assert rows("counters", "a.weft") == rows("counters", "a.darshan")
    found = table("counters", path="a.weft")
    (source,) = {row["value"] for row in found if row["counter"] == "POSIX_RENAMED_FROM"} - {0}
    assert source in {row["record_id"] for row in found}
    assert [row["fs_type"] for row in found] == [row["fs_type"] for row in table("counters")]
    weft("convert", "r.weft", "--anonymize", "--key", "secret", "-o", "b.weft")
    assert not set(rows("counters", "b.weft")[:86]) & set(rows("counters", "a.weft"))


def test_anonymizing_a_log_keeps_the_links_between_its_records():
    modules = {"H5F": (3, [[5, 0, *numbered(3, 5)]]), "H5D": (2, [[6, 0, 5, *numbered(94, 17)]])}
    write_log("log", modules, [(5, "/scratch/secret.h5"), (6, "/scratch/secret.h5:/data")])
    weft("convert", "log", "--anonymize", "-o", "a.weft")
    weft("convert", "a.weft", "-o", "a.darshan")
    found = table("counters", path="a.darshan")
    assert found[-1]["value"] == found[0]["record_id"] != 5
    assert {row["fs_type"] for row in found} == {"lustre"}
    assert b"secret" not in plain_bytes("a.darshan")


def test_a_conversion_that_cannot_be_done_leaves_the_output_alone():
    write_log("log", {}, [])
    Path("out.darshan").write_text("earlier")
    assert "missing --to" in weft("convert", "log", "-o", "out", status=2).stderr
    assert "being read" in weft("convert", "log", "--to", "weft", "-o", "log", status=2).stderr
    assert (
        "nowhere"
        in weft(
            "convert", "log", "-o", "out.darshan", "--force", env={"TMPDIR": "nowhere"}, status=2
        ).stderr
    )
    assert (sorted(os.listdir()), Path("out.darshan").read_text()) == (
        ["log", "out.darshan"],
        "earlier",
    )


@needs_shared
def test_the_real_logs_print_as_darshans_parsers_print_them():
    report = run(
        sys.executable, SHARED / "darshan/compare.py", WEFT, status=None, timeout=600
    ).stdout
    *failures, summary = report.splitlines()
    # Darshan's parser loses a long name that follows an empty one of the same id.
    assert [line.split(":")[0] for line in failures] in ([], ["made-daos-mdtest2.darshan counters"])
    assert int(summary.split()[0]) >= 375
    expected = run("zstdcat", SHARED / "darshan/expected/made-daos-mdtest2.counters.zst").stdout
    theirs = [line.split("\t") for line in expected.splitlines() if not line.startswith("#")]
    ours = [row.split("\t") for row in rows("counters", LOGS / "made-daos-mdtest2.darshan")]
    for their, our in zip(theirs, ours, strict=True):
        assert their == our or (their[5], their[:5], our[5][:4]) == ("*", our[:5], "/md/")


@needs_shared
def test_values_that_darshan_prints_wrongly_are_printed_as_stored():
    sample = "\n".join(rows("counters", LOGS / "sample.darshan"))
    assert "POSIX_F_VARIANCE_RANK_TIME\t95.434243" in sample
    assert "POSIX_F_VARIANCE_RANK_BYTES\t701.663086" in sample
    swapped = "\n".join(rows("counters", LOGS / "mpi-io-test-ppc64-3.0.0.darshan"))
    assert "POSIX_F_META_TIME\t0.313571" in swapped


@needs_shared
def test_every_real_log_keeps_its_rows_through_a_recording_and_back():
    for log in sampled(sorted(LOGS.glob("*.darshan"))):
        weft("convert", log, "-o", "log.weft")
        assert "lacks" not in weft("convert", "log.weft", "-o", "back.darshan").stderr
        for name in ["counters", "ops"]:
            assert facts(name, "back.darshan") == facts(name, log), log


@pytest.mark.skipif(not shutil.which("darshan-parser"), reason="Darshan's tools are not on PATH")
def test_darshans_own_parser_reads_an_export():
    record(IO_CASES, "child_inherits")
    weft("convert", "r.weft", "-o", "out.darshan")
    theirs = run("darshan-parser", "out.darshan").stdout.splitlines()
    assert [line for line in theirs if line and line[0] != "#"] == rows("counters", "r.weft")
