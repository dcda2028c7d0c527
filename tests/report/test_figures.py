"""Figures that could mislead: each has one meaning, and says what it lacks."""

import re
import sys
from pathlib import Path

import capture_support
import pytest
from capture_support import as_json, frames, info
from fabric_support import simulate
from kernel_support import VADD
from report_support import card, report
from storage_support import record, table
from support import IGNORING_LEAKS, SHARED, needs_shared, weft

LOGS = SHARED / "darshan/logs"
LATE = VADD.replace("a -> result", "ratio [opcode=div]; a -> ratio; b -> ratio; ratio -> result")
CYCLE = ".transport input[type=number]"


def test_the_share_of_the_run_is_that_of_the_overview(browser):
    record(
        "sh",
        "-c",
        "for n in $(seq 72); do dd if=/dev/zero of=f count=99 status=none; done >/dev/null",
    )
    browser.open_report("r.weft")
    [told] = re.findall(r"([\d.]+)% in storage calls", browser.text(card("Summary")))
    time = info()["time"]
    whole = time["io_ns"] + time["cpu_ns"] + time["waiting_ns"] + time["queued_ns"]
    browser.show("Storage")
    share = sum(float(row["Of the run"]) for row in browser.rows("I/O cost"))
    assert share == pytest.approx(time["io_ns"] / whole, abs=1e-5)
    assert share == pytest.approx(float(told) / 100, abs=1e-3)


@needs_shared
def test_a_set_counts_a_file_once_and_has_one_slowest_rank(browser):
    logs = sorted(LOGS.glob("snyder_python3*"))
    browser.open_report(*logs)
    names = {row["file"] for row in as_json("dump", "files", *logs)}
    assert browser.figures("Summary")["Files"] == len(names)
    browser.show("Storage")
    rates = [row for row in as_json("dump", "perf", *logs) if row["module"] == "POSIX"]
    slowest = max(row["agg_time_by_slowest"] for row in rates)
    figures = browser.figures("POSIX overview")
    assert (figures["Files"], figures["Slowest rank"]) == (139, pytest.approx(slowest * 1e9))
    assert round(slowest, 2) == 7.29


def is_incomplete(browser, title):
    return "incomplete" in browser.text(card(title)).lower()


@needs_shared
def test_a_partial_trace_is_said_beside_what_comes_from_it(browser):
    log = LOGS / "partial_data_dxt.darshan"
    browser.open_report(
        log,
        route="view=storage&module=POSIX&file=/home/carns/working/dbg/darshan-examples/test.out",
    )
    traced = sum(op["module"] == "POSIX" for op in table("ops", path=log))
    assert f"has {traced:,} of the 1,000,000" in browser.text(card("Offset against time"))
    assert is_incomplete(browser, "POSIX by rank and time")
    assert not is_incomplete(browser, "POSIX overview")
    browser.show("Timeline")
    assert is_incomplete(browser, "Timeline")


@needs_shared
def test_partial_counters_are_said_beside_their_totals(browser):
    browser.open_report(LOGS / "imbalanced-io.darshan")
    assert is_incomplete(browser, "Summary")
    browser.open(route="view=storage&module=POSIX")
    for title in ["I/O cost", "POSIX overview", "Data access by category", "Files"]:
        assert is_incomplete(browser, title), title
    browser.click("[aria-label=Module] button:text-is('MPI-IO')")
    assert not is_incomplete(browser, "MPI-IO overview")


ONE_LARGE = """
import os, sys
fd = os.open("data", os.O_RDWR | os.O_CREAT); os.ftruncate(fd, 1 << 23)
for n in range(int(sys.argv[1])):
    os.pread(fd, 1 << 22 if n == 777 else 10, n)
    n % 50000 or os.pwrite(fd, b"x", n)
"""


@pytest.mark.parametrize("count", [132_000, 300_000])
def test_a_plot_keeps_the_rare_the_largest_and_the_slowest(browser, count):
    record(sys.executable, "-c", ONE_LARGE, count, env=IGNORING_LEAKS)
    [row] = [row for row in report("r.weft")["files"]["rows"] if row["file"].endswith("/data")]
    [dumped] = [row for row in table("files") if row["file"] == "data"]
    [longest] = [
        row["value"]
        for row in table("counters")
        if (row["file"], row["counter"]) == ("data", "POSIX_F_MAX_READ_TIME")
    ]
    points = row["plot"]["points"]
    assert sum(point[5] for point in points) == dumped["writes"]
    assert max(point[1] for point in points if not point[5]) == pytest.approx(
        longest * 1e9, abs=1000
    )
    browser.open(route=f"view=storage&file={row['file']}")
    text = browser.text(card("Offset against time"))
    assert "read 4.00 MiB at offset 777" in text
    [shown] = map(int, browser.each("[data-points]", "e.dataset.points"))
    assert (
        (shown == dumped["reads"] + dumped["writes"])
        == (count < 200_000)
        == ("sampled" not in text)
    )


@needs_shared
def test_a_log_without_a_plot_gives_the_true_reason(browser):
    browser.open_report(LOGS / "partial_data_dxt.darshan", route="view=storage&file=<STDOUT>")
    assert "traces only POSIX and MPI-IO" in browser.text(card("Offset against time"))
    browser.open_report(LOGS / "sample.darshan", route="view=storage&module=POSIX")
    browser.click(f"{card('Files')} tr:has(td:text-is('POSIX')) a")
    assert "no DXT trace" in browser.text(card("Offset against time"))


@pytest.mark.parametrize(
    ("recording", "reporting", "reason"),
    [(["--counters-only"], [], "counters only"), ([], ["--time", "9s-10s"], "within the time")],
)
def test_so_does_a_recording(browser, recording, reporting, reason):
    record("sh", "-c", "echo text >f", options=recording)
    browser.open_report("r.weft", *reporting, route=f"view=storage&file={Path.cwd()}/f")
    assert reason in browser.text(card("Offset against time"))


@pytest.mark.parametrize(
    ("typed", "drawn", "reason"), [(22, 32, "Only this was kept"), (99999, None, "counted from 0")]
)
def test_the_box_has_the_cycle_that_is_drawn(each_browser, typed, drawn, reason):
    browser = each_browser
    simulate(VADD, "--sample", "4/16", a=range(100), b=range(100))
    drawn = drawn or table("cycles")[-1]["cycle"]
    browser.open_report("r.weft", route="view=fabric")
    for _ in range(2):
        browser.fill(CYCLE, typed)
        browser.press("Enter")
        assert browser.call("inputValue", CYCLE) == str(drawn)
    said = browser.text("[role=status]")
    assert f"This is cycle {drawn}," in said and reason in said


@pytest.mark.parametrize(
    ("options", "verdict", "of_cycles"),
    [
        (["--window", "0-5"], "the same in what was compared", "not judged"),
        (["--tokens"], "the same in what was compared", "not judged"),
        (["--tolerance", "900%"], "within the tolerance", "passes"),
        (["--tolerance", "2%"], "fails", "fails"),
    ],
    ids=str,
)
def test_a_diff_says_what_it_compared(browser, options, verdict, of_cycles):
    chain = "; ".join(f"n{n} [opcode=neg]; n{n - 1} -> n{n}" for n in range(1, 25))
    kernel = LATE.replace(
        "ratio -> result", f"n0 [opcode=neg]; ratio -> n0; {chain}; n24 -> result"
    )
    for path, depth in [("a.weft", 8), ("b.weft", 4)]:
        simulate(
            kernel,
            "--tokens",
            settings={"fifo.depth": depth},
            path=path,
            a=range(1, 99),
            b=range(1, 99),
        )
    found = as_json("diff", "a.weft", "b.weft", *options, "-o", "d.html", status=None)["fabric"]
    browser.open("d.html")
    assert browser.text(f"{card('Cycles')} .controls") == verdict
    assert " ".join(options) in browser.text(card("Summary"))
    row = browser.rows("Cycles")[0]
    assert ([row["A"], row["B"]], row["Verdict"]) == (found["cycles"], of_cycles)
    assert row["A"] < row["B"]
    fifos = sum(row["kind"] == "fifo" for row in table("nodes", path="a.weft"))
    assert "--tokens" in options or f"of {fifos}" in browser.text(f"{card('Cycles')} .pager")
    assert all(row["Verdict"] for row in browser.rows("Cycles") if "Node" in row)


def test_the_slowest_invocations_are_kept_and_a_link_says_if_its_own_is_not(browser):
    capture_support.record("at_scale", 300, 1, 1)
    weft("replay", "r.weft", "--cycles", "-o", "c.weft")
    simulate(VADD, path="long.weft", a=range(9000), b=range(9000))
    simulate(LATE, path="failed.weft", status=None, a=[1], b=[0])
    data = report("c.weft", "long.weft", "failed.weft")
    runs = as_json("dump", "invocations", "c.weft", "long.weft", "failed.weft")
    played = {run["invocation"] for run in data["fabric"]["invocations"] if "playback" in run}
    slowest = max(runs, key=lambda run: run["cycles"])
    [failed] = [run for run in runs if run["ending"] != "completed"]
    assert {slowest["invocation"], failed["invocation"]} <= played and len(played) == 64

    browser.open(route="view=accelerator&frame=100")
    browser.follow("Frame 100", "no playback")
    assert browser.figures("vadd")["Cycles"] == frames("c.weft")[100]["cycles"]
    browser.follow("Playback", "the nearest that is kept")
    assert browser.each(".transport", "1") == [1]
