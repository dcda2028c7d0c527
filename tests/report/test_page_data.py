"""What `weft report` puts in a page."""

import stat
from pathlib import Path

import pytest
from capture_support import info
from darshan_support import write_job
from report_support import report
from storage_support import IO_LOAD, record, table
from support import SHARED, needs_shared, sampled, weft

READ = 2


def marks(data, kind):
    """Each as its start, duration, bytes and count."""
    for track in data["timeline"]["tracks"]:
        start = 0
        for step, duration, its_kind, _, _, size, _, _, *merged in track["marks"]:
            start += step
            if its_kind == kind:
                yield start, duration, size, merged[0] if merged else 1


@needs_shared
def test_every_log_gives_a_page_with_the_numbers_of_info():
    logs = sorted((SHARED / "darshan/logs").glob("*.darshan"))
    for log in sampled(logs):
        assert report(log)["info"] == info(log), log
        assert Path("r.html").stat().st_size < 3e6
    assert len(report(logs[0].parent)["jobs"]) == len(logs) > 90


def test_a_long_run_is_merged_and_a_window_is_whole():
    count = 400_000
    record(IO_LOAD, "bytes", count)
    data = report("r.weft")
    merged = list(marks(data, READ))
    assert len(merged) < count and data["timeline"]["marks"] < data["timeline"]["intervals"]
    assert sum(mark[2] for mark in merged) == count
    [file] = [row for row in data["files"]["rows"] if row["file"].endswith("data0")]
    assert len(file["plot"]["points"]) < file["plot"]["traced"] == count

    start, end = (merged[len(merged) * n // 100][0] for n in (50, 51))
    part = list(marks(report("r.weft", "--time", f"{start}ns-{end}ns"), READ))
    assert len(part) > 100
    assert all(n == 1 and start <= at + length and at <= end for at, length, _, n in part)


def test_many_ranks_share_rows():
    ranks = 3000
    write_job("j.darshan", [("POSIX", "/f", r, {"READS": r}) for r in range(ranks)], ranks=ranks)
    [row] = report("j.darshan")["files"]["rows"]
    assert (row["processes"], row["reads"]) == (ranks, ranks * (ranks - 1) // 2)


def test_a_file_that_is_made_again_is_added_up():
    record("sh", "-c", "for n in 1 2 3; do echo four >f; rm f; done")
    rows = [row for row in report("r.weft")["files"]["rows"] if row["file"].endswith("/f")]
    assert sum(row["bytes_written"] for row in rows) == 15
    assert len(rows) == len([row for row in table("files") if row["file"] == "f"])


def test_the_page_is_private_and_never_replaces_its_input():
    record("true")
    report("r.weft")
    assert stat.S_IMODE(Path("r.html").stat().st_mode) == 0o600
    before = Path("r.weft").read_bytes()
    weft("report", "r.weft", "-o", "r.weft", status=2)
    assert Path("r.weft").read_bytes() == before


@pytest.mark.parametrize("window", ["2-1", "soon", "1", "1-x"])
def test_a_bad_window_is_refused(window):
    record("true")
    assert "--time" in weft("report", "r.weft", "-o", "r.html", "--time", window, status=2).stderr
    assert not Path("r.html").exists()
