"""Programs recorded on the software device replay as they ran."""

import signal
from pathlib import Path

import pytest
from capture_support import MEMORIES, assert_replays, findings, frames, info, record, replay
from kernel_support import FLOWS
from support import weft

NEED_TWO_MEMORIES = ["memories_are_separate", "user_memory"]
SLOW = {"WEFT_DEVICE_FAULT": "slow:300"}

# The flow and the case; then how many frames can be verified and the earliest that shows a kernel
# which does nothing, with looks and without.
CASES = [
    ("xclbin", "plain", (3, 0), (1, 2)),
    ("module", "plain", (3, 0), (1, 2)),
    ("elf", "plain", (3, 0), (1, 2)),
    ("xclbin", "list", (3, 0), (1, 2)),
    ("module", "list", (3, 0), (1, 2)),
    ("elf", "list", (3, 0), (1, 2)),
    ("xclbin", "each_read", (3, 0), (3, 0)),
    ("xclbin", "rebinding", (3, 0), (2, 1)),
    ("elf", "rebinding", (3, 0), (2, 1)),
    ("xclbin", "changing_scalar", (3, 0), (1, 2)),
    ("xclbin", "foreign_wait", (3, 0), (1, 2)),
    ("xclbin", "changing_list", (2, 1), (1, 2)),
    ("xclbin", "every_wait", (4, 0), (4, 0)),
    ("xclbin", "implied_wait", (2, 0), (1, 0)),
    ("xclbin", "stays_on_device", (5, 0), (1, 4)),
    ("xclbin", "write_and_read_calls", (1, 0), (1, 0)),
    ("xclbin", "by_address", (1, 0), (1, 0)),
    ("xclbin", "forks", (6, 0), (1, 5)),
    ("xclbin", "configured", (3, 0), (1, 2)),
    ("elf", "configured", (3, 0), (1, 2)),
    ("elf", "every_elf_source", (3, 0), (3, 0)),
]
WAYS = [("auto", "separate"), ("auto", "shared"), ("scan", "shared"), ("synced", "separate")]


@pytest.mark.parametrize(("buffers", "memory"), WAYS)
@pytest.mark.parametrize(("flow", "case", "with_looks", "without"), CASES)
def test_a_replay_matches_and_a_device_that_does_nothing_is_caught(
    flow, case, with_looks, without, buffers, memory
):
    verifiable, earliest = without if buffers == "synced" else with_looks
    record(case, flow=flow, buffers=buffers, memory=memory)
    result = assert_replays()
    assert (result["result"], result["verified_frames"]) == ("match", verifiable)
    assert result["gaps"] == result["damage"] == []

    difference = replay(fault="skip", status=1)["first_difference"]
    assert (difference["frame"], difference["kernel"]) == (earliest, "vadd")
    assert difference["argument"] == (5 if flow == "module" else 2)


def test_a_write_with_no_sync_stays_unsynced():
    record("no_sync")
    assert assert_replays()["result"] == "match"


@pytest.mark.abi
@pytest.mark.parametrize("flow", FLOWS)
@pytest.mark.parametrize(
    "case",
    [
        "memories_are_separate",
        "counts_belong_to_their_run",
        "user_memory",
        "aliased_memory",
        "sub_buffers_and_copies",
        "long_runlist",
        "threads_and_contexts",
        "reopened_device",
    ],
)
def test_every_way_of_making_and_moving_a_buffer(flow, case):
    memory = "shared" if flow == "module" and case not in NEED_TWO_MEMORIES else "separate"
    record(case, flow=flow, program="device_cases", memory=memory)
    assert assert_replays(in_order=case != "threads_and_contexts")["result"] == "match"
    assert replay(fault="skip", status=1)["result"] == "differ"


@pytest.mark.abi
@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("flow", ["module", "elf"])
def test_the_scratchpad_and_its_alias(flow, memory):
    record("scratchpad", flow=flow, program="device_cases", memory=memory)
    assert assert_replays()["verified_frames"] == 3


@pytest.mark.abi
def test_threads_keep_their_frames():
    record("threads")
    assert assert_replays(in_order=False)["verified_frames"] == 6
    replay("-o", "again.weft")

    def pattern(path):
        threads = [row["thread"] for row in frames(path)]
        return [thread == threads[0] for thread in threads]

    assert pattern("again.weft") == pattern("r.weft")
    assert pattern("r.weft").count(True) == 3


def test_a_recorded_replay_replays():
    record("list", flow="module")
    replay("-o", "again.weft")
    columns = ["frame", "run", "kernel", "state", "seen_by", "arguments"]
    original, again = (
        [[row[c] for c in columns] for row in frames(f)] for f in ["r.weft", "again.weft"]
    )
    assert again == original
    assert "Match" in weft("replay", "again.weft").stdout


@pytest.mark.abi
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGABRT])
def test_a_program_that_dies_replays(number):
    record("dies", int(number), status=-number)
    assert assert_replays()["verified_frames"] == 3
    Path("recorded.log").unlink()
    record("dies", int(number), buffers="synced", status=-number)
    assert assert_replays()["result"] == "unverified"
    assert "nothing could be verified" in weft("replay", "r.weft").stdout


def test_the_first_differing_byte_is_named():
    record("each_read")
    result = weft("replay", "r.weft", env={"WEFT_DEVICE_FAULT": "flip:1"}, status=1)
    assert (
        "first at frame 1, run 0, kernel vadd, argument 2 (c), byte 0: recorded 0x00, replayed 0x01"
        in result.stdout
    )
    assert "1 frame in all, and 1 of the 12288 bytes" in result.stdout


def test_the_run_of_a_list_that_differs_is_named():
    record("list")
    difference = replay(fault="flip:5", status=1)["first_difference"]
    assert (difference["frame"], difference["run"], difference["argument"]) == (2, 1, 2)


def test_a_hang_times_out_and_names_its_frame():
    record("each_read")
    result = replay("--timeout", "0.5", fault="hang:1", status=1)
    assert result["result"] == "hang"
    assert result["stopped"] == "waiting for frame 1 (vadd): no answer within 500 ms"
    assert result["verified_frames"] == 1


def test_a_frame_that_fails_only_in_the_replay_differs():
    record("list")
    difference = replay(fault="error:3", status=1)["first_difference"]
    assert (difference["frame"], difference["run"]) == (1, 1)
    assert (difference["recorded_state"], difference["replayed_state"]) == ("completed", "error")


def test_a_frame_that_failed_only_when_recorded_differs():
    record("plain", env={"WEFT_DEVICE_FAULT": "error:1"}, status=1)
    difference = replay(status=1)["first_difference"]
    assert (difference["frame"], difference["recorded_state"]) == (1, "error")
    assert replay(fault="error:1")["frames_failed_again"] == 1


@pytest.mark.abi
def test_a_failing_runlist_fails_again():
    record("failing_runlist", program="device_cases")
    assert [row["state"] for row in frames()] == ["completed", "error", "aborted"]
    assert assert_replays()["frames_failed_again"] == 1


@pytest.mark.abi
def test_timed_waits_and_a_refused_start():
    record("impatient", env=SLOW)
    assert [row["state"] for row in frames()] == ["completed", "refused"]
    assert "can't launch" in findings()["refused-frame"]
    result = assert_replays(fault="slow:300")
    assert (result["result"], result["frames_failed_again"]) == ("match", 1)


def test_an_abort_is_replayed():
    record("hang_holds_up_only_its_context", program="device_cases")
    assert frames()[0]["state"] == "aborted"
    assert assert_replays(in_order=False)["result"] == "match"


def test_a_frame_that_never_finished_is_waited_for():
    record("objects_die_while_in_use", program="device_cases")
    assert "frame 0 (runlist: spin, vadd)" in findings()["unfinished-frame"]
    assert "frame 0" in replay("--timeout", "0.3", status=1)["stopped"]


def test_bytes_read_during_a_run_are_no_result():
    record("reads_early", env=SLOW)
    assert "racing-read" in findings()
    result = replay()
    assert (result["result"], result["compared_bytes"]) == ("match", 0)


def test_input_is_not_taken_from_a_buffer_that_a_run_has():
    record("uploads_early", env=SLOW)
    assert replay(status=1)["first_difference"]["unchecked_inputs"]
    record("uploads_early", buffers="synced", env=SLOW)
    assert "4.00 KiB of input was not recorded" in info()["gaps"][0]
    result = replay()
    assert (result["result"], result["gaps"]) == ("match", info()["gaps"])


def test_without_buffers_frames_are_timed_and_nothing_is_verified():
    record("each_read", buffers="none")
    result = replay()
    assert (result["result"], result["replayed_frames"]) == ("unverified", 3)
    assert result["gaps"] == ["buffer contents were not recorded (--buffers none)"]


def test_recorded_and_replayed_times_are_the_devices():
    record("plain", env={"WEFT_DEVICE_FAULT": "slow:20"})
    (kernel,) = replay(fault="slow:40")["kernels"]
    assert kernel["recorded_mean_ns"] == sum(row["duration_ns"] for row in frames()) // 3 >= 20e6
    assert kernel["replayed_mean_ns"] >= 40e6
