"""Recordings whose events are changed by hand, for what no program makes happen at will."""

import struct
from pathlib import Path

import pytest
from capture_support import findings, info, record, replay
from format_support import ACCEL_EVENTS, EVENT_FIELDS, read_chunks, read_table, write_table
from support import weft

WRITE, SYNC, READBACK, COPY, UNOBSERVED, START = 18, 19, 20, 21, 22, 24
NOT_KEPT = 256


def edit(change):
    """`change` gets the events as a list of dictionaries."""
    chunks = list(read_chunks(Path("r.weft").read_bytes()))
    [chunk] = [chunk for chunk in chunks if chunk.kind == ACCEL_EVENTS]
    rows = read_table(chunk.content)
    events = [dict(zip(EVENT_FIELDS, fields, strict=True), tail=tail) for fields, tail in rows]
    change(events)
    chunk.content = write_table([([e[key] for key in EVENT_FIELDS], e["tail"]) for e in events])
    Path("r.weft").write_bytes(b"".join(chunk.encode() for chunk in chunks))


def places(events, kind):
    return [i for i, e in enumerate(events) if e["kind"] == kind and not e["mode"] & NOT_KEPT]


@pytest.mark.parametrize(
    ("fields", "fits"),
    [
        ({"offset": 4095, "size": 1}, True),
        ({"offset": 4095, "size": 2}, False),
        ({"offset": 2**64 - 1, "size": 2}, False),
        ({"kind": COPY, "size": 96, "value": 4000}, True),
        ({"kind": COPY, "size": 97, "value": 4000}, False),
    ],
)
def test_an_event_must_stay_within_its_buffer(fields, fits):
    def change(events):
        sync = events[places(events, SYNC)[0]]
        sync |= fields | {"other": sync["object"] if "kind" in fields else 0}

    record("each_read")
    edit(change)
    said = weft("check", "r.weft", status=0 if fits else 1).stdout
    assert ("it reaches outside its buffer" in said) != fits


def test_a_result_that_is_read_twice_and_differs():
    """Frames 0 and 1 give 101 and 102 times the index, which agree in the first element."""

    def change(events):
        first, second, _ = places(events, READBACK)
        events.insert(first + 1, events[first] | {"tail": events[second]["tail"]})

    record("each_read", buffers="synced")
    edit(change)
    assert findings()["changed-result"].endswith(
        "frame 0, run 0, kernel vadd, argument 2 (c): byte 4"
    )


def test_unobserved_input_is_placed_at_the_latest_frame():
    def change(events):
        write = events[places(events, WRITE)[0]]
        unobserved = write | {"kind": UNOBSERVED, "mode": 0, "tail": b""}
        events.insert(places(events, START)[2] + 1, unobserved)

    record("each_read")
    edit(change)
    assert "frame 2" in " ".join([*info()["gaps"], *findings().values()])


def test_a_result_that_a_later_frame_replaced_unread_is_not_verified():
    def change(events):
        del events[places(events, READBACK)[1]]

    record("each_read", buffers="synced")
    edit(change)
    assert replay()["verified_frames"] == 2
    first = replay(fault="flip:2", status=1)["first_difference"]
    assert (first["frame"], first["alternative"]) == (2, None)


def test_nor_is_one_of_which_only_a_part_was_read():
    def change(events):
        events[places(events, READBACK)[1]] |= {"size": 8, "tail": struct.pack("<Bii", 1, 0, 102)}

    record("each_read", buffers="synced")
    edit(change)
    assert replay()["verified_frames"] == 2
