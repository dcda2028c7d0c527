"""Random programs: the software device's own log is the judge."""

import random
from collections import Counter
from pathlib import Path

import pytest
import xxhash
from capture_support import MEMORIES, assert_replays, device_log, frames, info, record, replay
from kernel_support import FLOWS
from support import scaled, weft


def way_of(seed):
    """Without looks, a write with no sync is missed, which matters only in shared memory."""
    buffers = ["scan", "auto", "auto", "synced", "auto"][seed % 5]
    return {"buffers": buffers, "memory": MEMORIES[seed // 5 % 2 and buffers != "synced"]}


@pytest.mark.parametrize("seed", range(scaled(36)))
def test_the_replay_matches(seed):
    flow, threads = list(FLOWS)[seed % 3], 1 + seed % 4
    record("run", seed, threads, 250, flow=flow, program="random_program", **way_of(seed))
    assert info()["gaps"] == []
    result = assert_replays(in_order=threads == 1)
    assert result["result"] == "match"
    assert replay(fault="skip", status=1)["result"] == "differ"


@pytest.mark.parametrize("window", [[], ["--frames", "6-25"], ["--last", 7]], ids=str)
@pytest.mark.parametrize("habits", [[], ["no_syncs"]], ids=str)
@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("round_", range(scaled(2)))
def test_a_fault_in_any_one_frame_is_named_there(round_, memory, habits, window):
    """A list's last run is faulted, since a later one could overwrite the fault of another."""
    chance = random.Random(f"{round_}{memory}{habits}{window}")
    seed, threads, flow = chance.randrange(10000), chance.choice([1, 3]), chance.choice([*FLOWS])
    case = ["run", seed, threads, 200, "apart", *habits]
    # The scheduler decides which frames fall in a window. In a few choices a kernel's output is
    # always one of its inputs too, and weft rightly cannot tell its result from the host's write.
    is_by_chance = window and threads > 1
    for _ in range(4 if is_by_chance else 1):
        record(*case, flow=flow, program="random_program", memory=memory, window=window)
        result = replay()
        assert result["result"] == "match"
        if result["verified_frames"] == result["frames"]:
            break
    assert (result["result"], result["verified_frames"]) == ("match", result["frames"])
    last_commands = {row["frame"]: command for command, row in enumerate(frames())}
    for frame in chance.sample(sorted(last_commands), 3):
        fault = f"flip:{last_commands[frame]}"
        result = replay(fault=fault, status=None if is_by_chance else 1)
        if result["result"] == "inconclusive":  # such a result, which the program read back
            text = weft("replay", "r.weft", env={"WEFT_DEVICE_FAULT": fault}, status=2).stdout
            assert f"the host may have written, first at frame {frame}," in text
        else:
            assert result["first_difference"]["frame"] == frame
        assert replay("--frames", frame)["result"] == "match"


@pytest.mark.parametrize("seed", [403, *range(300, 300 + scaled(6))])
def test_among_overlapping_frames_no_other_is_blamed_alone(seed):
    """A later frame in flight can overwrite a result, fault and all, before anything sees it."""
    record("run", seed, 1, 200, program="random_program", memory=MEMORIES[seed % 2])
    last_commands = {row["frame"]: command for command, row in enumerate(frames())}
    for frame in random.Random(seed).sample(sorted(last_commands), 4):
        result = replay(fault=f"flip:{last_commands[frame]}", status=None)
        first = result["first_difference"]
        if not first:
            assert result["verified_frames"] < result["frames"]
        elif frame not in (first["frame"], (first["alternative"] or first)["frame"]):
            assert frame < first["frame"] and first["unverified_earlier_frames"] > 0


def assert_window_replays(*arguments, **options):
    """Every command of the window must be one that the program gave, with the same results."""
    result = replay(*arguments, **options)
    assert result["result"] in ("match", "unverified")
    return result, Counter(device_log("replayed.log"))


@pytest.mark.parametrize("seed", range(200, 200 + scaled(16)))
def test_a_random_window_replays_alone(seed):
    flow, threads, chance = list(FLOWS)[seed % 3], 1 + seed % 2, random.Random(seed)
    case = {"flow": flow, "program": "random_program", **way_of(seed)}
    record("run", seed, threads, 200, **case)
    rows, log = frames(), device_log("recorded.log")
    count, verified = rows[-1]["frame"] + 1, 0
    for first in [chance.randrange(count) for _ in range(3)] + [count // 2]:
        last = count - 1 if first == count // 2 else chance.randrange(first, min(first + 9, count))
        window = ["--frames", f"{first}-{last}"]
        weft("convert", "r.weft", *window, "--prelude", "full", "-o", "cut.weft")
        result, replayed = assert_window_replays(path="cut.weft")
        verified += result["verified_frames"]
        if threads == 1:
            wanted = [
                line for row, line in zip(rows, log, strict=True) if first <= row["frame"] <= last
            ]
            assert device_log("replayed.log")[-len(wanted) :] == wanted
    assert verified > 0

    first = chance.randrange(count // 2)
    record("run", seed, threads, 200, **case, window=["--frames", f"{first}-{first + 8}"])
    result, replayed = assert_window_replays()
    assert (result["result"], result["frames"]) == ("match", 9)
    assert not replayed - Counter(log)


@pytest.mark.parametrize("seed", range(100, 100 + scaled(4)))
def test_an_extracted_buffer_is_what_the_device_had(seed):
    record("run", seed, 1, 90, program="random_program")
    extracted = 0
    for row, line in zip(frames(), device_log("recorded.log"), strict=True):
        logged = dict(field.split("=") for field in line.split()[1:])
        for name in "abc":
            where = ["--frame", row["frame"], "--run", row["run"], "--arg", name, "--after"]
            result = weft("extract", "r.weft", *where, "-o", "out", status=None)
            assert result.returncode == 0 or "are not in the recording" in result.stderr
            if result.returncode == 0 and not result.stderr:
                used = Path("out").read_bytes()[: 4 * int(logged["count"])]
                assert xxhash.xxh3_64_hexdigest(used) == logged[name], (row, name)
                extracted += 1
    assert extracted > 0
