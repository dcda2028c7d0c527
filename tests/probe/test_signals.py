"""Signals reach the program as they would without weft, and cost it no recording."""

import os
import signal
import time
from pathlib import Path

import pytest
from capture_support import info
from job_support import PROBE, RECORDER, written
from process_support import children_of, spools, start, wait_until
from storage_support import table
from support import PROGRAMS, run, weft

CASES = PROGRAMS / "signal_cases"
PRELOADED = {"LD_PRELOAD": PROBE, "WEFT_OUTPUT": "r.weft"}
RECORDED = [*RECORDER, "--"]


def send_to_each(process, number):
    """As a scheduler does."""
    for pid in [process.pid, *children_of(process).values()]:
        os.kill(pid, number)


def send_by_pattern(*options):
    return lambda process, number: run("pkill", f"-{number:d}", "-s", process.pid, *options)


SENDERS = {
    "to weft": lambda process, number: os.kill(process.pid, number),
    "to the group": lambda process, number: os.killpg(process.pid, number),
    "to each": send_to_each,
    "by weft's name": send_by_pattern("-x", "weft"),
    "by weft's words": send_by_pattern("-f", "record -o"),
    "by the program's words": send_by_pattern("-f", "signal_cases counts"),
}


def count_arrivals(send, *argument):
    with start(*RECORDED, CASES, "counts", *argument, start_new_session=True) as process:
        process.stdout.readline()
        wait_until(lambda: {"(witness)", "weft-keeper"} <= children_of(process).keys())
        send(process)
        os.kill(process.pid, signal.SIGRTMIN + 1)
        return [int(word) for word in process.stdout.read().split()]


@pytest.mark.parametrize("sender", SENDERS)
def test_a_signal_arrives_once(sender):
    def send_three(process):
        for _ in range(3):
            SENDERS[sender](process, signal.SIGRTMIN)

    assert count_arrivals(send_three) == [3, 0]


def test_a_program_with_a_group_of_its_own_still_gets_the_groups_signal():
    assert count_arrivals(lambda process: os.killpg(process.pid, signal.SIGRTMIN), "own") == [1, 0]


def test_the_two_signals_that_timeout_sends_are_one_as_without_weft():
    def send(process):
        os.kill(process.pid, signal.SIGTERM)
        os.killpg(process.pid, signal.SIGTERM)

    assert count_arrivals(send) == [1, 0]


def test_a_queued_signal_keeps_its_value():
    def send(process):
        run("kill", "-q", 77, f"-{signal.SIGRTMIN:d}", process.pid)

    assert count_arrivals(send) == [1, 77]


def test_killing_weft_ends_the_program():
    with start(*RECORDED, CASES, "counts") as process:
        process.stdout.readline()
        process.kill()
        assert process.stdout.read() == ""
    wait_until(lambda: not spools())
    weft("check", "r.weft")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGPIPE, signal.SIGHUP])
def test_with_preloading_alone_a_signal_ends_the_stream(number):
    command = [CASES, "restores_default", f"{number:d}"]
    plain = run(*command, status=-number).stdout
    assert run(*command, env=PRELOADED, status=-number).stdout == plain == "0\n1 1\n0\n"
    assert (written(), spools(), info()["gaps"]) == ({"out": 77}, [], [])
    assert table("processes")[0]["ending"].startswith(f"killed by signal {number:d}")


def test_so_does_one_that_a_one_shot_handler_sends_again():
    run(CASES, "resets_handler", env=PRELOADED, status=-signal.SIGTERM)
    assert (written(), spools(), info()["gaps"]) == ({"out": 77}, [], [])


@pytest.mark.threads
def test_no_thread_goes_on_unrecorded_while_the_stream_is_ended():
    environment = os.environ | {name: str(value) for name, value in PRELOADED.items()}
    with start(CASES, "writes_in_threads", env=environment) as process:
        wait_until(lambda: Path("out0").exists() and Path("out0").stat().st_size > 20000)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    for name in "out0", "out1":
        assert Path(name).stat().st_size - written()[name] in (0, 1)


def test_the_writers_of_a_pipeline_are_not_lost():
    run("sh", "-c", "for i in 1 2 3; do seq 100000 | head -1; done", env=PRELOADED)
    assert [row["command"] for row in table("processes")].count("seq 100000") == 3
    assert (spools(), info()["gaps"]) == ([], [])


def test_a_killed_process_is_a_gap_until_it_is_recovered():
    script = "echo a >out; sleep 0.3; echo b >>out; kill -9 $$"
    run("sh", "-c", script, env=PRELOADED, status=-9)
    assert "the later calls of 1 process are missing" in info()["gaps"][0]
    time.sleep(0.5)
    weft("recover")
    assert (written(), info()["gaps"]) == ({"out": 4}, [])
    assert table("processes")[0]["duration_ns"] > 0.3e9


def test_a_second_run_is_a_second_job():
    for _ in range(2):
        run("sh", "-c", "echo a >out; cp out copy; :", env=PRELOADED)
    assert [row["processes"] for row in table("jobs")] == [2, 2]


@pytest.mark.parametrize("then_exec", [[], ["exec"]], ids=["itself", "after an exec"])
@pytest.mark.parametrize("preloads", [False, True])
def test_no_warning_lands_in_a_file_that_has_descriptor_2(preloads, then_exec):
    recorder, env = ([], PRELOADED) if preloads else (RECORDED, {})
    run(*recorder, CASES, "reuses_stderr", *then_exec, env=env)
    assert Path("out").read_text() == "x" * 10000
    weft("recover")
    assert any("File too large" in gap for gap in info()["gaps"]) or written() == {"out": 10000}


def test_a_warning_passes_no_escape_codes_on():
    Path("a\x1b[2J").write_text("data")
    said = run("true", env=PRELOADED | {"WEFT_OUTPUT": "a\x1b[2J"}).stderr
    assert "a?[2J is not a recording" in said and "\x1b" not in said
