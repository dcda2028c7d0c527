"""What was released keeps working. A line leaves interface.txt only with an upgrade step."""

import numpy as np
from capture_support import frames, info, replay
from format_support import read_chunks
from interface import KEPT, documented, interface
from storage_support import table
from support import TESTS, weft


def test_nothing_public_has_gone_and_all_that_is_new_is_listed():
    released, present = set((TESTS / "interface.txt").read_text().splitlines()), set(interface())
    assert sorted(released - present) == []
    assert sorted(set(documented(present)) - released) == [], "add these to interface.txt"


def test_a_recording_of_format_1_has_its_three_layers():
    """It is of `dd bs=100 count=7`, and of each_read's three frames with their cycles."""
    weft("check", KEPT)
    assert info(KEPT)["gaps"] == []
    writes = [
        op for op in table("ops", path=KEPT) if (op["operation"], op["length"]) == ("write", 100)
    ]
    assert [op["offset"] for op in writes] == list(range(0, 700, 100))

    assert [(row["frame"], row["kernel"], row["invocation"]) for row in frames(KEPT)] == [
        (n, "vadd", n) for n in range(3)
    ]
    weft("extract", KEPT, "--frame", 2, "--arg", "c", "--after", "-o", "c.npy")
    assert (np.load("c.npy") == 103 * np.arange(1024)).all()
    assert replay(path=KEPT)["verified_frames"] == 3

    active = {row["name"]: row["active"] for row in table("nodes", path=KEPT)}
    assert active["result"] == 3 * 1024


def test_a_recording_of_format_2_has_its_declared_api():
    """It is of tests/probe/tape's `backup 7`."""
    path = TESTS / "store/recordings/format-2.weft"
    assert {chunk.version for chunk in read_chunks(path.read_bytes())} == {2}
    weft("check", path)
    assert info(path)["gaps"] == []
    writes = [op for op in table("ops", path=path) if op["operation"] == "write"]
    each = [
        ("POSIX", "write", 8, 3, "TAPE", None),
        ("POSIX", "write", 1000, 3, "TAPE", None),
        ("TAPE", "tape_write", 1000, 2, None, "backup.c:42"),
    ]
    shown = ["module", "function", "length", "handle", "parent", "site"]
    assert [tuple(op[key] for key in shown) for op in writes] == each * 7
    values = {row["counter"]: row["value"] for row in table("counters", path=path)}
    assert (values["TAPE_BYTES_WRITTEN"], values["TAPE_SKIPS"]) == (7000, 2)
