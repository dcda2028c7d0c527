"""WEFT_DEBUG."""

import os
import re
from pathlib import Path

import pytest
from capture_support import record as record_frames
from storage_support import record
from support import weft

COPY = ["cp", "/etc/passwd", "copy"]


def said(result):
    return re.findall(r"^weft\[\d+\] (\w+): (.*)$", result.stderr, re.MULTILINE)


def test_it_follows_a_recording_from_start_to_end():
    lines = said(record("env", "-i", *COPY, env={"WEFT_DEBUG": 1}))
    assert ("files", "/etc/passwd is left out") in lines
    assert ("files", f"{os.getcwd()}/copy is recorded") in lines
    assert any(text.startswith("cp begins a stream") for _, text in lines)
    assert ("store", f"published {os.getcwd()}/r.weft") in lines
    lines = said(weft("info", "r.weft", env={"WEFT_DEBUG": "input"}))
    assert lines[0] == ("input", "r.weft is taken for a recording")


@pytest.mark.parametrize(
    ("value", "topics"),
    [("", set()), ("0", set()), ("files", {"files"}), ("Store, probe", {"store", "probe"})],
)
def test_topics_can_be_chosen(value, topics):
    assert {topic for topic, _ in said(record(*COPY, env={"WEFT_DEBUG": value}))} == topics


def test_it_stays_out_of_a_programs_files():
    record("sh", "-c", "cp /etc/passwd copy 2>errors", env={"WEFT_DEBUG": 1})
    assert Path("errors").read_text() == ""


def test_it_follows_a_replay():
    record_frames("plain")
    lines = said(weft("replay", "r.weft", env={"WEFT_DEBUG": "replay"}))
    starts = [text for _, text in lines if text.startswith("starting")]
    assert starts == [f"starting frame {n} (vadd)" for n in range(3)]
