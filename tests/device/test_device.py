"""The software device, as XRT programs find it. The cases are in device_cases.cpp."""

from pathlib import Path

import numpy as np
import pytest
import xxhash
from capture_support import MEMORIES, PADDED
from kernel_support import FLOWS, SPIN, VADD, binary_kernel, call, device_case, ints, pack, zeros
from numpy.testing import assert_array_equal
from support import PROGRAMS, weft

KERNELS = {"spin": SPIN, "vadd": VADD, "ratio": binary_kernel("div")}
AFFINE = """digraph { node [datatype=float]; x [type=input]; y [type=output]; gain [type=param]
    offset [type=param, datatype=int]; real [opcode=itof]; scaled [opcode=fmul]; sum [opcode=fadd]
    x -> scaled; gain -> scaled; offset -> real; scaled -> sum; real -> sum; sum -> y }"""

every_flow = pytest.mark.parametrize("flow", FLOWS)
both_memories = pytest.mark.parametrize("memory", MEMORIES)


def check_case(flow, case, kernels=KERNELS, **options):
    pack(flow, **kernels)
    result = device_case(flow, case, **options)
    assert result.stdout == "passed\n"
    return result.stderr


@every_flow
@pytest.mark.parametrize("case", ["memories_are_separate", "user_memory", "forked_child"])
def test_memories_are_separate_by_default(flow, case):
    assert check_case(flow, case) == ""


def test_shared_memory_needs_no_sync():
    pack(vadd=VADD)
    command = [PROGRAMS / "npu_habits", "xclbin", "skips_sync", 4096, 1, 0]
    assert weft("emulate", "--memory", "Shared", "--", *command).stdout == "1002\npassed\n"
    assert "separate or shared" in weft("emulate", "--memory", "one", "true", status=2).stderr


def test_only_a_runlists_chain_gets_a_state():
    pack(vadd=VADD)
    assert weft("emulate", PROGRAMS / "npu_habits", "xclbin", "list_states", 3).stdout == (
        "1 1 1 passed\n"
    )


@both_memories
@every_flow
@pytest.mark.parametrize(
    "case",
    [
        "counts_belong_to_their_run",
        "long_runlist",
        "threads_and_contexts",
        "hang_holds_up_only_its_context",
        "objects_die_while_in_use",
        "reopened_device",
    ],
)
def test_in_every_flow(flow, case, memory):
    assert check_case(flow, case, env={"WEFT_DEVICE_MEMORY": memory}) == ""


@pytest.mark.parametrize(
    "case", ["aliased_memory", "result_needs_its_wait", "heap_grows_and_is_reused", "huge_buffer"]
)
@both_memories
def test_in_one_flow(case, memory):
    assert check_case("xclbin", case, env={"WEFT_DEVICE_MEMORY": memory}) == ""


@every_flow
def test_copies_go_through_the_host(flow):
    assert "Reverting to host copy" in check_case(flow, "sub_buffers_and_copies")


@pytest.mark.parametrize("flow", ["module", "elf"])
def test_the_scratchpad_reaches_the_kernel(flow):
    assert check_case(flow, "scratchpad", {"vadd": VADD, "padded": PADDED}) == ""


@every_flow
def test_scalars_reach_the_kernel(flow):
    pack(flow, vadd=VADD, affine=AFFINE)
    x, y = np.arange(5, dtype=np.float32), zeros(5, np.float32)
    call("affine", x, y, 0.5, -3, 4, flow=flow)
    assert y.tolist() == [-3, -2.5, -2, -1.5, 0]


@every_flow
def test_a_runlist_stops_at_its_failing_run(flow):
    assert check_case(flow, "failing_runlist") == (
        'weft: software device: command 1: kernel ratio: node "result": division by zero\n'
    )


@every_flow
def test_a_freed_buffer_is_out_of_reach(flow):
    assert 'argument "c": no buffer is at address' in check_case(flow, "freed_buffer")


@every_flow
def test_an_unset_buffer_is_named(flow):
    pack(flow, vadd=VADD)
    result = call("vadd", zeros(1), zeros(1), flow=flow, status=1)
    assert 'kernel vadd: argument "c": it was not set' in result.stderr


@every_flow
def test_damaged_packets_fail_with_a_line_each(flow):
    lines = check_case(flow, "damaged_packets", {"vadd": VADD}).splitlines()
    assert lines
    assert all(line.startswith("weft: software device: command ") for line in lines)


def test_an_image_from_elsewhere_is_refused():
    pack(vadd=VADD)
    Path("k.xclbin").write_bytes(Path("k.xclbin").read_bytes().replace(b"weft kernel", b"x" * 11))
    result = call("vadd", zeros(1), zeros(1), zeros(1), status=1)
    assert "was not made by `weft pack`" in result.stderr


@every_flow
def test_the_watchdog_gives_health_data(flow):
    pack(flow, **KERNELS)
    result = call("spin", flow=flow, env={"WEFT_DEVICE_WATCHDOG_MS": 10}, status=1)
    assert "ERT_CMD_STATE_TIMEOUT" in result.stdout
    assert "txn_op_idx = 0x00000000\nctx_pc = 0x00000001\n" in result.stdout
    assert "kernel spin: not done within the watchdog's 10 ms" in result.stderr


@every_flow
def test_a_run_can_start_again_after_its_timeout(flow):
    env = {"WEFT_DEVICE_WATCHDOG_MS": 100, "WEFT_DEVICE_FAULT": "hang:0"}
    assert check_case(flow, "restart_after_timeout", env=env).count("\n") == 1


def test_the_log_has_scalars_and_checksums():
    pack(affine=AFFINE)
    x, y = np.arange(5, dtype=np.float32), zeros(5, np.float32)
    call("affine", x, y, 0.5, -3, 4, env={"WEFT_DEVICE_LOG": "log"})
    call("affine", x, y, 0.5, -3, 6, env={"WEFT_DEVICE_LOG": "log"}, status=1)
    x_sum, y_sum = (xxhash.xxh3_64_hexdigest(array[:4].tobytes()) for array in (x, y))
    assert Path("log").read_text().splitlines() == [
        f"affine x={x_sum} y={y_sum} gain=0.5 offset=-3 count=4",
        "affine error",
    ]


def test_an_unwritable_log_is_mentioned_once_and_the_program_goes_on():
    complaints = check_case("xclbin", "long_runlist", env={"WEFT_DEVICE_LOG": "nowhere/log"})
    assert "cannot write WEFT_DEVICE_LOG" in complaints
    assert complaints.count("\n") == 1


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("skip", [0, 0]),
        ("slow:5", [11, 22]),
        ("flip:0", [10, 22]),
        ("flip:1", [11, 22]),
        ("error:1", [11, 22]),
        ("hang:1", [11, 22]),
    ],
)
def test_a_fault_changes_only_what_it_names(fault, expected):
    pack(vadd=VADD)
    c = zeros(2)
    call("vadd", ints([1, 2]), ints([10, 20]), c, env={"WEFT_DEVICE_FAULT": fault})
    assert_array_equal(c, expected)


def test_a_fault_counts_the_runs_of_a_runlist():
    pack(**KERNELS)
    env = {"WEFT_DEVICE_FAULT": "error:61"}
    result = device_case("xclbin", "long_runlist", env=env, status=1)
    assert "runlist failed execution (ERT_CMD_STATE_ERROR)" in result.stdout
    assert "command 61: kernel vadd: failed as WEFT_DEVICE_FAULT asks" in result.stderr
