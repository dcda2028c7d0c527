"""Locks, the calls that Darshan has no counter for, and what files really are."""

import fcntl
import os
import sys
import tempfile
from pathlib import Path

import pytest
from capture_support import findings, info
from storage_support import SIDEWAYS_CASES, counters, ops, record, table
from support import IGNORING_LEAKS, needs_debian, run, weft


def by_file(*options):
    return {row["file"]: row for row in table("files", *options)}


@pytest.mark.parametrize("way", ["flock", "lockf", "fcntl", "ofd"])
def test_the_wait_for_a_lock_is_found(way):
    record(SIDEWAYS_CASES, "waits_for_a_lock", way)
    holder, waiter = (op for op in ops("lock") if op["operation"] == "lock")
    assert (waiter["detail"], waiter["rank"], holder["rank"]) == ("exclusive", 0, 1)
    assert (waiter["offset"], waiter["length"]) == ((0, 0) if "lock" in way else (100, 50))
    assert waiter["start_ns"] + waiter["duration_ns"] >= holder["start_ns"] + 300e6
    assert by_file()["lock"]["lock_wait_ns"] >= waiter["duration_ns"] > 50e6
    assert "/lock" in findings()["lock-wait"]
    assert counters("lock")["POSIX_F_META_TIME"] < waiter["duration_ns"] / 1e9


def test_a_wait_that_gives_up_is_found():
    with Path("lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        record("flock", "-w", "0.3", "lock", "true", status=1)
    assert "in vain" in findings()["lock-wait"]


def test_calls_that_darshan_lacks_are_traced_and_leave_its_counters_alone():
    Path("in").write_bytes(bytes(1000))
    record(SIDEWAYS_CASES, "asks_and_changes")
    found = [op for op in ops("in") if op["operation"] != "open"]
    assert [(op["function"], op["operation"]) for op in found] == [
        *((name, "inquire") for name in ["access", "readlink", "statvfs", "listxattr"]),
        *((name, "change") for name in ["chmod", "fchown", "utime", "setxattr"]),
        *((name, "advise") for name in ["posix_fadvise", "readahead"]),
        *((name, "sync") for name in ["sync_file_range", "syncfs"]),
    ]
    assert [(op["offset"], op["length"]) for op in found[8:11]] == [(10, 20), (30, 40), (50, 60)]
    assert found[1]["error"] == "EINVAL"
    assert [counters("in")[f"POSIX_{name}"] for name in ("STATS", "FSYNCS", "FDSYNCS")] == [0] * 3


@pytest.mark.parametrize("way", ["nftw", "fts", "glob"])
def test_a_walk_within_libc_is_seen(way):
    files = {f"tree/{folder}/{name}" for folder in "ab" for name in "xyz"}
    for file in map(Path, files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert record(SIDEWAYS_CASES, "walks", way).stdout == run(SIDEWAYS_CASES, "walks", way).stdout
    seen = {(op["file"], op["operation"]) for op in table("ops")}
    assert {file for file, kind in seen if kind == "list"} == {"tree", "tree/a", "tree/b"}
    assert {file for file, kind in seen if kind == "stat"} >= files


def test_the_names_of_one_file_are_joined():
    Path("real").write_bytes(bytes(1000))
    Path("other").write_bytes(bytes(7))
    Path("soft").symlink_to("real")
    os.link("real", "hard")
    record("sum", "real", "soft", "hard", "other")
    rows = [row for row in table("files", "--by", "inode") if row["bytes_read"]]
    assert sorted((row["names"], row["bytes_read"]) for row in rows) == [(1, 7), (3, 3000)]


def test_a_file_that_takes_a_removed_ones_inode_is_another():
    record("sh", "-c", "echo a > first; rm first; sleep 0.02; echo bc > second")
    assert {row["names"] for row in table("files", "--by", "inode")} == {1}


def test_a_temporary_name_that_is_used_twice_joins_neither_file():
    record("sh", "-c", "for name in a b; do echo x > draft; mv draft $name; done; sum a b")
    assert {row["names"] for row in table("files", "--by", "inode")} == {1}


def test_a_file_behind_a_link_is_on_its_real_file_system():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        Path("link").symlink_to(folder)
        record("sh", "-c", "echo a > link/out")
    assert {(r["mount"], r["fs_type"]) for r in table("counters") if r["file"] == "link/out"} == {
        ("/dev/shm", "tmpfs")
    }


def test_a_renamed_file_shows_its_last_name():
    record("sh", "-c", "echo abc > draft; mv draft next; mv next final; echo d > kept")
    rows = by_file()
    assert (rows["draft"]["last_name"], rows["kept"]["last_name"]) == (f"{Path.cwd()}/final", None)
    assert f"/draft (now {Path.cwd()}/final)" in weft("info", "r.weft").stdout


@needs_debian
def test_modules_do_not_drown_the_data():
    for number in range(30):
        Path(f"module{number}.py").write_text("#" * 100000)
    Path("data").write_text("abc")
    script = "[__import__(f'module{n}') for n in range(30)]; open('data').read()"
    record(sys.executable, "-Bc", script, env=IGNORING_LEAKS)
    assert (by_file()["module7.py"]["kind"], by_file()["data"]["kind"]) == ("software", "data")
    assert info()["storage"]["software"]["bytes_read"] == 30 * 100000
    summary = weft("info", "r.weft").stdout.partition("Findings")[0]
    assert "/data" in summary
    assert "/module7.py" not in summary
