"""Real jobs under MPICH and Open MPI. cases.c says what each does."""

import os
import random
import re
import signal
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from capture_support import as_json, info, on_small_disk
from darshan_support import rows
from job_support import (
    JOBS,
    PROBE,
    RECORDER,
    SETTINGS,
    Mpi,
    assert_aggregated,
    assert_talked,
    choose_ranks,
    prepared,
    recordings,
    records,
    the_job,
    written,
)
from multiply_ranks import multiply
from process_support import spools
from report_support import report
from storage_support import ops, table
from support import TESTS, WEFT, run, scaled, weft

# With no count of a node's ranks, each signs for itself in the shared folder.
NO_LOCAL_SIZE = "unset MPI_LOCALNRANKS OMPI_COMM_WORLD_LOCAL_SIZE"
TWO_NODES = f"{NO_LOCAL_SIZE}; export LD_PRELOAD={JOBS}/libdisguise.so NODE_NAME=node$((R % 2))"


@pytest.fixture(params=["mpich", "openmpi"])
def mpi(request):
    return Mpi(request.param)


@pytest.fixture
def one_mpi():
    """For what does not depend on which it is."""
    return Mpi("openmpi")


def assert_mixed(ranks):
    job = the_job()
    assert (job["ranks"], job["unfinished_ranks"], job["missing_ranks"]) == (ranks, [], [])
    own = {f"own{rank}": 30 for rank in range(ranks)}
    evens, total = (ranks + 1) // 2, 100 * ranks * (ranks + 1) // 2
    expected = own | {"all": total, "even": 7 * evens, "together": 4096 * ranks}
    assert written().items() >= expected.items()
    assert written("MPI-IO") == {"together": 4096 * ranks}
    weft("check", "r.weft")


@pytest.mark.parametrize("ranks", [1, 3, 16])
def test_a_job_makes_one_file(mpi, ranks):
    assert mpi.record(ranks, "mixed").stderr == ""
    assert (recordings(), spools()) == (["r.weft"], [])
    assert Path("r.weft").stat().st_mode & 0o777 == 0o600
    assert_mixed(ranks)
    assert not any(".weft" in row["file"] for row in table("files"))

    by_file = {(row["file"], row["module"]): row for row in table("files")}
    assert by_file["even", "POSIX"]["processes"] == (ranks + 1) // 2
    assert by_file["all", "POSIX"]["processes"] == ranks
    assert by_file["absent", "POSIX"]["failures"] >= ranks
    assert list(records("even")) == list(range(0, ranks, 2))
    assert [row["rank"] for row in table("processes")] == list(range(ranks))
    for row in table("processes"):
        own = 100 * (row["rank"] + 1) + 30 + 7 * (row["rank"] % 2 == 0) + 4096
        assert row["bytes_written"] == own
    if ranks == 1:
        return

    [(rank, shared)] = records("all").items()
    sizes = [100 * (rank + 1) for rank in range(ranks)]
    assert (rank, shared["OPENS"], shared["WRITES"]) == (-1, ranks, sum(sizes) // 100)
    assert (shared["ACCESS1_ACCESS"], shared["ACCESS1_COUNT"]) == (100, sum(sizes) // 100)
    assert shared["MAX_BYTE_WRITTEN"] == ((ranks - 1) << 20) + 99
    assert shared["F_VARIANCE_RANK_BYTES"] == pytest.approx(statistics.pvariance(sizes))
    times = Counter()
    for op in ops("all"):
        times[op["rank"]] += op["duration_ns"] / 1e9
    slowest = max(times, key=times.get)
    assert (shared["SLOWEST_RANK"], shared["SLOWEST_RANK_BYTES"]) == (slowest, sizes[slowest])
    assert shared["F_FASTEST_RANK_TIME"] == pytest.approx(min(times.values()), abs=1e-6)
    first = min(op["start_ns"] for op in ops("all")) / 1e9
    assert shared["F_OPEN_START_TIMESTAMP"] == pytest.approx(first, abs=1e-6)


def test_a_job_has_its_hints_and_the_ranks_that_really_wrote():
    Mpi("mpich").start(4, *RECORDER, "--", JOBS / "aggregates")
    assert_aggregated()


def without_times(path):
    fields = [row.split("\t") for row in rows("counters", path)]
    changing = re.compile("_F_|EST_RANK|TIME_SIZE|HEATMAP")
    return sorted(f for f in fields if not changing.search(f[3]) and f[5].startswith(os.getcwd()))


def test_reducing_in_the_job_gives_what_reducing_on_reading_does(one_mpi):
    one_mpi.record(5, "many_shared", 1500, options=["--counters-only"])
    Path("r.weft").rename("reduced")
    one_mpi.record(5, "many_shared", 1500, options=["--counters-only", "--no-gather"])
    assert without_times("reduced") == without_times("r.weft") != []
    apart = sum(path.stat().st_size for path in [Path("r.weft"), *Path("r.weft.d").iterdir()])
    assert Path("reduced").stat().st_size < apart / 2


def test_counters_do_not_grow_with_the_operations(one_mpi):
    sizes = []
    for count in [10, 100_000]:
        one_mpi.record(2, "mixed", count, options=["--counters-only"])
        assert records("own1")[1]["WRITES"] == count
        sizes.append(Path("r.weft").stat().st_size)
    assert sizes[1] < sizes[0] + 1500  # more of the latencies' bins are in use


def test_preloading_alone(mpi):
    mpi.start(3, mpi.cases, "mixed", env={"LD_PRELOAD": PROBE, "WEFT_OUTPUT": "r.weft"})
    assert (recordings(), spools()) == (["r.weft"], [])
    assert_mixed(3)


def test_recording_the_launcher(mpi):
    for _ in range(2):
        mpi.start(3, mpi.cases, "mixed", before=[*RECORDER, "--"])
    assert (recordings(), spools()) == (["r.weft"], [])
    assert_mixed(3)


def test_a_script_that_launches_two_jobs(one_mpi):
    launch = f"{one_mpi.launcher} -n 2 {one_mpi.cases} mixed"
    run(*RECORDER, "--", "sh", "-c", f"{launch}; {launch}; echo done >log", env=SETTINGS)
    assert [row["processes"] for row in table("jobs")][1:] == [2, 2]
    assert (written()["all"], written()["log"]) == (600, 5)


def test_a_rank_of_several_processes(one_mpi):
    script = f"echo before >log$OMPI_COMM_WORLD_RANK; {one_mpi.cases} mixed; cp all /dev/null"
    one_mpi.start(2, *RECORDER, "--", "sh", "-c", script)
    assert (recordings(), spools()) == (["r.weft"], [])
    assert_mixed(2)
    assert records("log1")[1]["BYTES_WRITTEN"] == 7
    assert {row["rank"] for row in table("processes") if row["command"].startswith("cp")} == {0, 1}


def test_every_form_of_transfer(mpi):
    mpi.record(2, "every_transfer")
    [counted] = records("forms", "MPI-IO").values()
    for way in ["READS", "WRITES"]:
        kinds = [counted[f"{kind}_{way}"] for kind in ["INDEP", "COLL", "SPLIT", "NB"]]
        assert kinds == [6, 6, 6, 10]
    assert counted["BYTES_READ"] == counted["BYTES_WRITTEN"] == 2 * 4 * sum(range(1, 15))
    assert (counted["COLL_OPENS"], counted["SYNCS"], counted["RW_SWITCHES"]) == (2, 2, 2)
    assert counted["MODE"] == 9

    own = [op for op in ops("forms") if op["rank"] == 1]
    writes = {
        op["length"] // 4: op
        for op in own
        if (op["module"], op["operation"]) == ("MPI-IO", "write")
    }
    offsets = [2000, 2100, -1, 2004, 2200, -1, 2020, 2300, -1, 2048, 2400, -1, 2088, 2500]
    assert [writes[n]["offset"] for n in range(1, 15)] == offsets
    assert [n for n in sorted(writes) if writes[n]["flags"] == "async"] == list(range(7, 15))
    [beneath] = [
        op
        for op in own
        if (op["module"], op["operation"], op["offset"]) == ("POSIX", "write", 2100)
    ]
    assert (beneath["parent"], beneath["parent_call"]) == ("MPI-IO", writes[2]["call"])
    weft("check", "r.weft")


def test_views_and_hints(mpi):
    mpi.record(2, "views")
    counted = records("viewed", "MPI-IO")[-1]
    assert (counted["VIEWS"], counted["HINTS"], counted["BYTES_WRITTEN"]) == (6, 4, 56)
    writes = [
        (op["rank"], op["offset"], op["length"])
        for op in ops("viewed")
        if (op["module"], op["operation"]) == ("MPI-IO", "write") and op["length"]
    ]
    assert sorted(writes) == [(0, 96, 24), (0, 1000, 4), (1, 104, 24), (1, 1004, 4)]
    assert records("alone1", "MPI-IO")[1]["INDEP_OPENS"] == 1
    assert records("absent", "MPI-IO") == {}


def test_large_counts(mpi):
    mpi.record(1, "large_counts")
    counted = records("large", "MPI-IO")[0]
    assert (counted["BYTES_WRITTEN"], counted["BYTES_READ"]) == (1, 3 << 30)
    assert counted["SIZE_READ_AGG_1G_PLUS"] == 1


@pytest.mark.parametrize("flags", [[], ["-DF08"]], ids=["mpi", "mpi_f08"])
def test_fortran(mpi, flags):
    run(f"mpifort.{mpi.name}", *flags, TESTS / "launch/rows.F90", "-o", "program")
    mpi.start(2, *RECORDER, "--", "./program")
    counted = records("rows", "MPI-IO")[-1]
    assert [counted[f"{kind}_WRITES"] for kind in ["INDEP", "COLL", "NB"]] == [2, 2, 2]
    assert (counted["BYTES_WRITTEN"], recordings()) == (240, ["r.weft"])


def test_an_mpi_that_a_plug_in_loads(mpi):
    script = f"""import ctypes
words = (ctypes.c_char_p * 3)(b"cases", b"mixed", None)
ctypes.CDLL("{JOBS}/libcases-plugin-{mpi.name}.so", ctypes.RTLD_LOCAL).main(2, words)"""
    mpi.start(2, *RECORDER, "--", sys.executable, "-c", script)
    assert_mixed(2)


def test_a_program_without_mpi_never_loads_it():
    assert "mpi" not in weft("record", "--", "cat", "/proc/self/maps").stdout.replace(
        os.getcwd(), ""
    )


def test_parallel_hdf5(one_mpi):
    one_mpi.start(3, *RECORDER, "--", JOBS / "dataset")
    counted = records("rows.h5", "MPI-IO")[-1]
    assert (counted["ACCESS1_ACCESS"], counted["ACCESS1_COUNT"]) == (8000, 3)
    assert 3 * 8000 < written("MPI-IO")["rows.h5"] <= Path("rows.h5").stat().st_size + 1000
    assert written()["rows.h5"] == written("MPI-IO")["rows.h5"]


def test_heat_maps(one_mpi):
    one_mpi.record(3, "in_two_bursts")
    for rank, counters in records("heatmap:POSIX", "HEATMAP").items():
        bins = {int(name[10:]): n for name, n in counters.items() if name.startswith("WRITE") and n}
        traced = [op for op in ops("all") if op["rank"] == rank and op["operation"] == "write"]
        assert sum(bins.values()) == 1024
        for op, place in zip(traced, [min(bins), max(bins)], strict=True):
            assert abs(op["start_ns"] / 1e8 - place - 0.5) < 1.2
    assert list(records("heatmap:POSIX", "HEATMAP")) == [0, 1, 2]


def test_clocks_are_aligned_across_nodes(mpi):
    ahead = f"{TWO_NODES} CALENDAR_AHEAD=$((R % 2 * 500))"
    mpi.record(4, "at_one_moment", setup=ahead)
    job = the_job()
    assert (job["nodes"], recordings()) == (2, ["r.weft"])
    assert 0 < job["clock_error_ns"] < 1e9 and job["duration_ns"] < 100e9
    assert "clocks are aligned to within" in weft("info", "r.weft").stdout
    moments = [ops(f"own{rank}")[0]["start_ns"] for rank in range(4)]
    assert max(moments) - min(moments) < 2e9


def recover():
    """A launcher may return while the ranks that it killed are still dying, or being swept up."""
    deadline = time.monotonic() + 30
    while weft("recover") and spools() and time.monotonic() < deadline:
        time.sleep(0.05)


@pytest.mark.parametrize("status", [0, 3])
def test_what_follows_finalize_is_kept(one_mpi, status):
    one_mpi.record(2, "goes_on_afterwards", status, setup=TWO_NODES, status=None if status else 0)
    if status:
        recover()
    assert written()["all"] == 210
    assert len(list(Path("r.weft.d").iterdir())) == 1
    assert {rank: n["BYTES_WRITTEN"] for rank, n in records("all").items()} == {-1: 200, 0: 5, 1: 5}
    assert table("processes")[1]["ending"] == f"exit status {status}"


def test_a_thread_that_writes_all_through_finalize(one_mpi):
    counts = dict(
        line.split() for line in one_mpi.record(2, "writes_meanwhile").stdout.splitlines()
    )
    assert written() == {name: int(count) for name, count in counts.items()}


@pytest.mark.parametrize("case", ["one_is_killed", "one_aborts"])
def test_a_job_that_dies(mpi, case):
    assert mpi.record(4, case, setup=TWO_NODES, status=None).returncode != 0
    recover()
    assert written() == {f"own{rank}": 10 * (rank + 1) for rank in range(4)}
    job, gaps = the_job(), info()["gaps"]
    if case == "one_aborts":
        assert (job["aborted_ranks"], job["unfinished_ranks"]) == ([[1, 1]], [[0, 0], [2, 3]])
        assert {"rank 1 of 4 called MPI_Abort", "ranks 0, 2-3 of 4 did not finish"} <= set(gaps)
    else:
        assert "ranks 0-3 of 4 did not finish" in gaps
    assert spools() == []


def test_a_killed_rank_needs_no_recovering():
    Mpi("mpich").record(3, "one_is_killed", status=None)
    assert written() == {"own0": 10, "own1": 20, "own2": 30}
    assert table("processes")[1]["ending"].startswith(f"killed by signal {signal.SIGKILL:d}")


def test_a_preloaded_job_that_dies_is_recovered(mpi):
    env = {"LD_PRELOAD": PROBE, "WEFT_OUTPUT": "r.weft"}
    mpi.start(3, mpi.cases, "one_is_killed", env=env, status=None)
    recover()
    assert (written(), spools()) == ({"own0": 10, "own1": 20, "own2": 30}, [])
    assert the_job()["unfinished_ranks"] == [[0, 2]]


def test_only_some_ranks_are_recorded(mpi):
    mpi.start(2, *RECORDER, "--", mpi.cases, "mixed", ":", "-n", 2, mpi.cases, "mixed")
    assert the_job()["missing_ranks"] == [[2, 3]]
    assert written()["all"] == 300


@pytest.mark.parametrize("nodes", ["one", "unknown", "three proxies"])
def test_any_choice_of_recorded_ranks_leaves_the_results_as_they_are(mpi, nodes):
    """tests/cluster does this on real nodes."""
    if (nodes, mpi.name) == ("three proxies", "openmpi"):
        pytest.skip("only MPICH's launcher can do so")
    hosts = "-launcher fork -localhost 127.0.0.1 -ppn 2 -hosts 127.0.0.1,127.0.0.2,127.0.0.3"
    options = hosts.split() if nodes == "three proxies" else []
    choices = random.Random(f"{mpi.name} {nodes}")
    for number in range(scaled(3) + 1):
        recorded, wrapper = choose_ranks(choices, 5, number, f"{WEFT} record -o r{number}.weft")
        Path("rank.sh").write_text(f"{NO_LOCAL_SIZE if nodes == 'unknown' else ''}\n{wrapper}")
        command = [mpi.launcher, *options, "-n", 5, "sh", "rank.sh", mpi.cases, "talks"]
        assert_talked(run(*command, env=SETTINGS).stdout, 5, recorded, number)
        assert (list(Path().glob(".weft-*")), spools()) == ([], [])


def test_ranks_that_share_no_folder_each_write_their_own_part(mpi):
    mpi.record(2, "talks", setup=f"{NO_LOCAL_SIZE}; mkdir $R; cd $R")
    assert [table("processes", path=f"{n}/r.weft")[0]["rank"] for n in (0, 1)] == [0, 1]
    assert list(Path().glob("*/.weft-*")) == []


def test_ranks_with_names_of_their_own_make_one_file(mpi):
    other = [WEFT, "record", "-o", "other.weft", "--", mpi.cases, "mixed"]
    mpi.start(1, *RECORDER, "--", mpi.cases, "mixed", ":", "-n", 2, *other)
    assert recordings() == ["r.weft"]
    assert_mixed(3)


def test_callbacks_may_talk_within_finalize(mpi):
    mpi.record(3, "talks_while_finalizing")
    assert (recordings(), written()["own0"], written()["all"]) == (["r.weft"], 50, 600)
    assert the_job()["unfinished_ranks"] == []


def test_ranks_with_much_to_write_write_it_themselves(one_mpi):
    one_mpi.record(6, "uneven_traces", 250_000)
    assert (recordings(), info()["gaps"]) == (["r.weft"], [])
    assert Path("r.weft").stat().st_size > 3 << 20
    assert records("all")[-1]["READS"] == 3 * 250_000 + 3
    weft("check", "r.weft")


def test_a_command_keeps_its_arguments(mpi):
    mpi.record(2, "mixed", 4)
    assert {row["command"] for row in table("processes")} == {f"{mpi.cases} mixed 4"}


def test_an_output_that_cannot_be_written(mpi):
    result = mpi.start(3, WEFT, "record", "-o", "gone/r.weft", "--", mpi.cases, "mixed")
    assert "cannot write" in result.stderr and Path("own2").exists()
    Path("gone").mkdir()
    weft("recover")
    assert written(path="gone/r.weft")["all"] == 600


@pytest.mark.parametrize("rank", [0, 2])
def test_a_rank_with_no_spool(mpi, rank):
    result = mpi.record(
        3, "mixed", setup=f"[ $R = {rank} ] && WEFT_SPOOL=/proc/none; {NO_LOCAL_SIZE}"
    )
    assert "spool" in result.stderr
    assert written()["all"] == 600 - 100 * (rank + 1)
    assert any(f"rank {rank}" in gap and "stopped early" in gap for gap in info()["gaps"])


def test_a_spool_with_little_room(one_mpi):
    setup = prepared("[ $R = 1 ] && WEFT_SPOOL=$PWD/disk")
    Path("rank.sh").write_text(setup[2])
    settings = " ".join(f"{name}={value}" for name, value in SETTINGS.items())
    rank = f"sh rank.sh {WEFT} record -o r.weft -- {one_mpi.cases} mixed 30000"
    result = on_small_disk("160k", f"env {settings} {one_mpi.launcher} -n 3 {rank}")
    assert result.stderr == ""
    assert [written()[f"own{rank}"] for rank in range(3)] == [300000] * 3


def test_a_limit_on_file_size_kills_nobody(mpi):
    result = mpi.record(3, "has_a_size_limit", 100)
    assert "File too large" in result.stderr
    weft("recover")
    assert written() == {"own0": 10, "own1": 10, "own2": 10}


def test_two_jobs_with_one_name_do_not_mix(one_mpi):
    with ThreadPoolExecutor() as pool:
        jobs = []
        for ranks, name in [(2, "a"), (3, "b")]:
            jobs.append(pool.submit(one_mpi.record, ranks, "waits_for_a_file", name))
            while not Path(name).exists() and not jobs[-1].done():
                time.sleep(0.01)
        Path("go").touch()
    assert "another job has written" in "".join(job.result().stderr for job in jobs)
    [other] = Path("r.weft.d").iterdir()
    assert sorted([*written().items(), *written(path=other).items()]) == [("a", 2), ("b", 3)]
    assert any("given the same name" in text for text in info()["left_out"])


def test_every_view_takes_a_job(one_mpi):
    one_mpi.record(3, "mixed")
    weft("convert", "r.weft", "-o", "r.darshan")
    # A log gives all ranks as many bins of the heat map.
    logged, recorded = (
        [row for row in rows("counters", path) if not re.search(r"_BIN_\d+\t0\t", row)]
        for path in ["r.darshan", "r.weft"]
    )
    assert logged == recorded
    assert sum("X_MPIIO" in row for row in rows("ops", "r.darshan")) == 3
    weft("convert", "r.weft", "--anonymize", "-o", "a.weft")
    assert as_json("info", "a.weft")["storage"]["calls"] == info()["storage"]["calls"]
    assert os.getcwd() not in weft("dump", "ops", "a.weft", "--format", "csv").stdout
    assert "lost name" not in weft("dump", "ops", "a.weft", "--format", "csv").stdout
    assert report("r.weft")["axis"]["ranks"] == 3
    weft("convert", "r.weft", "-o", "r.json")


def test_a_generated_job_of_many_ranks(one_mpi):
    one_mpi.record(1, "mixed")
    multiply("r.weft", 2000, "n.weft")
    job, moved = the_job("n.weft"), written(path="n.weft")
    assert (job["ranks"], job["nodes"], len(moved)) == (2000, 20, 2003)
    assert (moved["all"], moved["own1999"]) == (200_000, 30)


def test_only_mpi_programs(one_mpi):
    env = {"LD_PRELOAD": PROBE, "WEFT_MPI_ONLY": 1, "WEFT_OUTPUT": "%c.weft"}
    one_mpi.start(2, "sh", "-c", f"cp /dev/null empty; {one_mpi.cases} mixed; ls", env=env)
    assert (recordings(), spools()) == ([f"{one_mpi.cases.name}.weft"], [])
    assert [row["rank"] for row in table("processes", path=recordings()[0])] == [0, 1]


def test_ranks_with_different_outputs_are_told_where_they_are(one_mpi):
    script = f'exec {WEFT} record -o r$OMPI_COMM_WORLD_RANK.weft -- "$@"'
    said = one_mpi.start(3, "sh", "-c", script, "sh", one_mpi.cases, "mixed").stderr
    assert said.count("different outputs; all are recorded in") == 1
    assert recordings() == ["r0.weft"] and the_job("r0.weft")["ranks"] == 3


def test_the_launches_under_one_recorder_are_one_job():
    """As those of MPI_Comm_spawn are: both run at once, and want the name."""
    Path("mpiexec").write_text("""#!/bin/sh
        export WEFT_RANK=0 WEFT_RANKS=1
        WEFT_LAUNCH=1 sh -c 'echo >a; WEFT_LAUNCH=2 sh -c "echo >b"; :'""")
    Path("mpiexec").chmod(0o755)
    run(*RECORDER, "--", "./mpiexec")
    assert written() == {"a": 1, "b": 1} and not info()["left_out"][1:]


@pytest.mark.parametrize("name", ["mpich", "openmpi"])
def test_a_read_counts_what_the_file_had(name):
    Path("in").write_bytes(bytes(140))
    Mpi(name).record(1, "reads_past_the_end")
    assert records("in", "MPI-IO")[0]["BYTES_READ"] == 40 + 140
