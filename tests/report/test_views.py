"""The views of code, datasets, designs and the fabric, against `weft dump`; and their polish."""

import re
import sys
from collections import Counter
from pathlib import Path

import capture_support
import pytest
from capture_support import frames, info
from darshan_support import write_job
from fabric_support import events, kernel_summary, nodes, simulate
from kernel_support import VADD
from report_support import card
from storage_support import record, table
from support import IGNORING_LEAKS, PROJECT, SHARED, needs_shared, run, weft
from waveform_support import write_vcd

ARRAYS = PROJECT / "bench/pairs/arrays.py"
LATE = VADD.replace("a -> result", "ratio [opcode=div]; a -> ratio; b -> ratio; ratio -> result")


def record_dataset():
    run(sys.executable, "-B", ARRAYS, "rows_across_chunks", "prepare")
    record(sys.executable, "-B", ARRAYS, "rows_across_chunks", "slow", env=IGNORING_LEAKS)


def test_a_finding_leads_to_its_dataset_and_its_line(each_browser):
    browser = each_browser
    record_dataset()
    [dumped], finding = table("datasets"), info()["findings"][0]
    browser.open_report("r.weft")
    browser.click("[data-id=chunk-shape] a:has-text('the dataset')")
    [row] = browser.rows("Datasets")
    assert (row["Shape"], row["Chunks"], row["Time"]) == (
        dumped["shape"],
        dumped["chunks"],
        dumped["time_ns"],
    )
    assert [(row["Calls"], row["Bytes"]) for row in browser.rows("Dataset")] == [
        (dumped["reads"], dumped["bytes_read"]),
        (dumped["reads_beneath"], dumped["bytes_read_beneath"]),
    ]
    assert "1 × 32 chunks" in browser.text(card("Dataset"))
    browser.back()
    browser.click("[data-id=chunk-shape] a:has-text('the line')")
    assert [(row["Module"], row["Time"]) for row in browser.rows("Call site")] == [
        (row["module"], row["time_ns"]) for row in table("sites") if row["site"] == finding["site"]
    ]
    assert set(browser.each(".flame .selected", "e.dataset.site")) == {finding["site"]}


def test_the_flame_graph_has_each_sites_time_and_bytes(browser):
    lines = ["import os; fd = os.open('f', os.O_WRONLY | os.O_CREAT)"]
    lines += [f"for _ in range(300): os.write(fd, bytes({size}))" for size in [10_000, 30_000]]
    Path("main.py").write_text("\n".join(lines))
    record(sys.executable, "-BS", "main.py", options=["--stacks", "all"], env=IGNORING_LEAKS)
    browser.open_report("r.weft", route="view=code")
    dumped = {row["site"]: row for row in table("sites") if row["bytes_written"]}
    frame = "[e.dataset.site, Number(e.dataset.value), e.getBoundingClientRect().width]"
    for measure, column in [("Time", "time_ns"), ("Bytes", "bytes_written")]:
        browser.click(f"[aria-label=Width] button:text-is('{measure}')")
        shown = {site: rest for site, *rest in browser.each(".flame a", frame) if site in dumped}
        assert {site: value for site, (value, _) in shown.items()} == {
            site: row[column] for site, row in dumped.items()
        }
    [narrow, wide] = sorted(width for _, width in shown.values())
    assert wide == pytest.approx(3 * narrow, rel=0.01)
    browser.click(".flame a[data-site$='main.py:2']")
    widths = [width for *_, width in browser.each(".flame a", frame)]
    assert len(set(widths)) == 1 and "main.py:2" in browser.text(card("Call site"))


def test_designs_and_buffers(browser):
    capture_support.record("each_read")
    accelerator, [buffer, *_] = info()["accelerator"], table("transfers")
    browser.open_report("r.weft", route="view=accelerator")
    assert [
        (row["Kind"], row["Size"], row["Kernels"], row["Frames"]) for row in browser.rows("Designs")
    ] == [(image["kind"], image["bytes"], "vadd", len(frames())) for image in accelerator["images"]]
    title = f"Buffer #{buffer['buffer']}"
    browser.follow("Frames", f"#{buffer['buffer']}")
    assert browser.figures(title)["Uploaded"] == buffer["uploaded_bytes"]
    assert [row["Frame"] for row in browser.rows(title)] == [
        row["frame"] for row in frames() if f"=#{buffer['buffer']} " in row["arguments"]
    ]


def marked(browser, drawing):
    return dict(
        browser.each(
            f"svg[aria-label={drawing}] .box[data-marking]", "[e.dataset.marking, e.dataset.node]"
        )
    )


def test_playback_marks_the_bottleneck_and_the_node_at_fault(browser):
    simulate(LATE, settings={"fifo.depth": 1}, a=range(1, 200), b=range(1, 200))
    browser.open_report("r.weft")
    browser.click("[data-id=bottleneck] a")
    assert marked(browser, "Array") == {"bottleneck": kernel_summary()["bottleneck"]["node"]}
    assert browser.each("svg[aria-label=Kernel] .halo", "e.dataset.marking") == ["bottleneck"]
    simulate(LATE, status=None, a=[1, 2], b=[1, 0])
    browser.open_report("r.weft", route="view=fabric")
    assert (
        marked(browser, "Kernel")
        == {"fault": events(status=None)[-1]["name"]}
        == {"fault": "ratio"}
    )


def test_events_have_their_ports_edges_and_reasons(browser):
    simulate(LATE, settings={"fifo.depth": 1}, a=range(1, 200), b=range(1, 200))
    browser.open_report("r.weft", route="view=fabric&cycle=40&events=open")
    rows = browser.rows("Playback")
    assert [(row["Node"], row["Event"], row["Port"], row["Edge"]) for row in rows] == [
        (row["name"], row["event"], "" if row["port"] is None else row["port"], row["edge"] or "")
        for row in events("--window=40-40")
    ]
    [waiting] = [row for row in rows if (row["Node"], row["Event"]) == ("result", "node_stall_in")]
    assert waiting["Reason"] == f"lacks a token from result.in{waiting['Port']}"


def test_a_graph_zooms(browser):
    simulate(VADD, a=[1], b=[1])
    browser.open_report("r.weft", route="view=fabric")
    [before] = browser.each("svg[aria-label=Array]", "e.clientWidth")
    browser.click("[aria-label='Zoom in on the Array']")
    assert browser.each("svg[aria-label=Array]", "e.clientWidth") == [
        pytest.approx(2 * before, abs=2)
    ]


def assert_occupancy(browser, path):
    browser.open_report(path, route="view=fabric")
    dumped = {name: row for name, row in nodes(path).items() if row["peak_occupancy"]}
    shown = {
        row["FIFO"]: (row["Peak"], float(row["Mean"])) for row in browser.all_rows("FIFO occupancy")
    }
    assert shown == {
        name: (row["peak_occupancy"], pytest.approx(row["occupancy"], abs=0.01))
        for name, row in dumped.items()
    }
    assert shown


def test_fifo_occupancy(browser):
    simulate(LATE, a=range(1, 2000), b=range(1, 2000))
    assert_occupancy(browser, "r.weft")
    browser.click(".steps")
    cycle = int(browser.call("inputValue", ".transport input[type=number]"))
    assert cycle == pytest.approx(events()[-1]["cycle"] / 2, abs=5)


@needs_shared
def test_that_of_a_waveform(browser):
    assert_occupancy(browser, SHARED / "fabric/rtl/icarus.vcd")


def test_bus_transactions(browser):
    signals = {"arvalid": "0110100010000", "arready": "1", "rvalid": "0000011000100", "rready": "1"}
    write_vcd({f"tb.u.m_axi_{name}": row for name, row in signals.items()})
    browser.open_report("w.vcd", route="view=fabric")
    [bus], dumped = table("buses", path="w.vcd"), table("transactions", path="w.vcd")
    [row], [level] = browser.rows("Buses"), browser.rows("Requests outstanding")
    assert (row["Requests"], row["Unanswered"], row["Longest"]) == (4, 1, bus["latency_max"])
    assert (level["Peak"], float(level["Mean"])) == (3, pytest.approx(bus["outstanding"], abs=0.01))
    assert Counter(
        (row["Start"], row["Latency"]) for row in browser.rows("Transactions")
    ) == Counter((row["start"], row["latency"] or "") for row in dumped)
    browser.follow("Transactions", "cycle 4")
    assert browser.call("inputValue", ".transport input[type=number]") == "4"


def test_sizes_sort_as_numbers(browser):
    write_job("j.darshan", [("POSIX", "/f", 0, {"READS": 1})])
    browser.open_report("j.darshan", route="view=storage")
    rising = [row["Size"] for row in browser.rows("Access sizes")]
    browser.click(f"{card('Access sizes')} th button:text-is('Size')")
    assert [row["Size"] for row in browser.rows("Access sizes")] == rising[::-1]
    assert rising[-1] == "over 1 GiB"


def test_captions_are_not_cut_inside_a_number(browser):
    record("sh", "-c", "echo text >part_1234567890_0987654321")
    browser.open_report("r.weft", route="view=timeline&search=/part_")
    spy = """(c => { const f = c.fillText; window.drawn = []
        c.fillText = function (...a) { drawn.push(a[0]); f.apply(this, a) }
    })(CanvasRenderingContext2D.prototype)"""
    browser.call("evaluate", spy)
    browser.press("n")
    for width in range(500, 1300, 50):
        browser.call("setViewportSize", {"width": width, "height": 800})
        browser.settle()
    captions = {text for text in browser.call("evaluate", "drawn") if "part_" in text}
    assert any(text.endswith("…") for text in captions)
    assert {number for text in captions for number in re.findall(r"\d+", text)} <= {
        "1234567890",
        "0987654321",
    }


def test_all_figures_are_visible_on_a_phone(browser):
    record_dataset()
    Path("r.weft").rename("h.weft")
    capture_support.record("each_read")
    weft("replay", "r.weft", "--cycles", "-o", "c.weft")
    browser.call("setViewportSize", {"width": 390, "height": 800})
    browser.open_report("h.weft", "c.weft")
    assert len(browser.views()) == 8
    for view in browser.views():
        browser.show(view)
        edge = "(r => r.left < 0 || r.right > innerWidth)(e.getBoundingClientRect())"
        assert not any(browser.each("nav a, td, dd, canvas, svg[role]", edge)), view
