"""What is made of sampled handshakes: violations, deadlocks, tokens, baselines, and VCD."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, LOOM, nodes, simulate, summary
from storage_support import table
from support import needs_shared, run, weft
from waveform_support import READY, VALID, channel_counts, write_vcd


def channel(valid, ready, data=None, name="tb.a"):
    signals = {f"{name}_valid": valid, f"{name}_ready": ready}
    return signals | ({f"{name}_data": [8, *data]} if data else {})


def violations(*options):
    return [(row["cycle"], row["violation"]) for row in table("violations", *options, path="w.vcd")]


def test_violations_have_their_cycle():
    data = [0, 1, 1, 0, 2, 3, 3, "x", "1z", 4, "x", "x"]
    write_vcd(channel("0110111110xx", "0000001111" + "11", data))
    assert violations() == [
        (3, "valid_dropped"),
        (5, "data_changed"),
        (7, "unknown_data"),
        (10, "unknown_handshake"),
    ]
    assert violations("--window", "4-6") == [(5, "data_changed")]
    found = {finding["id"]: finding["text"] for finding in summary("w.vcd")["findings"]}
    assert list(found) == ["valid-dropped", "data-changed", "unknown-handshake", "unknown-data"]
    assert 'on "tb.a" at cycle 3' in found["valid-dropped"]
    assert weft("check", "w.vcd", status=1).stdout.count("Violation") == 4


def test_a_write_to_a_full_fifo_may_be_taken_back():
    write_vcd({"tb.q_write": "0110", "tb.q_full_n": "0001"})
    assert violations() == []


def test_all_violations_are_counted_and_the_first_are_listed():
    write_vcd(channel("10" * 12000, "00" * 12000))
    result = summary("w.vcd")
    assert result["findings"][0]["count"] == 12000
    assert f"first {len(violations())} violations" in result["left_out"][0]


def test_a_ring_of_waits_is_a_deadlock():
    stuck = {"valid": "1" * 40, "ready": "111" + "0" * 37}
    signals = {f"tb.{wire}_{name}": row for wire in "xy" for name, row in stuck.items()}
    for module, source, target in ("p", "y", "x"), ("q", "x", "y"):
        signals |= {f"tb.{module}.in_{name}": f"=tb.{source}_{name}" for name in stuck}
        signals |= {f"tb.{module}.out_{name}": f"=tb.{target}_{name}" for name in stuck}
    [failure] = summary(write_vcd(signals))["fabric"]["failures"]
    assert failure["ending"] == "deadlock"
    assert "nothing has moved since cycle 3" in failure["message"]
    assert {wait["node"] for wait in failure["ring"]} == {"tb.p", "tb.q"}


@pytest.mark.parametrize(("quiet", "ending"), [(20, "completed"), (200, "tokens left over")])
def test_a_token_that_waits_long_is_left_over(quiet, ending):
    write_vcd(channel("11" + "1" * quiet, "11" + "0" * quiet))
    assert table("invocations", path="w.vcd")[0]["ending"] == ending


def test_a_node_with_one_operand_stalls_on_the_other():
    write_vcd(
        channel("01111", "00001", name="tb.u.lhs") | channel("00001", "01111", name="tb.u.rhs")
    )
    row = nodes("w.vcd")["tb.u"]
    assert [row[key] for key in ("idle", "stall_in", "active", "tokens_in")] == [1, 3, 1, 2]


def test_tokens_are_compared_whatever_their_timing():
    write_vcd(channel("111", "111", [5, 6, 7]), "quick.vcd")
    write_vcd(channel("01111", "10111", [0, 5, 5, 6, 7]), "slow.vcd")
    write_vcd(channel("01111", "10111", [0, 5, 5, 9, 7]), "wrong.vcd")
    write_vcd(channel("110", "111", [5, 6, 7]), "short.vcd")
    weft("diff", "quick.vcd", "slow.vcd", status=1)
    assert "the tokens are the same" in weft("diff", "quick.vcd", "slow.vcd", "--tokens").stdout
    expected = 'token 1 of "tb.a" is 0x6 at cycle 1 in A, and 0x9 at cycle 3 in B'
    assert expected in weft("diff", "quick.vcd", "wrong.vcd", "--tokens", status=1).stdout
    assert (
        "3 tokens in A and 2 in B"
        in weft("diff", "quick.vcd", "short.vcd", "--tokens", status=1).stdout
    )
    assert "token 1" in weft("diff", "slow.vcd", "wrong.vcd", "--tolerance=50%", status=1).stdout
    write_vcd(channel("111", "111", name="tb.b"), "other.vcd")
    assert "no channel has" in weft("diff", "quick.vcd", "other.vcd", "--tokens", status=1).stdout


def test_a_change_in_starved_cycles_alone_is_seen():
    write_vcd(channel("0011", "0011"), "a.vcd")
    write_vcd(channel("0011", "1111"), "b.vcd")
    assert "tb.a (channel)" in weft("diff", "a.vcd", "b.vcd", status=1).stdout


def test_the_simulator_keeps_tokens_on_request():
    x = np.arange(5000)
    simulate(EXAMPLES / "fir.dot", "--tokens", x=x, path="a.weft")
    simulate(
        EXAMPLES / "fir.dot",
        "--tokens",
        "--seed=9",
        settings={"latency.mul": 7},
        x=x,
        path="b.weft",
    )
    weft("diff", "a.weft", "b.weft", "--tokens")
    read = table("tokens", "--node", "x", path="a.weft")
    assert [int(row["value"], 16) for row in read] == list(x)
    x[4500] = 1
    simulate(EXAMPLES / "fir.dot", "--tokens", x=x, path="c.weft")
    result = json.loads(
        weft("diff", "a.weft", "c.weft", "--tokens", "--format=json", status=1).stdout
    )
    assert result["fabric"]["tokens"]["differences"][0].startswith("token 4500 of")
    simulate(EXAMPLES / "fir.dot", x=x)
    assert "weft sim --tokens" in weft("dump", "tokens", "r.weft").stderr


def test_a_baseline_is_small_and_always_the_same():
    x = np.random.default_rng(1).integers(0, 99, 20000)
    jitter = {"stream.jitter": 9, "stream.outstanding": 2}
    for name in "ab":
        simulate(EXAMPLES / "fir.dot", settings=jitter, x=x, path=f"{name}.weft")
        weft("convert", f"{name}.weft", "-o", f"{name}.baseline")
    assert Path("a.baseline").read_bytes() == Path("b.baseline").read_bytes()
    assert Path("a.baseline").stat().st_size < 4000 < Path("a.weft").stat().st_size // 20
    assert nodes("a.baseline") == nodes("a.weft")
    weft("check", "a.baseline")
    assert "a baseline has only" in weft("diff", "a.baseline", "b.weft").stderr
    simulate(EXAMPLES / "fir.dot", settings=jitter | {"latency.mul": 9}, x=x)
    weft("diff", "a.baseline", "r.weft", status=1)
    weft("diff", "a.baseline", "r.weft", "--tolerance=50%")


def test_a_baseline_knows_a_waveform_s_values():
    weft("convert", write_vcd(channel("11", "11", [5, 6])), "--to=baseline", "-o", "kept")
    weft("diff", "kept", "w.vcd")
    write_vcd(channel("11", "11", [6, 5]))
    assert '"tb.a" carries other values' in weft("diff", "kept", "w.vcd", status=1).stdout


def test_a_waveform_has_a_page_and_exports():
    write_vcd(channel(VALID, READY))
    weft("report", "w.vcd", "-o", "page.html")
    weft("convert", "w.vcd", "-o", "w.trace")
    assert nodes("w.trace")["tb.a"]["active"] == 3


def test_an_exported_vcd_reads_back_with_the_same_counts():
    simulate(EXAMPLES / "fir.dot", "--tokens", settings={"fifo.depth": 1}, x=np.arange(2500))
    weft("convert", "r.weft", "-o", "w.vcd")
    assert sorted(channel_counts().values()) == sorted(channel_counts(path="r.weft").values())
    assert len(nodes("w.vcd")) == len(nodes())
    weft("check", "w.vcd")
    if shutil.which("vcd2fst"):
        run("vcd2fst", "w.vcd", "w.fst")
        assert channel_counts(path="w.fst") == channel_counts()


def changes_of(scope, name):
    """(cycle, value) of one signal in w.vcd, by a parser of the test's own."""
    header, _, body = Path("w.vcd").read_text().partition("$enddefinitions $end\n")
    lines = header.partition(f"$scope module {scope} $end")[2].splitlines()
    code = next(words[3] for words in map(str.split, lines) if words[4:5] == [name])
    found, time = [], 0
    for line in body.splitlines():
        time = int(line[1:]) if line[0] == "#" else time
        value, which = line[1:].split() if line[0] == "b" else (line[0], line[1:])
        found += [(time / 10, value)] if line[0] != "#" and which == code else []
    return found


def test_an_exported_vcd_shows_states_and_values():
    simulate(EXAMPLES / "vadd.dot", "--tokens", a=[1, 2, 3], b=[10, 20, 30])
    weft("convert", "r.weft", "-o", "w.vcd")
    first = table("cycles", "--node=sum", "--kind=fire")[0]["cycle"]
    assert changes_of("sum", "active") == [(0, "0"), (first, "1"), (first + 3, "0")]
    assert [int(value, 2) for _, value in changes_of("sum", "out0_token")] == [11, 22, 33]
    weft("convert", "r.weft", "-o", "w.vcd", f"--window={first}-{first + 2}", "--sample=2")
    assert sorted({value for _, value in changes_of("sum", "active")}) == ["1", "x"]


@needs_shared
def test_loom_s_traces_export_what_they_have():
    weft("convert", LOOM / "standalone/addmul.sim.trace", "-o", "w.vcd")
    text = Path("w.vcd").read_text()
    assert " active $end" in text and "stall_in" not in text and "_valid" not in text
