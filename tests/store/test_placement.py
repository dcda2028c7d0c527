"""A recording destroys no file, and nothing that the program does to its folder destroys it."""

import os
import subprocess
from pathlib import Path

import pytest
from capture_support import info
from job_support import PROBE, RECORDER, recordings, written
from process_support import spools, start, wait_until
from storage_support import table
from support import PROGRAMS, run, weft

AS_RANK = {"PMI_RANK": 0, "PMI_SIZE": 1}
WAYS = ["record", "rank", "preloaded", "preloaded rank"]


def record(way, output, *command, options=(), **env):
    env |= AS_RANK if "rank" in way else {}
    if "preloaded" in way:
        return run(*command, env=env | {"LD_PRELOAD": PROBE, "WEFT_OUTPUT": output})
    return weft("record", "-o", output, *options, "--", *command, env=env)


@pytest.mark.parametrize("way", WAYS)
def test_a_file_of_another_kind_stays(way):
    Path("in.csv").write_text("a,b\n")
    said = record(way, "in.csv", "sh", "-c", "echo 1 >a; cp a b; :").stderr
    assert said.count("\n") == 1 and "in.csv is not a recording" in said and "in.csv.weft" in said
    assert Path("in.csv").read_text() == "a,b\n"
    assert written(path="in.csv.weft") == {"a": 2, "b": 2}


@pytest.mark.parametrize("way", WAYS)
def test_an_empty_file_is_taken(way):
    Path("r.weft").touch()
    assert record(way, "r.weft", "sh", "-c", "echo 1 >a").stderr == ""
    assert (recordings(), written()) == (["r.weft"], {"a": 2})


@pytest.mark.parametrize("way", ["record", "rank"])
def test_force_replaces_anything_but_an_input(way):
    Path("old").write_text("text")
    record(way, "old", "true", options=["--force"])
    weft("check", "old")
    Path("job.sh").write_text("echo hi")
    assert record(way, "job.sh", "sh", "job.sh", options=["--force"]).stdout == "hi\n"
    assert Path("job.sh").read_text() == "echo hi" and Path("job.sh.weft").exists()


@pytest.mark.parametrize(
    "words", ["cp r.weft x", "dd if=link of=x status=none", "sh -c cat<r.weft>x"]
)
def test_a_recording_that_the_command_reads_stays(words):
    record("record", "r.weft", "true")
    Path("link").symlink_to("r.weft")
    for name in "r.2.weft", "r.3.weft":
        assert name in record("record", "r.weft", *words.split()).stderr
    assert Path("r.weft").read_bytes() == Path("x").read_bytes()


@pytest.mark.parametrize("way", WAYS)
def test_what_the_program_writes_under_the_name_stays(way):
    record(way, "out", "sh", "-c", "echo result >$(echo tuo | rev)")
    assert Path("out").read_text() == "result\n"
    assert written(path="out.d")["out"] == 7


@pytest.mark.parametrize("is_old", [False, True])
def test_runs_that_overlap_all_keep_their_recordings(is_old):
    if is_old:
        record("record", "r.weft", "sh", "-c", "echo >old")
    runs = [
        start(*RECORDER, "--", "sh", "-c", f"echo; read x; echo >new{n}", stdin=subprocess.PIPE)
        for n in range(6)
    ]
    for process in runs:
        process.stdout.readline()
    for process in runs:
        process.stdin.close()
    for process in runs:
        process.stdout.close()
        process.wait()
    assert written(path=".") == {f"new{n}": 1 for n in range(6)}
    assert len(written()) == 1 and "given the same name" in " ".join(info()["left_out"])


@pytest.mark.parametrize(
    ("first", "second", "is_kept"),
    [
        ({"SLURM_JOB_ID": 7}, {"SLURM_JOB_ID": 7, "SLURM_RESTART_COUNT": 1}, True),
        (
            {"SLURM_JOB_ID": 7, "SLURM_ARRAY_JOB_ID": 7},
            {"SLURM_JOB_ID": 8, "SLURM_ARRAY_JOB_ID": 7},
            True,
        ),
        ({"PBS_JOBID": "7[1].s"}, {"PBS_JOBID": "7[2].s"}, True),
        ({"SLURM_JOB_ID": 7}, {"SLURM_JOB_ID": 8}, False),
        ({"TORCHELASTIC_RUN_ID": "x"}, {"TORCHELASTIC_RUN_ID": "x"}, False),
        ({}, {}, False),
    ],
)
def test_only_the_parts_of_one_job_are_kept_together(first, second, is_kept):
    record("record", "r.weft", "sh", "-c", "echo >first", **first)
    said = record("record", "r.weft", "sh", "-c", "echo >second", **second).stderr
    assert ("another part of this job" in said) == is_kept
    assert written() == {"second": 1} | ({"first": 1} if is_kept else {})


@pytest.mark.parametrize("way", ["record", "rank", "preloaded rank"])
@pytest.mark.parametrize("cleaning", ["rm -rf out/* out/.[a-z]*", "rm -r out", "mv out aside"])
def test_a_program_that_cleans_up_keeps_its_recording(way, cleaning):
    Path("out").mkdir()
    load = f"{PROGRAMS / 'io_load'} random 20000"
    record(way, "out/r.weft", "sh", "-c", f"{load}; {cleaning}; {load}; echo >last")
    reads = [row["reads"] for row in table("files", path="out/r.weft") if row["file"] == "data0"]
    assert (reads, spools(), info("out/r.weft")["gaps"]) == ([40000], [], [])
    weft("check", "out/r.weft")


def test_so_does_one_whose_recorder_is_then_killed():
    weft("record", "--", "sh", "-c", "echo >a; rm *; kill -9 $PPID $$", status=-9)
    wait_until(lambda: not spools())
    assert written(path="sh.weft") == {"a": 1}


def test_force_spares_a_program_that_is_found_along_the_path():
    Path("bin").mkdir()
    Path("bin/job").write_text("#!/bin/sh\n")
    Path("bin/job").chmod(0o755)
    record("record", "bin/job", "job", options=["--force"], PATH=f"{Path('bin').resolve()}:/bin")
    assert Path("bin/job").read_text() == "#!/bin/sh\n"


def test_a_file_that_a_preloaded_run_is_adding_to_stays():
    environment = os.environ | {"LD_PRELOAD": str(PROBE), "WEFT_OUTPUT": "r.weft"}
    script = "cp /dev/null empty; echo >first; echo; read x"
    with start("sh", "-c", script, stdin=subprocess.PIPE, env=environment) as process:
        process.stdout.readline()
        assert "r.weft.d" in record("record", "r.weft", "sh", "-c", "echo >second").stderr
    assert len(table("processes")) == 2 and written(path=".") == {"first": 1, "second": 1}


def test_preloading_leaves_the_programs_own_output_alone():
    preloading = f"LD_PRELOAD={PROBE} WEFT_OUTPUT=out"
    said = run("sh", "-c", f"{preloading} sh -c 'cp /dev/null a >/dev/null; echo 1' >out").stderr
    assert "takes the program's own output" in said
    assert Path("out").read_text() == "1\n" and len(table("processes", path="out.weft")) == 2


def test_with_preloading_alone_a_removed_file_is_a_gap():
    record("preloaded", "r.weft", "rm", "-f", "r.weft")
    assert info()["gaps"] == []
    record("preloaded", "r.weft", "sh", "-c", "cp /dev/null a; rm r.weft; :")
    assert "the recording was removed while the program ran" in info()["gaps"][0]


def test_a_file_that_never_got_its_name_is_read():
    record("record", "r.weft", "sh", "-c", "echo >a")
    Path("r.weft").rename("[x].weft.0123456789abcdef.part")
    assert written(path="[x].weft") == {"a": 1}
