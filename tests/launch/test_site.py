"""Output patterns, and a site's configuration."""

import datetime
import grp
import os
from pathlib import Path

import pytest
from job_support import PROBE, recordings, written
from storage_support import table
from support import PROJECT, run, weft

WRITER = ["sh", "-c", "echo one >a; cp a b"]


def preloaded(*command, config, **env):
    Path("weft.conf").write_bytes(config.encode())
    return run(*command, env={"LD_PRELOAD": PROBE, "WEFT_CONFIG": "weft.conf"} | env)


@pytest.mark.parametrize("seconds", [1, 951_782_400, 1_709_251_199, 4_107_542_400])
def test_a_pattern(seconds):
    env = {"USER": "ada", "SLURM_JOB_ID": "12/3", "SLURM_JOB_START_TIME": seconds}
    weft("record", "-o", "logs/%u/%d/%j-%c-100%%u%x.weft", "--", *WRITER, env=env)
    date = datetime.datetime.fromtimestamp(seconds, datetime.UTC).date()
    assert written(path=f"logs/ada/{date}/12_3-sh-100%u%x.weft") == {"a": 4, "b": 4}


def test_preloaded_programs_each_get_their_name():
    preloaded(*WRITER, config="output = %c.weft")
    assert recordings() == ["cp.weft", "sh.weft"]


@pytest.mark.parametrize(
    "config",
    [
        "output = r.weft\nskip = sh\nskip = x*, y",
        "# site\routput = r.weft\rskip = y s?\r",
        '\ufeff# site\r\n\r\n[weft]\r\n  Output="r.weft"  # here\r\nWEFT_SKIP: y s?\r\n',
    ],
)
def test_a_skipped_program_passes_recording_on(config):
    preloaded(*WRITER, config=config)
    assert [row["command"] for row in table("processes")] == ["cp a b"]


def test_a_variable_overrides_the_file():
    preloaded(*WRITER, config="output = site.weft\ncounters-only = yes", WEFT_OUTPUT="r.weft")
    assert (recordings(), table("ops")) == (["r.weft"], [])


@pytest.mark.parametrize("config", ["disable = 1", "mpi_only = 1"])
def test_nothing_is_recorded(config):
    assert preloaded(*WRITER, config=config).stderr == ""
    assert (recordings(), os.listdir(os.environ["WEFT_SPOOL"])) == ([], [])


def test_a_variable_turns_recording_off():
    result = weft(
        "record", "--", "sh", "-c", "echo $LD_PRELOAD; exit 3", env={"WEFT_DISABLE": 1}, status=3
    )
    assert (result.stdout, result.stderr, recordings()) == ("\n", "", [])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("\nouput = x", 'line 2: there is no setting "ouput"'),
        ("output", "line 1: it is neither [SECTION] nor KEY = VALUE"),
        ("skip = " + "x" * 5000, "line 1: it is longer than"),
        ("group = no-such-group", 'has no "no-such-group"'),
        ("mpi_only = perhaps", "WEFT_MPI_ONLY takes 1 or 0"),
    ],
)
def test_a_bad_file_is_named_and_harms_no_program(config, message):
    assert message in preloaded("cp", "weft.conf", "copy", config=config).stderr
    assert Path("copy").exists() and recordings() == []


def test_a_group_may_read():
    group = grp.getgrgid(1 if os.geteuid() == 0 else os.getegid())
    for rank in range(2):
        ranks = {"PMI_RANK": rank, "PMI_SIZE": 2}
        preloaded("true", config=f"group = {group.gr_name}\noutput = r.weft", **ranks)
    for path in [*Path().glob("r.weft*"), *Path("r.weft.d").iterdir()]:
        mode = 0o750 if path.is_dir() else 0o640
        assert (path.stat().st_mode & 0o777, path.stat().st_gid) == (mode, group.gr_gid)


def test_the_example_configuration():
    config = (PROJECT / "examples/site/weft.conf").read_text()
    assert preloaded("true", config=config, WEFT_GROUP=os.getegid()).stderr == ""


@pytest.mark.parametrize("rank", [{}, {"PMI_RANK": 0, "PMI_SIZE": 1}], ids=["alone", "rank"])
def test_what_is_asked_for_is_recorded_where_the_site_wants_only_mpi(rank):
    Path("weft.conf").write_text("mpi_only = yes")
    weft("record", "-o", "r.weft", "--", *WRITER, env={"WEFT_CONFIG": "weft.conf"} | rank)
    assert written() == {"a": 4, "b": 4}

    weft("record", "-o", "r.weft", "--", *WRITER, env={"WEFT_MPI_ONLY": 1} | rank)
    assert "no process was observed" in weft("info", "r.weft").stdout
