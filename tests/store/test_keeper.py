"""What is saved while a job runs, in case its node dies. tests/cluster has nodes that do."""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from capture_support import info
from format_support import HEADER
from job_support import PROBE, RECORDER, recordings, the_job, written
from process_support import children_of, spools, start, wait_until
from storage_support import table
from support import PROGRAMS, scaled, weft

RANK = {"PMI_RANK": "0", "PMI_SIZE": "1"}
PRELOADED = {"LD_PRELOAD": str(PROBE), "WEFT_OUTPUT": "r.weft"}
WAYS = {"alone": ([*RECORDER, "--"], {}), "rank": ([*RECORDER, "--"], RANK)}
WAYS["preloaded rank"] = ([], RANK | PRELOADED)


def saved():
    return list(Path().glob("r.weft.d/saved-*-spools.weft"))


def start_saving(way, *command, **env):
    recorder, variables = WAYS[way]
    return start(
        *recorder, *command, env=os.environ | {"WEFT_SAVE_EVERY": "20ms"} | variables | env
    )


def whole_chunks(data):
    """Leaves out a last chunk that was still being written."""
    end = 0
    while end + HEADER.size <= len(data):
        *_, plain, stored, _, _ = HEADER.unpack_from(data, end)
        size = HEADER.size + 8 + plain + stored + 8
        if end + size > len(data):
            break
        end += size
    return data[:end]


def saved_now(name):
    """The spools' copy comes first, since the other file only grows."""
    Path(name).mkdir()
    for path in saved():
        shutil.copy(path, name)
    for path in Path().glob("r.weft.d/saved-" + "?" * 16 + ".weft"):
        if data := whole_chunks(path.read_bytes()):
            Path(name, path.name).write_bytes(data)
    return name


@pytest.mark.parametrize("way", WAYS)
def test_each_copy_of_busy_threads_is_true_to_one_moment(way):
    with start_saving(way, PROGRAMS / "signal_cases", "writes_in_threads") as process:
        wait_until(lambda: saved() and Path("out0").exists())
        copies = []
        for number in range(scaled(9)):
            time.sleep(0.05)
            copies.append(saved_now(f"copy{number}"))
        process.terminate()
    counts = []
    for copy in copies:
        weft("check", copy)
        assert any("later calls of 1 process" in gap for gap in info(copy)["gaps"])
        counts.append(sum(written(path=copy).values()))
    wait_until(lambda: recordings() == ["r.weft"])
    assert counts == sorted(counts) and counts[-1] <= sum(written().values())
    assert sum(written().values()) > 0


@pytest.mark.parametrize("way", WAYS)
def test_a_running_job_can_be_read_and_its_copies_go_at_its_end(way):
    os.mkfifo("gate")
    with start_saving(way, "sh", "-c", "echo 12 >a; cp a b; read x <gate; echo 3 >>a") as process:
        wait_until(lambda: saved() and written(status=None) == {"a": 3, "b": 3})
        Path("gate").write_text("\n")
        process.wait()
    wait_until(lambda: recordings() == ["r.weft"])
    assert (written(), spools(), info()["gaps"]) == ({"a": 5, "b": 3}, [], [])


def test_saving_begins_before_the_time_limit():
    deadline = str(int(time.time()) + 4)
    with start_saving(
        "rank", "sleep", 60, WEFT_SAVE_EVERY="1h", SLURM_JOB_END_TIME=deadline
    ) as job:
        wait_until(saved, seconds=20)
        job.terminate()


def test_a_recovered_job_lasts_until_it_was_last_seen():
    with start_saving("alone", "sleep", 60, WEFT_SAVE_EVERY="0") as process:
        time.sleep(3)
        os.kill(children_of(process)["weft-keeper"], signal.SIGKILL)
        process.kill()
    assert not saved()
    wait_until(lambda: weft("recover") and not spools())
    assert table("processes")[0]["duration_ns"] > 1.5e9
    assert the_job()["duration_ns"] > 1.5e9
    assert "after at least" in weft("info", "r.weft").stdout


def test_a_bad_interval_is_refused():
    said = weft("record", "--save-every", "often", "--", "true", status=2).stderr
    assert 'takes a time such as 10min, not "often"' in said
