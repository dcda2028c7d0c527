"""What `info`, `dump frames` and `extract` say of a recording."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pytest
from capture_support import case_command, findings, frames, info, record
from numpy.testing import assert_array_equal
from support import WEFT, XRT, run, weft

RAMP = np.arange(1024, dtype=np.int32)


def extract(*arguments):
    weft("extract", "r.weft", *arguments, "-o", "out.npy")
    return np.load("out.npy")


def test_info_adds_up_what_the_program_did():
    record("list")
    summary = info()["accelerator"]
    counts = {key: summary[key] for key in ["frames", "runs", "threads", "buffers", "waits"]}
    assert counts == {"frames": 3, "runs": 6, "threads": 1, "buffers": 4, "waits": 3}
    assert (summary["uploads"]["count"], summary["uploads"]["bytes"]) == (5, 5 * 4096)
    assert (summary["downloads"]["count"], summary["downloads"]["bytes"]) == (2, 2 * 4096)
    times = [row["duration_ns"] for row in frames() if row["run"] == 0]
    (kernel,) = summary["kernels"]
    assert kernel["kernel"] == "runlist: 2 x vadd"
    assert [kernel[k] for k in ["total_ns", "min_ns", "max_ns"]] == [
        sum(times),
        min(times),
        max(times),
    ]
    assert summary["in_flight_ns"] == sum(times)
    (device,) = summary["devices"]
    assert device["name"] == "weft software device"
    assert all(device[key] for key in ["xrt", "driver", "firmware"])
    assert info()["findings"] == info()["gaps"] == []


def test_frames_show_arguments_as_they_were_at_each_start():
    record("changing_scalar")
    assert [row["arguments"].split()[-1] for row in frames()] == [
        "count=10",
        "count=20",
        "count=30",
    ]
    record("rebinding")
    outputs = [row["arguments"].split()[2] for row in frames()]
    assert outputs[0] == outputs[2] != outputs[1]


def test_every_format_shows_the_same_rows():
    record("every_wait")
    rows = [{k: "" if v is None else str(v) for k, v in row.items()} for row in frames()]
    assert [row["seen_by"] for row in rows] == ["wait", "wait2", "wait2", "poll"]
    text = weft("dump", "frames", "r.weft", "--format", "CSV").stdout
    assert text.startswith("frame,run,kernel,")
    assert list(csv.DictReader(io.StringIO(text))) == rows
    lines = weft("dump", "frames", "r.weft").stdout.splitlines()
    shown = [[word for word in line.split() if word != "-"] for line in lines[1:]]
    assert shown == [" ".join(row.values()).split() for row in rows]


def test_a_contexts_configuration_is_kept():
    record("configured")
    assert info()["accelerator"]["contexts"][-1]["config"] == "gops=100 priority=384"


def test_a_scan_names_writes_with_no_sync():
    record("no_sync", buffers="synced")
    assert findings() == {}
    record("no_sync", buffers="scan")
    assert findings() == {
        "unsynced-write": "3 frames started on bytes that were written with no sync, "
        "first frame 0, run 0, kernel vadd, argument 0 (a): byte 4"
    }
    record("plain", buffers="scan")
    assert findings() == {}


def test_exception_texts_are_kept():
    thrown = record("failing_calls").stdout.splitlines()[0].split(": ", 1)[1]
    assert thrown in findings()["failed-call"]
    assert "frame 0 (ratio: error)" in findings()["failed-frame"]
    assert "ERT_CMD_STATE_ERROR" in frames()[0]["error"]


def test_health_data_of_a_timeout_is_kept():
    record("plain", env={"WEFT_DEVICE_FAULT": "hang:2", "WEFT_DEVICE_WATCHDOG_MS": 300}, status=1)
    assert frames()[2]["state"] == "timeout"
    assert frames()[2]["health"].startswith("txn_op_idx=0x2 ctx_pc=")
    assert "txn_op_idx=0x2" in findings()["failed-frame"]


def test_a_call_that_cannot_be_replayed_is_a_gap_in_every_command():
    record("unreplayable_call")
    gap = "xrt::ini::set (Runtime.some_setting) was called, and cannot be replayed"
    for command in ["info", "check", "replay"]:
        assert gap in weft(command, "r.weft").stdout
    assert gap in weft("dump", "frames", "r.weft").stderr
    assert gap in weft("extract", "r.weft", "--xclbin", "-o", "x").stderr


@pytest.mark.skipif(not XRT.exists(), reason="the system's XRT is in use")
def test_xrts_own_runner_is_a_gap():
    Path("recipe.json").write_text("{}")
    command = [
        WEFT,
        "emulate",
        "--",
        XRT / "run",
        "xrt-runner",
        "--recipe",
        "recipe.json",
        "--profile",
        "recipe.json",
    ]
    weft("record", "-o", "r.weft", "--", *command, status=None)
    assert any("internal runner" in gap for gap in info()["gaps"])


def test_a_recording_with_no_frames_says_why():
    record("no_frames")
    assert "the program used XRT, but started no run" in weft("replay", "r.weft", status=2).stderr
    weft("record", "-o", "r.weft", "--", "true")
    assert "the program did not use XRT" in weft("replay", "r.weft", status=2).stderr
    assert frames() == []


def test_a_static_program_is_said_to_be_unobserved():
    run("cc", "-static", "-xc", "-", "-o", "static", input="int main(void) { return 0; }")
    weft("record", "-o", "r.weft", "--", "./static")
    assert "./static is statically linked" in info()["gaps"][0]


def test_equal_data_is_stored_once():
    record("large_buffer", 8, 10)
    assert 8 << 20 < Path("r.weft").stat().st_size < (8 << 20) + 12 * (64 << 10)


def test_other_peoples_text_stays_text():
    hostile = ["=cmd|'x'", "\x1b[2J", os.fsdecode(b'\xff"\\'), "", "é"]
    weft("record", "-o", "r.weft", "--", "true", *hostile)
    assert info()["jobs"][0]["command"][1:] == [*hostile[:2], '\\xff"\\', "", "é"]
    shown = weft("info", "r.weft").stdout
    assert "true '=cmd|'\\''x'\\''' '\\x1b[2J' '\\xff\"\\' '' 'é'" in shown


def test_extract_gives_inputs_and_outputs_as_at_each_frame():
    record("each_read")
    for frame in range(3):
        assert_array_equal(extract("--frame", frame, "--arg", 0), RAMP * (frame + 1))
        assert_array_equal(extract("--frame", frame, "--arg", "b"), RAMP * 100)
        assert_array_equal(extract("--frame", frame, "--arg", 2, "--after"), RAMP * (101 + frame))
    assert_array_equal(extract("--frame", 1, "--arg", 2), RAMP * 101)
    assert extract("--frame", 0, "--arg", "count", "--type", "uint8")[:2].tolist() == [0, 4]
    weft("extract", "r.weft", "--frame", 0, "--arg", 0, "-o", "raw")
    assert Path("raw").read_bytes() == RAMP.tobytes()


def test_extract_follows_a_runlist():
    record("list")
    assert_array_equal(extract("--frame", 2, "--run", 1, "--arg", 0), RAMP * 103)
    assert_array_equal(extract("--frame", 2, "--run", 1, "--arg", 2, "--after"), RAMP * 203)


def test_extract_gives_the_images():
    record("plain", flow="module")
    case_command(flow="module")
    for option, original in [
        (["--xclbin"], "k.xclbin"),
        (["--elf"], "m.elf"),
        (["--image", 1], "m.elf"),
    ]:
        weft("extract", "r.weft", *option, "-o", "image")
        assert Path("image").read_bytes() == Path(original).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--frame", 1, "--arg", 2, "--after"], "did not read them back as frame 1 left them"),
        (["--frame", 3, "--arg", 0], "it has 3 frames, counted from 0, so no frame 3"),
        (["--frame", 0, "--run", 1, "--arg", 0], "frame 0 has 1 run, so no run 1"),
        (["--frame", 0, "--arg", 9], "gave kernel vadd no argument 9"),
        (["--frame", "-1", "--arg", 0], '--frame takes a whole number, not "-1"'),
        (["--frame", 0], "give --frame and --arg"),
        (["--elf"], "it has no ELF"),
        (["--xclbin", "-o", "r.weft"], "it is being read"),
    ],
)
def test_extract_refuses_what_it_cannot_know_and_writes_nothing(arguments, message):
    record("plain")
    before = sorted(os.listdir())
    assert message in weft("extract", "r.weft", "-o", "out", *arguments, status=2).stderr
    assert sorted(os.listdir()) == before
