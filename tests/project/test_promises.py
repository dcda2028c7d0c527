"""What was released keeps working. A line leaves interface.txt only with an upgrade step."""

import numpy as np
import pytest
from capture_support import frames, info, replay
from format_support import read_chunks
from interface import KEPT, documented, interface
from storage_support import table
from support import TESTS, weft


def test_nothing_public_has_gone_and_all_that_is_new_is_listed():
    released, present = set((TESTS / "interface.txt").read_text().splitlines()), set(interface())
    assert sorted(released - present) == []
    assert sorted(set(documented(present)) - released) == [], "add these to interface.txt"


@pytest.mark.abi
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


@pytest.mark.abi
def test_a_recording_of_format_2_has_its_declared_api():
    """It is of tests/probe/tape's `backup 7`."""
    path = TESTS / "store/recordings/format-2.weft"
    assert {chunk.version for chunk in read_chunks(path.read_bytes())} == {2}
    weft("check", path)
    assert info(path)["gaps"] == []
    writes = [op for op in table("ops", path=path) if op["operation"] == "write"]
    each = [
        ("POSIX", "write", 8, 3, "TAPE", "tape_write (libtape.so+0x119c)"),
        ("POSIX", "write", 1000, 3, "TAPE", "tape_write (libtape.so+0x11b2)"),
        ("TAPE", "tape_write", 1000, 2, None, "/tmp/backups/backup.c:11"),
    ]
    shown = ["module", "function", "length", "handle", "parent", "site"]
    assert [tuple(op[key] for key in shown) for op in writes] == each * 7
    values = {row["counter"]: row["value"] for row in table("counters", path=path)}
    assert (values["TAPE_BYTES_WRITTEN"], values["TAPE_SKIPS"]) == (7000, 2)


def test_a_recording_of_format_2_has_its_datasets():
    """It is of h5py, which on line 5 writes each row of a dataset."""
    path = TESTS / "store/recordings/format-2-datasets.weft"
    weft("check", path)
    [row] = table("datasets", path=path)
    shown = ["dataset", "shape", "chunks", "filters", "writes", "bytes_written"]
    assert [row[key] for key in shown] == ["/heat", "6x50", "2x25", "deflate", 6, 6 * 50 * 4]
    calls = {row["site"]: row["calls"] for row in table("sites", path=path)}
    assert calls["/tmp/backups/fields.py:5"] == 6
