"""Faults of NPU programs, each from a public report, and what passes the probe by."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from capture_support import (
    MEMORIES,
    as_json,
    assert_replays,
    case_command,
    findings,
    frames,
    info,
    needs_unpacked,
    record_habit,
    replay,
)
from support import WEFT, run, weft


@pytest.mark.parametrize("memory", MEMORIES)
def test_a_sub_buffer_that_xrt_misplaces(memory):
    assert record_habit("nested_sub_buffer", memory=memory).stdout.split()[0] == "14"
    assert findings()["displaced-sub-buffer"].endswith(
        "at byte 12288 of #3, and the kernel got byte 4096"
    )
    weft("extract", "r.weft", "--frame", 0, "--arg", "a", "-o", "a.bin")
    assert np.fromfile("a.bin", np.int32).tolist() == [7] * 1024
    assert assert_replays()["result"] == "match"


def test_groups_are_shown_and_compared():
    record_habit("in_group", -1)
    Path("r.weft").rename("right.weft")
    record_habit("in_group", 0)
    rows = as_json("dump", "transfers", "r.weft")
    assert [(row["flags"], row["group"], row["kernel_group"]) for row in rows] == [
        ("host_only", "0", "0x10000"),
        ("ext", "0", "0x10000"),
    ]
    assert findings() == {}
    changes = as_json("diff", "right.weft", "r.weft", "--layer", "frames", status=1)["accelerator"]
    assert changes["first"].endswith(
        "host_only in group 0x10000 in A, and host_only in group 0 in B"
    )


def test_a_bank_that_the_argument_cannot_reach():
    record_habit("in_group", 1, status=1)
    assert "is in group 0x1, and the kernel wants 0x10000" in findings()["unreachable-bank"]
    rows = as_json("dump", "transfers", "r.weft")
    assert [row["kernel_group"] for row in rows if row["group"] == "0x1"] == ["0x10000"]


def test_a_result_that_changes_between_readbacks():
    record_habit("late_line", memory="shared")
    assert findings()["changed-result"].endswith("kernel vadd, argument 2 (c): byte 4032")
    record_habit("late_line", memory="separate")
    assert findings() == {}


def test_a_refused_context_is_told_with_those_alive():
    record_habit("many_contexts", env={"WEFT_DEVICE_CONTEXTS": 6}, status=1)
    assert "with 6 contexts alive" in findings()["refused-context"]


def test_a_start_through_dlsym_is_recorded():
    record_habit("through_dlsym")
    assert (len(frames()), info()["gaps"]) == (1, [])
    assert assert_replays()["result"] == "match"


@pytest.mark.parametrize("device_first", [False, True])
def test_driving_the_node_without_xrt_is_a_gap(device_first):
    Path("p.c").write_text("""#include <fcntl.h>
#include <sys/ioctl.h>
int main(void) {
    struct { long flags, table, size; int type, handle; } request = {.size = 4096, .type = 1};
    return ioctl(open("/dev/accel/accel0", O_RDWR), _IOWR('d', 0x43, request), &request) != 0;
}""")
    run("gcc", "p.c")
    recorder, emulator = [WEFT, "record", "-o", "r.weft", "--"], [WEFT, "emulate", "--"]
    run(*(emulator + recorder if device_first else recorder + emulator), "./a.out")
    [gap] = info()["gaps"]
    assert "driven by ioctl" in gap


def record_with_ini(text, **variables):
    """Root's xrt.ini must lie beside the program."""
    *emulate, program, flow, case = case_command("plain")
    shutil.copy(program, "program")
    Path("xrt.ini").write_text(text)
    weft(*emulate, WEFT, "record", "-o", "r.weft", "--", "./program", flow, case, env=variables)
    Path("xrt.ini").unlink()


@needs_unpacked
def test_settings_are_applied_or_named():
    ini = "[Runtime]\r\ncdma=false\r\nruntime_log=planted.log\r\ncmdbo_cache=1\r\n"
    record_with_ini(ini, **{"Runtime.cmdbo_cache": 9})
    result = replay(env={"Runtime.ert_polling": "true", "Runtime.cdma": "true"})
    assert {s["key"]: (s["recorded"], s["replayed"]) for s in result["settings"]} == {
        "Runtime.cdma": ("false", "false"),
        "Runtime.cmdbo_cache": ("9", "9"),
        "Runtime.runtime_log": ("planted.log", None),
        "Runtime.ert_polling": (None, "true"),
    }
    assert replay("--frames", 1)["settings"] == replay()["settings"]


@needs_unpacked
def test_an_applied_setting_reaches_xrt():
    """Unless cdma is off, XRT tries a copy engine first, and warns that it has none."""
    command = case_command("sub_buffers_and_copies", program="device_cases")
    for variables, warns in [({}, True), ({"Runtime.cdma": "false"}, False)]:
        weft("record", "-o", "r.weft", "--", WEFT, *command, env=variables)
        assert ("Reverting to host copy" in weft("replay", "r.weft").stderr) == warns


def test_idle_time_spans_processes():
    one = " ".join(map(str, [WEFT, *case_command("plain", 2)]))
    env = {"WEFT_DEVICE_FAULT": "slow:100"}
    weft(
        "record",
        "-o",
        "r.weft",
        "--",
        "sh",
        "-c",
        f"{one} & {one}; wait; sleep 0.3; {one}",
        env=env,
    )
    spans = sorted((row["start_ns"], row["start_ns"] + row["duration_ns"]) for row in frames())
    busy, end = 0, spans[0][0]
    for start, stop in spans:
        busy, end = busy + max(0, stop - max(start, end)), max(end, stop)
    summary = info()["accelerator"]
    assert (summary["in_flight_ns"], summary["idle_ns"]) == (busy, end - spans[0][0] - busy)
    longest = summary["longest_gaps"][0]
    assert longest["time_ns"] > 0.3e9 and longest["next_frame"] == 4
