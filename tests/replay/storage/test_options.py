import os
import re
import resource
import shlex
import sys
import zlib
from pathlib import Path

import pytest
from capture_support import info
from dftracer_support import Trace, sample
from replay_support import calls_of, kept, record_under_strace, replay, replay_under_strace, tree
from storage_support import moved, record, table
from support import (
    IGNORING_LEAKS,
    PROGRAMS,
    SHARED,
    TESTS,
    WEFT,
    needs_debian,
    needs_shared,
    run,
    weft,
)

ON_DAOS = {
    "target": "daos://pool/ready",
    "env": IGNORING_LEAKS | {"LD_LIBRARY_PATH": PROGRAMS / "probe/daos"},
}
LOGGING = """
for i in range(100):
    fd = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for k in range(10):
        os.write(fd, bytes(50))
    os.fsync(fd)
    os.close(fd)
"""


def python(script):
    return [sys.executable, "-Sc", f"import os, time\n{script}"]


def record_python(script, *more):
    record(*python(script), options=["--include", f"{Path.cwd()}/*", *more], env=IGNORING_LEAKS)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([], {"open": 100, "write": 1000, "fsync": 100, "close": 100}),
        (["no-sync"], {"open": 100, "write": 1000, "close": 100}),
        (["keep-open"], {"open": 1, "write": 1000, "fsync": 100}),
        (["buffer=200"], {"open": 100, "write": 300, "fsync": 100, "close": 100}),
        (["buffer=1M", "No-Sync, keep-open"], {"open": 1, "write": 1}),
    ],
)
def test_what_if(changes, expected):
    record_python(LOGGING)
    result = replay("--keep", "--include", "*/log", *(f"--what-if={change}" for change in changes))
    assert calls_of(result) == expected
    assert calls_of(result, "recorded") == {"open": 100, "write": 1000, "fsync": 100, "close": 100}
    assert (kept(result) / "log").stat().st_size == 50000


def test_a_close_releases_its_lock_under_any_change():
    record_python("""import fcntl
child = os.fork()
for i in range(3):
    with open("log", "a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        log.write("a" * 50)
    time.sleep(0.02)
child and os.wait()""")
    assert tree(kept(replay("--keep", "--what-if", "buffer=1M,keep-open")))["log"] == 300


def test_a_child_inherits_its_flags():
    Path("work").mkdir()
    script = """fd = os.open('s', os.O_WRONLY | os.O_CREAT | os.O_SYNC)
os.wait() if os.fork() else os.write(fd, b'a')"""
    original = record_under_strace(*python(script))
    assert replay_under_strace() == original
    assert len(re.findall(r'work/s", .*O_SYNC', Path("replayed").read_text())) == 2


@needs_debian
def test_removed_files_stay_apart():
    Path("work").mkdir()
    Path("work/a").write_bytes(bytes(9000))
    nameless = shlex.join(python("import tempfile; tempfile.TemporaryFile(dir='.').write(b'a')"))
    script = f"exec 3<a 4>b; rm a b; echo new >a; head -c 9000 <&3 >&4; {nameless}"
    record("sh", "-c", f"cd work; {script}", env=IGNORING_LEAKS)
    assert tree(kept(replay("--keep"), "work")) == tree("work") == {"a": 4}


def test_a_buffer_joins_only_neighbours():
    Path("work").mkdir()
    Path("work/in").write_bytes(bytes(9000))
    offsets = [0, 100, 200, 5000, 5100, 300]
    record_under_strace(
        *python(f"fd = os.open('in', 0)\nfor at in {offsets}: os.pread(fd, 100, at)")
    )
    joined = [("in", "read", 0, 300), ("in", "read", 5000, 200), ("in", "read", 300, 100)]
    assert replay_under_strace("--what-if", "buffer=4K") == joined


def test_a_finding_gives_the_command_that_tests_it():
    trace = Trace()
    for i in range(2000):
        trace.event("pwrite", file="/d/out", dur=500, fd=3, offset=8 * i, count=8, ret=8)
    [finding] = [f for f in info(trace.save("a b.pfw"))["findings"] if f["id"] == "small-writes"]
    command = shlex.split(re.search("`(.*)`", finding["advice"])[1])
    assert command == ["weft", "replay", "a b.pfw", "--storage", "FOLDER", "--what-if", "buffer=1M"]
    Path("FOLDER").mkdir()
    assert "a buffer of 1.00 MiB; that leaves 1 call\n" in weft(*command[1:]).stdout


def test_originals_and_writes_do_not_compress():
    Path("in").write_bytes(bytes(3 << 20))
    record_python("open('out', 'wb').write(open('in', 'rb').read())")
    folder = kept(replay("--keep"))
    for name in "in", "out":
        assert len(zlib.compress((folder / name).read_bytes())) > 3 << 20


@pytest.mark.parametrize("options", [[], ["--warm"]])
def test_originals_start_out_of_the_cache(options):
    if run("stat", "-fc", "%T", ".").stdout.strip() == "tmpfs":
        pytest.skip("this file system is all cache")
    Path("in").write_bytes(bytes(16 << 20))
    record_python("open('in', 'rb').read()")
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
    replay(*options)
    fetched = 512 * (resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - before)
    assert (fetched >= 16 << 20) == (not options)


def test_pauses_are_kept_only_if_asked():
    trace = Trace()
    for start in 0, 300_000, 3600 * 10**6:
        trace.event("stat", file="/d/a", start=start, ret=0)
    assert replay(path=trace.save("t.pfw"))["recorded_elapsed_ns"] == 3600 * 10**9 + 10_000
    paced = replay("--pace", "recorded", "--time", "0-1s", "--iterations", 2, path="t.pfw")
    assert [one["elapsed_ns"] >= 299_990_000 for one in paced["iterations"]] == [True, True]


@needs_debian
def test_a_call_that_ends_otherwise_is_shown():
    record_python(
        "fd = os.open('out', os.O_WRONLY | os.O_CREAT)\n"
        "for i in range(3): os.write(fd, bytes(3000))"
    )
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    result = replay(status=1, **limit)
    assert (result["result"], result["differing_calls"]) == ("differ", 2)
    shown = [(one["offset"], one["recorded"], one["replayed"]) for one in result["differences"]]
    assert shown == [(3000, "3000 bytes", "1096 bytes"), (6000, "3000 bytes", "EFBIG")]
    text = weft("replay", "r.weft", "--storage", "target", status=1, **limit).stdout
    assert f"write of {Path.cwd()}/out at 6000: recorded 3000 bytes, replayed EFBIG" in text


@needs_debian
def test_the_replay_is_recorded_under_the_original_names():
    record_python(LOGGING + "os.rename('log', 'old')\nopen('old').read()")
    result = replay("-o", "again.weft")
    assert moved(path="again.weft") == moved() == {"log": (0, 50000), "old": (50000, 0)}
    calls = table("ops", path="again.weft")
    assert (
        abs(
            sum(op["duration_ns"] for op in calls if op["operation"] != "rename-to")
            - result["replayed"]["time_ns"]
        )
        < 10**6
    )
    weft("report", "again.weft", "-o", "page.html")
    assert "Verdict" in weft("diff", "r.weft", "again.weft", status=None).stdout


@pytest.mark.parametrize("anonymizes", [False, True])
def test_a_trace_of_dftracer(anonymizes):
    path = sample().save("t.pfw")
    if anonymizes:
        weft("convert", path, "--anonymize", "-o", path := "t.weft")
    sizes = tree(Path("target", replay("--keep", path=path)["kept"])).values()
    assert sorted(map(str, sizes)) == ["32", "560", "folder"]


@pytest.mark.parametrize("name", ["format-1-layers", "format-2", "format-2-datasets"])
def test_each_format(name):
    result = replay(path=TESTS / f"store/recordings/{name}.weft")
    assert result["replayed"]["bytes"] == result["recorded"]["bytes"] > 0


@needs_shared
@pytest.mark.parametrize(
    "name", ["sample-dxt-simple", "made-ior-mpiio-dxt-threads", "hdf5_diagonal_write_1_byte_dxt"]
)
def test_a_log_with_a_trace(name):
    log = SHARED / f"darshan/logs/{name}.darshan"
    traced = [op["length"] for op in table("ops", path=log) if op["module"] == "POSIX"]
    result = replay(path=log)
    assert (result["replayed"]["calls"], result["replayed"]["bytes"]) == (len(traced), sum(traced))
    assert "no calls but reads and writes" in result["assumed"][0]


def test_a_posix_job_on_daos():
    Path("work").mkdir()
    record(sys.executable, "-S", TESTS / "replay/storage/take_turns.py", 1, env=IGNORING_LEAKS)
    result = replay("--include", f"{Path.cwd()}/work/*", **ON_DAOS)
    assert result["replayed"]["bytes"] == result["recorded"]["bytes"] > 1 << 20


def test_a_dfs_job_on_a_folder_and_on_daos():
    record(PROGRAMS / "probe/daos/workloads", "sync", "label", env=ON_DAOS["env"])
    sums = [
        (row["bytes_read"], row["bytes_written"])
        for row in table("files")
        if row["module"] == "DFS"
    ]
    for where in {}, ON_DAOS:
        assert replay(**where)["replayed"]["bytes"] == sum(map(sum, sums)) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--storage absent", "cannot replay in absent: No such file"),
        ("--storage r.weft", "cannot replay in r.weft: Not a directory"),
        ("--storage daos://pool", "takes daos://POOL/CONTAINER, not daos://pool"),
        ("--storage daos://other/ready", "cannot connect to daos://other/ready: No such file"),
        ("--storage . --what-if buffer=0", 'buffer=SIZE up to 256 MiB, not "buffer=0"'),
        ("--storage . --emulate", "--emulate is for frames"),
        ("--storage . --include *.none", "the filters leave no call"),
        ("--storage . --job 1", "the input has 1 job"),
        ("--keep", "--keep goes with --storage"),
    ],
)
def test_refusals(options, message):
    record_python(LOGGING.replace("100", "1"))
    assert (
        message in weft("replay", "r.weft", *options.split(), status=2, env=ON_DAOS["env"]).stderr
    )
    assert sorted(os.listdir()) == ["log", "r.weft"]


BUFFERING = """#include <stdio.h>
int main(void) {
    static char large[1 << 16];
    FILE *none = fopen("none", "w"), *lines = fopen("lines", "w"), *big = fopen("big", "w");
    setbuf(none, NULL), setlinebuf(lines), setvbuf(big, large, _IOFBF, sizeof large);
    for (int i = 0; i < 1000; i++)
        fputs("0123456789", none), fputs(i % 4 == 3 ? "end\\n" : "word", lines),
            fprintf(big, "%200d", i);
    return fclose(none) + fclose(lines) + fclose(big);
}"""


def calls_by_strace(name, *command):
    run("strace", "-f", "-y", "-o", "calls", "-e", f"trace={name}", *command, env=IGNORING_LEAKS)
    return Path("calls").read_text()


def test_streams_are_buffered_as_the_program_had_them():
    Path("p.c").write_text(BUFFERING)
    run("gcc", "p.c")
    record("./a.out")
    calls = calls_by_strace("write", WEFT, "replay", "r.weft", "--storage", ".")
    assert [calls.count(f"/{name}>") for name in ["none", "lines", "big"]] == [1000, 250, 4]


def test_o_direct_may_come_from_fcntl():
    script = "dd if=/dev/zero bs=4096 count=3 oflag=direct >out"
    if run("sh", "-c", script, status=None).returncode:
        pytest.skip("this file system refuses O_DIRECT")
    record("sh", "-c", script)
    calls = calls_by_strace("fcntl", WEFT, "replay", "r.weft", "--storage", ".")
    assert re.search(r"/out>, F_SETFL, \S*O_DIRECT", calls)
