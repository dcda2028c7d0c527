"""The wheel, built from a git URL and installed in an empty environment."""

import json
import os
import sys
from pathlib import Path

from python_support import LAYERS
from support import PROJECT, XRT, run

WEFT = "empty/bin/weft"
READING = """import weft, weft_mark
run = weft.open("r.weft")
print([row["bytes_written"] for row in run.table("files", include="*.dat")])
print("data.dat" in run.summary(), run.report().html.startswith("<!doctype"))
"""


def test_it_gives_the_package_and_a_command_that_records():
    quick = {"CMAKE_ARGS": "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0"}
    building = ["pip", "wheel", "--no-build-isolation", "--no-deps", f"git+file://{PROJECT}"]
    run(sys.executable, "-m", *building, env=quick, timeout=600)
    [wheel] = Path().glob("weft-*-py3-none-linux_*.whl")
    run(sys.executable, "-m", "venv", "empty")
    env = {"PATH": f"{Path.cwd()}/empty/bin:{os.environ['PATH']}", "PYTHONPATH": ""}
    run("empty/bin/pip", "install", "--no-index", wheel, env=env)
    writing = "weft record -o r.weft dd if=/dev/zero of=data.dat bs=7 count=3"
    run("sh", "-c", writing, env=env)
    assert run("empty/bin/python", "-c", READING, env=env).stdout == "[21]\nTrue True\n"
    replay = run(
        WEFT,
        "emulate",
        "--",
        WEFT,
        "replay",
        LAYERS,
        "--format",
        "json",
        env=env | {"WEFT_XRT": XRT},
    )
    assert json.loads(replay.stdout)["verified_frames"] == 3
