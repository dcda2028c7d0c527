"""Device addresses that the program handles itself are others in a replay."""

from pathlib import Path

import pytest
from capture_support import (
    as_json,
    device_log,
    findings,
    frames,
    info,
    on_reference,
    record_habit,
    replay,
)
from support import PROGRAMS, SHARED, WEFT, needs_shared, run, weft


@pytest.mark.parametrize("window", [0, 0x80000000, 1 << 40, 0x12345000])
def test_an_address_with_a_constant_offset_is_its_buffer(window):
    record_habit("offset_addresses", window)
    assert frames()[0]["arguments"] == "a=#3 b=#4+64 c=#5 count=1024"
    assert info()["gaps"] == []


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("freed", "a device address that is in none of the buffers"),
        ("host", "a host pointer"),
        ("object", "the bytes of an xrt::bo object"),
    ],
)
def test_a_frame_with_a_stale_argument_is_not_started(kind, cause):
    record_habit("stale_argument", kind)
    assert ("buffer-as-scalar" in findings()) == (kind == "object")
    result = replay(status=2)
    assert result["stopped"].startswith(
        f"did not start frame 1, run 0, kernel vadd, argument 2 (c): it is {cause}"
    )
    assert device_log("replayed.log") == device_log("recorded.log")[:1]


def alter_reference(reference, *changes):
    """The environment for the reference device, with its source changed."""
    source = (SHARED / "xrt/reference/device.c").read_text()
    for old, new in [*changes, ("top = 0;", 'top = getenv("SHIFT") ? 1 << 20 : 0;')]:
        assert old in source
        source = source.replace(old, new)
    Path("device.c").write_text(source)
    run("gcc", "-shared", "-fPIC", "device.c", "-o", "device.so")
    Path("k.xclbin").write_bytes((reference / "npu.xclbin").read_bytes())
    return on_reference(reference) | {"LD_PRELOAD": Path("device.so").resolve()}


def record_on(env, *case, **options):
    command = [PROGRAMS / "npu_habits", "xclbin", *case]
    return run(WEFT, "record", "-o", "r.weft", "--", *command, env=env, **options).stdout.split()


CALL = "vadd(ptr(q(r + 4)), ptr(q(r + 6)), ptr(q(r + 8)), r[10]);"


@needs_shared
@pytest.mark.parametrize("window", [0x80000000, 0x12345000])
def test_an_offset_address_is_relocated(reference, window):
    moved = CALL.replace(")),", f") - {window}ull),")
    env = alter_reference(reference, (CALL, moved))
    assert record_on(env, "offset_addresses", window) == ["3", "passed"]
    assert as_json("replay", "r.weft", env=env | {"SHIFT": 1})["result"] == "match"


@needs_shared
@pytest.mark.parametrize("window", [0, 0x80000000])
def test_addresses_inside_a_buffer_are_relocated(reference, window):
    entry = f"ptr(q((u32 *)ptr(q(r + 4)) + {{}}) - {window}ull)"
    follows = f"vadd({entry.format(1)}, ptr(q(r + 6)), {entry.format(3)}, r[10]);"
    broken = ("c[i] = a[i] + b[i];", 'c[i] = a[i] + b[i] + (getenv("BREAK") && a[i] == 20);')
    env = alter_reference(reference, (CALL, follows), broken)
    assert record_on(env, "address_table", window) == ["12", "22", "12", "22", "passed"]
    assert info()["gaps"] == []
    env |= {"SHIFT": 1}
    result = as_json("replay", "r.weft", env=env)
    assert (result["result"], result["verified_frames"]) == ("match", 4)
    assert result["relocated_addresses"] == 8
    assert as_json("replay", "r.weft", "--frames", 3, env=env)["result"] == "match"
    first = as_json("replay", "r.weft", env=env | {"BREAK": 1}, status=1)["first_difference"]
    assert (first["frame"], first["parameter"]) == (1, "indirect")


def test_counting_data_holds_no_address():
    record_habit("counting_data")
    assert replay()["relocated_addresses"] == 0


@pytest.mark.parametrize(
    ("window", "offset"), [(0x80000000, 64), (0x40000000, 64), (0x12345000, 0), (-4096 << 8, 0)]
)
def test_addresses_inside_a_buffer_are_found(window, offset):
    record_habit("address_table", window % 2**64, offset)
    assert info()["gaps"] == []
    assert "Relocated  8 device addresses" in weft("replay", "r.weft").stdout
