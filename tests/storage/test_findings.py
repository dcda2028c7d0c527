"""Each rule on a job that has its fault and no other, with the cost worked out by hand."""

import sys
from pathlib import Path

import pytest
from capture_support import info
from darshan_support import write_job
from storage_support import record
from support import IGNORING_LEAKS, PROJECT, SHARED, needs_shared, run, weft

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
RUN = 8.75
RANKS = 4
BUCKETS = {100: "0_100", 4 * KIB: "1K_10K", 512 * KIB: "100K_1M", 4 * MIB: "1M_4M"}


def moves(way, count, size, seconds, module="POSIX", **more):
    """The counters of transfers that go through a file once, in order."""
    done = {"READ": "READ", "WRITE": "WRITTEN"}[way]
    counters = {f"BYTES_{done}": count * size, f"F_{way}_TIME": seconds}
    if module == "MPI-IO":
        return counters | more
    counters |= {"OPENS": 1, f"{way}S": count}
    if module != "DFS":
        counters[f"MAX_BYTE_{done}"] = count * size - 1
    if module != "STDIO":
        counters[f"SIZE_{way}_{BUCKETS[size]}"] = count
    if module == "POSIX":
        counters[f"SEQ_{way}S"] = count - 1
    return counters | more


def on_each_rank(counters, module="POSIX", file="/own{}"):
    return [(module, file.format(rank), rank, counters) for rank in range(RANKS)]


def shared(counters, module="POSIX", seconds=1.0, size=0):
    slowest = {"SLOWEST_RANK": 2, "SLOWEST_RANK_BYTES": size, "F_SLOWEST_RANK_TIME": seconds}
    return [(module, "/shared", -1, counters | slowest)]


def under_mpiio(counters):
    return shared(counters, "MPI-IO")


LARGE_READS = moves("READ", 200, 4 * MIB, 1.0)
LARGE_WRITES = moves("WRITE", 200, 4 * MIB, 1.0)
SHARED_WRITES = moves("WRITE", 800, 4 * MIB, 4.0)
ONE_RANK_MORE = moves("WRITE", 800, 4 * MIB, 5.0)

# The records, the subject, and the seconds that the job could save.
CASES = {
    "small-reads": (on_each_rank(moves("READ", 5000, 100, 1.0)), "/own0", 1),
    "small-writes": (on_each_rank(moves("WRITE", 5000, 100, 1.0)), "/own0", 1),
    "small-shared-reads": (shared(moves("READ", 5000, 100, 4.0)), "/shared", 1),
    "small-shared-writes": (
        shared(moves("WRITE", 5000, 100, 4.0)) + under_mpiio({"COLL_WRITES": 4}),
        "/shared",
        1,
    ),
    "misaligned-file": (on_each_rank(LARGE_READS | {"FILE_NOT_ALIGNED": 150}), "/own0", 0.75),
    "misaligned-memory": (
        on_each_rank(moves("READ", 500, 4 * MIB, 1.5, MEM_NOT_ALIGNED=500)),
        "/own0",
        500 * 4 * MIB / 2e9,
    ),
    "repeated-reads": (on_each_rank(LARGE_READS | {"MAX_BYTE_READ": 80 * MIB - 1}), "/own0", 0.9),
    "repeated-writes": (
        on_each_rank(LARGE_WRITES | {"MAX_BYTE_WRITTEN": 200 * MIB - 1}),
        "/own0",
        0.75,
    ),
    "random-reads": (
        on_each_rank(moves("READ", 1000, 512 * KIB, 1.0, SEQ_READS=699)),
        "/own0",
        0.6,
    ),
    "random-writes": (
        on_each_rank(moves("WRITE", 1000, 512 * KIB, 1.0, SEQ_WRITES=699)),
        "/own0",
        0.6,
    ),
    "metadata": (on_each_rank({"STATS": 5000, "F_META_TIME": 2.0}), "/own0", 2),
    "small-files": (
        [("POSIX", f"/f{n}", n % RANKS, moves("READ", 1, 4 * KIB, 0.002)) for n in range(2000)],
        "/f0",
        1,
    ),
    "frequent-syncs": (on_each_rank(moves("WRITE", 200, 512 * KIB, 1.0, FSYNCS=200)), "/own0", 1),
    "bulk-stdio": (on_each_rank(moves("WRITE", 200, 4 * MIB, 1.0, "STDIO"), "STDIO"), "/own0", 1),
    "no-mpiio": (shared(moves("WRITE", 2000, 512 * KIB, 4.0)), "/shared", 1),
    "independent-reads": (
        under_mpiio(moves("READ", 2000, 4 * KIB, 4.0, "MPI-IO", INDEP_READS=2000)),
        "/shared",
        1,
    ),
    "independent-writes": (
        under_mpiio(moves("WRITE", 2000, 4 * KIB, 4.0, "MPI-IO", INDEP_WRITES=2000)),
        "/shared",
        1,
    ),
    "blocking-mpiio": (
        shared(moves("WRITE", 2000, 4 * MIB, 12.0, "MPI-IO", COLL_WRITES=2000), "MPI-IO", 3.0),
        "/shared",
        3,
    ),
    "blocking-daos": (on_each_rank(moves("READ", 2000, 512 * KIB, 1.0, "DFS"), "DFS"), "/own0", 1),
    "imbalance": (shared(ONE_RANK_MORE, seconds=4.25, size=3 * GIB), "/shared", 3),
    "straggler": (shared(ONE_RANK_MORE, seconds=4.25, size=800 * MIB), "/shared", 3),
    "rank-imbalance": ([("POSIX", "/all", 3, SHARED_WRITES)], "rank 3", 3),
    "slow-rank": (
        [*on_each_rank(LARGE_WRITES)[1:], ("POSIX", "/own0", 0, moves("WRITE", 200, 4 * MIB, 5.0))],
        "rank 0",
        3,
    ),
    "data-sieving": (
        shared(SHARED_WRITES | moves("READ", 800, 4 * MIB, 2.0), seconds=1.5)
        + under_mpiio({"COLL_WRITES": 4, "BYTES_WRITTEN": 1600 * MIB}),
        "/shared",
        1,
    ),
}


def findings_in(records, stripes=None):
    write_job("job.darshan", records, stripes, ranks=RANKS)
    return info("job.darshan")["findings"]


def assert_only(findings, rule, subject, seconds):
    [finding] = findings
    assert (finding["id"], finding["subject"]) == (rule, subject)
    assert finding["cost"] == pytest.approx(seconds * 1e9, rel=1e-3)
    assert finding["share"] == pytest.approx(seconds / RUN, rel=1e-3)
    assert subject in finding["text"] and finding["advice"]


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_names_its_subject_and_cost(rule):
    records, subject, seconds = CASES[rule]
    assert_only(findings_in(records), rule, subject, seconds)
    assert subject in weft("info", "job.darshan").stdout


@pytest.mark.parametrize("rule", CASES)
def test_a_fault_that_costs_little_is_no_finding(rule):
    quick = [
        (*head, {name: n / 20 if name.endswith("_TIME") else n for name, n in counters.items()})
        for *head, counters in CASES[rule][0]
    ]
    assert findings_in(quick) == []


@pytest.mark.parametrize(
    "records",
    [
        on_each_rank(LARGE_READS | LARGE_WRITES),
        shared(SHARED_WRITES, size=800 * MIB),
        on_each_rank(LARGE_READS | {"MAX_BYTE_READ": 100 * GIB}),
        on_each_rank(moves("READ", 2000, 512 * KIB, 1.0, "DFS", NB_READS=2000), "DFS"),
    ],
    ids=["file per rank", "shared file", "sparse reads", "asynchronous DFS"],
)
def test_a_healthy_job_has_no_findings(records):
    assert findings_in(records) == []


def test_lustre_striping():
    one_file = shared(SHARED_WRITES, size=800 * MIB)
    assert_only(findings_in(one_file, {"/shared": [7]}), "single-stripe", "/shared", 0.75)
    assert findings_in(one_file, {"/shared": [7, 8, 9, 10]}) == []

    opened = {"OPENS": 1, "F_META_TIME": 0.04}
    tiny = [("POSIX", f"/f{n}", n % RANKS, opened) for n in range(100)]
    found = findings_in(tiny, {file: range(8) for _, file, *_ in tiny})
    assert {finding["id"]: round(finding["cost"] / 1e9, 3) for finding in found} == {
        "metadata": 1,
        "wide-stripes": 1,
    }


def test_only_the_components_that_a_file_reaches_count():
    one_file, size = shared(SHARED_WRITES, size=800 * MIB), 3200 * MIB
    layout = {"/shared": {size: [7], -1: [8, 9, 10, 11]}}
    assert_only(findings_in(one_file, layout), "single-stripe", "/shared", 0.75)
    assert findings_in(one_file, {"/shared": {size - 1: [7], -1: [8, 9, 10, 11]}}) == []


def test_a_straggler_is_found_among_ranks_that_have_records_of_their_own():
    seconds = [0.25, 0.25, 4.25, 0.25]
    whole = {"MAX_BYTE_WRITTEN": 3200 * MIB - 1}
    records = [
        ("POSIX", "/shared", rank, moves("WRITE", 200, 4 * MIB, time) | whole)
        for rank, time in enumerate(seconds)
    ]
    [found] = [finding for finding in findings_in(records) if finding["id"] == "straggler"]
    assert "rank 2" in found["text"] and found["cost"] == pytest.approx(3e9)


def test_a_slow_target_is_blamed_and_not_its_rank():
    stripes = {f"/own{rank}": [20 + rank] for rank in range(RANKS)}
    assert_only(findings_in(CASES["slow-rank"][0], stripes), "slow-target", "OST 20", 4)


def test_findings_come_by_cost_and_add_up_over_a_set():
    write_job("a.darshan", CASES["small-reads"][0], ranks=RANKS)
    write_job("b.darshan", CASES["metadata"][0], ranks=RANKS)
    write_job("c.darshan", CASES["metadata"][0], ranks=RANKS, start=1_700_000_100)
    Path("names.darshan").unlink(missing_ok=True)
    found = [(one["id"], one["cost"], round(one["share"], 4)) for one in info(".")["findings"]]
    assert found == [("metadata", 4e9, round(4 / 3 / RUN, 4)), ("small-reads", 1e9, 0.0381)]


TRAINING = """
import sys, time, weft_mark
for _ in range(20):
    with weft_mark.phase("load batch"):
        time.sleep(float(sys.argv[1]))
    with weft_mark.phase("step"):
        time.sleep(0.02)
"""


@pytest.mark.parametrize(("seconds", "expected"), [(0.03, ["data-loader"]), (0, [])])
def test_a_loader_that_keeps_steps_waiting(seconds, expected):
    env = IGNORING_LEAKS | {"PYTHONPATH": PROJECT / "python"}
    record(sys.executable, "-B", "-c", TRAINING, seconds, env=env)
    found = [finding for finding in info()["findings"] if finding["id"] == "data-loader"]
    assert [finding["id"] for finding in found] == expected
    assert all(f["cost"] >= 20 * seconds * 1e9 and "load batch" in f["text"] for f in found)


WORKER = """
import os
data = os.open("data", os.O_RDWR | os.O_CREAT)
os.ftruncate(data, 32 << 20)
if os.fork() == 0:
    buffer = [bytearray(32 << 20)]
    for _ in range(150):
        os.preadv(data, buffer, 0)
    os._exit(0)
os.wait()
"""


def test_a_loader_is_found_without_marks():
    record(sys.executable, "-B", "-c", WORKER, env=IGNORING_LEAKS)
    [text] = [finding["text"] for finding in info()["findings"] if finding["id"] == "data-loader"]
    assert "1 worker" in text and "150 reads of 4.69 GiB" in text


@needs_shared
def test_real_logs():
    def of(name):
        return info(SHARED / f"darshan/logs/{name}.darshan")["findings"]

    first = {finding["id"]: finding["subject"] for finding in of("imbalanced-io")[:2]}
    assert first == dict.fromkeys(["imbalance", "single-stripe"], "/lus/theta-fs0/3981085427")
    assert ("slow-target", "OST 14") in [(f["id"], f["subject"]) for f in of("sample-badost")]
    assert "slow-target" not in [finding["id"] for finding in of("sample-goodost")]


@pytest.mark.parametrize(("mode", "expected"), [("_IONBF", ["unbuffered-stdio"]), ("_IOFBF", [])])
def test_a_stream_with_no_buffer(mode, expected):
    Path("p.c").write_text(f"""#include <stdio.h>
        int main(void) {{
            FILE *out = fopen("out", "w");
            setvbuf(out, NULL, {mode}, 0);
            for (int i = 0; i < 600000; i++) fputs("0123456789", out);
        }}""")
    run("gcc", "p.c")
    record("./a.out")
    assert [finding["id"] for finding in info()["findings"]] == expected
