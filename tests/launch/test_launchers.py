"""Jobs without MPI, whose launchers are stood in for by the variables that they set."""

import os

import pytest
from capture_support import assert_replays, info, record
from job_support import PROBE, RECORDER, recordings, records, the_job, written
from storage_support import table
from support import needs_debian, run, weft

LAUNCHERS = {
    "slurm": lambda r, n: {"SLURM_PROCID": r, "SLURM_NTASKS": n, "SLURM_STEP_ID": 0},
    "pbs": lambda r, n: {"PBS_VNODENUM": r, "PBS_NP": n, "PBS_TASKNUM": r + 2},
    "pmi": lambda r, n: {"PMI_RANK": r, "PMI_SIZE": n},
    "torchrun": lambda r, n: {"RANK": r, "WORLD_SIZE": n, "TORCHELASTIC_RUN_ID": "none"},
    "other": lambda r, n: {"WEFT_RANK": r, "WEFT_RANKS": n, "WEFT_LAUNCH": "x"},
}
SCRIPT = "echo $0 >>all; echo own >own$0; (echo child >>own$0)"


def launch(ranks, size, launcher="slurm", script=SCRIPT, preloads=False, **env):
    for rank in ranks:
        variables = LAUNCHERS[launcher](rank, size) | {"SLURM_JOB_ID": 4711} | env
        variables |= {"SLURMD_NODENAME": f"node{rank // 2}"}
        variables |= {"LD_PRELOAD": PROBE, "WEFT_OUTPUT": "r.weft"} if preloads else {}
        recorder = [] if preloads else [*RECORDER, "--"]
        run(*recorder, "sh", "-c", script, rank, env=variables, status=None)


@needs_debian
@pytest.mark.parametrize("preloads", [False, True])
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_ranks_read_as_one_job(launcher, preloads):
    launch([2, 0, 3, 1], 4, launcher, preloads=preloads)
    assert (the_job()["ranks"], the_job()["scheduler_id"]) == (4, "4711")
    assert [row["rank"] for row in table("processes")] == [0, 0, 1, 1, 2, 2, 3, 3]
    assert records("own2")[2]["BYTES_WRITTEN"] == 10
    assert records("all")[-1]["BYTES_WRITTEN"] == 8
    assert os.listdir(os.environ["WEFT_SPOOL"]) == []
    assert "# jobid: 4711\n" in weft("dump", "counters", "r.weft").stdout


def test_each_node_has_one_file_and_its_clock_is_spoken_of():
    launch(range(6), 6)
    assert len(os.listdir("r.weft.d")) == the_job()["nodes"] == 3
    assert [row["host"] for row in table("processes")][::4] == ["node0", "node1", "node2"]
    is_unknown = any("error is unknown" in gap for gap in info()["gaps"])
    assert is_unknown == (the_job()["clock_error_ns"] is None)


def test_ranks_that_are_missing_or_killed_are_named():
    launch([1, 2, 5], 8, script="echo x >own$0; [ $0 != 2 ] || kill -9 $$")
    assert recordings() == ["r.weft.d"]
    assert (the_job()["missing_ranks"], the_job()["unfinished_ranks"]) == (
        [[0, 0], [3, 4], [6, 7]],
        [[2, 2]],
    )
    assert "rank 2 of 8 did not finish" in info()["gaps"]
    assert written() == {"own1": 2, "own2": 2, "own5": 2}


def test_a_name_stands_for_the_latest_job_that_had_it():
    launch(range(3), 3)
    launch(range(2), 2, script="echo later >new$0", SLURM_JOB_ID=4712)
    assert written() == {"new0": 6, "new1": 6}
    assert any("an earlier job" in text for text in info()["left_out"])
    assert [row["processes"] for row in table("jobs", path=".")] == [3, 2]


def test_two_launches_that_look_alike_are_told_apart():
    for text in ["first", "second"]:
        launch(range(3), 3, "torchrun", script=f"echo >{text}$0", preloads=True)
    assert [(row["processes"], row["bytes_written"]) for row in table("jobs")] == [(3, 3), (3, 3)]


def test_a_batch_script_is_no_rank():
    env = {"SLURM_PROCID": 0, "SLURM_NTASKS": 64, "SLURM_JOB_ID": 7, "ENVIRONMENT": "BATCH"}
    run(*RECORDER, "--", "true", env=env)
    assert "ranks" not in the_job() and info()["gaps"] == []


def test_a_rank_that_outgrows_its_stage_loses_nothing():
    record("large_buffer", 40, 2, env=LAUNCHERS["pmi"](0, 1))
    assert recordings() == ["r.weft", "r.weft.d"]
    assert_replays()


def test_the_variables_of_torch_count_last_unless_torchrun_set_them():
    for step, text in enumerate(["first", "second"]):
        for rank in range(2):
            copies = {"RANK": rank, "WORLD_SIZE": 2, "MASTER_PORT": 1}
            env = {"PALS_RANKID": rank, "PALS_APID": step} | copies
            run(*RECORDER, "--", "sh", "-c", f"echo >{text}{rank}", env=env)
    assert written() == {"second0": 1, "second1": 1}

    for rank in range(4):
        env = LAUNCHERS["slurm"](rank // 2, 2) | LAUNCHERS["torchrun"](rank, 4)
        weft("record", "-o", "torch.weft", "--", "true", env=env)
    assert the_job("torch.weft")["ranks"] == 4


def test_a_rank_of_an_earlier_launch_that_looks_alike_is_left_out():
    for text in ["first", "second"]:
        launch(range(3), 3, "torchrun", script=f"echo >{text}$0", SLURM_JOB_ID="")
    assert written() == {f"second{rank}": 1 for rank in range(3)}
