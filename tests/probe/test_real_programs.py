"""Other people's programs, against strace's and fio's own counts."""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from capture_support import info
from storage_support import bytes_by_strace, counters, moved, record, strace_command, table
from support import IGNORING_LEAKS, SANITIZED, run

POOL = """
import multiprocessing, pathlib, shutil, subprocess
def work(number):
    pathlib.Path(f"part{number}").write_bytes(pathlib.Path("text").read_bytes()[: 1000 * number])
with multiprocessing.get_context("fork").Pool(3) as pool:
    pool.map(work, range(9))
shutil.copyfile("text", "copy")
try:
    subprocess.run(["no-such-program"])
except OSError:
    subprocess.run(["cat", "copy"], stdout=open("again", "w"))
"""
SQL = """create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n
where i < 9000) insert into t select i, hex(i) from n; delete from t where a % 2; vacuum;"""
GIT = "git -c user.name=weft -c user.email=weft@localhost -c core.fsync=none"
PROGRAMS = {
    "cp and cat": "cp -r tree copy; cat text tree/* > all",
    "dd": "dd if=text of=out bs=4096 skip=3 seek=2 status=none",
    "sha256sum": "sha256sum text tree/* > sums",
    "sort": "sort -S 64k -T . -o sorted text",
    "cut, uniq and tr": "cut -c2-5 text > cut; uniq cut unique; tr 1 2 < text > changed",
    "head and tail": "head -n 7 text > first; tail -n 7 text > last; tac text > reversed",
    "sed, awk and grep": "sed -i s/1/2/ text; awk '{print > \"out\"}' text; grep 7 text > found",
    "tar": "tar cf tree.tar tree; mkdir to; tar xf tree.tar -C to",
    "gzip": "gzip -k text; gzip -dc text.gz > back",
    "bzip2": "bzip2 -k text; bzip2 -dc text.bz2 > back",
    "xz": "xz -0k text; xz -dc text.xz > back",
    "zstd": "zstd -q text; zstd -qd text.zst -o back",
    "git": f"git init -q .; git add tree text; {GIT} commit -qm first; git diff HEAD > diff",
    "sqlite3": f"sqlite3 data.db '{SQL}'",
    "python": f"{sys.executable} -B pool.py",
    "fio": "fio --name=j --size=1m --rw=randrw --bsrange=512-16k --iodepth=8 --ioengine=vsync",
    "gcc": "TMPDIR=. gcc -o hello hello.c",
}
READ_AHEAD = 4096


@pytest.fixture(autouse=True)
def sanitizer_first(monkeypatch):
    """These programs' libraries call the probe before a sanitizer behind it would have started."""
    if SANITIZED:
        monkeypatch.setenv("LD_PRELOAD", run("gcc", "-print-file-name=libasan.so").stdout.strip())
        monkeypatch.setenv("ASAN_OPTIONS", IGNORING_LEAKS["ASAN_OPTIONS"])


@pytest.mark.parametrize("name", PROGRAMS)
def test_bytes_agree_with_strace(name, tmp_path_factory):
    numbers = random.Random(1)
    Path("text").write_text("".join(f"{numbers.randrange(10**9)}\n" for _ in range(30000)))
    Path("tree").mkdir()
    for i in range(20):
        Path(f"tree/{i}").write_bytes(numbers.randbytes(numbers.randrange(50000)))
    Path("pool.py").write_text(POOL)
    Path("hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
    logs = tmp_path_factory.mktemp("strace")
    strace = strace_command(logs)
    if run(*strace, "true", status=None).returncode:
        pytest.skip("processes cannot be traced here")

    # One run serves both, so the names of temporary files are the same.
    record(*strace, "sh", "-ec", PROGRAMS[name])
    truth = {file: pair for file, pair in bytes_by_strace(logs).items() if "r.weft" not in file}
    found = {file: pair for file, pair in moved().items() if not file.startswith(("/", "<"))}
    by_stream = {row["file"]: row for row in table("files") if row["module"] == "STDIO"}
    seeks = defaultdict(int)
    for op in table("ops"):
        seeks[op["file"]] += op["module"] == "STDIO" and op["operation"] in ("seek", "open")
    assert truth
    for file in truth | found:
        (read, written), (true_read, true_written) = (x.get(file, (0, 0)) for x in (found, truth))
        assert written == true_written, file
        allowed = READ_AHEAD * (seeks[file] + 1) if file in by_stream else 0
        assert abs(read - true_read) <= allowed, file


@pytest.mark.parametrize("top", ["real/tree", "link/tree"])
def test_a_walk_that_climbs_back_keeps_the_names_of_the_tree(top):
    """gnulib's fts keeps four folders open, and finds those above them by their ".." entries."""
    for branch in "abc":
        Path(f"real/tree/{branch}/1/2/3/4/5/6/7").mkdir(parents=True)
    Path("link").symlink_to("real")
    expected = {top} | {
        f"{top}/{path.relative_to('real/tree')}" for path in Path("real/tree").rglob("*")
    }
    record("rm", "-r", top, env=IGNORING_LEAKS)
    assert {row["file"] for row in table("files") if "tree" in row["file"]} == expected


@pytest.mark.parametrize("engine", ["sync", "psync", "pvsync2", "posixaio", "libaio"])
def test_counts_agree_with_fio(engine):
    Path("data").write_bytes(bytes(4 << 20))
    job = "--name=j --filename=data --size=4m --rw=randrw --bsrange=512-16k --iodepth=8 --numjobs=2"
    output = record("fio", *job.split(), f"--ioengine={engine}", "--output-format=json").stdout
    jobs = json.loads(output[output.index("{") :])["jobs"]
    found = counters("data")
    for way, calls, amount in [("read", "READS", "READ"), ("write", "WRITES", "WRITTEN")]:
        assert found[f"POSIX_BYTES_{amount}"] == sum(job[way]["io_bytes"] for job in jobs) > 0
        assert found[f"POSIX_{calls}"] == sum(job[way]["total_ios"] for job in jobs)
    assert info()["gaps"] == []


@pytest.mark.parametrize("options", [[], ["--syscalls"]])
def test_fios_own_ring_is_followed_or_sized(options):
    job = "--name=j --filename=data --size=4m --rw=write --ioengine=io_uring --iodepth=8"
    if record("fio", *job.split(), options=options, status=None).returncode:
        pytest.skip("fio cannot use io_uring here")
    if options:
        assert (moved()["data"], info()["gaps"]) == ((0, 4 << 20), [])
    else:
        [gap] = info()["gaps"]
        assert gap.startswith("1024 operations through io_uring went unseen")
        assert "about 4.00 MiB" in gap


def test_what_fio_maps_is_a_gap_of_its_size():
    record("fio", *["--name=j", "--filename=data", "--size=4m", "--rw=write", "--ioengine=mmap"])
    [gap] = info()["gaps"]
    assert "mmap cannot be observed" in gap
    assert [row["mapped_in_bytes"] for row in table("files") if row["file"] == "data"] == [4 << 20]
