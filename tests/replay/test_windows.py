"""Windows of frames replay alone. The software device's own log is the judge."""

import signal
from pathlib import Path

import pytest
from capture_support import device_log, frames, info, record, record_habit, replay
from kernel_support import FLOWS
from support import weft


def numbers(path="r.weft"):
    return sorted({row["frame"] for row in frames(path)})


@pytest.mark.parametrize(
    ("buffers", "memory"), [("synced", "separate"), ("auto", "separate"), ("auto", "shared")]
)
@pytest.mark.parametrize("flow", FLOWS)
def test_a_recorded_window_starts_from_what_earlier_frames_computed(flow, buffers, memory):
    record(
        "accumulates", 50, flow=flow, buffers=buffers, memory=memory, window=["--frames", "20-22"]
    )
    assert numbers() == [20, 21, 22]
    assert "all frames but 20 to 22" in info()["left_out"]
    assert replay()["result"] == "match"
    assert device_log("replayed.log") == device_log("recorded.log")[20:23]
    assert replay(fault="skip", status=1)["first_difference"]["frame"] == (
        22 if buffers == "synced" else 20
    )


@pytest.mark.parametrize("buffers", ["auto", "synced"])
@pytest.mark.parametrize(("way", "memory"), [("sync", "separate"), ("copy", "shared")])
def test_a_transfer_under_way_as_the_window_closes_is_no_result(way, memory, buffers):
    record_habit("refills_in_thread", way, memory=memory, buffers=buffers, window=["--frames", 0])
    assert replay()["result"] == ("match" if buffers == "auto" else "unverified")


def test_a_window_that_never_opens():
    record("plain", window=["--frames", "7-"])
    assert "none fell among those" in weft("replay", "r.weft", status=2).stderr


@pytest.mark.parametrize(
    ("case", "window", "kept"),
    [
        (["each_read"], "1", [1]),
        (["stays_on_device"], "3-4", [0, 1, 2, 3, 4]),
        (["accumulates", 9], "2-3", [0, 1, 2, 3]),
    ],
)
def test_a_cut_keeps_the_frames_that_produced_its_inputs(case, window, kept):
    record(*case)
    weft("convert", "r.weft", "--frames", window, "-o", "cut.weft")
    assert numbers("cut.weft") == kept
    expected = [device_log("recorded.log")[frame] for frame in kept]
    replay(path="cut.weft")
    assert device_log("replayed.log") == expected
    replay("--frames", window)
    assert device_log("replayed.log") == expected
    weft("check", "cut.weft")


def test_a_default_cut_does_not_take_an_output_to_be_replaced():
    record("accumulates", 50)
    result = replay("--frames", 49)
    assert (result["result"], result["replayed_frames"], result["gaps"]) == ("match", 50, [])


def test_a_short_cut_of_a_long_run_is_small_and_says_what_it_assumed():
    record("plain", 2000)
    weft("convert", "r.weft", "--frames", "1999", "--prelude", "short", "-o", "cut.weft")
    assert numbers("cut.weft") == [1999]
    assert Path("cut.weft").stat().st_size < Path("r.weft").stat().st_size / 10
    assert "--prelude chain" in str(info("cut.weft")["gaps"])
    assert replay(path="cut.weft")["result"] == "match"
    assert replay("--frames", "1999", "--prelude", "chain")["replayed_frames"] == 2000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "r.weft", "--frames", "9-"], "its last is 2"),
        (["replay", "r.weft", "--frames", "2-1"], "--frames takes A-B"),
        (["replay", "r.weft", "--prelude", "full"], "goes with --frames"),
        (["record", "--frames", "x", "--", "true"], "--frames takes A-B"),
        (["record", "--last", "0", "--", "true"], "from 1 up"),
        (["record", "--last", "1", "--frames", "1", "--", "true"], "not both"),
    ],
)
def test_a_bad_window_is_refused(arguments, message):
    record("plain")
    assert message in weft(*arguments, status=2).stderr


@pytest.mark.parametrize("count", [4, 1000, 5003])
def test_the_last_frames_survive_a_kill_in_bounded_space(count):
    record("dies", int(signal.SIGKILL), count, window=["--last", 10], status=-signal.SIGKILL)
    kept = numbers()
    assert kept == list(range(kept[0], count))
    assert min(count, 10) <= len(kept) <= 20
    assert Path("r.weft").stat().st_size < 200_000
    assert [path.name for path in Path().glob("r.weft*")] == ["r.weft"]
    replay()
    assert device_log("replayed.log") == device_log("recorded.log")[kept[0] :]


def test_the_last_frames_verify():
    record("accumulates", 95, window=["--last", 10])
    assert replay()["result"] == "match"
    assert device_log("replayed.log") == device_log("recorded.log")[numbers()[0] :]
