"""Secrets on command lines, and what --anonymize hides."""

import shutil
from pathlib import Path

import pytest
from darshan_support import write_log
from format_support import END, NOTES, Chunk, read_chunks, varint, write_table
from storage_support import record, table
from support import PROJECT, TESTS, weft

MARKS = 35


def content_of(path):
    return b"".join(chunk.content for chunk in read_chunks(Path(path).read_bytes()))


def write_stream(notes, *more):
    """`more` are the kinds and contents of the chunks of lane 1."""
    notes = [("role", "process"), ("date", "1000"), ("clock", "1"), ("pid", "9"), *notes]
    rows = [([], f"{key}\0{text}\0".encode()) for key, text in notes]
    chunks = [
        Chunk(NOTES, 0, 7, 0, write_table(rows)),
        *(Chunk(kind, 1, 7, i, content) for i, (kind, content) in enumerate(more)),
        Chunk(END, 2**32 - 1, 7, 0, b"\1\0\x63\0\2\1" + varint(len(more))),
    ]
    Path("r.weft").write_bytes(b"".join(chunk.encode() for chunk in chunks))


def test_the_program_gets_its_secrets_and_the_recording_does_not():
    script = "/bin/echo --token hunter2 https://me:hunter2@host --max-tokens 100; true"
    result = record("env", "API_KEY=hunter2", "sh", "-c", script)
    assert result.stdout.count("hunter2") == 2
    assert b"hunter2" not in content_of("r.weft")
    assert "/bin/echo --token '***' 'https://***@host' --max-tokens 100" in [
        row["command"] for row in table("processes")
    ]


def test_a_secret_at_the_cut_of_a_long_argument():
    record("true", "x" * 3985 + " token=" + "hunter2" * 9 + " y" * 99)
    assert b"x token=*** y" in content_of("r.weft")
    assert b"...\0" in content_of("r.weft")


def test_sim_masks_its_own_command():
    shutil.copy(PROJECT / "examples/kernels/vadd.dot", ".")
    Path("a.txt").write_text("1\n")
    weft("sim", "vadd.dot", "--input", "a=a.txt", "--input", "b=a.txt", "-o", "token=hunter2")
    assert b"token=***" in content_of("token=hunter2")


@pytest.mark.parametrize("source", ["r.weft", "log"])
def test_nothing_made_from_an_old_recording_or_a_log_has_its_secrets(source):
    write_stream([("argument", word) for word in ["app", "--password", "hunter2", "in"]])
    write_log("log", {}, [], command="app --password hunter2 in")
    for name in ["new.weft", "new.darshan", "new.json"]:
        weft("convert", source, "-o", name)
    assert b"hunter2" not in content_of("new.weft") + Path("new.json").read_bytes()
    if source == "log":
        assert Path("log").read_bytes() not in content_of("new.weft")
    for name in [source, "new.weft", "new.darshan"]:
        assert table("jobs", path=name)[0]["command"].replace("'", "") == "app --password *** in"


def test_the_key_is_random_unless_given():
    record("true")

    def command(*options):
        weft("convert", "r.weft", "--anonymize", *options, "-o", "a.weft")
        return table("jobs", path="a.weft")[0]["command"]

    assert command() != command()
    assert command("--key", "") != command("--key", "")
    assert command("--key", "a") == command("--key", "a") != command("--key", "b")


def test_phases_job_ids_and_all_that_is_unknown_are_hidden():
    marks = [([1, time, *[0] * 6, 0x5EC2E7], name) for time, name in [(2, b"private"), (5, b"")]]
    write_stream(
        [("argument", "app"), ("job-id", "4242421.private"), ("project", "private")],
        (99, b"private"),
        (MARKS, write_table(marks)),
    )
    said = weft("convert", "r.weft", "--anonymize", "-o", "a.weft").stderr
    assert all(part in said for part in ['note "project"', "chunks of kind 99", "fields"])
    for secret in [b"private", b"4242421", varint(0x5EC2E7), varint(2 * 0x5EC2E7)]:
        assert secret not in content_of("a.weft")
    weft("check", "a.weft")
    (before,), (after,) = table("phases"), table("phases", path="a.weft")
    assert [key for key in before if before[key] != after[key]] == ["phase"]


def test_buffers_and_designs_stay_only_on_request():
    source = TESTS / "store/recordings/format-1-layers.weft"
    assert "--keep-data" in weft("convert", source, "--anonymize", "-o", "a.weft").stderr
    weft("convert", source, "--anonymize", "--keep-data", "-o", "kept.weft")
    [kernel] = {row["kernel"] for row in table("frames", path=source)}
    assert kernel.encode() in content_of("kept.weft")
    assert kernel.encode() not in content_of("a.weft")
    assert table("buffers", path="kept.weft") == table("buffers", path=source) != []
    assert table("buffers", path="a.weft") == []
    assert "has no cycles" in weft("dump", "invocations", "a.weft", status=2).stderr
    weft("check", "a.weft")
    assert len(table("ops", path="a.weft")) == len(table("ops", path=source)) > 0


def test_a_job_id_gets_the_same_alias_in_both_formats():
    write_stream([("argument", "app"), ("job-id", "777")])
    write_log("log", {}, [])
    ids = set()
    for source in ["r.weft", "log"]:
        for name in ["a.weft", "a.darshan"]:
            weft("convert", source, "--anonymize", "--key", "k", "-o", name)
            ids.add(table("jobs", path=name)[0]["job_id"])
    assert len(ids) == 1
    assert ids != {777}
