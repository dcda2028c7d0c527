"""Other XRTs, languages and devices, and the choice among XRTs."""

import json
import re
import shutil
from pathlib import Path

import pytest
from capture_support import (
    as_json,
    assert_replays,
    checksums,
    frames,
    info,
    needs_unpacked,
    on_reference,
    record,
    replay,
)
from kernel_support import VADD, pack
from support import (
    BUILD,
    IGNORING_LEAKS,
    PROGRAMS,
    TESTS,
    WEFT,
    XRT,
    needs_shared,
    run,
    weft,
)

NOOP = {"XCL_EMULATION_MODE": "noop", "XILINX_XRT": PROGRAMS / "noop-xrt"}
needs_noop = pytest.mark.skipif(
    not NOOP["XILINX_XRT"].exists(), reason="no XRT with a no-op device"
)

# The no-op device wants only an xclbin's description of its kernels.
ALVEO_KERNEL = """<project name="p"><platform><device name="d"><core name="c">
<kernel name="vadd" language="c" hwControlProtocol="ap_ctrl_hs">
<port name="m" mode="master" range="0xFFFFFFFF" dataWidth="32" portType="addressable" base="0x0"/>
<port name="s" mode="slave" range="0x1000" dataWidth="32" portType="addressable" base="0x0"/>
{}<instance name="vadd_1"><addrRemap base="0x0" port="s"/></instance></kernel>
</core></device></platform></project>"""
ALVEO_ARGUMENT = """<arg name="{}" id="{}" addressQualifier="{}" port="{}" size="{}" offset="{}"
hostOffset="0" hostSize="{}" type="{}"/>"""


def write_alveo_xclbin():
    arguments = [
        ALVEO_ARGUMENT.format(n, i, 1, "m", 8, hex(16 + 8 * i), 8, "int*")
        for i, n in enumerate("abc")
    ]
    arguments.append(ALVEO_ARGUMENT.format("n", 3, 0, "s", 4, "0x28", 4, "int"))
    bank = {
        "m_type": "MEM_DDR4",
        "m_used": "1",
        "m_sizeKB": "0x100000",
        "m_tag": "bank0",
        "m_base_address": "0x0",
    }
    unit = {
        "m_type": "IP_KERNEL",
        "m_int_enable": "0",
        "m_interrupt_id": "0",
        "m_ip_control": "AP_CTRL_HS",
        "m_base_address": "0x0",
        "m_name": "vadd:vadd_1",
    }
    wires = [
        {"arg_index": str(i), "m_ip_layout_index": "0", "mem_data_index": "0"} for i in range(3)
    ]
    sections = {
        "EMBEDDED_METADATA:RAW": ALVEO_KERNEL.format("".join(arguments)),
        "MEM_TOPOLOGY:JSON": json.dumps({"mem_topology": {"m_count": "1", "m_mem_data": [bank]}}),
        "IP_LAYOUT:JSON": json.dumps({"ip_layout": {"m_count": "1", "m_ip_data": [unit]}}),
        "CONNECTIVITY:JSON": json.dumps({"connectivity": {"m_count": "3", "m_connection": wires}}),
    }
    options = []
    for number, (kind, text) in enumerate(sections.items()):
        Path(f"section{number}").write_text(text)
        options += ["--add-section", f"{kind}:section{number}"]
    run(XRT / "run", "xclbinutil", *options, "-o", "vadd.xclbin")


@needs_noop
@pytest.mark.parametrize(
    ("program", "counts", "seen_by"),
    [("c_api", ["1024", "-7", "-7"], "callback"), ("cpp_api", ["100", "101", "102"], "wait")],
)
def test_xrt_2_13_with_its_no_op_device(program, counts, seen_by):
    write_alveo_xclbin()
    env = NOOP | IGNORING_LEAKS
    result = weft("record", "-o", "r.weft", "--", PROGRAMS / program, "vadd.xclbin", env=env)
    assert result.stdout == "passed\n"
    rows = frames()
    assert [re.search(r"n=(\S+)", row["arguments"])[1] for row in rows] == counts
    assert rows[-1]["seen_by"] == seen_by
    assert info()["accelerator"]["devices"][0]["xrt"].startswith("2.13")
    assert info()["gaps"] == []

    result = replay("-o", "again.weft", env=env)
    assert (result["result"], result["xrt"][:4]) == ("match", "2.13")
    assert [row["arguments"] for row in frames("again.weft")] == [row["arguments"] for row in rows]


@needs_unpacked
def test_a_python_program():
    pack(vadd=VADD)
    python = [XRT / "run", "python3.13", TESTS / "programs/vadd.py"]
    env = {"WEFT_DEVICE_LOG": "recorded.log"} | IGNORING_LEAKS
    result = weft("record", "-o", "r.weft", "--", WEFT, "emulate", "--", *python, env=env)
    assert result.stdout.splitlines() == ["10 20 30 40", "11 21 31 41", "12 22 32 42"]
    assert assert_replays()["verified_frames"] == 3
    assert info()["gaps"] == []


# With three frames: the earliest whose results are read back. In `mt` that depends on the threads.
EARLIEST = dict.fromkeys(["run", "list", "mt", "module", "elf", "elflist", "scalar", "xwait"], 2)
EARLIEST |= {"swap": 1, "nosync": 0, "kill": None, "abort": None}


@needs_shared
@needs_unpacked
@pytest.mark.parametrize("mode", EARLIEST)
def test_the_reference_workload_on_the_reference_device(reference, mode):
    output = Path("r.weft").resolve()
    env = on_reference(reference)
    buffers = "scan" if mode == "nosync" else "synced"
    command = ["record", "-o", output, "--buffers", buffers, "--", "./workload", mode, 3]
    status = {"kill": -9, "abort": -6}.get(mode, 0)
    original = weft(*command, env=env, cwd=reference, status=status)
    replayed = weft("replay", output, env=env)
    arrange = sorted if mode == "mt" else list
    assert arrange(checksums(replayed)) == arrange(checksums(original)) != []

    idle = env | {"REFDEV_NOP": 1}
    if EARLIEST[mode] is None:
        assert "nothing could be verified" in weft("replay", output, env=idle).stdout
        return
    last_of_thread = {row["thread"]: row["frame"] for row in frames()}
    earliest = min(last_of_thread.values()) if mode == "mt" else EARLIEST[mode]
    assert as_json("replay", output, env=idle, status=1)["first_difference"]["frame"] == earliest


def test_a_missing_xrt_is_named():
    record("plain")
    result = weft("replay", "r.weft", env={"WEFT_XRT": Path.cwd()}, status=2)
    assert f"WEFT_XRT is {Path.cwd()}, which has no libxrt_coreutil.so.2" in result.stderr
    Path("libxrt_coreutil.so.2").write_text("")
    result = weft("replay", "r.weft", env={"WEFT_XRT": Path.cwd()}, status=2)
    assert "no XRT" in result.stderr


@needs_noop
def test_an_xrt_that_is_too_old_is_named():
    record("plain")
    env = NOOP | IGNORING_LEAKS
    result = weft("replay", "r.weft", "--device", 0, env=env, status=2)
    assert "is too old: it lacks this form of register_xclbin" in result.stderr


def test_a_missing_device_is_named():
    record("plain")
    assert "opening the device" in weft("replay", "r.weft", "--device", 7, status=2).stderr


def test_emulation_that_would_run_recorded_host_code_is_refused():
    record("plain")
    result = weft("replay", "r.weft", env={"XCL_EMULATION_MODE": "sw_emu"}, status=2)
    assert "would run host code" in result.stderr


@needs_unpacked
def test_an_installation_works_from_anywhere():
    record("plain")
    run("cmake", "--install", BUILD, "--prefix", "prefix")
    shutil.move("prefix", "moved")
    assert "Match" in run("moved/bin/weft", "replay", "r.weft", env={"WEFT_XRT": XRT}).stdout
