"""What the package does with no other one. tests/python/notebook has the rest."""

import json
import sys
import threading
import warnings
from pathlib import Path

import pytest
import weft
from capture_support import info
from darshan_support import write_job
from python_support import KEPT, LAYERS, PACKAGE, SMALL_WRITES, assert_same, dumped, each_input
from storage_support import record, table
from support import PROGRAMS, SANITIZED, SHARED, needs_shared, other_pythons, run, sampled
from support import weft as command

pytestmark = [
    pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library"),
    pytest.mark.filterwarnings("ignore::weft.GapWarning"),
]


@each_input
def test_every_table_is_that_of_the_command(make):
    source = make()
    opened = weft.open(source)
    assert sum(len(list(opened.table(name))) for name in ("files", "frames", "nodes")) > 0
    for name in opened.tables:
        assert_same(list(opened.table(name)), dumped(name, source))


@needs_shared
def test_so_it_is_for_real_logs():
    logs = [
        log for log in sorted(SHARED.glob("darshan/logs/*.darshan")) if log.stat().st_size < 3e4
    ]
    for log in logs[::8]:
        for name in "files", "jobs", "counters", "perf", "ops", "findings", "gaps":
            assert_same(list(weft.open(log).table(name)), dumped(name, log))


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("ops", {"include": ["mon*", "x"], "module": "TAPE"}, "--include mon* --module TAPE"),
        ("ops", {"rank": range(2), "time": (0.001, None)}, "--rank 0,1 --time 1ms-"),
        ("files", {"by": "extension", "exclude": Path("/x")}, "--by extension"),
        ("cycles", {"window": range(5, 9)}, "--window 5-8"),
        ("buffers", {"frames": 1, "type": "int32"}, "--frames 1 --type int32"),
    ],
)
def test_options_are_the_commands(name, options, words):
    source = [LAYERS, KEPT / "format-2.weft"]
    rows = list(weft.open(source).table(name, **options))
    assert rows
    assert_same(rows, dumped(name, source, *words.split()))


def test_batches_join_up_and_tables_may_be_read_at_once():
    record(PROGRAMS / "io_load", "bytes", 140_000)
    opened = weft.open("r.weft")
    expected = dumped("ops", "r.weft")
    assert len(expected) > 2 << 16
    for one, other, row in zip(opened.table("ops"), opened.table("ops"), expected, strict=True):
        assert one == other == row
    threads = threading.active_count(), len(list(Path("/proc/self/task").iterdir()))
    assert next(iter(opened.table("ops"))) == expected[0]
    assert (threading.active_count(), len(list(Path("/proc/self/task").iterdir()))) == threads


def test_findings_gaps_summary_and_page(monkeypatch):
    write_job("l.darshan", [("POSIX", "/<b>", 0, SMALL_WRITES)], incomplete=["POSIX"], ranks=1)
    opened, expected = weft.open("l.darshan"), info("l.darshan")
    assert [finding["id"] for finding in opened.findings] == ["small-writes"]
    assert_same(
        [dict(sorted(f.items())) for f in opened.findings],
        [dict(sorted(f.items())) for f in expected["findings"]],
    )
    assert (opened.gaps, opened.damage) == (expected["gaps"], [])
    with pytest.warns(weft.GapWarning, match="the POSIX data is incomplete"):
        list(opened.table("files"))
    assert opened.summary() == command("info", "l.darshan").stdout
    for shown in opened, opened.table("files"):
        assert "/&lt;b&gt;" in shown._repr_html_()
    page = opened.report("l.html")
    assert page.html == Path("l.html").read_text() == opened.report().html
    assert page._repr_html_().count("<") == 2
    monkeypatch.chdir("/")
    assert [row["file"] for row in opened.table("files")] == ["/<b>"]


def test_errors_are_exceptions_and_damage_is_a_warning():
    with pytest.raises(weft.Error, match="absent: No such file"):
        weft.open("absent")
    opened = weft.open(LAYERS)
    for name, options, cause in [
        ("chairs", {}, 'there is no table "chairs"'),
        ("ops", {"rank": "x"}, "--rank takes ranks"),
        ("ops", {"include": []}, "--include has an empty value"),
        ("ops", {"module": "x"}, 'there is no module "x"'),
        ("frames", {"rank": 0}, "is not for the table of frames"),
    ]:
        with pytest.raises(weft.Error, match=cause):
            list(opened.table(name, **options))
    with pytest.raises(weft.Error, match="it is being read"):
        opened.report(LAYERS)
    Path("cut.weft").write_bytes(LAYERS.read_bytes()[:-9])
    with pytest.warns(weft.DamageWarning, match="cut.weft"):
        assert len(list(weft.open("cut.weft").table("frames"))) == 3
    with warnings.catch_warnings(action="error"):
        list(opened.table("ops", rank=0))


def test_a_name_may_be_any_bytes():
    record("sh", "-c", "echo >\"$(printf 'caf\\351 \\303\\251')\"")
    names = [row["file"] for row in weft.open("r.weft").table("files", include="caf*")]
    assert {Path(name).name for name in names} == {"caf\\xe9 é"}


@pytest.mark.parametrize("python", [sys.executable, *sampled(other_pythons())], ids=str)
def test_it_marks_phases_and_reads_them_with_nothing_else_installed(python):
    env = {"PYTHONPATH": PACKAGE}
    marking = "import weft, weft_mark\nwith weft.phase('a'), weft_mark.phase('b'): pass"
    record(python, "-B", "-S", "-c", marking, env=env)
    assert not [row for row in table("files") if "libweft" in row["file"]]
    reading = "import json, weft; print(json.dumps(list(weft.open('r.weft').table('phases'))))"
    rows = json.loads(run(python, "-B", "-S", "-c", reading, env=env).stdout)
    assert [(row["phase"], row["depth"]) for row in rows] == [("a", 0), ("b", 1)]
