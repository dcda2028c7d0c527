"""Replays that are launches themselves."""

import json
import sys
from pathlib import Path

import pytest
from dftracer_support import Trace
from job_support import Mpi, the_job, written
from replay_support import calls_of, kept, tree
from storage_support import record
from support import IGNORING_LEAKS, TESTS, WEFT, weft

REPLAY = [WEFT, "replay", "--storage", "target", "--format", "json"]


@pytest.fixture(params=["mpich", "openmpi"])
def mpi(request):
    Path("target").mkdir()
    return Mpi(request.param)


@pytest.mark.parametrize("ranks", [2, 5])
def test_each_rank_takes_its_share(mpi, ranks):
    mpi.record(4, "mixed")
    result = json.loads(mpi.start(ranks, *REPLAY, "r.weft", "--keep", "-o", "again.weft").stdout)
    files = {name: size for name, size in tree(".").items() if name in written()}
    assert tree(kept(result)).items() >= files.items()
    assert (written(path="again.weft"), the_job("again.weft")["ranks"]) == (written(), 4)


def test_dependent_calls_keep_their_order_across_ranks(mpi):
    Path("work").mkdir()
    record(sys.executable, "-S", TESTS / "replay/storage/take_turns.py", 2, env=IGNORING_LEAKS)
    options = ["--keep", "--iterations", 2, "--include", f"{Path.cwd()}/work/*"]
    result = json.loads(mpi.start(3, *REPLAY, "r.weft", *options).stdout)
    assert calls_of(result) == calls_of(result, "recorded")
    assert tree(kept(result, "work")) == tree("work")


def test_a_failure_is_told_once(mpi):
    trace = Trace()
    trace.event("pread", file="/d/huge", fd=3, offset=0, count=1 << 60, ret=1 << 60)
    said = mpi.start(2, *REPLAY, trace.save("t.pfw"), status=2).stderr
    assert (said.count(", and target has"), tree("target")) == (1, {})


def test_ranks_that_mpi_does_not_join_are_refused():
    trace = Trace()
    trace.event("stat", file="/d/a", ret=0)
    env = {"WEFT_RANK": 0, "WEFT_RANKS": 2, "WEFT_MPI": "absent.so"}
    said = weft("replay", trace.save("t.pfw"), "--storage", ".", env=env, status=2).stderr
    assert "cannot load absent.so; set WEFT_MPI" in said
