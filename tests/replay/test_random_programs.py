"""Random programs: the software device's own log is the judge."""

from pathlib import Path

import pytest
import xxhash
from capture_support import assert_replays, device_log, frames, info, record, replay
from kernel_support import FLOWS
from support import weft


@pytest.mark.parametrize("seed", range(36))
def test_the_replay_matches(seed):
    flow, threads = list(FLOWS)[seed % 3], 1 + seed % 4
    buffers = "scan" if seed % 5 == 0 else "synced"
    record("run", seed, threads, 250, flow=flow, program="random_program", buffers=buffers)
    assert info()["gaps"] == []
    result = assert_replays(in_order=threads == 1)
    assert result["result"] == "match"
    assert replay(fault="skip", status=1)["result"] == "differ"


@pytest.mark.parametrize("seed", range(100, 104))
def test_an_extracted_buffer_is_what_the_device_had(seed):
    record("run", seed, 1, 90, program="random_program")
    extracted = 0
    for row, line in zip(frames(), device_log("recorded.log"), strict=True):
        logged = dict(field.split("=") for field in line.split()[1:])
        for name in "abc":
            where = ["--frame", row["frame"], "--run", row["run"], "--arg", name, "--after"]
            result = weft("extract", "r.weft", *where, "-o", "out", status=None)
            assert result.returncode == 0 or "are not in the recording" in result.stderr
            if result.returncode == 0 and not result.stderr:
                used = Path("out").read_bytes()[: 4 * int(logged["count"])]
                assert xxhash.xxh3_64_hexdigest(used) == logged[name], (row, name)
                extracted += 1
    assert extracted > 0
