"""Findings lead to their evidence, and files, processes, ranks and jobs to one another."""

from collections import Counter
from pathlib import Path

import pytest
from capture_support import as_json, info
from darshan_support import write_job
from report_support import card
from storage_support import record, table
from support import SHARED, needs_shared

LOGS = SHARED / "darshan/logs"
SMALL = {"OPENS": 1, "WRITES": 5000, "BYTES_WRITTEN": 50000, "SIZE_WRITE_0_100": 5000}
SMALL |= {"SEQ_WRITES": 4999, "CONSEC_WRITES": 4999, "MAX_BYTE_WRITTEN": 49999}


def selected(browser, title):
    return browser.each(f"{card(title)} tr.selected", "[...e.cells].map(c => c.dataset.value)")


def test_a_finding_leads_to_its_modules_row_and_to_all_its_files(each_browser):
    browser = each_browser
    small = [("POSIX", f"/small{n}", 0, SMALL | {"F_WRITE_TIME": 0.1 + n / 100}) for n in range(20)]
    large = {"OPENS": 1, "WRITES": 1, "BYTES_WRITTEN": 1 << 30, "MAX_BYTE_WRITTEN": 1 << 30}
    others = [
        ("POSIX", "/large", 0, large),
        ("STDIO", "/small19", 0, {"OPENS": 1, "F_META_TIME": 0.4}),
    ]
    write_job("j.darshan", small + others, {"/small19": {1 << 20: [7], -1: [3, 4]}})
    browser.open_report("j.darshan")
    browser.click("[data-id=small-writes] a:has-text('the worst file')")
    assert selected(browser, "Files")[0][:2] == ["/small19", "POSIX"]
    assert "small writes" in browser.text(card("File"))
    stripes = [
        (row["From"], row["Stripes"], row["Stripe size"], str(row["Targets"]))
        for row in browser.rows("Stripes")
    ]
    assert stripes == [(0, 1, 1 << 20, "7"), (1 << 20, 2, 1 << 20, "3, 4")]
    browser.back()
    browser.click("[data-id=small-writes] a:has-text('All 20 files')")
    assert {(row["File"], row["Module"]) for row in browser.all_rows("Files")} == {
        (name, "POSIX") for _, name, _, _ in small
    }


def test_a_finding_leads_to_its_rank(browser):
    load = lambda rank: {"OPENS": 1, "BYTES_READ": 1 << 30, "F_READ_TIME": 8 if rank == 5 else 0.1}  # noqa: E731
    write_job("j.darshan", [("POSIX", f"/own{r}", r, load(r)) for r in range(8)], ranks=8)
    browser.open_report("j.darshan")
    browser.click("[data-id=slow-rank] a:has-text('rank 5')")
    [row] = [row for row in table("processes", path="j.darshan") if row["rank"] == 5]
    assert browser.figures("Rank 5")["I/O time"] == row["io_ns"] == 8e9
    assert [row["File"] for row in browser.rows("Its files")] == ["/own5"]


def test_files_processes_and_the_timeline_lead_to_one_another(each_browser):
    browser = each_browser
    record("sh", "-c", "seq 999 >a; tac a >b; wc a b >c")
    processes = {row["command"].split()[0]: row for row in table("processes")}
    moved = Counter()
    for op in table("ops"):
        if op["operation"] == "read" and op["module"] == "POSIX":
            moved[op["process"], op["file"]] += op["length"]
    tac, wc = (processes[name]["process"] for name in ["tac", "wc"])
    browser.open_report("r.weft", route="view=processes")
    browser.follow("Processes", "wc (")
    figures = browser.figures(f"wc ({wc})")
    assert (figures["Read"], figures["Duration"]) == (
        processes["wc"]["bytes_read"],
        processes["wc"]["duration_ns"],
    )
    read = {Path(row["File"]).name: row["Read"] for row in browser.rows("Its files") if row["Read"]}
    assert read == {name: moved[wc, name] for name in "ab"}

    browser.click(f"{card('Its files')} a:text-is('{Path.cwd()}/a')")
    users = {row["Process"]: row["Read"] for row in browser.rows("Used by") if row["Read"]}
    assert users == {f"tac ({tac})": moved[tac, "a"], f"wc ({wc})": moved[wc, "a"]}
    browser.follow("Used by", "tac (")
    browser.follow(f"tac ({tac})", "Show on the timeline")
    assert browser.each(".track-labels .first", "e.textContent") == [f"tac ({tac})"]
    browser.back()
    browser.follow(f"tac ({tac})", "Its parent, sh")
    browser.follow(f"sh ({processes['sh']['process']})", "Its job")
    assert browser.figures("Job 0: sh")["Read"] == info()["storage"]["bytes_read"]


def test_a_files_card_has_its_counters_with_their_units(browser):
    counters = SMALL | {"F_WRITE_TIME": 0.25}
    write_job("j.darshan", [("POSIX", "/f", rank, counters) for rank in range(2)], ranks=3)
    browser.open_report("j.darshan", route="view=storage&file=/f&file-counters=open")
    totals = {row["counter"]: row["value"] for row in table("totals", path="j.darshan")}
    shown = {row["Counter"]: float(row["Total"]) for row in browser.all_rows("File")}
    assert shown == {name: value for name, value in totals.items() if value > 0}
    browser.fill(f"{card('File')} input", "F_WRITE_TIME")
    assert browser.text(f"{card('File')} td.number") == "500 ms"


@needs_shared
def test_a_daos_file_has_its_pool_and_container(browser):
    [log] = LOGS.glob("snyder_ior-DFS*")
    row = next(row for row in table("files", path=log) if row["module"] == "DFS")
    browser.open_report(log, route=f"view=storage&module=DFS&file={row['file']}")
    pool, container = row["container"].split(":")
    assert browser.each(f"{card('File')} .facts span", "e.textContent")[:2] == [
        f"pool {pool}",
        f"container {container}",
    ]
    assert sum(use["Written"] for use in browser.rows("Used by")) == row["bytes_written"]


@needs_shared
def test_a_job_of_a_set_leads_to_its_files(browser):
    logs = sorted(LOGS.glob("snyder_python3*"))
    browser.open_report(*logs)
    browser.click(f"{card('Jobs')} a:text-is('9')")
    shown = {(row["File"], row["Module"]): row["Read"] for row in browser.all_rows("Its files")}
    assert shown == {
        (row["file"], row["module"]): row["bytes_read"] for row in as_json("dump", "files", logs[9])
    }


@needs_shared
def test_a_heat_map_zooms_to_one_rank(browser):
    log = LOGS / "e3sm_io_heatmap_only.darshan"
    browser.open_report(log, route="view=storage&module=MPI-IO")
    title = "MPI-IO by rank and time"
    for _ in range(2):
        browser.click(f"{card(title)} canvas")
    assert "go to its rank" in browser.text(card(title))
    rank = int(browser.call("inputValue", "[aria-label='First rank']"))
    browser.fill("[aria-label='Last rank']", rank)
    browser.press("Enter")
    bins = [
        row["value"]
        for row in table("counters", path=log)
        if (row["file"], row["rank"]) == ("heatmap:MPIIO", rank)
        and "_BIN_" in row["counter"]
        and "WIDTH" not in row["counter"]
    ]
    [shown] = browser.each(f"{card(title)} .scale", "Number(e.dataset.value)")
    assert 0 < rank < 511 and shown == pytest.approx(sum(bins), abs=1)
    browser.follow(title, f"Rank {rank}")
    assert browser.text("h2") == f"Rank {rank}"


def record_many():
    record("sh", "-c", "for n in $(seq 36); do seq $n >part$n; cat part$n >copy; done")


def test_the_timeline_is_searched_by_path_and_program(browser):
    record_many()
    browser.open_report("r.weft", route="view=timeline")
    ops, pids = table("ops"), {row["process"]: row["command"] for row in table("processes")}
    for words, wanted in [
        ("/COPY", [op for op in ops if op["file"] == "copy"]),
        (
            "cat /part7",
            [op for op in ops if op["file"] == "part7" and pids[op["process"]][:3] == "cat"],
        ),
    ]:
        browser.fill("input[type=search]", words)
        assert browser.each("[data-matches]", "Number(e.dataset.matches)") == [len(wanted)] != [0]


def test_its_rows_grow_as_one_zooms(browser):
    record_many()
    browser.open_report("r.weft", route="view=timeline")
    heights = []
    for _ in range(5):
        heights += browser.each(".timeline", "Number(e.dataset.rowHeight)")
        browser.press("+")
    assert heights == sorted(heights) and heights[0] < 5 and heights[-1] == 20
