"""What was released keeps working. interface.txt and the kept recordings only ever grow."""

import numpy as np
from capture_support import frames, info, replay
from interface import KEPT, interface
from storage_support import table
from support import TESTS, weft


def test_nothing_public_has_gone_and_all_that_is_new_is_listed():
    released, present = set((TESTS / "interface.txt").read_text().splitlines()), set(interface())
    assert sorted(released - present) == []
    assert sorted(present - released) == [], "add these to interface.txt"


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
