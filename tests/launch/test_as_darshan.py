"""In Darshan's place. What each setting must do is taken from Darshan's darshan-config.c."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from capture_support import info
from job_support import PROBE, RECORDER, Mpi
from storage_support import IO_CASES, table
from support import BUILD, IGNORING_LEAKS, WEFT, run, weft

LIBRARY = BUILD / "lib/weft/drop-in/libdarshan.so"
SERIAL = {"DARSHAN_ENABLE_NONMPI": 1, "DARSHAN_LOGFILE": "job.darshan"}
WORK = """
import ctypes, os
libc = ctypes.CDLL(None)
libc.fopen.restype = ctypes.c_void_p
for name in "a.dat", "b.tmp", "keep.tmp":
    os.write(os.open(name, os.O_WRONLY | os.O_CREAT), b"12345")
    stream = ctypes.c_void_p(libc.fopen(name.encode(), b"a"))
    libc.fputs(b"abc", stream)
    libc.fclose(stream)
open("/etc/passwd", "rb").close()
os.chdir("/")
os.environ.clear()
"""
NAMES = ["a.dat", "b.tmp", "keep.tmp"]


def preloaded(settings, library=LIBRARY):
    return ["env", f"LD_PRELOAD={library}", *(f"{key}={value}" for key, value in settings.items())]


def work(rules=None, library=LIBRARY, script=WORK, status=0, **variables):
    if rules is not None:
        Path("rules").write_text(rules)
        variables["DARSHAN_CONFIG_PATH"] = "rules"
    command = [*preloaded(SERIAL | variables, library), sys.executable, "-BIS", "-c", script]
    return run(*command, env=IGNORING_LEAKS, status=status)


def files(path="job.darshan"):
    found = {"POSIX": {}, "STDIO": {}}
    for row in table("files", path=path):
        if row["file"] in [*NAMES, "/etc/passwd"]:
            found[row["module"]][row["file"]] = row["bytes_written"]
    return found


def expected(posix=NAMES, stdio=NAMES):
    return {"POSIX": dict.fromkeys(posix, 5), "STDIO": dict.fromkeys(stdio, 3)}


def traced(path="job.darshan"):
    return {op["file"] for op in table("ops", path=path, status=None)} & set(NAMES)


def left():
    return sorted(name for name in os.listdir() if "darshan" in name or "weft" in name)


@pytest.mark.parametrize("library", [LIBRARY, PROBE], ids=["as libdarshan", "as itself"])
def test_a_program_leaves_a_log_and_nothing_else(library):
    assert work(library=library).stderr == ""
    assert left() == ["job.darshan"] and Path("job.darshan").read_bytes().startswith(b"3.41")
    assert (files(), traced(), info("job.darshan")["gaps"]) == (expected(), set(), [])


def test_a_program_may_be_linked_with_it():
    Path("p.c").write_text('#include <stdio.h>\nint main() { fputs("abc", fopen("a.dat", "w")); }')
    folder = LIBRARY.parent
    flags = [f"-Wl,--no-as-needed,--allow-shlib-undefined,-rpath,{folder}", f"-L{folder}"]
    run("gcc", "p.c", *flags, "-ldarshan")
    run("./a.out", env=IGNORING_LEAKS | SERIAL)
    assert files() == expected([], ["a.dat"])


@pytest.mark.parametrize("value", ["1", "0", ""])
def test_darshan_disable_counts_whatever_its_value(value):
    work(DARSHAN_DISABLE=value)
    assert left() == []


def test_without_mpi_nothing_is_recorded_unasked():
    run(*preloaded({"DARSHAN_LOGFILE": "job.darshan"}), "sh", "-c", "echo >a.dat")
    assert left() == []


def test_who_asks_for_weft_is_not_held_to_darshans_settings():
    settings = IGNORING_LEAKS | SERIAL | {"DARSHAN_DISABLE": 1, "DARSHAN_MODMEM": 4}
    command = ["dd", "if=/dev/zero", "of=a.dat", "bs=5", "count=1", "status=none"]
    assert run(*RECORDER, "--", *command, env=settings).stderr == ""
    run(*preloaded({"WEFT_OUTPUT": "p.weft"}, PROBE), *command, env=settings)
    assert left() == ["p.weft", "r.weft"]
    assert files("p.weft") == files("r.weft") == expected(["a.dat"], [])


@pytest.mark.parametrize(
    ("rules", "posix", "stdio"),
    [
        (r"NAME_EXCLUDE \.tmp$ *", ["a.dat"], ["a.dat"]),
        (r"NAME_EXCLUDE \.tmp$ POSIX", ["a.dat"], NAMES),
        (r"NAME_EXCLUDE /a\.,/(b|c)[.] STDIO,MPI-IO", NAMES, ["keep.tmp"]),
        ("NAME_INCLUDE keep,heatmap STDIO,HEATMAP\nNAME_EXCLUDE .* *", [], ["keep.tmp"]),
        ("NAME_INCLUDE keep *", NAMES, NAMES),
        ("MOD_DISABLE STDIO", NAMES, []),
        ("MOD_DISABLE *\nMOD_ENABLE STDIO,HEATMAP", [], NAMES),
        ("RANK_EXCLUDE 0", [], []),
        ("RANK_EXCLUDE *\nRANK_INCLUDE :3", NAMES, NAMES),
        ("# a site's\rMOD_DISABLE POSIX\r", [], NAMES),
        ("\ufeff# a site's\r\n\r\n  mod_disable\tposix \r\n", [], NAMES),
    ],
)
def test_rules_choose_the_records_and_the_heat_maps(rules, posix, stdio):
    assert work(rules).stderr == ""
    assert files() == expected(posix, stdio)
    heat = dict.fromkeys(["POSIX", "STDIO"], 0)
    for row in table("counters", path="job.darshan", status=None):
        if "WRITE_BIN" in row["counter"]:
            heat[row["file"].removeprefix("heatmap:")] += row["value"]
    assert heat == {"POSIX": 5 * len(posix), "STDIO": 3 * len(stdio)}
    assert b"kernel counted" not in weft("dump", "counters", "job.darshan").stdout.encode()


def test_an_included_name_may_be_the_systems():
    work("NAME_INCLUDE ^/etc/pass POSIX")
    assert files()["POSIX"] == expected()["POSIX"] | {"/etc/passwd": 0}


def test_the_rules_count_for_a_recording_too():
    work("MOD_DISABLE STDIO\nNAME_EXCLUDE tmp$ POSIX", WEFT_OUTPUT="r.weft")
    assert (left(), files("r.weft"), info()["gaps"]) == (["r.weft"], expected(["a.dat"], []), [])
    assert any("19 B written" in text for text in info()["left_out"])


@pytest.mark.parametrize(
    ("rules", "variables", "names"),
    [
        ("", {"DXT_ENABLE_IO_TRACE": 1}, NAMES),
        ("MOD_ENABLE DXT_POSIX\nNAME_EXCLUDE tmp$ DXT_POSIX", {}, ["a.dat"]),
        ("MOD_ENABLE DXT_MPIIO", {}, []),
        ("MOD_ENABLE DXT_POSIX", {"DARSHAN_MOD_DISABLE": "HEATMAP"}, []),
    ],
)
def test_the_trace_is_kept_on_request(rules, variables, names):
    work(rules, **variables)
    assert (files(), traced()) == (expected(), set(names))


@pytest.mark.parametrize(
    ("rules", "variables", "logs"),
    [
        ("APP_EXCLUDE ^ls,pyt", {}, 0),
        ("APP_EXCLUDE .*\nAPP_INCLUDE python[0-9.]*$", {}, 1),
        ("APP_EXCLUDE python", {"DARSHAN_APP_EXCLUDE": "^ls"}, 1),
        ("", {"DARSHAN_APP_EXCLUDE": "python"}, 0),
    ],
)
def test_rules_choose_the_programs(rules, variables, logs):
    work(rules, **variables)
    assert len(left()) == logs


def test_what_has_no_effect_is_named_once():
    Path("rules").write_text("MODMEM 8\nMAX_RECORDS 5 POSIX\nMAX_RECORDS 9 STDIO\nAPP_EXCLUDE a(\n")
    settings = SERIAL | {"DARSHAN_CONFIG_PATH": "rules", "DARSHAN_LOGHINTS": "x"}
    script = "cat rules >a; cat rules >b"
    result = run(*preloaded(settings), "sh", "-c", script, env=IGNORING_LEAKS)
    [line] = [line for line in result.stderr.splitlines() if "stays as it is" not in line]
    assert 'rules: line 4: "a(" is no regular expression' in line
    assert line.endswith("here: MODMEM, MAX_RECORDS, DARSHAN_LOGHINTS")
    assert len(left()) == 3


def test_an_earlier_log_stays():
    work()
    before = Path("job.darshan").read_bytes()
    [other] = re.findall(r"the log is \S*/(job\S*)", work().stderr)
    assert Path("job.darshan").read_bytes() == before and files(other) == expected()


@pytest.mark.parametrize("zone", ["UTC0", "EAST-13", "WEST+12"])
def test_the_log_folder_has_darshans_names(zone):
    Path("logs").mkdir()
    settings = {"DARSHAN_LOGFILE": "", "DARSHAN_JOBID": "MY_JOB", "MY_JOB": "4711.pbs"}
    script = WORK + "print(os.getpid())"
    pid = work("LOGPATH logs", script=script, TZ=zone, LOGNAME="ada", **settings).stdout.strip()
    [log] = [path for path in Path("logs").rglob("*") if path.is_file()]
    start = re.search(r"# start_time: (\d+)", weft("dump", "counters", log).stdout)[1]
    at = time.gmtime(int(start) - 3600 * int(re.sub("[A-Z]", "", zone)))
    assert log.parent == Path(f"logs/{at.tm_year}/{at.tm_mon}/{at.tm_mday}")
    moment = f"{at.tm_mon}-{at.tm_mday}-{3600 * at.tm_hour + 60 * at.tm_min + at.tm_sec}"
    program = Path(sys.executable).name
    assert re.fullmatch(rf"ada_{program}_id4711-{pid}_{moment}-\d+_1\.darshan", log.name)


def test_a_forked_child_that_is_killed_is_in_the_log():
    work(
        script=f"import os\nif os.fork(): os.wait()\nelse: exec({WORK!r}); os.kill(os.getpid(), 9)"
    )
    assert (left(), files()) == (["job.darshan"], expected())


def test_a_program_that_is_told_to_end_leaves_its_log():
    work(script=WORK + "os.kill(os.getpid(), 15)", status=-signal.SIGTERM)
    assert (left(), files()) == (["job.darshan"], expected())


def test_what_a_killed_program_leaves_can_be_converted():
    work(script=WORK + "os.kill(os.getpid(), 9)", status=-signal.SIGKILL)
    weft("recover")
    [partial] = Path().glob("*.darshan_partial")
    weft("convert", partial, "-o", "job.darshan")
    assert files() == expected()


@pytest.mark.parametrize("way", ["record", "preload"])
def test_wefts_own_output_may_be_a_log(way):
    script = "for name in a.dat b.tmp; do printf 12345 | dd of=$name status=none; done"
    start = {
        "record": [WEFT, "record", "-o", "job.darshan", "--"],
        "preload": preloaded({"WEFT_OUTPUT": "job.darshan"}, PROBE),
    }
    assert run(*start[way], "sh", "-c", script, env=IGNORING_LEAKS).stderr == ""
    assert (left(), files()) == (["job.darshan"], expected(["a.dat", "b.tmp"], []))
    assert traced() == {"a.dat", "b.tmp"}


def dxt_versions(path):
    """The header ends with a version for each of 64 modules."""
    return list(Path(path).read_bytes()[1072 + 4 * 10 : 1072 + 4 * 12 : 4])


def test_a_trace_has_its_threads_unless_they_are_refused():
    Path("in").write_bytes(bytes(1000))
    run(*RECORDER, "--", IO_CASES, "races")
    weft("convert", "r.weft", "-o", "new.darshan")
    weft("convert", "r.weft", "-o", "old.darshan", "--no-thread-ids")
    threads = {
        path: sorted(
            op["thread"] or 0
            for op in table("ops", path=path)
            if op["length"] and op["operation"] in ("read", "write")
        )
        for path in ["r.weft", "new.darshan", "old.darshan"]
    }
    assert threads["new.darshan"] == threads["r.weft"] and len(set(threads["r.weft"])) > 1
    assert set(threads["old.darshan"]) == {0}
    assert [dxt_versions(path)[0] for path in ["new.darshan", "old.darshan"]] == [2, 1]


def ranks_with_records(path="job.darshan"):
    rows = table("counters", path=path)
    return {row["rank"] for row in rows if row["module"] == "POSIX"}


@pytest.mark.parametrize("name", ["mpich", "openmpi"])
@pytest.mark.parametrize(
    "way", ["inside", "outside", "ungathered", "record in ranks", "record outside"]
)
def test_an_mpi_job_leaves_one_log(name, way):
    mpi, settings = Mpi(name), {"DARSHAN_LOGFILE": "job.darshan", "DARSHAN_NAMEMEM": 1}
    recorder = [WEFT, "record", "-o", "job.darshan", "--"]
    before, within = {
        "inside": ([], preloaded(settings)),
        "outside": (preloaded(settings), []),
        "ungathered": ([], preloaded(settings | {"WEFT_NO_GATHER": 1})),
        "record in ranks": ([], recorder),
        "record outside": (recorder, []),
    }[way]
    result = mpi.start(4, *within, mpi.cases, "mixed", before=before)
    assert left() == ["job.darshan"]
    assert result.stderr.count("weft:") == result.stderr.count("NAMEMEM") == ("record" not in way)
    assert ranks_with_records() == {-1, 0, 1, 2, 3}


def test_excluded_ranks_have_no_records():
    mpi = Mpi("mpich")
    settings = {"DARSHAN_LOGFILE": "job.darshan", "DARSHAN_RANK_EXCLUDE": "1:"}
    mpi.start(4, *preloaded(settings | {"DARSHAN_RANK_INCLUDE": 2}), mpi.cases, "mixed")
    assert ranks_with_records() == {0, 2}
