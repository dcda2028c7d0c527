"""Times and costs on recordings whose clocks are set by the test, so that arithmetic gives them."""

from pathlib import Path

import pytest
from capture_support import as_json, info, record
from format_support import ACCEL_EVENTS, EVENT_FIELDS, read_chunks, read_table, write_table
from support import weft

SYNC, START, WAIT = 19, 24, 25
MS = 1_000_000


def retime(upload=0, flight=lambda frame: 0, gap=0, path="r.weft"):
    """Lays the events end to end. Only uploads, frames and the gaps before them take time."""
    chunks, now, frame = list(read_chunks(Path(path).read_bytes())), None, -1
    for chunk in sorted((c for c in chunks if c.kind == ACCEL_EVENTS), key=lambda c: c.sequence):
        rows = []
        for fields, tail in read_table(chunk.content):
            event = dict(zip(EVENT_FIELDS, fields, strict=True))
            now = (now or event["time"]) + (gap if event["kind"] == START else 0)
            frame += event["kind"] == START
            is_upload = event["kind"] == SYNC and event["mode"] == 0
            length = upload if is_upload else flight(frame) if event["kind"] == WAIT else 0
            rows.append(([*(event | {"time": now, "duration": length}).values()], tail))
            now += length
        chunk.content, chunk.plain_size = write_table(rows), 0
    Path(path).write_bytes(b"".join(chunk.encode() for chunk in chunks))


def costs():
    return {f["id"]: f["count"] for f in info()["findings"] if f["layer"] == "accelerator"}


def test_percentiles_and_gaps():
    record("plain", 100)
    retime(flight=lambda frame: (frame * 37 % 100 + 1) * MS, gap=MS)
    summary = info()["accelerator"]
    [kernel] = summary["kernels"]
    names = ["min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns", "total_ns"]
    assert [kernel[name] / MS for name in names] == [1, 50, 90, 99, 100, 5050]
    assert (summary["idle_gaps"], summary["idle_ns"]) == (99, 99 * MS)
    assert costs() == {}


@pytest.mark.parametrize(
    ("frames", "times", "expected"),
    [
        (20, {"gap": 500 * MS, "flight": lambda _: MS}, {"idle-device": 19}),
        (20, {"upload": 500 * MS, "flight": lambda _: MS}, {"transfer-bound": 23}),
        (6000, {"flight": lambda _: 99_000}, {"tiny-frames": 6000}),
    ],
)
def test_a_cost_rule(frames, times, expected):
    record("plain", frames)
    retime(**times)
    assert costs() == expected


def test_uploads_of_unchanged_bytes():
    record("large_buffer", 1, 5)
    retime(upload=500 * MS)
    # The 64 KiB block that has the changed word is new each time, as is all at first.
    unchanged = 4 * ((1 << 20) - (64 << 10))
    assert info()["accelerator"]["unchanged_uploads"]["bytes"] == unchanged
    assert [row["unchanged_bytes"] for row in as_json("dump", "transfers", "r.weft")] == [
        unchanged,
        0,
        0,
    ]
    assert costs() == {"unchanged-uploads": 4}


def test_unchanged_bytes_are_unknown_without_contents():
    record("large_buffer", 1, 5, buffers="none")
    assert set(info()["accelerator"]["unchanged_uploads"].values()) == {None}
    assert {row["unchanged_bytes"] for row in as_json("dump", "transfers", "r.weft")} == {None}


def test_times_fail_a_diff_only_beyond_their_tolerance():
    record("plain", 10)
    Path("slow.weft").write_bytes(Path("r.weft").read_bytes())
    retime(flight=lambda _: 100 * MS)
    retime(flight=lambda _: 125 * MS, path="slow.weft")
    for tolerance, status in [(None, 0), ("20%", 1), ("30%", 0), ("200ms", 1), ("0.3", 0)]:
        options = ["--time-tolerance", tolerance] if tolerance else []
        weft("diff", "r.weft", "slow.weft", "--layer", "frames", *options, status=status)
    weft("diff", "slow.weft", "r.weft", "--layer", "frames", "--time-tolerance", "1%")
