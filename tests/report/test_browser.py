"""Clicks through the page in a browser, and holds what it shows to `weft dump`."""

import os
import signal
from collections import defaultdict
from pathlib import Path

import capture_support
import pytest
from capture_support import as_json, frames, info
from darshan_support import write_job, write_log
from fabric_support import EXAMPLES, LOOM, events, nodes, simulate
from kernel_support import VADD
from report_support import card
from storage_support import IO_LOAD, record, table
from support import SHARED, needs_shared, weft
from waveform_support import write_vcd

LOGS = SHARED / "darshan/logs"
STATES = {"node_fire": "fire", "node_stall_in": "stall-in", "node_stall_out": "stall-out"}
STATES |= {"route_use": "route", "config_write": "config"}


def test_storage(each_browser):
    browser = each_browser
    record(IO_LOAD, "random", 300, 3)
    browser.open_report("r.weft")
    files = {row["file"]: row for row in table("files") if row["file"].startswith("data")}
    assert browser.figures("Summary")["Read"] == sum(row["bytes_read"] for row in table("files"))

    browser.show("Storage")
    browser.fill(f"{card('Files')} input", "/DATA")
    browser.click(f"{card('Files')} th button:text-is('Read')")
    shown = [(Path(row["File"]).name, row["Read"], row["Reads"]) for row in browser.rows("Files")]
    assert sorted(shown) == [(name, row["bytes_read"], 300) for name, row in sorted(files.items())]
    browser.click(f"{card('Files')} a:has-text('data1')")
    assert "data1" in browser.text(card("Offset against time"))
    assert browser.each("[data-points]", "e.dataset.points") == ["300"]

    totals = defaultdict(int)
    for row in table("counters"):
        totals[row["counter"]] += row["value"]
    sizes = [totals[f"POSIX_SIZE_READ_{bucket}"] for bucket in ["0_100", "100_1K", "1K_10K"]]
    assert [row["Reads"] for row in browser.rows("Access sizes")[:3]] == sizes
    pattern = [totals[f"POSIX_{name}"] for name in ["READS", "SEQ_READS", "CONSEC_READS"]]
    assert [row["Reads"] for row in browser.rows("Access pattern")] == pattern


def test_from_the_timeline_to_a_frame_and_its_cycles(each_browser):
    browser = each_browser
    capture_support.record("each_read")
    weft("replay", "r.weft", "--cycles", "-o", "c.weft")
    browser.open_report("c.weft")
    assert browser.views() == [
        "Overview",
        "Timeline",
        "Processes",
        "Storage",
        "Code",
        "Accelerator",
        "Fabric",
    ]
    dumped = frames("c.weft")
    browser.show("Accelerator")
    assert [
        (row["Frame"], row["Kernel"], row["Frame’s time"], row["Cycles"])
        for row in browser.rows("Frames")
    ] == [(row["frame"], row["kernel"], row["duration_ns"], row["cycles"]) for row in dumped]
    times = sorted(row["duration_ns"] for row in dumped)
    [kernel] = browser.rows("Time per kernel")
    assert (kernel["Median"], kernel["Total"]) == (times[(len(times) - 1) // 2], sum(times))
    uploads = {
        row["buffer"]: row["uploaded_bytes"] for row in as_json("dump", "transfers", "c.weft")
    }
    assert {row["Buffer"]: row["Uploaded"] for row in browser.rows("Buffers")} == uploads

    # The address brings frame 1 to the middle; a click down that line must find it again.
    browser.open(route="view=timeline&frame=1")
    browser.call("waitForSelector", card("Frame 1"))
    [box] = browser.each(".track-canvas canvas", "e.getBoundingClientRect().toJSON()")
    seen = []
    for y in range(4, int(box["height"]), 8):
        browser.call("mouse.click", box["x"] + box["width"] / 2, box["y"] + y)
        browser.settle()
        seen.append(browser.each(card("Frame 1"), "1") == [1])
        if seen[-1]:
            break
    assert not seen[0] and seen[-1]
    assert dumped[1]["arguments"] in browser.text(card("Frame 1"))
    browser.click(f"{card('Frame 1')} a:has-text('cycles')")
    assert browser.figures("vadd")["Cycles"] == dumped[1]["cycles"]
    assert "Go to its frame, 1" in browser.text()
    browser.tour()


def test_the_timeline_zooms_and_moves(browser):
    record(IO_LOAD, "bytes", 100)
    browser.open_report("r.weft", route="view=timeline")

    def span():
        return browser.each(".timeline", "e.dataset.span.split(' ').map(Number)")[0]

    _, end = span()
    browser.click("text=Zoom in")
    assert span() == pytest.approx([end / 4, 3 * end / 4], abs=2)
    browser.press("ArrowRight")
    assert span() == pytest.approx([0.35 * end, 0.85 * end], abs=2)
    browser.press("0")
    assert span() == [0, end]


def cycle_shown(browser):
    return int(browser.call("inputValue", ".transport input[type=number]"))


def test_a_waveform_plays_back_its_handshakes(browser):
    write_vcd({"tb.u.in_valid": "0111", "tb.u.in_ready": "1001"})
    for cycle, wires in enumerate([[], ["stall-out"], ["stall-out"], ["route"]]):
        browser.open_report("w.vcd", route=f"view=fabric&cycle={cycle}")
        assert browser.each("svg[aria-label=Array] .wire[data-state]", "e.dataset.state") == wires
    assert lit(browser, "Array") == {"tb.u": "fire"}


def lit(browser, drawing):
    pairs = browser.each(
        f"svg[aria-label={drawing}] [data-node][data-state]", "[e.dataset.node, e.dataset.state]"
    )
    return dict(pairs)


def states_by_cycle(path="r.weft"):
    states = defaultdict(dict)
    for row in events(path=path, status=None):
        if row["event"] in STATES and row["name"] is not None:
            states[row["cycle"]][str(row["name"])] = STATES[row["event"]]
    return states


def test_playback_shows_what_the_trace_says(each_browser):
    browser = each_browser
    late_operand = VADD.replace("a -> result", "minus [opcode=neg]; a -> minus; minus -> result")
    simulate(late_operand, settings={"fifo.depth": 1}, a=range(20), b=range(20))
    browser.open_report("r.weft", route="view=fabric")
    states, last = states_by_cycle(), events()[-1]["cycle"]
    assert {state for cycle in states.values() for state in cycle.values()} == set(STATES.values())
    for cycle in range(last + 1):
        assert (cycle_shown(browser), lit(browser, "Array")) == (cycle, states[cycle])
        in_kernel = states[cycle].keys() & {"a", "b", "c", "minus", "result"}
        assert lit(browser, "Kernel") == {name: states[cycle][name] for name in in_kernel}
        browser.press("ArrowRight")

    for action, cycle in [("Reset", 0), ("Step", 1), ("Step", 2), ("Back", 1)]:
        browser.click(f".transport button:text-is('{action}')")
        assert cycle_shown(browser) == cycle
    browser.fill("[aria-label=Position]", "7")
    assert cycle_shown(browser) == 7
    browser.call("selectOption", "[aria-label=Speed]", "1000")
    browser.click(".transport .primary")
    browser.call("waitForSelector", ".transport button:text-is('Play')")
    assert cycle_shown(browser) == last

    mapped = browser.text("figure:has([aria-label=Kernel])")
    browser.click("text=Mapping")
    assert browser.text("figure:has([aria-label=Kernel])") != mapped
    dumped = nodes()
    for row in browser.rows("Nodes"):
        node = dumped[row["Node"]]
        assert (row["Active"], row["Input stalls"]) == (node["active"], node["stall_in"])


def test_the_limits_of_a_sampled_trace_are_stated(browser):
    simulate(VADD, "--sample", "4/16", a=range(100), b=range(100))
    browser.open_report("r.weft", route="view=fabric&cycle=19")
    assert "Playback jumps over the cycles in between" in browser.text()
    browser.press("ArrowRight")
    assert (cycle_shown(browser), lit(browser, "Array")) == (32, states_by_cycle()[32])


def test_a_deadlock_shows_its_ring(browser):
    simulate(EXAMPLES / "deadlock.dot", x=range(1000), status=1)
    browser.open_report("r.weft")
    browser.click("[data-id=deadlock] a")
    assert {"split", "sum"} <= set(
        browser.each("svg[aria-label=Kernel] .box.ring", "e.dataset.node")
    )
    assert "waits for a token from" in browser.text(card("The deadlock ring"))


def test_names_stay_text(browser):
    markup = "<img src=x onerror=alert(1)><\\script><!--"
    for name in [markup, os.fsdecode(b"bad\xff\xfe")]:
        Path(name).write_text("x")
    record("sh", "-c", "cat ./*; : '</script><script>alert(2)</script>'")
    browser.open_report("r.weft")
    assert "</script><script>alert(2)</script>" in browser.tour()
    browser.show("Storage")
    browser.fill(f"{card('Files')} input", str(Path.cwd()))
    shown = {row["File"].removeprefix(f"{Path.cwd()}/") for row in browser.rows("Files")}
    assert markup in shown and any(name.startswith("bad") for name in shown)

    node = "<b>&amp;</b></script>"
    simulate(VADD.replace("result", f'"{node}"'), a=[1], b=[2])
    browser.open_report("r.weft", route="view=fabric")
    assert node in browser.each("[data-node]", "e.dataset.node")
    assert browser.each("main img, main script, svg b", "1") == []


def test_an_empty_log(browser):
    write_log("empty.darshan", {}, [])
    browser.open_report("empty.darshan")
    assert "No storage calls were recorded" in browser.tour()


def test_a_partial_log(browser):
    write_job("j.darshan", [("POSIX", "/f", 0, {"OPENS": 1})], incomplete=["POSIX"])
    browser.open_report("j.darshan")
    [gap] = info("j.darshan")["gaps"]
    assert gap in browser.text(card("The data")) and "1 gap" in browser.text(card("Summary"))
    browser.tour()


def test_a_killed_run(browser):
    capture_support.record("dies", int(signal.SIGKILL), status=None)
    browser.open_report("r.weft")
    assert "killed by signal 9" in browser.tour()


def test_a_failed_frame_is_a_click_away(browser):
    capture_support.record("plain", env={"WEFT_DEVICE_FAULT": "error:1"}, status=None)
    browser.open_report("r.weft")
    browser.click("[data-id=failed-frame] a")
    assert [row["Frame"] for row in browser.rows("Frames that failed or never finished")] == [1]
    assert browser.text(card("Frame 1"))


def test_the_page_of_a_diff(each_browser):
    browser = each_browser
    for name, reads in [("a", 100), ("b", 130)]:
        write_job(f"{name}.darshan", [("POSIX", "/f", 0, {"READS": reads})])
    weft("diff", "a.darshan", "b.darshan", "-o", "d.html", status=1)
    browser.open("d.html")
    assert browser.text("h1") == "B differs from A in its storage"
    row = browser.rows("Storage")[0]
    assert (row["Measure"], row["A"], row["B"], row["Verdict"]) == (
        "POSIX_READS",
        100,
        130,
        "fails",
    )


@needs_shared
@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("pattern", ["e3sm*", "imbalanced*", "snyder_ior-DFS*", "snyder_python3*"])
def test_real_logs(browser, pattern, width):
    logs = sorted(LOGS.glob(pattern))
    browser.call("setViewportSize", {"width": width, "height": 800})
    browser.open_report(*logs)
    summary = as_json("info", *logs)
    assert browser.each(".findings li", "e.dataset.id") == [f["id"] for f in summary["findings"]]
    browser.tour()
    assert {row["Module"]: row["Written"] for row in browser.rows("I/O cost")} == {
        row["module"]: row["bytes_written"] for row in summary["storage"]["modules"]
    }
    browser.call("setViewportSize", {"width": 1280, "height": 800})


@needs_shared
def test_a_loom_trace(browser):
    trace = LOOM / "standalone/addmul.sim.trace"
    cycle, states = max(states_by_cycle(trace).items(), key=lambda pair: len(pair[1]))
    browser.open_report(trace, route=f"view=fabric&cycle={cycle}")
    assert lit(browser, "Array") == states
    assert "This trace has no stalls" in browser.tour()
