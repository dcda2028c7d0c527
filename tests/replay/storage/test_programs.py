"""Other people's programs. strace says what each did, and what its replay did."""

import random
import sys
from pathlib import Path

import pytest
from replay_support import coverage, record_under_strace, replay, replay_under_strace
from support import FROM_CONDA, SANITIZED, run

GIT = "git -c user.name=a -c user.email=a@localhost -c gc.auto=0 -c core.preloadIndex=false"
ROWS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
MAKEFILE = """program: main.o $(patsubst %.c,%.o,$(wildcard part*.c))
\t$(CC) -o $@ $^
"""
H5PY = """
import h5py, numpy
with h5py.File("a.h5", "w") as file:
    data = file.create_dataset("a", (300, 400), "f8", chunks=(50, 50), compression="gzip")
    for row in range(0, 300, 30):
        data[row : row + 30] = numpy.random.rand(30, 400)
with h5py.File("a.h5", "r+") as file:
    file["b"] = file["a"][:, 7]
"""
PROGRAMS = {
    "tar": ["sh", "-c", "tar cf all.tar sources && mkdir out && tar xf all.tar -C out"],
    "git": ["sh", "-c", f"git init -q && git add sources && {GIT} commit -qm one && {GIT} gc -q"],
    "sqlite": [
        "sqlite3",
        "base",
        f"CREATE TABLE t(i, b); INSERT INTO t {ROWS} SELECT i, randomblob(300) FROM n;"
        "UPDATE t SET b = 1 WHERE i % 7 = 0; PRAGMA journal_mode = WAL; DELETE FROM t WHERE i < 99",
    ],
    "make": ["make", "-s", "-j4", "-C", "sources"],
    "h5py": [sys.executable, "-c", H5PY],
    "od": ["sh", "-c", "od sources/lines >octal"],
    "sort": ["sort", "-S", "64K", "--parallel=2", "-T", ".", "-o", "sorted", "sources/lines"],
}


@pytest.fixture(autouse=True)
def sources():
    choices, folder = random.Random(1), Path("work/sources")
    (folder / "deep/er").mkdir(parents=True)
    for number in range(4):
        (folder / f"part{number}.c").write_text(
            f'#include "all.h"\nint f{number}() {{ return N; }}'
        )
        (folder / f"deep/er/{number}").write_bytes(choices.randbytes(choices.randrange(90000)))
    (folder / "all.h").write_text("#define N 1\n")
    (folder / "main.c").write_text("int main() {}\n")
    (folder / "Makefile").write_text(MAKEFILE)
    (folder / "lines").write_text("".join(f"{choices.random()}\n" for _ in range(9000)))
    (folder / "link").symlink_to("all.h")
    run("ln", folder / "lines", folder / "twin")


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_same_bytes_move_at_the_same_offsets(name):
    if SANITIZED and name == "make":
        pytest.skip("gcc calls the probe before a sanitizer behind it has started")
    if FROM_CONDA and name == "make":
        pytest.skip("make 4.4 talks through a named pipe, which a replay leaves out")
    original = record_under_strace(*PROGRAMS[name], env={"TMPDIR": Path("work").resolve()})
    assert len(original) > 20
    replayed = replay_under_strace()
    assert coverage(replayed) == coverage(original)
    assert len(replayed) == pytest.approx(len(original), rel=0.1)
    for changes in "keep-open", "buffer=1M,keep-open,no-sync":
        assert replay("--what-if", changes)["result"] == "match"
    assert not list(Path("target").iterdir())
