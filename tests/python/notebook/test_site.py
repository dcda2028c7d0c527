"""Many logs on Dask, with its workers in processes of their own."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pandas
import psutil
import pytest
from python_support import PACKAGE, write_site
from support import BUILD, PROJECT, SHARED, needs_shared, run

ENV = {"PYTHONPATH": str(PACKAGE)}
SURVEY = [sys.executable, "-m", "weft.survey", "logs", "-o", "out", "--workers", "2"]


def bytes_of(count):
    return count * (count + 1) // 2 + 10**6 * len(range(0, count, 10))


def assert_surveyed(count):
    jobs, files, findings = (pandas.read_parquet(f"out/{n}") for n in ("jobs", "files", "findings"))
    assert len(jobs) == jobs.source.nunique() == count
    assert jobs.bytes_written.sum() == files.bytes_written.sum() == bytes_of(count)
    assert list(findings.id) == ["small-writes"] * len(range(0, count, 10))
    months = {
        (Path(path).parent.name, month) for path, month in files[["source", "month"]].to_numpy()
    }
    assert months == {("0", "2026-01"), ("1", "2026-02")}


def test_a_plain_script_gets_a_local_cluster_and_a_warning_of_damage():
    write_site("logs", 30)
    Path("logs/0/bad.darshan").write_text("not a log")
    Path("script.py").write_text(
        """import distributed, http.client, os, psutil, weft
print("begun")
frame = weft.read_dask("logs/**/*.darshan", "files")
print(frame.npartitions > 1, frame.groupby("module").bytes_written.sum().compute().to_dict())
print(os.getpid() in distributed.default_client().run(os.getpid).values())
family = [psutil.Process(), *psutil.Process().children(True)]
print({c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"})
page = http.client.HTTPConnection(
    "127.0.0.1", distributed.default_client().cluster.scheduler.http_server.port
)
page.request("GET", "/info/main/logs.html")
print(page.getresponse().status)
jobs = weft.read_dask(["logs/1"], "jobs", include="/scratch/out").compute()
print(len(jobs), jobs.bytes_written.sum(), len(weft.read_dask("logs/1", "ops").compute()))
"""
    )
    result = run(sys.executable, "script.py", env=ENV)
    assert result.stdout.splitlines() == [
        "begun",
        f"True {{'POSIX': {bytes_of(30)}}}",
        "False",
        "{'127.0.0.1'}",
        "404",
        f"15 {sum(range(2, 31, 2))} 0",
    ]
    assert re.search(r"DamageWarning: .*logs/0/bad.darshan: ", result.stderr)


def test_a_second_survey_reads_only_what_is_new_or_has_changed():
    write_site("logs", 20)
    whole = Path("logs/1/7.darshan").read_bytes()
    Path("logs/1/7.darshan").write_bytes(whole[:100])
    Path("logs/1/9.darshan").write_bytes(Path("logs/1/11.darshan").read_bytes())
    first = run(*SURVEY, env=ENV)
    assert "Read 20 new files, of which 1 are damaged" in first.stdout
    assert "7.darshan" in first.stderr
    assert [Path(path).name for path in pandas.read_parquet("out/gaps").source] == ["7.darshan"]
    assert "Read 0 new files" in run(*SURVEY, env=ENV).stdout

    write_site("logs", 5, first=20)
    for n in 7, 9:
        write_site("logs", 1, first=n)
    Path("logs/0/8.darshan").unlink()
    lines = [line.split() for line in run(*SURVEY, env=ENV).stdout.splitlines()]
    assert lines[0][:2] == ["Read", "7"]
    assert_surveyed(25)
    assert pandas.read_parquet("out/gaps").empty
    assert ["15.3", "s", "25", "1234"] in lines
    assert [line[-1] for line in lines if "app" in "".join(line)] == ["app0", "app2", "app1"]
    assert ["15.0", "s", "3", "small-writes"] in lines


@pytest.mark.parametrize("victim", ["worker", "survey"])
def test_a_kill_midway_loses_nothing_and_doubles_nothing(victim):
    write_site("logs", 1500)
    survey = subprocess.Popen(SURVEY, env=os.environ | ENV, start_new_session=True)

    def find_writer():
        family = psutil.Process(survey.pid).children(recursive=True)
        # A part is in the ledger by the time that the next one is in place.
        has_begun = len({path.name for path in Path("out").glob("jobs/*/*")}) > 1
        return has_begun and [
            p
            for p in family
            if any("/logs/" in f.path or "_staging" in f.path for f in p.open_files())
        ]

    while not (writers := find_writer()):
        assert survey.poll() is None
    if victim == "worker":
        writers[0].kill()
        assert survey.wait(100) == 0
    else:
        os.killpg(survey.pid, signal.SIGKILL)
        survey.wait()
        assert "; 0 had been read" not in run(*SURVEY, env=ENV).stdout
    assert_surveyed(1500)


def test_a_survey_keeps_out_of_other_folders():
    write_site("logs", 1)
    Path("out/jobs").mkdir(parents=True)
    assert "out: this folder has other files" in run(*SURVEY, env=ENV, status=2).stderr
    assert "absent: No such file" in run(*SURVEY[:3], "absent", "-o", "o", env=ENV, status=2).stderr


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=needs_shared)])
def test_the_guide_goes_from_a_folder_of_logs_to_a_plot(real):
    Path("logs").symlink_to(SHARED / "darshan/logs") if real else write_site("logs", 12)
    page = (PROJECT / "docs/guides/site.md").read_text()
    Path("guide.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    env = ENV | {"PATH": f"{Path(sys.executable).parent}:{BUILD}/bin:{os.environ['PATH']}"}
    for line in re.findall(r"^\$ (.*)", page, re.MULTILINE):
        run("sh", "-c", line, env=env)
    run(sys.executable, "guide.py", env=env)
    assert Path("programs.png").read_bytes().startswith(b"\x89PNG")
