"""The recording file: its documented layout, damage, and kept recordings of each version."""

import random
from pathlib import Path

import numpy as np
import pytest
import xxhash
from capture_support import as_json, frames, info, record, replay
from format_support import (
    ACCEL_EVENTS,
    BLOCKS,
    EVENT_FIELDS,
    NOTES,
    Chunk,
    blocks_of,
    read_blob,
    read_chunks,
    read_table,
    rows_of,
    write_table,
)
from support import TESTS, weft

KEPT = TESTS / "store/recordings"
READBACK, START = 20, 24


def chunks_of(path="r.weft"):
    return list(read_chunks(Path(path).read_bytes()))


def save(chunks):
    Path("r.weft").write_bytes(b"".join(chunk.encode() for chunk in chunks))


def test_a_reader_written_from_the_docs_finds_the_programs_data():
    record("each_read")
    chunks = chunks_of()
    assert b"argument\0each_read\0" in [tail for _, tail in rows_of(chunks, NOTES)]
    for (low, high), block in blocks_of(chunks).items():
        assert xxhash.xxh3_128_intdigest(block) == high << 64 | low
    events = [
        dict(zip(EVENT_FIELDS, f, strict=True), tail=t) for f, t in rows_of(chunks, ACCEL_EVENTS)
    ]
    assert [event["value"] for event in events if event["kind"] == START] == [0, 1, 2]
    results = [
        read_blob(chunks, e["tail"], e["size"])
        for e in events
        if e["kind"] == READBACK and not e["mode"] & 256
    ]
    assert results == [
        (np.arange(1024, dtype=np.int32) * step).tobytes() for step in (101, 102, 103)
    ]


def test_order_repeats_and_unknown_chunks_do_not_matter():
    record("plain", 2000)
    rows, chunks = frames(), chunks_of()
    chunks += [*chunks[:3], Chunk(999, 5, chunks[0].stream, 0, b"from a later weft")]
    random.Random(1).shuffle(chunks)
    save(chunks)
    assert frames() == rows


def test_joined_files_and_folders_read_as_one_set():
    Path("set").mkdir()
    for name in ["a.weft", "b.WEFT"]:
        record("plain")
        Path("r.weft").rename(f"set/{name}")
    Path("r.weft").write_bytes(b"".join(path.read_bytes() for path in Path("set").iterdir()))
    assert frames("set") == frames() == as_json("dump", "frames", "set/b.WEFT", "set/a.weft")
    assert replay()["replayed_frames"] == 6


def test_any_cut_is_noticed():
    record("plain")
    data, chunks = Path("r.weft").read_bytes(), chunks_of()
    for size in {c.offset + d for c in chunks[1:] for d in (-1, 0, 1, 30, 60)} | {len(data) - 1}:
        Path("r.weft").write_bytes(data[:size])
        assert "cut" in weft("check", "r.weft", status=1).stdout


def test_any_altered_byte_is_noticed_and_placed():
    record("plain")
    data, generator = Path("r.weft").read_bytes(), random.Random(2)
    for position in [*generator.sample(range(len(data)), 40), 0, len(data) - 1]:
        altered = bytearray(data)
        altered[position] ^= 1 << generator.randrange(8)
        Path("r.weft").write_bytes(altered)
        _, _, first, _, last, *_ = as_json("check", "r.weft", status=1)["damage"][0].split()
        assert int(first) <= position <= int(last)


def test_a_missing_chunk_is_noticed():
    record("plain")
    chunks = chunks_of()
    for lost in chunks:
        save(chunk for chunk in chunks if chunk is not lost)
        weft("check", "r.weft", status=1)


def test_a_damaged_file_gives_up_its_other_frames():
    record("plain", 3000)
    rows, chunks = frames(), chunks_of()
    lost = [chunk for chunk in chunks if chunk.kind == ACCEL_EVENTS][1]
    starts = [fields[-1] for fields, _ in read_table(lost.content) if fields[0] == START]
    save(chunk for chunk in chunks if chunk is not lost)
    kept = [(row["frame"], row["start_ns"]) for row in rows if row["frame"] not in starts]
    assert [(row["frame"], row["start_ns"]) for row in frames(status=1)] == kept
    result = replay(status=1)
    assert (result["result"], result["replayed_frames"]) == ("failed", starts[0])


def test_a_replay_does_not_invent_lost_data():
    record("plain")
    save(chunk for chunk in chunks_of() if chunk.kind != BLOCKS)
    assert "damaged or missing" in replay(status=1)["stopped"]


def test_a_broken_ordering_rule_is_named():
    record("plain")
    chunks = chunks_of()
    (events,) = [chunk for chunk in chunks if chunk.kind == ACCEL_EVENTS]
    rows = list(read_table(events.content))
    start = next(row for row in rows if row[0][0] == START)
    events.content = write_table([start, *rows])
    save(chunks)
    assert "event 1: start: object" in weft("check", "r.weft", status=1).stdout


@pytest.mark.parametrize("seed", range(4))
def test_nonsense_under_valid_checksums_gets_an_answer(seed):
    record("scratchpad" if seed % 2 else "failing_runlist", flow="elf", program="device_cases")
    chunks, generator = chunks_of(), random.Random(seed)
    (events,) = [chunk for chunk in chunks if chunk.kind == ACCEL_EVENTS]
    original = events.content
    commands = [
        ["info"],
        ["dump", "frames"],
        ["check"],
        ["extract", "--frame", 0, "--arg", 0, "-o", "x"],
    ]
    for _ in range(25):
        rows = list(read_table(original))
        for fields, _ in generator.sample(rows, 2):
            fields[generator.randrange(10)] = generator.choice(
                [0, 1, 2, 7, 25, 4096, 2**40, 2**64 - 1]
            )
        events.content = write_table(rows)
        save(chunks)
        for command in commands:
            assert weft(*command, "r.weft", status=None).returncode in (0, 1, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "r.weft: the file is empty"),
        (b"some text\n" * 100, "r.weft: not a weft recording"),
        (Chunk(NOTES, 0, 1, 0, b"", version=9).encode(), "r.weft: it is in format version 9"),
        (None, "r.weft: No such file"),
    ],
    ids=["empty", "text", "later", "absent"],
)
def test_what_is_no_recording_is_refused(content, message):
    if content is not None:
        Path("r.weft").write_bytes(content)
    for command in [["info"], ["check"], ["replay"], ["dump", "frames"]]:
        assert message in weft(*command, "r.weft", status=2).stderr


def test_a_recording_of_format_1_opens_and_replays():
    path = KEPT / "format-1.weft"
    assert {chunk.version for chunk in chunks_of(path)} == {1}
    weft("check", path)
    assert [(row["frame"], row["run"]) for row in frames(path)] == [
        (f, r) for f in range(3) for r in range(2)
    ]
    assert info(path)["accelerator"]["uploads"]["bytes"] == 5 * 4096
    assert as_json("replay", path)["compared_bytes"] == 2 * 4096
