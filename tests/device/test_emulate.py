"""`weft emulate`, and the library's manners in the programs that it is loaded into."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from kernel_support import VADD, pack, write_kernels
from support import (
    BUILD,
    IGNORING_LEAKS,
    PARTS_OF_GLIBC,
    PROGRAMS,
    SANITIZED,
    SHARED,
    WEFT,
    XRT,
    needs_shared,
    needs_xrt,
    run,
    weft,
)

LIBRARY = BUILD / "lib/weft/libweft-device.so"
MODES = "run list mt module elf elflist nosync swap scalar xwait kill abort"
needs_unpacked_xrt = pytest.mark.skipif(not XRT.exists(), reason="XRT is the system's own")


def emulate(*command, **options):
    return weft("emulate", "--", *command, **options)


def test_streams_status_and_signals_are_the_commands_own():
    result = emulate("sh", "-c", "cat; echo oops >&2; exit 7", input="hello", status=7)
    assert (result.stdout, result.stderr) == ("hello", "oops\n")
    emulate("sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)


def test_only_the_preload_shows_in_the_environment_however_deep_it_nests():
    inner = emulate(WEFT, "emulate", "env", "-0").stdout.split("\0")
    assert set(inner) - set(run("env", "-0").stdout.split("\0")) == {
        f"LD_PRELOAD={LIBRARY.resolve()}"
    }


def test_other_files_work_as_ever():
    script = "umask 027; echo a > f; echo b >> f; ln -s f g; cat g; stat -c %a f; ls; realpath g"
    assert emulate("sh", "-c", script).stdout == f"a\nb\n640\nf\ng\n{Path.cwd() / 'f'}\n"


def test_a_missing_command_is_named():
    assert "no-such-program" in emulate("no-such-program", status=2).stderr
    assert "COMMAND" in weft("emulate", status=2).stderr


@pytest.mark.parametrize(
    "setting",
    [
        "WEFT_DEVICE_FAULT=flip",
        "WEFT_DEVICE_FAULT=flip:-1",
        "WEFT_DEVICE_FAULT=skipper",
        "WEFT_DEVICE_WATCHDOG_MS=1s",
        "Debug.force_driver_sync=false",
    ],
)
def test_a_bad_variable_is_named(setting):
    assert setting in emulate("true", env=dict([setting.split("=")]), status=2).stderr


def test_the_library_exports_only_what_it_wraps_and_needs_only_libc():
    exports = run("nm", "-D", "--defined-only", "-j", LIBRARY).stdout.split()
    assert {name.removesuffix("64") for name in exports if "asan" not in name} == {
        *("open", "openat", "fopen", "opendir", "stat", "lstat", "realpath", "ioctl", "mmap"),
        *("__xstat", "__lxstat", "weft_device_read"),
    }
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", LIBRARY).stdout)
    assert SANITIZED or {name.split(".")[0] for name in needed} <= PARTS_OF_GLIBC
    assert not {"exit", "abort"} & set(re.findall(r"U (\w+)", run("nm", "-D", LIBRARY).stdout))


def test_sysfs_gives_the_name_and_versions_and_cannot_be_written():
    version = weft("--version").stdout.split()[1]
    script = """cd /; for name in vbnv fw_version driver/module/version; do
        cat /sys/bus/pci/devices/0000:77:00.1/$name; done
        echo x > /sys/bus/pci/devices/0000:77:00.1/vbnv || true"""
    result = emulate("sh", "-c", script)
    assert result.stdout == f"weft software device\n{version}.0\nweft-{version}\n"
    assert "Permission denied" in result.stderr


def test_it_works_from_an_installation_and_leaves_no_files():
    run("cmake", "--install", BUILD, "--prefix", "prefix")
    Path("prefix").rename("moved")
    pack(vadd=VADD)
    Path("tmp").mkdir()
    before = set(Path().rglob("*"))
    case = [PROGRAMS / "device_cases", "xclbin", "memories_are_separate"]
    result = run("moved/bin/weft", "emulate", *case, env={"TMPDIR": Path("tmp").resolve()})
    assert result.stdout == "passed\n"
    assert set(Path().rglob("*")) == before


@needs_xrt
def test_the_users_ini_stays_in_force_beside_the_forced_sync():
    pack(vadd=VADD)
    shutil.copy(PROGRAMS / "device_cases", "program")
    Path("xrt.ini").write_text("[Runtime]\nverbosity=0\n[Debug]\nforce_driver_sync=false\n")
    result = emulate("sh", "-c", "./program xclbin memories_are_separate")
    assert result.stdout == "passed\n"
    # At the usual verbosity XRT warns that it copies through the host.
    assert emulate("sh", "-c", "./program xclbin sub_buffers_and_copies").stderr == ""


PYTHON_PROGRAM = """
import pyxrt
device = pyxrt.device(0)
xclbin = pyxrt.xclbin("k.xclbin")
device.register_xclbin(xclbin)
vadd = pyxrt.kernel(pyxrt.hw_context(device, xclbin.get_uuid()), "vadd")
a, c = (pyxrt.bo(device, 8, pyxrt.bo.host_only, vadd.group_id(0)) for _ in range(2))
a.write(bytes([1, 0, 0, 0, 2, 0, 0, 0]), 0)
a.sync(pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE)
vadd(a, a, c).wait()
print(list(c.map())[::4])
c.sync(pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE)
print(list(c.map())[::4])
"""


@needs_xrt
def test_python_loads_xrt_privately_and_finds_the_device():
    pack(vadd=VADD)
    python = [XRT / "run", "python3.13"] if XRT.exists() else [sys.executable]
    result = emulate(*python, "-B", "-c", PYTHON_PROGRAM, env=IGNORING_LEAKS)
    assert result.stdout == "[0, 0]\n[2, 4]\n"


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    program = tmp_path_factory.mktemp("workload") / "workload"
    loader = next(XRT.resolve().glob("usr/lib/*/ld-linux*.so.*"))
    libraries = ["libxrt_coreutil.so.2", "libstdc++.so.6", "libuuid.so.1"]
    run(
        *(os.environ.get("CXX", "g++"), "-std=c++17", f"-I{XRT}/usr/include", "-o", program),
        SHARED / "xrt/reference/workload.cpp",
        f"-Wl,--dynamic-linker={loader},--disable-new-dtags,--allow-shlib-undefined",
        f"-Wl,-rpath,{loader.parent}",
        *(loader.parent / name for name in libraries),
    )
    return program


@needs_shared
@needs_unpacked_xrt
@pytest.mark.parametrize("mode", MODES.split())
def test_the_reference_workload_runs_unchanged(workload, mode):
    kernels = write_kernels(vadd=VADD)
    for outputs in (["npu.xclbin"], ["full.elf"], ["dpu.xclbin", "--module", "part.elf"]):
        weft("pack", *kernels, "-o", *outputs)
    status = {"kill": -signal.SIGKILL, "abort": -signal.SIGABRT}.get(mode, 0)
    result = emulate(workload, mode, 3, env={"WEFT_DEVICE_LOG": "log"}, status=status)
    # The one element that `nosync` changes never reaches the device.
    assert status or result.stdout.startswith(f"{mode} wrong={int(mode == 'nosync')} ")
    assert len(Path("log").read_text().splitlines()) == (
        6 if mode in ("list", "elflist", "mt") else 3
    )
