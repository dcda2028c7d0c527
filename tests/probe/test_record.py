"""`weft record` leaves the program as it was, and loses nothing when that dies."""

import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from capture_support import (
    as_json,
    assert_replays,
    case_command,
    frames,
    info,
    on_small_disk,
    record,
    replay,
)
from process_support import children_of, spools, start, wait_until
from support import BUILD, PARTS_OF_GLIBC, PROGRAMS, SANITIZED, WEFT, run, weft

CASES = PROGRAMS / "process_cases"
PROBE = BUILD / "lib/weft/libweft-probe.so"


def recorded(*command, **options):
    return weft("record", "-o", "r.weft", "--", *command, **options)


def test_streams_and_status_pass_through():
    result = recorded("sh", "-c", "cat; echo problem >&2; exit 3", input="data\n", status=3)
    assert (result.stdout, result.stderr) == ("data\n", "problem\n")
    (job,) = info()["jobs"]
    assert (job["ending"], job["status"], job["command"][0]) == ("exit", 3, "sh")
    assert stat.S_IMODE(Path("r.weft").stat().st_mode) == 0o600
    assert os.listdir() == ["r.weft"]
    assert spools() == []


def test_the_program_finds_its_surroundings_unchanged():
    def odd_signals():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    plain = run(CASES, "surroundings", preexec_fn=odd_signals).stdout
    assert "signal 10 0 1" in plain
    assert recorded(CASES, "surroundings", preexec_fn=odd_signals).stdout == plain


@pytest.mark.parametrize("case", ["failing_calls", "every_elf_source"])
def test_exceptions_and_streams_reach_the_program_unchanged(case):
    plain = weft(*case_command(case, flow="elf"))
    assert len(plain.stdout.splitlines()) > 1
    result = record(case, flow="elf")
    assert (result.stdout, result.stderr) == (plain.stdout, plain.stderr)


def test_a_signal_to_weft_reaches_the_program():
    script = "trap 'exit 5' TERM; echo ready; while :; do sleep 0.01; done"
    with start(WEFT, "record", "-o", "r.weft", "--", "sh", "-c", script) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == 5


@pytest.mark.parametrize("how", ["return", "_exit", "quick_exit", "thread", "closing"])
def test_every_way_of_exiting_ends_the_stream(how):
    recorded(CASES, "ends", how, status=7)
    assert [(p["ending"], p["status"]) for p in info()["processes"]] == [("exit", 7)]


def test_children_are_followed_even_with_no_environment():
    ways = ["vfork", "fork", "fexecve", "spawn", "system"]
    assert recorded(CASES, "launches").stdout.split() == ways
    echoes = [p["command"] for p in info()["processes"] if p["command"][0].endswith("echo")]
    assert [command[1] for command in echoes] == ways


def test_frames_before_and_after_an_exec_are_kept():
    record("then_exec", PROGRAMS / "capture_cases", "xclbin", "each_read")
    assert [row["frame"] for row in frames()] == list(range(6))
    assert assert_replays()["verified_frames"] == 6
    assert "; 1 process\n" in weft("info", "r.weft").stdout


def test_processes_side_by_side_share_one_file():
    command = " ".join(map(str, [WEFT, *case_command("plain", 2000)]))
    recorded("sh", "-c", f"{command} & {command}; wait")
    assert len({row["process"] for row in frames()}) == 2
    assert (replay()["replayed_frames"], spools()) == (4000, [])


@pytest.mark.parametrize("victim", ["the program", "its group", "weft", "the keeper too"])
@pytest.mark.parametrize("after", [1, 700, 2500])
def test_after_a_kill_every_frame_that_had_returned_is_there(after, victim):
    command = [WEFT, "record", "-o", "r.weft", "--", WEFT, *case_command("endless")]
    with start(*command, start_new_session=True) as process:
        for _ in range(after):
            process.stdout.readline()
        if victim == "the keeper too":
            wait_until(lambda: "weft-keeper" in children_of(process))
            os.kill(children_of(process)["weft-keeper"], signal.SIGKILL)
        target = {"the program": children_of(process)["capture_cases"], "weft": process.pid}
        os.kill(target.get(victim, -process.pid), signal.SIGKILL)
        returned = after + len(process.stdout.readlines())
    assert process.returncode == -signal.SIGKILL
    if victim == "the keeper too":
        assert not Path("r.weft").exists()
        wait_until(lambda: weft("recover") and not spools())
    wait_until(lambda: not spools())
    states = [row["state"] for row in frames()]
    assert states[:returned] == ["completed"] * returned
    assert len(states) - returned in (0, 1)
    weft("check", "r.weft")


def test_preloading_alone_records_and_recover_completes_it():
    env = {"LD_PRELOAD": PROBE, "WEFT_OUTPUT": "r.weft", "WEFT_BUFFERS": "None"}
    weft(*case_command("dies", 9), env=env, status=-9)
    assert as_json("recover")[0]["recovered"] == 1
    assert len(frames()) == 3
    assert "--buffers none" in info()["gaps"][0]
    assert weft("recover").stdout == "Nothing to recover.\n"


def test_recover_leaves_a_running_job_alone():
    command = [WEFT, "record", "-o", "r.weft", "--", "sh", "-c", "echo; read x"]
    with start(*command, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        assert "still being recorded" in weft("recover").stdout
        process.stdin.close()
    weft("check", "r.weft")


def test_a_spool_whose_recording_is_gone_is_kept_until_discarded():
    with start(WEFT, "record", "-o", "r.weft", "--", "sh", "-c", "echo; exec sleep 60") as process:
        process.stdout.readline()
        wait_until(lambda: {"weft-keeper", "sleep"} <= children_of(process).keys())
        os.kill(children_of(process)["weft-keeper"], signal.SIGKILL)
        process.kill()
        process.stdout.read()
    next(Path().glob("*.part")).unlink()
    assert "was moved or replaced" in weft("recover", status=2).stderr
    assert "Discarded" in weft("recover", "--discard").stdout
    wait_until(lambda: weft("recover", "--discard") and not spools())


def test_a_process_that_outlives_the_command_joins_the_file_later():
    os.mkfifo("ready")
    os.mkfifo("gate")
    result = recorded(
        "sh", "-c", "sh -c 'echo >ready; read x <gate' >/dev/null 2>&1 & read x <ready"
    )
    assert "1 process outlived the command" in result.stderr
    assert "outlived" in weft("check", "r.weft", status=1).stdout
    Path("gate").write_text("\n")
    wait_until(lambda: not spools())
    weft("check", "r.weft")


def test_a_recording_within_a_recording_has_its_own_file():
    recorded(WEFT, "record", "--", "true")
    assert info("true.weft")["jobs"][0]["command"] == ["true"]
    assert info()["jobs"][0]["command"][1] == "record"


def test_a_missing_command_leaves_an_earlier_recording_alone():
    Path("r.weft").write_text("earlier")
    assert (
        "cannot run no-such-thing: command not found" in recorded("no-such-thing", status=2).stderr
    )
    assert "missing COMMAND" in weft("record", status=2).stderr
    assert (os.listdir(), Path("r.weft").read_text(), spools()) == (["r.weft"], "earlier", [])


@pytest.mark.parametrize(
    ("output", "cause"), [("nowhere/r.weft", "No such file"), (".", "it is not a regular file")]
)
def test_with_an_unwritable_output_the_program_still_runs(output, cause):
    result = weft("record", "-o", output, "--", "sh", "-c", "echo ran; exit 4", status=4)
    assert result.stdout == "ran\n"
    assert cause in result.stderr
    assert "unrecorded" in result.stderr


def test_a_file_size_limit_stops_the_recorder_and_not_the_program():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1400 << 10, 1400 << 10))

    command = case_command("run", 1, 1, 3000, program="random_program")
    result = weft("record", "-o", "r.weft", "--", WEFT, *command, preexec_fn=limit)
    assert result.stdout == "passed\n"
    assert result.stderr.count("File too large; process") == 1
    weft("recover")
    assert "stopped early" in info()["gaps"][0]
    assert 0 < replay()["replayed_frames"] < 600


def test_after_a_full_disk_recover_completes_the_recording():
    command = " ".join(map(str, [WEFT, *case_command("large_buffer", 4, 3)]))
    result = on_small_disk(
        "1m",
        f"""{WEFT} record -o disk/r.weft --budget 1G -- {command}; cp disk/r.weft cut.weft
        mount -o remount,size=9m -t tmpfs none disk; {WEFT} recover; cp disk/r.weft .""",
    )
    assert result.stdout.startswith("passed\n")
    assert result.stderr.count("No space left on device; process") == 1
    assert "weft recover" in result.stderr
    assert "weft recover" in weft("info", "cut.weft", status=1).stdout
    assert "No space left on device" in info()["gaps"][0]


def test_a_full_spool_stops_the_recorder_and_not_the_program():
    command = " ".join(map(str, [WEFT, *case_command("plain")]))
    result = on_small_disk("112k", f"WEFT_SPOOL=disk {WEFT} record -o r.weft -- {command}")
    assert result.stdout == "passed\n"
    assert "the spool" in info()["gaps"][0]


@pytest.mark.skipif(SANITIZED, reason="the sanitizers bring libraries of their own")
def test_the_probe_needs_only_libc():
    lines = run("readelf", "-d", PROBE).stdout.splitlines()
    needed = {line.split("[")[1].split(".")[0] for line in lines if "NEEDED" in line}
    assert {name for name in needed if not name.startswith("ld-")} <= PARTS_OF_GLIBC


@pytest.mark.threads
@pytest.mark.parametrize("window", [[], ["--frames", "20-60"], ["--last", "10"]])
def test_threads_start_frames_side_by_side(window):
    record("at_scale", 30, 2, 4, window=window)
    assert replay()["result"] == "match"
