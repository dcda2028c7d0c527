"""The page: how long it takes to make and to open, and its size. PyDarshan is the peer, if Python
can import it."""

import importlib.util
import json
import random
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path

from fabric_inputs import write_data, write_random_kernel
from measure import BUILD, E3SM, PROJECT, WEFT, best_of, measure, print_table, scratch_folder

RANKS = 100_000
SETTLED = "new Promise(r => requestAnimationFrame(() => setTimeout(() => r(performance.now()))))"


def write_wide_log() -> None:
    """Each rank has a file, a heat map and ten traced writes."""
    choose = random.Random(1)
    names, posix, traces, heat = [struct.pack("<Q", 1) + b"heatmap:POSIX\0"], [], [], []
    for rank in range(RANKS):
        head = struct.pack("<Qq", rank + 2, rank)
        names.append(head[:8] + b"/scratch/part%d\0" % rank)
        integers, reals = [0] * 69, [0.0] * 17
        integers[0], integers[4], integers[15], reals[9] = 1, 10, 10 << 20, choose.random()
        posix.append(head + struct.pack("<69q17d", *integers, *reals))
        traces.append(head + struct.pack("<q64sqq", 0, b"node", 10, 0))
        for n in range(10):
            start = 10 * n + choose.random()
            traces.append(struct.pack("<qqdd", n << 20, 1 << 20, start, start + reals[9] / 10))
        bins = [(n % 10 == 0) << 20 for n in range(100)] + [0] * 100
        heat.append(struct.pack("<Qqdq16x200q", 1, rank, 1.0, 100, *bins))

    body = zlib.compress(struct.pack("<7q1024x", 0, 1, 0, 101, 0, RANKS, 1) + b"wide\next4\t/")
    regions, versions = [0] * 130, [0] * 65
    for slot, version, records in (0, 0, names), (2, 4, posix), (11, 1, traces), (16, 1, heat):
        packed = zlib.compress(b"".join(records), 1)
        regions[2 * slot : 2 * slot + 2], versions[slot] = [1328 + len(body), len(packed)], version
        body += packed
    header = struct.pack("<8sq16x130Q64I", b"3.41", 6567223, *regions, *versions[1:])
    Path("wide.darshan").write_bytes(header + body)


def seconds_to_open(view: str) -> float:
    """From the start of loading until the view is drawn."""
    calls = [
        ["goto", f"{Path('page.html').resolve().as_uri()}#view={view}"],
        ["waitForSelector", "main .card"],
        ["evaluate", SETTLED],
    ]
    answers = subprocess.run(
        ["node", PROJECT / "web/tests/driver.mjs", shutil.which("chromium") or "chromium"],
        input="".join(json.dumps(call) + "\n" for call in calls),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return float(json.loads(answers.stdout.splitlines()[-1])["result"]) / 1000


def page_of(title: str, path: object, views: str) -> list[str]:
    cost = measure([WEFT, "report", path, "-o", "page.html"])
    return [
        title,
        f"{cost.seconds:.2f} s, {cost.peak_bytes / 2**20:.0f} MiB",
        f"{Path('page.html').stat().st_size / 1e6:.1f} MB",
        f"{max(seconds_to_open(view) for view in views.split()):.2f} s",
    ]


def compare_with_pydarshan() -> None:
    ours = best_of(5, [WEFT, "report", E3SM, "-o", "page.html"]).seconds
    row = [f"{ours:.3f} s", "not installed", ""]
    if importlib.util.find_spec("darshan"):
        theirs = best_of(2, [sys.executable, "-m", "darshan", "summary", E3SM]).seconds
        row[1:] = [f"{theirs:.1f} s", f"{theirs / ours:.0f}x"]
    print_table("The report of the e3sm log", [["weft", "PyDarshan", "Speed-up"], row])


with scratch_folder():
    rows = [["The report of", "To make", "Size", "To open its slowest view"]]
    if E3SM.exists():
        compare_with_pydarshan()
        rows.append(page_of("The e3sm log", E3SM, "overview processes storage"))
    measure([WEFT, "record", "-o", "long.weft", "--", BUILD / "tests/io_load", "bytes", 10**8])
    rows.append(page_of("100 million operations", "long.weft", "timeline storage code"))
    write_wide_log()
    rows.append(page_of("100,000 ranks", "wide.darshan", "timeline processes storage"))
    write_data()
    write_random_kernel(200)
    measure([WEFT, "sim", "random.dot", "--input=x=long.txt", "-o", "cycles.weft"])
    rows.append(page_of("1.7 billion cycle events", "cycles.weft", "fabric"))
    print_table("Reports", rows)
