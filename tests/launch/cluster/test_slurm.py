"""Jobs on three nodes under real Slurm. The files' own sizes say what was written."""

import os
import random
import time
from pathlib import Path

import pytest
from capture_support import info
from job_support import assert_talked, choose_ranks, recordings, the_job, written
from process_support import wait_until
from storage_support import table
from support import weft

RECORD = "weft record -o r.weft"
PROBE = "/opt/weft/lib/weft/libweft-probe.so"
ORDERS = {"weft first": f"{RECORD} -- srun", "srun first": f"srun {RECORD} --"}
ENDLESS = "steady_writer 1000000"
MPICH = "env LD_LIBRARY_PATH=/mnt/mpich/lib /mnt/mpich/bin/mpiexec.hydra"
LAUNCHERS = {
    "srun": "srun --mpi=pmix -N3 -n6",
    "openmpi": "mpiexec.openmpi -n 6",
    "mpich": f"{MPICH} -n 6 -ppn 2",
}

in_both_orders = pytest.mark.parametrize("order", ORDERS)


def at(*sites):
    return pytest.mark.parametrize("cluster", sites, indirect=True)


def sizes():
    return {path.name: path.stat().st_size for path in Path().glob("out?")}


def wait_for_writes(count, ranks=3):
    wait_until(lambda: len(sizes()) == ranks and min(sizes().values()) >= count)


def assert_recorded(lost_calls=1):
    """A signal may come between a write and its return."""
    recorded = written()
    assert recorded.keys() >= sizes().keys()
    for name, size in sizes().items():
        assert 0 <= size - recorded[name] <= lost_calls * (int(name[3]) + 1)
    weft("check", "r.weft")


def saved_copies():
    return list(Path().glob("r.weft.d/saved-*"))


def assert_whole():
    assert_recorded()
    assert not any("missing" in gap or "left nothing" in gap for gap in info()["gaps"])
    assert (the_job()["ranks"], the_job()["nodes"], saved_copies()) == (3, 3, [])


@in_both_orders
@at("strict", "lenient")
def test_a_cancelled_job_is_whole(cluster, order):
    job = cluster.submit(f"WEFT_SAVE_EVERY=200ms {ORDERS[order]} {ENDLESS}")
    wait_for_writes(200)
    cluster.run(f"scancel {job}")
    cluster.wait_for(job)
    assert_whole()
    assert the_job()["duration_ns"] > 1e9
    assert {row["ending"] for row in table("processes")} == {"killed by signal 15 (Terminated)"}


@at("strict")
def test_a_job_that_reaches_its_time_limit_is_whole(cluster):
    job = cluster.submit(f"{ORDERS['weft first']} {ENDLESS}", "-N3 -t 10")
    wait_for_writes(20)
    cluster.machines["head"].shell(f"scontrol update JobId={job} EndTime=now+2")
    assert "DUE TO TIME LIMIT" in cluster.wait_for(job)
    assert_whole()


@in_both_orders
@at("lenient", "with epilog")
def test_a_job_that_ignores_the_warning_is_whole(cluster, order):
    job = cluster.submit(f"{ORDERS[order]} {ENDLESS} stubborn")
    wait_for_writes(20)
    cluster.run(f"scancel {job}")
    cluster.wait_for(job)
    wait_until(lambda: not saved_copies())
    assert_whole()
    assert the_job()["duration_ns"] > 2e9


@in_both_orders
@at("strict")
@pytest.mark.parametrize("program", [f"{ENDLESS} stubborn", f"sh -c '{ENDLESS}; :'"])
def test_where_nothing_outlives_the_kill_only_a_moment_is_lost(cluster, order, program):
    job = cluster.submit(f"{ORDERS[order]} {program}")
    wait_for_writes(500)
    cluster.run(f"scancel {job}")
    cluster.wait_for(job)
    assert_recorded(lost_calls=400)
    # When a shell dies of the warning, a keeper may finish its rank just before Slurm kills it.
    cut = [
        row["rank"] for row in table("processes") if row["ending"] == "saved while still running"
    ]
    assert len(cut) == 3 or "stubborn" not in program
    assert not cut or any(f"the later calls of {len(cut)} process" in gap for gap in info()["gaps"])
    recorded = written()
    for rank in {0, 1, 2} - set(cut):
        assert sizes()[f"out{rank}"] - recorded[f"out{rank}"] <= rank + 1


@in_both_orders
def test_a_node_that_dies_loses_only_what_came_after_the_last_save(cluster, order):
    job = cluster.submit(f"WEFT_SAVE_EVERY=300ms {ORDERS[order]} {ENDLESS}")
    wait_for_writes(600)
    cluster.machines["n2"].switch_off()
    cluster.run(f"scancel {job}")
    wait_until(lambda: Path("r.weft").exists() and len(saved_copies()) <= 2)
    time.sleep(0.5)
    assert_recorded(lost_calls=400)
    assert any("the later calls of 1 process are missing" in gap for gap in info()["gaps"])


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_any_choice_of_recorded_ranks_leaves_the_results_as_they_are(cluster, launcher):
    program = "cases-mpich" if launcher == "mpich" else "cases-openmpi"
    choices = random.Random(launcher)
    for number in range(6):
        recorded, wrapper = choose_ranks(choices, 6, number, f"weft record -o r{number}.weft")
        Path("rank.sh").write_text(wrapper)
        command = f"{LAUNCHERS[launcher]} sh rank.sh {program} talks"
        assert_talked(
            cluster.run(f"salloc -Q -N3 --ntasks-per-node=2 {command}").stdout, 6, recorded, number
        )
        assert not list(Path().glob(".weft-*"))
    assert the_job("r0.weft")["nodes"] == 3


def test_a_step_of_several_programs_of_which_one_is_recorded(cluster):
    Path("ranks").write_text(f"0 {RECORD} -- cases-openmpi talks\n1 cases-openmpi talks\n")
    for nodes in 1, 2:
        output = cluster.run(f"srun --mpi=pmix -N{nodes} -n2 --multi-prog ranks").stdout
        assert_talked(output, 2, [0], "")


def test_mpich_within_a_batch_job_has_its_clocks_aligned(cluster):
    ahead = "CALENDAR_AHEAD=$((PMI_RANK * 500)) LD_PRELOAD=/mnt/programs/libdisguise.so"
    Path("rank.sh").write_text(f"{ahead} exec {RECORD} -- cases-mpich at_one_moment")
    cluster.wait_for(cluster.submit(f"{MPICH} -n 3 -ppn 1 sh rank.sh"))
    job = the_job()
    assert (job["nodes"], recordings()) == (3, ["r.weft"])
    assert job["clock_error_ns"] < 1e9 and job["duration_ns"] < 100e9
    assert [(row["host"], row["command"]) for row in table("processes")] == [
        (f"n{n}", "cases-mpich at_one_moment") for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    "recorder",
    [f"{RECORD} --", f"LD_PRELOAD={PROBE} WEFT_OUTPUT=$PWD/r.weft"],
    ids=["record", "alone"],
)
def test_steps_of_one_task_on_several_nodes_share_no_file(cluster, recorder):
    steps = "for n in 1 2 3; do srun -N1 -n1 -w n$n steady_writer 20 & done; wait"
    cluster.wait_for(cluster.submit(f"{recorder} sh -c '{steps}'"))
    assert written()["out0"] == sizes()["out0"] == 60
    files = list(Path().glob("r.weft.d/*"))
    hosts = [{row["host"] for row in table("processes", path=path)} for path in files]
    assert sorted(hosts, key=sorted) == [{"n2"}, {"n3"}]


@in_both_orders
def test_steps_do_not_replace_one_another(cluster, order):
    step = f"{ORDERS[order].replace('r.weft', '%j.weft')} steady_writer"
    job = cluster.submit(f"{step} 1; {step} 10; {step.replace('srun', 'srun -N1 -n1')} 100")
    assert "has another part of this job" in cluster.wait_for(job)
    assert written(path=f"{job}.weft") == sizes() == {"out0": 111, "out1": 22, "out2": 33}
    assert len(table("jobs", path=f"{job}.weft")) == 3


def test_array_tasks_and_attempts_do_not_replace_one_another(cluster):
    cluster.wait_for(cluster.submit(f"{RECORD} -- steady_writer 10", "-N1 --array=1-3%2"))
    assert written() == sizes() == {"out0": 30}

    Path("out0").unlink()
    script = """weft record -o again.weft -- steady_writer 7
        [ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; sleep 60; }"""
    cluster.wait_for(cluster.submit(script, "-N1 --requeue"))
    assert written(path="again.weft") == sizes() == {"out0": 14}


def test_a_wrapper_that_sets_the_variables_of_torch_makes_no_second_job(cluster):
    Path("rank.sh").write_text("""export RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS
        export MASTER_ADDR=n1 MASTER_PORT=29500; steady_writer 5; :""")
    cluster.run(f"{RECORD} -- srun -N3 sh rank.sh")
    assert (the_job()["ranks"], written()) == (3, sizes())


@pytest.mark.parametrize("way", ["--export=NONE", "--export SECOND", "by variable"])
def test_ranks_that_get_no_environment_are_recorded(cluster, way):
    option, setting = ("", "SLURM_EXPORT_ENV=NONE") if way == "by variable" else (way, "")
    program = "/bin/sh -c 'echo $FIRST$0; /mnt/programs/steady_writer 3' --export=NONE"
    result = cluster.run(
        f"FIRST=1 {setting} {RECORD} -- srun -N 3 -J test -i /dev/null {option} {program}"
    )
    assert (result.stdout, result.stderr) == ("--export=NONE\n" * 3, "")
    assert written() == sizes() and len(sizes()) == 3


def test_a_launch_that_left_nothing_is_spoken_of(cluster):
    result = cluster.run(f"WEFT_SKIP=true {RECORD} -- srun -N3 true")
    assert "no rank has written" in result.stderr and os.listdir() == []
