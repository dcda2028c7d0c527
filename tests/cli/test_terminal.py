"""No name drives a terminal, and a pipe gets the exact text."""

import contextlib
import json
import os
import re
import subprocess
import tty

import pytest
from storage_support import record, table
from support import BUILD, WEFT

NAME = "é\x1b[2J\x9b\x7f\x07z"


def on_terminal(*command):
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 1 << 16):
                shown += piece
    os.close(ours)
    return shown.decode()


@pytest.fixture(autouse=True)
def recording(scratch_folder):
    record("sh", "-c", 'echo x >"$0"', NAME)


@pytest.mark.parametrize(
    "command",
    [
        *([WEFT, "dump", "files", "r.weft", "--format", f] for f in ["text", "csv", "json"]),
        [WEFT, "info", "r.weft", "--format", "json"],
        [WEFT, "info", NAME + "absent"],
        [WEFT, "convert", "r.weft", "--to", "perfetto", "-o", "-"],
        [WEFT, "convert", "r.weft", "--to", "perfetto", "-o", "/dev/stderr"],
        [BUILD / "lib/weft/drop-in/darshan-parser", "r.weft"],
        [BUILD / "lib/weft/drop-in/darshan-dxt-parser", "r.weft"],
    ],
    ids=lambda command: " ".join(map(ascii, command[1:])),
)
def test_no_control_character_reaches_it(command):
    shown = on_terminal(*command)
    assert "é\\" in shown
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", shown)


def test_nor_does_one_of_a_binary_format():
    shown = on_terminal(WEFT, "convert", "r.weft", "--to", "weft", "-o", "-")
    assert shown.startswith("\\x89WEFT\\x0d\n\\x1a")


def test_json_means_the_same_there_and_piped_csv_is_exact():
    rows, _ = json.JSONDecoder().raw_decode(
        on_terminal(WEFT, "dump", "files", "r.weft", "--format", "json")
    )
    assert any(row["file"].endswith(NAME) for row in rows)
    assert NAME in [row["file"] for row in table("files")]
