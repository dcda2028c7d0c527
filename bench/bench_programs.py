"""What recording costs everyday programs under default settings, beside Darshan with DXT.

PROGRAMS, separated by commas, chooses some by the starts of their names.
"""

import os
import random
import statistics
from pathlib import Path

from measure import (
    BUILD,
    PAIRS,
    WEFT,
    Command,
    Times,
    darshan_recorders,
    print_table,
    scratch_folder,
    times_of,
)

PROGRAMS = {
    "`sed`, 500,000 lines": "sed s/alpha/omega/ lines >out",
    "`uniq`, the same": "uniq lines >out",
    "`find`, 20,000 files": "find tree -size +4k >out",
    "`grep -r`, the same": "grep -r -c alpha tree >out",
    "`tar`, the same": "tar cf out tree",
    "`dd <in >out`, 512 bytes at a time": "dd status=none <lines >out",
    "`cat`, 300 times in a loop": "for i in $(seq 300); do cat source/0.c; done >out",
    "`make -j2`, 16 files": "make -s -B -j2 -C source",
    "`git status`, and `git grep`": "cd tree && git status -s && git grep -c alpha >../out",
    "SQLite, 3,000 transactions": "rm -f db && sqlite3 db <inserts.sql",
    "Python's start, 5 times": "for i in 1 2 3 4 5; do /usr/bin/python3 -c 'import json'; done",
    "Two threads that share a descriptor": f"{BUILD}/tests/io_load shared 100000 2 >out",
}
TRACED_PROGRAMS = {
    "`gofmt` on Go's `net`": "gofmt -l $(go env GOROOT)/src/net/ >out || true",
    "Static `tar`, 20,000 files": "/bin/busybox tar cf out tree",
    "Static `dd`, 4 KiB at a time": "/bin/busybox dd if=lines of=out bs=4096 2>/dev/null",
    "Dynamic `make -j2`, 16 files": PROGRAMS["`make -j2`, 16 files"],
}
WORDS = ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa"]


def make_inputs() -> None:
    chance = random.Random(1)
    lines = [" ".join(chance.choices(WORDS, k=chance.randint(2, 16))) for _ in range(500_000)]
    Path("lines").write_text("\n".join(lines) + "\n")
    for number in range(20_000):
        path = Path(f"tree/part{number // 1000}/topic{number // 25}/page{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines[number : number + chance.randint(5, 200)]))
    author = "-c user.name=weft -c user.email=weft@localhost -c gc.auto=0"
    times_of(["sh", "-c", f"cd tree && git init -q && git add . && git {author} commit -qm all"])
    Path("tree/.git").rename("history")
    Path("tree/.git").write_text("gitdir: ../history\n")

    Path("source").mkdir()
    for number in range(16):
        text = f"#include <stdio.h>\n#include <stdlib.h>\nvoid f{number}(char *s) {{ puts(s); }}\n"
        Path(f"source/{number}.c").write_text(text)
    Path("source/Makefile").write_text("all: " + " ".join(f"{n}.o" for n in range(16)) + "\n")
    inserts = "".join(f"insert into t values('{line}');\n" for line in lines[:3000])
    Path("inserts.sql").write_text(f"pragma synchronous=off; create table t(line);\n{inserts}")
    os.sync()


def run(command: Command) -> Times:
    """Emptying the last run's output would be counted, and varies much."""
    Path("out").unlink(missing_ok=True)
    return times_of(command)


def compare(script: str, recorders: dict[str, Command]) -> tuple[float, list[float]]:
    """Gives the seconds unrecorded, and for each recorder the ratios of elapsed and CPU time."""
    alone = ["sh", "-c", script]
    run(alone)
    seconds, ratios = [], []
    for name, prefix in recorders.items():
        count = PAIRS // 3 + 1 if name == "Darshan" else PAIRS
        pairs = [(run(alone), run([*prefix, *alone])) for _ in range(count)]
        seconds += [before.elapsed for before, _ in pairs]
        ratios.append(statistics.median(after.elapsed / before.elapsed for before, after in pairs))
        ratios.append(statistics.median(after.cpu / before.cpu for before, after in pairs))
    return statistics.median(seconds), ratios


def compare_tracers(chosen: dict[str, str]) -> None:
    tracers: dict[str, Command] = {
        "`--syscalls`": [WEFT, "record", "--syscalls", "-o", "r.weft", "--"],
        "`strace -f`": ["strace", "-f", "-o", "calls"],
    }
    rows = [["Program", "Unrecorded", *tracers]]
    for name, script in chosen.items():
        seconds, ratios = compare(script, tracers)
        rows.append([name, f"{seconds * 1e3:.0f} ms", *(f"{ratio:.1f}" for ratio in ratios[::2])])
    print_table("At the system call: elapsed time, against a run just before", rows)


def compare_stacks(chosen: dict[str, str]) -> None:
    modes: dict[str, Command] = {
        mode: [WEFT, "record", "--stacks", mode, "-o", "r.weft", "--", "sh", "-c"]
        for mode in ("off", "sampled", "all")
    }
    ratios = {}
    for name, script in chosen.items():
        rounds = [[run([*mode, script]).elapsed for mode in modes.values()] for _ in range(PAIRS)]
        ratios[name] = [statistics.median(each[n] / each[0] for each in rounds) for n in (1, 2)]
    columns = list(zip(*ratios.values(), strict=True))
    ratios["Geometric mean"] = [statistics.geometric_mean(column) for column in columns]
    rows = [[name, *(f"{ratio:.2f}" for ratio in row)] for name, row in ratios.items()]
    print_table(
        "Stacks: elapsed time, against a run with `--stacks off` just before",
        [["Program", "`sampled`", "`all`"], *rows],
    )


def print_programs(chosen: dict[str, str]) -> None:
    recorders: dict[str, Command] = {"weft": [WEFT, "record", "-o", "r.weft", "--"]}
    # With room for a whole trace, Darshan takes 0.1 s to start each process. So it keeps its own.
    if darshan := darshan_recorders().get("Darshan, counters"):
        recorders["Darshan"] = [*darshan, "DXT_ENABLE_IO_TRACE=1"]
    results = {name: compare(script, recorders) for name, script in chosen.items()}
    kinds = [f"{name}, {kind}" for name in recorders for kind in ("elapsed", "CPU")]
    rows = [["Program", "Unrecorded", *kinds]]
    for name, (seconds, ratios) in results.items():
        rows.append([name, f"{seconds * 1e3:.0f} ms", *(f"{ratio:.2f}" for ratio in ratios)])
    columns = zip(*(ratios for _, ratios in results.values()), strict=True)
    rows.append(["Geometric mean", "", *(f"{statistics.geometric_mean(c):.2f}" for c in columns)])
    print_table("Real programs: time when recorded, against a run just before", rows)


def choose(programs: dict[str, str]) -> dict[str, str]:
    wanted = tuple(os.environ.get("PROGRAMS", "").split(","))
    return {name: text for name, text in programs.items() if name.strip("`").startswith(wanted)}


def main() -> None:
    with scratch_folder():
        make_inputs()
        if chosen := choose(PROGRAMS):
            print_programs(chosen)
            compare_stacks(chosen)
        if chosen := choose(TRACED_PROGRAMS):
            compare_tracers(chosen)


if __name__ == "__main__":
    main()
