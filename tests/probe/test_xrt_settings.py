"""xrt.ini and its variables direct the probe as they do XRT's own capture."""

import json
import shutil
from pathlib import Path

import pytest
from capture_support import case_command, device_log, frames, info, needs_unpacked, replay
from support import BUILD, weft

pytestmark = needs_unpacked
PRELOADED = {"LD_PRELOAD": BUILD / "lib/weft/libweft-probe.so", "WEFT_OUTPUT": "r.weft"}
INI = "[Runtime]\ncapture_frames=2\ncapture_output_dir=out\n"


def run_preloaded(ini=None, **variables):
    """Root's xrt.ini must lie beside the program."""
    *emulate, program, flow, case, count = case_command("plain", 5)
    shutil.copy(program, "program")
    if ini is not None:
        Path("xrt.ini").write_bytes(ini.encode())
    env = PRELOADED | {"WEFT_DEVICE_LOG": "recorded.log"} | variables
    result = weft(*emulate, "./program", flow, case, count, env=env)
    assert result.stdout == "passed\n"
    return result


def captured_frames(folder="out"):
    return [
        frame["name"]
        for frame in json.loads(Path(folder, "replay.json").read_text())["execution"]["frames"]
    ]


@pytest.mark.parametrize(
    "ini",
    [
        INI,
        "\ufeff" + INI.replace("\n", "\r\n"),
        "; mine\n\n[Debug]\nx = 1\n[ runtime ]\n  Capture_Frames = 2 \n\ncapture_output_dir = out",
    ],
)
def test_xrt_ini_gives_one_capture_and_it_is_wefts(ini):
    run_preloaded(ini)
    assert [row["frame"] for row in frames()] == [0, 1]
    assert captured_frames() == ["frame_0000000000", "frame_0000000001"]
    assert not list(Path().rglob("capture_0.bin"))
    replay(path="out")
    assert device_log("replayed.log") == device_log("recorded.log")[:2]


def test_the_variables_override_the_file():
    run_preloaded(INI, **{"Runtime.capture_frames": 3, "Runtime.capture_output_dir": "other"})
    assert len(captured_frames("other")) == 3
    assert not Path("out").exists()


def test_zero_turns_capture_off():
    run_preloaded("[Runtime]\ncapture_frames=0\n")
    assert info()["accelerator"]["frames"] == 0
    assert "capture was turned off" in str(info()["left_out"])


def test_wefts_own_window_comes_first():
    run_preloaded(INI, WEFT_FRAMES="3-4")
    assert [row["frame"] for row in frames()] == [3, 4]


def test_both_run_when_asked_to():
    Path("out").mkdir()
    run_preloaded(INI, WEFT_XRT_CAPTURE=1)
    assert len(frames()) == 5
    assert captured_frames() == ["frame_0", "frame_1"]


def test_a_bad_value_is_named():
    result = run_preloaded("[Runtime]\ncapture_frames=many\n")
    assert 'xrt.ini: capture_frames takes a whole number, not "many"' in result.stderr
    assert len(frames()) == 5
