"""Every test runs on the stand-in, and on real DAOS too if DAOS_PREFIX names its installation. That
needs a running agent and a pool labelled `pool`."""

import json
import os
import re
import shutil
import sys
import uuid
from collections import defaultdict
from pathlib import Path

import pytest
from format_support import read_chunks
from storage_support import ops, record, table
from support import (
    BUILD,
    IGNORING_LEAKS,
    PROGRAMS,
    SANITIZED,
    SHARED,
    needs_debian,
    needs_shared,
    run,
    weft,
)

STAND_IN = PROGRAMS / "probe/daos"
PREFIX = os.environ.get("DAOS_PREFIX")
ON_STAND_IN = {"LD_LIBRARY_PATH": STAND_IN}
MIB = 1 << 20
needs_real_daos = pytest.mark.skipif(not PREFIX, reason="DAOS_PREFIX is not set")


class Daos:
    def __init__(self, is_real):
        self.is_real = is_real
        on_real = {"LD_LIBRARY_PATH": f"{PREFIX}/lib64", "D_LOG_FILE": "/dev/null"}
        self.env = IGNORING_LEAKS | on_real if is_real else ON_STAND_IN

    def command(self, workload):
        return [STAND_IN / "workloads", workload, uuid.uuid4().hex[:12]]

    def record(self, workload, **more):
        self.output = record(*self.command(workload), env=self.env, **more).stdout

    def told(self, what):
        return re.findall(rf"^{what} (.*)", self.output, re.MULTILINE)


@pytest.fixture(params=["stand-in", "real"] if PREFIX else ["stand-in"])
def daos(request):
    return Daos(request.param == "real")


def records(path="r.weft"):
    """Each record's counters, in order, under its module and name."""
    found = defaultdict(dict)
    for row in table("counters", path=path, status=None):
        if row["module"] in ("DFS", "DAOS"):
            key = (row["module"], row["file"], row["record_id"], row["rank"])
            found[key][row["counter"].partition("_")[2]] = row["value"]
    named = defaultdict(list)
    for (module, name, *_), counters in found.items():
        named[module, str(name)].append(counters)
    return named


def brief(counters):
    """The calls and bytes."""
    return {
        name: value
        for name, value in counters.items()
        if value and not re.search("^F_|SIZE$|^SIZE|ACCESS|RANK|OTYPE|SWITCHES", name)
    }


def used(module):
    return {
        row["file"]: (row["bytes_read"], row["bytes_written"])
        for row in table("files")
        if row["module"] == module and row["bytes_read"] + row["bytes_written"]
    }


def storage():
    return json.loads(weft("info", "r.weft", "--format", "json").stdout)["storage"]


def written(count, size):
    return {"WRITES": count, "BYTES_WRITTEN": size}


def read(count, size):
    return {"READS": count, "BYTES_READ": size}


# Worked out from the workloads' source.
FILES = {
    "sync": {
        "/f": {"OPENS": 1, "LOOKUPS": 1, "DUPS": 1, "READXS": 1, "WRITEXS": 1, "GET_SIZES": 1}
        | {"PUNCHES": 1, "STATS": 2}
        | read(3, 4096 + 100 + 30)
        | written(2, 100 + 3 * MIB + 30)
    },
    "async": {
        "/f": {"OPENS": 1, "NB_READS": 4, "NB_WRITES": 4} | read(4, 16384) | written(4, 16384)
    },
    "latepoll": {"/f": {"OPENS": 1, "NB_WRITES": 1} | written(1, 4096)},
    "names": {
        "/a/b/c": {"OPENS": 1} | written(1, 10),
        "/viaopenstat": {"OPENS": 1, "LOOKUPS": 1} | written(2, 50),
    },
    "twoconts": {"/inA": {"OPENS": 1} | written(1, 111), "/inB": {"OPENS": 1} | written(1, 222)},
    "rejected": {"/f": {"OPENS": 1, "LOOKUPS": 1, "NB_READS": 1} | read(1, 10) | written(1, 10)},
    "nullsgl": {"/f": {"OPENS": 1, "WRITES": 1}},
    "events": {"/f": {"OPENS": 1, "NB_READS": 5} | read(5, 100 + 100 + 7 + 7) | written(1, 100)},
    "connect": {"/f": {"OPENS": 1} | read(1, 1000) | written(1, 1000)},
    "sys": {"/d/f": {"OPENS": 1} | read(1, 500) | written(1, 500)},
    "moved": {"/draft": {"OPENS": 1, "STATS": 1} | written(1, 10)},
    "moved_internally": {"/draft": {"OPENS": 1, "STATS": 1} | written(1, 10)},
    "bad_calls": {"/f": {"OPENS": 1} | written(2, 10)},
    "threads": {f"/{n}": {"OPENS": 1, "NB_WRITES": 500} | written(1000, 10000) for n in "abcd"},
}
OBJECTS = {
    "array": {"ARRAY_OPENS": 1, "ARRAY_READS": 1, "ARRAY_WRITES": 1, "ARRAY_GET_SIZES": 1}
    | {"ARRAY_SET_SIZES": 1, "ARRAY_DESTROYS": 1, "NB_OPS": 1}
    | {"BYTES_READ": 12000, "BYTES_WRITTEN": 12000},
    "kv": {"KV_OPENS": 1, "KV_GETS": 2, "KV_PUTS": 2, "KV_REMOVES": 1, "KV_LISTS": 1, "NB_OPS": 2}
    | {"BYTES_READ": 200, "BYTES_WRITTEN": 300},
    "obj": {"OBJ_OPENS": 1, "OBJ_FETCHES": 1, "OBJ_UPDATES": 1}
    | {"BYTES_READ": 300, "BYTES_WRITTEN": 300},
    "asyncopen": {"KV_OPENS": 1, "KV_PUTS": 1, "BYTES_WRITTEN": 100},
}


@pytest.mark.abi
@pytest.mark.parametrize("options", [[], ["--counters-only"]], ids=["trace", "counters"])
@pytest.mark.parametrize("workload", FILES)
def test_a_files_counters_are_what_the_workload_did(daos, workload, options):
    daos.record(workload, options=options)
    found = records()
    for path, expected in FILES[workload].items():
        assert [brief(counters) for counters in found["DFS", path]] == [expected]
    assert set(used("DFS")) <= set(FILES[workload])
    weft("check", "r.weft")


@pytest.mark.abi
@pytest.mark.parametrize("workload", OBJECTS)
def test_an_objects_counters_are_what_the_workload_did(daos, workload):
    daos.record(workload)
    [counters] = records()["DAOS", daos.told("object -")[0]]
    assert brief(counters) == OBJECTS[workload]


# Where Darshan's logs are wrong, by the numbers of the faults in the notes on DAOS.
READ_SIZES = "BYTES_READ|SIZE_READ|ACCESS"
FAULTS = {
    "sync": {"DAOS": READ_SIZES, "DFS": "STATS"},  # 7, 11
    "async": {"DAOS": f"{READ_SIZES}|ARRAY_READS|NB_OPS|SWITCHES"},  # 6
    "rejected": {
        "DFS": "WRIT|ACCESS",  # 5
        "DAOS": f"{READ_SIZES}|ARRAY_READS|NB_OPS|SWITCHES",  # 6
    },
    "kv": {"DAOS": READ_SIZES},  # 7
    "obj": {"DAOS": READ_SIZES},  # 7
}
DARSHANS_NAMES = {"/abc": "/a/b/c", "/df": "/d/f"}  # 3
LOGGED = "array async asyncopen connect kv latepoll names obj recreate rejected sync sys twoconts"


def comparable(found, module, faults, *, folders):
    """Objects are matched by what was done to them, since their ids differ from run to run."""
    ignored = f"^F_|TIME_SIZE|RANK|{faults.get(module, '^$')}"
    rows = []
    for (owner, name), lives in found.items():
        for counters in lives:
            is_folder = module == "DAOS" and re.fullmatch(r"28\d{13}\.0", name)
            has_data = counters["BYTES_READ"] + counters["BYTES_WRITTEN"]
            if owner == module and bool(is_folder) == folders and has_data:
                kept = {key: n for key, n in counters.items() if not re.search(ignored, key)}
                rows.append((DARSHANS_NAMES.get(name, name) if module == "DFS" else "", kept))
    return sorted(rows, key=str)


@needs_shared
@pytest.mark.parametrize("workload", LOGGED.split())
def test_counters_agree_with_darshans_log_but_for_its_faults(daos, workload):
    daos.record(workload)
    ours, theirs = records(), records(SHARED / f"darshan/logs/made-daos-{workload}.darshan")
    if workload == "names":
        del ours["DFS", "/viaopenstat"]  # 4
    if workload == "asyncopen":  # 9; and the open takes as many tries as it does
        [counters] = ours["DFS", "/f"]
        assert brief(counters) == {"OPENS": 1, "GET_SIZES": int(daos.told("sizes")[0])}
        assert brief(theirs["DFS", "/f"][0]).keys() == brief(counters).keys()
        return
    faults = FAULTS.get(workload, {})
    compared = 0
    for module in "DFS", "DAOS":
        expected = comparable(theirs, module, faults, folders=False)
        assert comparable(ours, module, faults, folders=False) == expected
        compared += len(expected)
    assert compared
    if daos.is_real:  # Darshan counts a fetch of a name that is absent as 88 bytes: fault 7.
        faults = {"DAOS": READ_SIZES}
        assert comparable(ours, "DAOS", faults, folders=True) == comparable(
            theirs, "DAOS", faults, folders=True
        )


@needs_shared
def test_callbacks_and_errors_are_those_of_a_run_without_weft(daos):
    daos.record("events")
    truth = (SHARED / "daos/runs/events.txt").read_text()
    pattern = r"^ *(callback .*rc=.*|submit r.*|ev_error=.*)$"
    assert re.findall(pattern, daos.output, re.M) == re.findall(pattern, truth, re.M)


def test_callbacks_see_the_same_recorded_or_not(daos):
    daos.record("events")
    alone = run(*daos.command("events"), env=daos.env).stdout
    told = [re.sub("(container|object) .*", "", text) for text in (daos.output, alone)]
    assert told[0] == told[1]
    assert "callback stale: rc=0 ev_error=0 read_size=7" in alone


@pytest.mark.parametrize("workload", ["twoconts", "connect"])
def test_a_file_and_its_object_have_one_id_and_their_own_container(daos, workload):
    daos.record(workload)
    rows = table("counters")
    objects = [line.split() for line in daos.told("object")]
    for (name, object_id), container in zip(objects, daos.told("container"), strict=True):
        place = f"{daos.told('pool')[0]}:{container}"
        ids = {
            (row["module"], row["record_id"])
            for row in rows
            if row["mount"] == place and str(row["file"]) in (f"/{name}", object_id)
        }
        assert sorted(module for module, _ in ids) == ["DAOS", "DFS"]
        assert len({record_id for _, record_id in ids}) == 1


def test_the_uuids_cost_no_call_to_the_server():
    daos = Daos(False)
    daos.record("connect")
    assert int(daos.told("queries")[0]) > 0
    assert (
        f"queries {daos.told('queries')[0]}\n" in run(*daos.command("connect"), env=daos.env).stdout
    )


def test_a_recreated_file_is_one_file_with_several_lives(daos):
    daos.record("recreate")
    assert [brief(life) for life in records()["DFS", "/f"]] == [
        {"OPENS": 1, "REMOVES": 1} | written(1, 1000)
    ] * 3
    [row] = [row for row in table("files") if row["file"] == "/f"]
    assert (row["lives"], row["bytes_written"]) == (3, 3000)
    assert re.search(r"/f.*3 lives", weft("info", "r.weft").stdout)


@needs_shared
def test_darshans_logs_add_up_by_path_and_container():
    logs = SHARED / "darshan/logs"
    [row] = [
        r for r in table("files", path=logs / "made-daos-recreate.darshan") if r["file"] == "/f"
    ]
    assert (row["lives"], row["bytes_written"]) == (3, 3000)
    rows = table("files", "--by", "container", path=logs / "made-daos-recreate.darshan")
    assert [(r["files"], r["bytes_written"]) for r in rows if r["module"] == "DFS"] == [(1, 3000)]


def test_files_are_grouped_by_container(daos):
    daos.record("twoconts")
    rows = table("files", "--by", "container")
    assert {
        row["container"].partition(":")[2]: row["bytes_written"]
        for row in rows
        if row["module"] == "DFS"
    } == dict(zip(daos.told("container"), [111, 222], strict=True))
    listed = [group for group in storage()["containers"] if group["module"] == "DFS"]
    assert sorted((group["files"], group["bytes_written"]) for group in listed) == [
        (1, 111),
        (1, 222),
    ]
    assert f"container {daos.told('container')[1]}: 1 file" in weft("info", "r.weft").stdout


@needs_debian
@pytest.mark.abi
def test_a_process_that_was_sent_its_handles_has_full_paths(daos):
    daos.record("sender")
    assert used("DFS") == {"/a/b/shared": (0, 300), "/a/b/own": (0, 300)}
    assert [brief(rank) for rank in records()["DFS", "/a/b/shared"]] == [
        {"OPENS": 1} | written(1, 100),
        {"GLOBAL_OPENS": 1} | written(1, 200),
    ]


def test_functions_that_are_taken_from_the_librarys_handle_are_recorded(daos):
    daos.record("opened_through_dlsym")
    assert used("DFS") == {"/f": (0, 77)}


@pytest.mark.parametrize("daos", ["stand-in"], indirect=True)
def test_a_handle_that_was_opened_out_of_sight_is_counted_under_its_object(daos):
    daos.record("opened_unseen")
    [(name, moved)] = used("DFS").items()
    assert moved == (0, 77) == used("DAOS")[name]


def test_an_object_call_names_the_dfs_call_that_made_it_and_counts_once(daos):
    daos.record("async")
    calls = {op["call"]: op for op in ops("/f") if op["operation"] in ("read", "write")}
    inner = [op for op in ops(daos.told("object f")[0]) if op["operation"] in ("read", "write")]
    assert len(calls) == len(inner) == 8
    for op in inner:
        outer = calls[op["parent_call"]]
        assert op["parent"] == "DFS"
        assert [op[key] for key in ("operation", "offset", "length")] == [
            outer[key] for key in ("operation", "offset", "length")
        ]
        assert "async" in op["flags"]
    assert sorted(op["length"] for op in inner) == [1384, *[4096] * 4, *[5000] * 3]
    if not daos.is_real:
        assert [op["offset"] for op in inner[:4]] == [12288, 8192, 4096, 0]
        assert storage()["bytes_read"] == 16384
        assert storage()["bytes_written"] == 16384 + len(daos.output)


def test_a_time_that_is_only_an_upper_bound_says_so(daos):
    daos.record("latepoll")
    [write] = [op for op in ops("/f") if op["operation"] == "write"]
    assert write["flags"] == "async late"
    assert write["duration_ns"] >= 200_000_000
    assert "upper bound" in weft("info", "r.weft").stdout


def test_a_refused_submission_is_a_failure_and_moves_nothing(daos):
    daos.record("rejected")
    assert [(op["length"], op["error"]) for op in ops("/f") if op["operation"] == "write"] == [
        (10, None),
        (7777, "EPERM"),
    ]


def test_an_operation_in_flight_at_exit_is_reported(daos):
    daos.record("never_polled")
    assert used("DFS") == {"/f": (0, 10)}
    assert ops("/f")[-1]["flags"] == "async unfinished"
    assert re.search(r"\b1 asynchronous", weft("info", "r.weft").stdout)


def test_dfs_and_posix_agree_on_the_same_accesses(daos):
    daos.record("both_ways")
    [over_dfs] = records()["DFS", "/f"]
    over_posix = {
        row["counter"].removeprefix("POSIX_"): row["value"]
        for row in table("counters")
        if row["file"] == "f"
    }
    common = [n for n in over_dfs if n in over_posix and not re.search("^F_|TIME_SIZE", n)]
    assert len(common) > 35
    assert over_dfs["WRITES"] == 36
    assert {n: over_dfs[n] for n in common} == {n: over_posix[n] for n in common}


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_daos_is_found_when_a_plug_in_brings_it(daos):
    _, *words = daos.command("sync")
    script = (
        "import ctypes, os, sys\n"
        "words = [word.encode() for word in sys.argv[1:]]\n"
        "plug_in = ctypes.CDLL(sys.argv[1], os.RTLD_LOCAL | os.RTLD_NOW)\n"
        "sys.exit(plug_in.main(3, (ctypes.c_char_p * 3)(*words)))"
    )
    record(sys.executable, "-c", script, STAND_IN / "libworkloads-plugin.so", *words, env=daos.env)
    assert brief(records()["DFS", "/f"][0]) == FILES["sync"]["/f"]


@pytest.mark.parametrize("workload", ["moved", "moved_internally"])
def test_a_move_is_one_operation(daos, workload):
    daos.record(workload)
    assert sum("rename" in op["operation"] for op in ops("/draft")) == 1


def test_a_commit_is_a_sync_of_the_container(daos):
    daos.record("transaction")
    [commit] = [op for op in table("ops") if op["function"] == "daos_tx_commit"]
    assert (commit["module"], commit["operation"], commit["error"]) == ("DAOS", "sync", None)


@pytest.mark.abi
@pytest.mark.parametrize("daos", ["stand-in"], indirect=True)
def test_a_pipeline_reads_what_it_gives_back(daos):
    daos.record("filters")
    runs = [op for op in table("ops") if op["function"] == "daos_pipeline_run"]
    assert [(op["length"], op["parent"]) for op in runs] == [
        (len("a") + len("second"), None),
        (len("one"), "DFS"),
    ]
    assert "async" in runs[0]["flags"]
    assert [op["function"] for op in ops("/d") if op["operation"] == "list"] == [
        "dfs_readdir_with_filter"
    ]


def intercept(workload, probe_is_first):
    libraries = [BUILD / "lib/weft/libweft-probe.so", STAND_IN / "libioil.so"]
    preloaded = ":".join(map(str, libraries if probe_is_first else libraries[::-1]))
    env = ON_STAND_IN | {"LD_PRELOAD": preloaded, "WEFT_OUTPUT": "r.weft"}
    run(STAND_IN / "workloads", workload, env=env)


@pytest.mark.parametrize("probe_is_first", [True, False])
def test_an_interception_library_that_never_moves_the_stream(probe_is_first):
    intercept("stdio_only", probe_is_first)
    assert used("DFS") == {"/file.dfs": (1500, 1500)}
    assert used("STDIO") == ({"file.dfs": (1500, 1500)} if probe_is_first else {})
    assert (storage()["bytes_read"], storage()["bytes_written"]) == (1500, 1500)


@pytest.mark.parametrize("probe_is_first", [True, False])
def test_an_interception_librarys_bytes_count_once(probe_is_first):
    intercept("posix_only", probe_is_first)
    through_dfs = [op for op in ops("/file.dfs") if op["operation"] in ("read", "write")]
    assert [(op["length"], op["parent"]) for op in through_dfs] == [(1000, "POSIX")] * 2
    if probe_is_first:
        calls = [op["call"] for op in ops("file.dfs") if op["operation"] in ("read", "write")]
        assert [op["parent_call"] for op in through_dfs] == calls
    assert (storage()["bytes_read"], storage()["bytes_written"]) == (1000, 1000)


def test_both_modules_have_heat_maps_and_traces(daos):
    daos.record("connect")
    heat = defaultdict(int)
    for row in table("counters"):
        if row["module"] == "HEATMAP" and "WRITE_BIN" in row["counter"]:
            heat[row["file"]] += row["value"]
    assert heat["heatmap:DFS"] == 1000
    assert heat["heatmap:DAOS"] == sum(size for _, size in used("DAOS").values())
    trace = weft("dump", "ops", "r.weft").stdout
    for module in "X_DFS", "X_DAOS":
        assert re.search(rf"^ *{module} +0 +write +0 +0 +1000 ", trace, re.MULTILINE)


def test_an_exported_log_has_both_modules(daos):
    daos.record("sync")
    weft("convert", "r.weft", "--to", "darshan", "-o", "r.darshan")
    ours, exported = records(), records("r.darshan")
    assert {key: brief(lives[0]) for key, lives in exported.items()} == {
        key: brief(lives[0]) for key, lives in ours.items()
    }


@pytest.mark.skipif(not shutil.which("darshan-parser"), reason="Darshan's tools are not on PATH")
def test_darshans_parser_prints_both_modules(daos):
    daos.record("sync")
    weft("convert", "r.weft", "--to", "darshan", "-o", "r.darshan")
    text = run("darshan-parser", "r.darshan").stdout
    place = f"{daos.told('pool')[0]}:{daos.told('container')[0]}"
    assert f"\tDFS_BYTES_READ\t4226\t/f\t{place}\t" in text
    assert f"\tDAOS_BYTES_READ\t4226\t{daos.told('object f')[0]}\t{place}\t" in text


@needs_real_daos
@pytest.mark.parametrize("through", ["DFS", "probe first", "libpil4dfs first"])
def test_ior_on_real_daos(through):
    if not shutil.which("ior"):
        pytest.skip("IOR is not on PATH")
    label, env = uuid.uuid4().hex[:12], Daos(True).env
    run(f"{PREFIX}/bin/daos", "cont", "create", "--type", "POSIX", "pool", label)
    ior = ["ior", "-w", "-r", "-t", "1m", "-b", "8m", "-i", "2"]
    if through == "DFS":
        record(*ior, "-a", "DFS", "--dfs.pool", "pool", "--dfs.cont", label, "-o", "/f", env=env)
    else:
        libraries = [f"{BUILD}/lib/weft/libweft-probe.so", f"{PREFIX}/lib64/libpil4dfs.so"]
        env |= {"D_IL_POOL": "pool", "D_IL_CONTAINER": label, "D_IL_MOUNT_POINT": Path.cwd() / "m"}
        env |= {"LD_PRELOAD": ":".join(libraries[:: 1 if through == "probe first" else -1])}
        Path("m").mkdir()
        run(*ior, "-o", Path.cwd() / "m/f", env=env | {"WEFT_OUTPUT": "r.weft"})
    [row] = [row for row in table("files") if row["module"] == "DFS" and row["reads"]]
    assert (row["file"], row["lives"], row["reads"], row["writes"]) == ("/f", 2, 16, 16)
    assert row["bytes_read"] == row["bytes_written"] == 16 * MIB
    assert 16 * MIB <= storage()["bytes_written"] < 17 * MIB


def test_an_excluded_path_is_not_stored(daos):
    daos.record("sender", options=["--exclude", "/a", "--include", "own"])
    assert [moved for name, moved in used("DFS").items() if "/" in name] == [(0, 300)]
    assert not any(
        b"b/shared" in chunk.content for chunk in read_chunks(Path("r.weft").read_bytes())
    )
