"""Replay as a tool: iterations, tolerances, other builds of a kernel, and the first bad frame."""

from pathlib import Path

import numpy as np
import pytest
import xxhash
from capture_support import (
    as_json,
    assert_replays,
    case_command,
    device_log,
    frames,
    info,
    record,
    replay,
)
from kernel_support import FLOWS, VADD, binary_kernel, pack
from support import PROGRAMS, WEFT, weft

SCALE = """digraph {{ x [type=input, datatype=float]; y [type=output, datatype=float]
    factor [type=const, value="{}", datatype=float]; product [opcode=fmul]
    x -> product; factor -> product; product -> y }}"""


def record_call(kernel, *arrays):
    for index, array in enumerate(arrays):
        array.tofile(f"argument{index}")
    files = [f"argument{index}" for index in range(len(arrays))]
    program = [PROGRAMS / "device_cases", "xclbin", "call", kernel, *files]
    weft("emulate", "--", WEFT, "record", "-o", "r.weft", "--", *program)


def test_iterations_start_from_nothing_and_give_percentiles():
    record("accumulates", 4)
    result = replay("--iterations", 5)
    assert device_log("replayed.log") == 5 * device_log("recorded.log")
    assert (result["result"], result["replayed_frames"], result["watched_frames"]) == (
        "match",
        20,
        4,
    )
    [times] = result["kernels"]
    spread = [times[f"{name}_ns"] for name in ["min", "p50", "p90", "p99", "max"]]
    assert times["timed_frames"] == 20 and spread == sorted(spread) and spread[0] > 0
    assert replay("--iterations", 2, fault="slow:20")["kernels"][0]["min_ns"] > 20e6


def test_a_result_that_varies_is_found_though_the_program_never_read_it():
    record("plain", buffers="synced")
    result = replay("--iterations", 4, fault="flip:7", status=1)
    first = result["first_variation"]
    assert (result["result"], result["varying_frames"]) == ("vary", 1)
    assert (first["frame"], first["parameter"], first["iteration"]) == (1, "c", 2)
    text = weft(
        "replay", "r.weft", "--iterations", 4, env={"WEFT_DEVICE_FAULT": "flip:7"}, status=1
    )
    assert "first at frame 1, run 0, kernel vadd, argument 2 (c), between" in text.stdout


@pytest.mark.parametrize("seed", range(4))
def test_looking_at_results_does_not_change_them(seed):
    record("run", seed, 1, 200, program="random_program", buffers="scan" if seed % 2 else "synced")
    assert replay("--iterations", 3)["result"] == "match"
    assert device_log("replayed.log") == 3 * device_log("recorded.log")


@pytest.mark.parametrize("flow", FLOWS)
def test_a_new_build_of_a_kernel_meets_the_recorded_data(flow):
    record("each_read", flow=flow)
    images = {"xclbin": ["--xclbin", "k.xclbin"], "elf": ["--elf", "k.elf"]}
    option = images.get(flow, ["--image", "0=k.xclbin", "--image", "1=m.elf"])
    pack(flow, vadd=VADD)
    assert replay(*option)["result"] == "match"
    pack(flow, vadd=binary_kernel("sub"))
    first = replay(*option, "--frames", "1-", status=1)["first_difference"]
    assert (first["frame"], first["byte"]) == (1, 4)
    if flow != "elf":
        assert (first["element"], first["recorded_value"], first["replayed_value"]) == (1, 102, -98)


def test_a_wrong_replacement_is_refused():
    record("plain")
    for option, message in [
        (["--xclbin", "r.weft"], "r.weft: it is not a whole xclbin"),
        (["--elf", "r.weft"], "it has no ELF"),
        (["--image", "4=r.weft"], "no image 4"),
        (["--image", "r.weft"], "takes I=FILE"),
        (["--type", "quad"], "--type takes"),
        (["--device", "0=,1"], "--device takes"),
        (["--iterations", "0"], "from 1 up"),
    ]:
        assert message in weft("replay", "r.weft", *option, status=2).stderr


def test_a_tolerance_is_by_element():
    x = np.array([0, 1, 1000, np.nan, np.inf], np.float32)
    pack(scale=SCALE.format(1.0))
    record_call("scale", x, np.zeros_like(x))
    pack(scale=SCALE.format(1.001))
    scaled = x * np.float32(1.001)
    new = ["--xclbin", "k.xclbin"]
    first = replay(*new, status=1)["first_difference"]
    assert (first["type"], first["element"], np.float32(first["replayed_value"])) == (
        "float32",
        1,
        scaled[1],
    )
    assert replay(*new, "--tolerance", 0.01, status=1)["first_difference"]["element"] == 2
    assert replay(*new, "--tolerance", "0.09%", status=1)["first_difference"]["element"] == 1
    result = replay(*new, "--tolerance", "0.11%")
    assert (result["result"], result["tolerated_elements"]) == ("match", 2)
    assert result["largest_tolerated"] == float(scaled[2] - x[2])


# The device inverts the lowest bit of 1.0: one unit in the last place.
@pytest.mark.parametrize(
    ("name", "one", "unit"), [("half", 0x3C00, 2**-10), ("BF16", 0x3F80, 2**-7)]
)
def test_sixteen_bit_floats(name, one, unit):
    pack(vadd=VADD)
    record_call("vadd", np.full(8, one, np.uint16), np.zeros(4, np.int32), np.zeros(4, np.int32))
    options = ["--type", f"c={name}", "--tolerance"]
    assert replay(*options, unit, fault="flip:0")["largest_tolerated"] == unit
    first = replay(*options, unit * 0.99, fault="flip:0", status=1)["first_difference"]
    assert (first["recorded_value"], first["replayed_value"]) == (1, pytest.approx(1 + unit))


def test_each_of_several_devices_gets_a_verdict():
    record("plain")

    def on_devices(devices, status):
        arguments = ["emulate", "--", WEFT, "replay", "r.weft", "--device", devices]
        return as_json(*arguments, status=status)

    assert [(each["device"], each["result"]) for each in on_devices("0,3", 2)] == [
        (0, "match"),
        (3, "failed"),
    ]
    assert on_devices("1=3", 0)["result"] == "match"
    assert "opening the device" in on_devices("0=3", 2)["stopped"]


def test_the_buffers_show_where_a_result_goes_bad():
    x = np.array([2, -3.5, np.inf, np.nan, 1e-30], np.float32)
    pack(scale=SCALE.format(0.0))
    record_call("scale", x, np.zeros_like(x))
    rows = {(row["name"], row["side"]): row for row in as_json("dump", "buffers", "r.weft")}
    before, after = rows["x", "input"], rows["y", "result"]
    assert before["hash"] == xxhash.xxh3_64_hexdigest(x.tobytes())
    assert (before["min"], before["max"], before["nans"]) == (-3.5, "inf", 1)
    assert (after["min"], after["max"], after["nans"]) == (0, 0, 2)
    [row, *_] = as_json("dump", "buffers", "r.weft", "--type", "x=int16")
    assert (row["min"], row["max"]) == (x.view(np.int16).min(), x.view(np.int16).max())


def test_the_buffers_are_those_that_the_device_had():
    record("each_read")
    rows = as_json("dump", "buffers", "r.weft", "--frames", "1-2")
    shown = [
        f"{row['name']}={row['hash']}"
        for row in rows
        if (row["name"] == "c") == (row["side"] == "result")
    ]
    assert shown == [
        field for line in device_log("recorded.log")[1:] for field in line.split()[1:4]
    ]


def test_a_result_that_was_never_read_has_no_hash():
    record("accumulates", 3)
    sums = [row["hash"] for row in as_json("dump", "buffers", "r.weft") if row["name"] == "b"]
    assert sums[1:3] == [None, None]


def test_the_frames_in_flight_at_a_failure():
    record("plain", 5, env={"WEFT_DEVICE_FAULT": "error:3"}, status=1)
    [flight] = info()["accelerator"]["in_flight"]
    assert (flight["frame"], flight["state"]) == (3, "error")
    assert flight["buffers"] in frames()[3]["arguments"]
    assert "1 frame at the first failure" in weft("info", "r.weft").stdout
    weft("extract", "r.weft", "--frame", 3, "--arg", "a", "-o", "a.npy")
    assert (np.load("a.npy") == 4 * np.arange(1024)).all()


def test_the_frame_in_flight_at_a_hang():
    command = case_command("plain", 500)
    recorder = ["record", "-o", "r.weft", "--last", 5, "--", "timeout", "-s", "KILL", 3, WEFT]
    weft(*recorder, *command, env={"WEFT_DEVICE_FAULT": "hang:123"}, status=None)
    [flight] = info()["accelerator"]["in_flight"]
    assert (flight["frame"], flight["state"]) == (123, "unfinished")
    weft("extract", "r.weft", "--frame", 123, "--arg", "a", "-o", "a.npy")
    assert (np.load("a.npy") == 124 * np.arange(1024)).all()


@pytest.mark.parametrize("flow", FLOWS)
def test_starts_that_make_no_sense_behave_as_they_do_unrecorded(flow):
    alone = weft(*case_command("senseless_starts", flow=flow))
    assert record("senseless_starts", flow=flow).stdout == alone.stdout
    assert {"refused", "error"} <= {row["state"] for row in frames()}
    assert assert_replays()["result"] == "match"
    assert Path("replayed.log").read_text().count("error") == 1
