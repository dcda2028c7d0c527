"""Whether the first finding names a planted reason and its line, and predicts the saving."""

import json
import os
import re
import statistics
from pathlib import Path
from typing import Any

from measure import WEFT, Command, measure, print_table, scratch_folder, times_of
from planted import SOURCES, build

RUNS = 3
PLAIN = "small-writes small-reads repeated-reads random-reads frequent-syncs small-files metadata"
# For each source, the names of its pairs and the findings that name their reasons.
PAIRS = {
    "plain.c": {name: name for name in [*PLAIN.split(), "failed-calls", "lock-wait"]},
    "parallel.c": {
        "small-writes": "small-writes",
        "independent-writes": "independent-writes",
        "rows": "independent-access",
        "columns": "independent-access",
        "pnetcdf": "independent-access",
    },
    "arrays.py": {
        "rows_across_chunks": "chunk-shape",
        "columns_of_contiguous": "chunk-shape",
        "small_cache": "chunk-cache",
        "tiny_chunks": "tiny-chunks",
        "reopened_dataset": "reopening",
        "element_by_element": "small-accesses",
        "flushed_rows": "frequent-flushes",
        "field_by_field": "rereading",
        "nc_late_definitions": "redefinition",
        "nc_filled_records": "fill-values",
        "nc_reopened_file": "reopening",
        "nc_tiny_chunks": "tiny-chunks",
        "nc_time_series": "chunk-shape",
        "nc_classic_series": "chunk-shape",
    },
    "loaders.py": {
        "fork": "data-loader",
        "spawn": "data-loader",
        "marked": "data-loader",
        "samples": "small-files",
    },
}


def findings_of(command: Command) -> list[dict[str, Any]]:
    measure([WEFT, "record", "-o", "r.weft", "--", *command])
    said = measure([WEFT, "info", "r.weft", "--format", "json"], keeps_output=True).output
    return list(json.loads(said)["findings"])


def planted_lines(source: Path, name: str) -> list[str]:
    lines = enumerate(source.read_text().splitlines(), 1)
    return [f"{source}:{n}" for n, line in lines if re.search(rf"planted.* {name}( |$)", line)]


def judge(source: Path, program: Command, name: str, reason: str) -> list[str]:
    slow, mended = [*program, name, "slow"], [*program, name, "mended"]
    measure([*program, name, "prepare"])
    savings = []
    firsts: list[dict[str, Any]] = []
    nothing: dict[str, Any] = {"id": "none", "site": None, "cost": 0}
    for _ in range(RUNS):
        savings.append(times_of(slow).elapsed - times_of(mended).elapsed)
        firsts.append(next(iter(findings_of(slow)), nothing))
    saving = statistics.median(savings)
    first = sorted(firsts, key=lambda finding: int(finding["cost"]))[RUNS // 2]
    alarms = [finding["id"] for finding in findings_of(mended)]
    ratio = first["cost"] / 1e9 / saving
    has_line = first["site"] in planted_lines(source, name)
    is_right = first["id"] == reason and has_line and 0.5 <= ratio <= 2
    figures = [f"{saving:.2f} s", f"{ratio:.2f}", ", ".join(alarms) or "none"]
    return [source.name, name, first["id"], yes_or_no(has_line), *figures, yes_or_no(is_right)]


def yes_or_no(answer: bool) -> str:
    return "yes" if answer else "no"


rows = []
with scratch_folder():
    for file, reasons in PAIRS.items():
        program = build(SOURCES / file)
        for name, reason in reasons.items():
            if re.search(os.environ.get("ONLY", ""), f"{file} {name}"):
                with scratch_folder():
                    rows.append(judge(SOURCES / file, program, name, reason))
heading = ["Source", "Pair", "First finding", "Its line", "Saving", "Cost / saving"]
print_table(
    f"{sum(row[-1] == 'yes' for row in rows)} of {len(rows)} planted reasons are found rightly",
    [[*heading, "Findings once mended", "Right"], *rows],
)
