"""A replay checks every frame, is never given the device's results, and says what it missed."""

from pathlib import Path

import numpy as np
import pytest
import xxhash
from capture_support import (
    MEMORIES,
    assert_replays,
    device_log,
    findings,
    frames,
    info,
    read_events,
    record,
    record_habit,
    replay,
)
from kernel_support import binary_kernel, pack
from support import scaled, weft

both_memories = pytest.mark.parametrize("memory", MEMORIES)
WRITE, IS_RESULT = 18, 1 << 9
TALLY = """digraph { a [type=input]; i [type=index]; get [opcode=load, array=state]
    sum [opcode=add]; put [opcode=store, array=state]; c [type=output]
    first [type=const, value=FIRST]; at [opcode=add]; first -> at; i -> at
    at -> get; get -> sum; a -> sum; at -> put [operand=0]; sum -> put [operand=1]; sum -> c }"""


@pytest.mark.parametrize("size", [4096, 3 << 20])
@pytest.mark.parametrize(
    ("memory", "habits"),
    [
        ("shared", []),
        ("shared", ["edits"]),
        ("shared", ["reads", "edits"]),
        ("separate", ["reads", "edits"]),
    ],
)
def test_a_flushed_result_is_no_input(memory, habits, size):
    record_habit("flushes_result", size, *habits, memory=memory)
    assert assert_replays()["result"] == "match"
    # The four buffers are filled, and after that only the byte that the host changed is input.
    given = [e["size"] for e in read_events() if e["kind"] == WRITE and not e["mode"] & IS_RESULT]
    assert sum(given) == 4 * size + ("edits" in habits)

    result = replay(fault="flip:0", status=1)
    assert (result["first_difference"]["frame"], result["differing_frames"]) == (0, 2)
    assert device_log("replayed.log")[1] != device_log("recorded.log")[1]


def test_a_flush_that_nothing_looked_at_is_not_called_a_match():
    record_habit("flushes_result", 4096, memory="shared", buffers="synced")
    assert replay()["result"] == "match"
    assert replay(fault="flip:0", status=2)["result"] == "inconclusive"
    text = weft("replay", "r.weft", env={"WEFT_DEVICE_FAULT": "flip:0"}, status=2).stdout
    assert "1 frame cannot be judged" in text and "Match" not in text


@pytest.mark.parametrize("buffers", ["auto", "synced"])
def test_clearing_an_unread_result_is_no_cause_for_doubt(buffers):
    record_habit("flushes_result", 4096, "clears", memory="shared", buffers=buffers)
    assert assert_replays()["result"] == "match"


def test_a_write_during_a_frame_does_not_blame_the_kernel():
    record_habit("writes_ahead", memory="shared", env={"WEFT_DEVICE_FAULT": "slow:20"})
    result = assert_replays(status=2)
    assert (result["result"], result["doubtful_frames"]) == ("inconclusive", 1)


def test_an_unsynced_write_to_what_a_run_has_is_offered_as_the_cause():
    record_habit("writes_in_flight", memory="shared", env={"WEFT_DEVICE_FAULT": "slow:10"})
    assert replay(status=1)["first_difference"]["untouched"]["parameter"] == "b"
    assert "argument 1 (b) untouched" in weft("replay", "r.weft", status=1).stdout
    record("stays_on_device", memory="shared")
    assert replay(fault="flip:0", status=1)["first_difference"]["untouched"] is None


@both_memories
def test_a_write_after_an_implied_wait_is_the_hosts(memory):
    record_habit("reuses_after_implied_wait", memory=memory)
    assert assert_replays()["result"] == "match"


@both_memories
@pytest.mark.parametrize(
    ("size", "place"), [(4096, "byte 2048"), (2 << 20, "among bytes 0 to 65535")]
)
def test_a_write_with_no_sync_is_found_and_changes_nothing(memory, size, place):
    shown = record_habit("skips_sync", size, 5, 2, memory=memory).stdout.split()
    seen = ["1004", "1005", "1006"] if memory == "shared" else ["3"] * 3
    assert shown == ["3", "3", *seen, "passed"]
    assert findings()["unsynced-write"] == (
        "3 frames started on bytes that were written with no sync, "
        f"first frame 2, run 0, kernel vadd, argument 0 (a): {place}"
    )
    assert assert_replays()["result"] == "match"


@both_memories
def test_an_input_that_was_never_synced_is_found(memory):
    record_habit("never_syncs_input", memory=memory)
    assert findings()["unsynced-write"].endswith("argument 0 (a): byte 20")


def test_a_small_buffer_is_checked_however_long_the_run():
    count = scaled(6000) + 2
    record_habit("skips_sync", 4096, count, count - 1, memory="shared")
    assert f"frame {count - 1}, " in findings()["unsynced-write"]
    first = replay(fault=f"flip:{count - 2}", status=1)["first_difference"]
    assert (first["frame"], first["unchecked_inputs"]) == (count - 2, False)


def test_what_was_too_large_to_check_is_stated():
    record_habit("skips_sync", 128 << 20, 3, 9, memory="shared")
    [gap] = info()["gaps"]
    assert "in 3 frames, first frame 0" in gap and "were not checked" in gap
    assert replay(fault="flip:1", status=1)["first_difference"]["unchecked_inputs"]


def test_without_looks_a_difference_may_be_an_unsynced_write():
    record_habit("skips_sync", 4096, 3, 1, memory="shared", buffers="synced")
    assert "not all inputs up to there were checked" in weft("replay", "r.weft", status=1).stdout


@both_memories
def test_a_result_that_is_never_read_is_named_by_its_hash(memory):
    record("stays_on_device", memory=memory)
    text = weft("replay", "r.weft", env={"WEFT_DEVICE_FAULT": "flip:1"}, status=1).stdout
    assert "first at frame 1, run 0, kernel vadd, argument 2 (c), within bytes 0 to 4095" in text


def test_unverified_frames_before_a_difference_are_named():
    record("stays_on_device", buffers="synced")
    first = replay(fault="flip:1", status=1)["first_difference"]
    assert (first["frame"], first["unverified_earlier_frames"]) == (4, 4)


def test_a_hash_cannot_be_held_to_a_tolerance():
    record("plain")
    result = replay("--tolerance", 1, fault="flip:1")
    assert (result["result"], result["unmeasured_frames"]) == ("partial", 1)
    assert replay("--tolerance", 1, fault="flip:2")["result"] == "match"


@both_memories
@pytest.mark.parametrize("window", [["--last", 4], ["--frames", "10-12"]], ids=str)
@pytest.mark.parametrize("runs", [1, 25])
def test_pipelined_runlists_in_a_window(memory, window, runs):
    record_habit("pipelined_lists", 20, runs, memory=memory, window=window)
    assert info()["gaps"] == []
    result = replay()
    assert (result["result"], result["verified_frames"]) == ("match", result["frames"])
    first = runs * frames()[0]["frame"]
    assert device_log("replayed.log") == device_log("recorded.log")[first:][: len(frames())]


@both_memories
def test_a_frame_with_one_result_unseen_is_not_verified(memory):
    record_habit("replaces_half_unseen", memory=memory, env={"WEFT_DEVICE_FAULT": "slow:100"})
    assert replay()["verified_frames"] == 2
    assert "a replay can verify 2" in weft("info", "r.weft").stdout
    assert replay("--timeout", "1", fault="hang:3", status=1)["verified_frames"] == 1
    assert replay(fault="flip:0", status=1)["first_difference"]["frame"] == 0


def test_noticing_a_failed_list_leaves_the_program_its_exception():
    env = {"WEFT_DEVICE_FAULT": "hang:26", "WEFT_DEVICE_WATCHDOG_MS": 10}
    assert record_habit("list_states", 30, env=env).stdout.startswith("thrown 8\n")
    rows = frames()
    assert [row["state"] for row in rows] == ["completed"] * 26 + ["timeout"] + ["aborted"] * 3
    assert rows[26]["health"].startswith("txn_op_idx=0x1a ")


@both_memories
@pytest.mark.parametrize("size", [4096, 96 << 20])
def test_a_default_cut_keeps_state_that_was_never_read(memory, size):
    """No look gets as far as the end of the larger state, which is all that changes."""
    tally = TALLY.replace("FIRST", str((size - 4096) // 4))
    record_habit("hidden_state", size, kernels={"tally": tally}, memory=memory)
    assert replay("--frames", 5)["result"] == "match"
    assert device_log("replayed.log") == device_log("recorded.log")


def test_a_replay_holds_no_more_memory_than_the_program_did():
    record_habit("short_lives")
    held, most = {}, 0
    for event in read_events():
        if event["kind"] == 7 and not event["other"]:
            held[event["object"]] = event["size"]
        elif event["kind"] == 10:
            held.pop(event["object"], None)
        most = max(most, sum(held.values()))
    assert most == 2 * 4096 + (2 << 20)


STREAMED = """digraph { instr [type=input]; ninstr [type=param]; a [type=input]; c [type=output]
    both [opcode=add]; all [opcode=add]; instr -> both; ninstr -> both; both -> all; a -> all
    all -> c }"""


def test_designs_of_one_name_are_told_apart_by_their_images():
    pack(vadd=binary_kernel("mul"))
    weft("pack", "vadd.dot", "-o", "other.xclbin")
    record_habit("two_images")
    assert [row["image"] for row in frames()] == [0, 1, 0, 1]
    kernels = info()["accelerator"]["kernels"]
    assert sorted((k["kernel"], k["image"], k["frames"]) for k in kernels) == [
        ("vadd", 0, 2),
        ("vadd", 1, 2),
    ]
    text = weft("replay", "r.weft", env={"WEFT_DEVICE_FAULT": "flip:1"}, status=1).stdout
    assert "first at frame 1, run 0, kernel vadd (image 1), argument 2" in text
    record_habit("two_images", env={"WEFT_DEVICE_FAULT": "error:1"}, status=1)
    assert "frame 1 (vadd: error), of image 1" in findings()["failed-frame"]


def test_designs_of_one_image_are_told_apart_by_their_instructions():
    record_habit("instruction_streams", 2, kernels={"MLIR_AIE": STREAMED})
    names = [xxhash.xxh3_64_hexdigest(np.full(64, n, np.int32).tobytes())[:8] for n in (100, 200)]
    assert [row["instructions"] for row in frames()] == 2 * names
    assert f"MLIR_AIE (image 0, instructions {names[1]})" in weft("info", "r.weft").stdout
    assert replay(fault="flip:3", status=1)["first_difference"]["instructions"] == names[1]


@both_memories
def test_new_instructions_take_the_place_of_an_argument(memory):
    record_habit("instruction_streams", 1, kernels={"MLIR_AIE": STREAMED}, memory=memory)
    np.full(64, 100, np.int32).tofile("same.bin")
    assert replay("--buffer", "instr=same.bin")["result"] == "match"
    np.full(3000, 7, np.int32).tofile("longer.bin")
    for argument in ["instr", "0"]:
        first = replay("--buffer", f"{argument}=longer.bin", status=1)["first_difference"]
        assert (first["recorded_value"], first["replayed_value"]) == (100 + 64 + 1, 7 + 3000 + 1)


def test_one_of_several_instruction_streams_is_replaced():
    record_habit("instruction_streams", 2, kernels={"MLIR_AIE": STREAMED})
    np.full(10, 7, np.int32).tofile("new.bin")
    second = frames()[1]["arguments"].split()[0].removeprefix("instr=")
    result = replay("--buffer", f"{second}=new.bin", status=1)
    assert (result["differing_frames"], result["first_difference"]["replayed_value"]) == (2, 18)
    for value, message in [
        ("instr=new.bin", "several designs"),
        ("weights=new.bin", "no frame has a buffer as argument weights"),
        ("ninstr=new.bin", "no frame has a buffer"),
        ("new.bin", "takes ARG=FILE"),
        ("a=absent.bin", "cannot read absent.bin"),
        ("a=.", "no regular file"),
    ]:
        assert message in weft("replay", "r.weft", "--buffer", value, status=2).stderr
    record("each_read")
    assert "only an input" in weft("replay", "r.weft", "--buffer", "c=new.bin", status=2).stderr


def test_results_that_were_never_read_are_judged_by_their_hashes():
    for name, opcode in ("a", "add"), ("b", "sub"):
        record_habit("never_reads", kernels={"vadd": binary_kernel(opcode)})
        Path("r.weft").rename(f"{name}.weft")
    assert "by their hashes" in weft("diff", "a.weft", "b.weft", "--layer=frames", status=1).stdout
    weft("diff", "a.weft", "a.weft")
    pack(vadd=binary_kernel("sub"))
    result = replay("--xclbin", "k.xclbin", "--tolerance", 1, path="a.weft", status=2)
    assert result["result"] == "inconclusive"
