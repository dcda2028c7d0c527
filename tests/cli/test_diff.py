"""`weft diff` on storage and frames. tests/fabric has the cycles."""

from pathlib import Path

import pytest
from capture_support import as_json, record
from darshan_support import write_job
from storage_support import IO_LOAD
from support import weft


def write_reader(path, reads, seconds=1.0, file="/data"):
    counters = {"OPENS": 1, "READS": reads, "BYTES_READ": 10 * reads, "F_READ_TIME": seconds}
    write_job(path, [("POSIX", file, 0, counters)])


def changes(layer):
    return {change["name"]: change["values"] for change in layer["changes"]}


def test_two_runs_of_one_program_are_the_same():
    for name, count in [("a", 100), ("b", 100), ("c", 101)]:
        weft("record", "-o", f"{name}.weft", "--", IO_LOAD, "bytes", count)
    assert "are the same" in weft("diff", "a.weft", "b.weft").stdout
    storage = as_json("diff", "a.weft", "c.weft", status=1)["storage"]
    assert changes(storage)["POSIX_READS"] == [100, 101]
    assert [(Path(f["file"]).name, f["bytes_read"]) for f in storage["files"]] == [
        ("data0", [100, 101])
    ]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 1),
        (["--tolerance", "4%"], 1),
        (["--tolerance", "5%"], 0),
        (["--tolerance", "49"], 1),
        (["--tolerance", "50"], 0),
        (["--tolerance", "5%", "--time-tolerance", "40%"], 1),
        (["--tolerance", "5%", "--time-tolerance", "40%", "--time-tolerance", "600ms"], 0),
    ],
)
def test_thresholds(options, status):
    write_reader("a.darshan", 100)
    write_reader("b.darshan", 105, seconds=1.5)
    assert as_json("diff", "a.darshan", "b.darshan", *options, status=status)["passes"] != status


def test_a_file_that_only_one_run_has():
    write_reader("a.darshan", 100)
    write_reader("b.darshan", 100, file="/other")
    files = as_json("diff", "a.darshan", "b.darshan", status=None)["storage"]["files"]
    assert {file["file"]: file["only_in"] for file in files} == {"/data": "A", "/other": "B"}


@pytest.mark.parametrize("option", ["--tolerance=-1", "--tolerance=x%", "--time-tolerance=soon"])
def test_a_bad_threshold_is_refused(option):
    write_reader("a.darshan", 1)
    assert option.split("=")[0] in weft("diff", "a.darshan", "a.darshan", option, status=2).stderr


def frames_against(*case, fault="", status, **options):
    record("each_read")
    Path("r.weft").rename("a.weft")
    record(*case, env={"WEFT_DEVICE_FAULT": fault}, **options, status=None)
    arguments = ["a.weft", "r.weft", "--layer", "frames", "--tolerance", "1000%"]
    return as_json("diff", *arguments, status=status)["accelerator"]


def test_equal_frames_have_their_outputs_compared():
    result = frames_against("each_read", status=0)
    assert result["same"] and result["compared_outputs"] == result["frames"][0] > 0


def test_no_tolerance_excuses_a_wrong_output():
    result = frames_against("each_read", fault="flip:2", status=1)
    assert (result["first_frame"], result["different_outputs"]) == (2, 1)
    assert "byte 0" in result["first_output"]


def test_a_frame_that_fails_in_one_run():
    result = frames_against("each_read", fault="error:1", status=1)
    assert result["first_frame"] == 1 and "error" in result["first"]
