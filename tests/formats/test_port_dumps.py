"""LOOM's dumps of a module's ports, written as its PortTraceExporter.cpp writes them."""

from pathlib import Path

import pytest
from fabric_support import kernel_summary, summary
from storage_support import table
from support import weft

HEADING = "// cycle valid ready data tag transferred\n"


def dump(name, rows):
    lines = [f"{t:08x} {v:d} {r:d} {data:016x} 0000 {moved:d}\n" for t, v, r, data, moved in rows]
    Path("rtl-traces").mkdir(exist_ok=True)
    Path(f"rtl-traces/{name}_full.hex").write_text(HEADING + "".join(lines))
    return Path(f"rtl-traces/{name}_full.hex")


def slow_unit(cycles=range(300)):
    """It takes a token in every third cycle, and gives twice that two cycles later."""
    dump("pe_0_in0", [(t, True, t % 3 == 0, (t + 2) // 3, t % 3 == 0) for t in cycles])
    return dump("pe_0_out1", [(t, t % 3 == 2, True, t // 3 * 2, t % 3 == 2) for t in cycles])


def counts(path):
    fields = ("transfers", "stalled", "starved")
    return {row["name"]: [row[key] for key in fields] for row in table("channels", path=path)}


def test_a_folder_or_any_of_a_modules_files_is_its_trace():
    path = slow_unit()
    Path("rtl-traces/pe_0_in0_tokens.hex").write_text("00000001\n")
    expected = {"pe_0.in0": [100, 200, 0], "pe_0.out1": [100, 0, 200]}
    assert counts(path) == counts("rtl-traces") == expected
    tokens = [row for row in table("tokens", path=path) if row["name"] == "pe_0.out1"]
    assert [(row["cycle"], int(row["value"], 16)) for row in tokens] == [
        (3 * n + 2, 2 * n) for n in range(100)
    ]
    assert kernel_summary(path)["bottleneck"]["node"] == "pe_0"
    weft("convert", *Path("rtl-traces").glob("*_full.hex"), "-o", "r.weft")
    assert counts("r.weft") == expected
    weft("check", "r.weft")


def test_a_forked_token_that_stays_valid_moves_once():
    path = dump("sw_in0", [(0, 1, 1, 7, 1), (1, 1, 1, 7, 0), (2, 1, 0, 7, 0), (3, 0, 0, 0, 0)])
    assert counts(path)["sw.in0"][0] == 1
    assert summary(path)["findings"] == []


def test_cycles_that_start_again_are_another_invocation():
    path = slow_unit([*range(30), *range(60)])
    assert [row["cycles"] for row in table("invocations", path=path)] == [30, 60]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0000000a 1", 'pe_0_out1_full.hex: line 12 is not "cycle valid ready'),
        ("", "pe_0_out1_full.hex ends at line 11"),
        ("0000000b 1 1 0 0 1\n", "pe_0_out1_full.hex: line 12 is of cycle 11"),
    ],
)
def test_the_cycles_before_damage_are_kept(line, message):
    path = slow_unit()
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:11]) + line)
    result = weft("dump", "invocations", path, "--format=csv", status=None)
    assert message in result.stderr
    assert ",10," in result.stdout


def test_a_dump_with_only_its_heading_says_so():
    assert "has no cycles" in weft("info", dump("pe_in0", []), status=2).stderr
