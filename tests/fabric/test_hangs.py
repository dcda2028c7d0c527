"""Designs that stop, starve an input or lose tokens, and those that only look like it."""

import pytest
from fabric_support import nodes, summary
from storage_support import table
from support import weft
from waveform_support import write_vcd

CYCLES = 400


def held(start, rest=None):
    """The signal goes on as it ends, or as `rest` says."""
    return start.ljust(CYCLES, rest or start[-1])


def link(name, valid, ready, source=None, target=None):
    signals = {f"tb.{name}_valid": valid, f"tb.{name}_ready": ready}
    for module, port in (source, "out"), (target, "in"):
        for signal in ("valid", "ready") if module else ():
            signals[f"tb.{module}.{port}_{name}_{signal}"] = f"=tb.{name}_{signal}"
    return signals


def findings(signals, *options):
    by_scope = dict(sorted(signals.items(), key=lambda item: item[0].split(".")[:-1]))
    found = summary(write_vcd(by_scope), *options)["findings"]
    return {finding["id"]: finding["text"] for finding in found}


def reads(asked, answered):
    signals = {"arvalid": asked, "arready": held("1"), "rvalid": answered, "rready": held("1")}
    return {f"tb.u.m_{name}": row for name, row in signals.items()}


def test_a_request_with_no_answer_stops_the_design():
    found = findings(reads(held("11110"), held("01110")))
    assert "nothing has moved since cycle 4" in found["stopped"]
    assert "4 requests and 3 answers" in found["stopped"]
    assert '"tb.u.m_ar" last moved at cycle 3, "tb.u.m_r" last moved at cycle 3' in found["stopped"]
    assert "1 of its 4 reads unanswered, the first since cycle 3" in found["unanswered-request"]
    assert table("invocations", path="w.vcd")[0]["ending"] == "stopped"
    assert "stopped with work open" in weft("check", "w.vcd", status=1).stdout
    assert findings(reads(held("11110"), held("01110")), "--window=0-3") == {}


def test_a_request_is_lost_while_the_rest_goes_on():
    signals = reads(held("11110"), held("01110")) | link("a", held("1"), held("1"), "p", "q")
    assert list(findings(signals)) == ["unanswered-request"]
    weft("check", "w.vcd", status=1)


def test_a_stalled_token_stops_the_design():
    signals = link("a", held("1"), held("1110"), "p", "q") | link("b", held("01"), held("110"), "q")
    text = findings(signals)["stopped"]
    assert text.index('"tb.b" last moved at cycle 1') < text.index('"tb.a" last moved at cycle 2')
    weft("check", "w.vcd", status=1)


def test_a_block_that_never_finishes_its_last_token():
    signals = link("a", held("0110"), held("1110"), "p", "q") | link(
        "b", held("0010"), held("1"), "q"
    )
    assert '"tb.q" has taken 2 tokens and given 1' in findings(signals)["stopped"]


def test_a_valid_that_waits_for_its_ready():
    signals = link("a", held("00" + "1" * 9 + "0"), held("1" * 11 + "0"), "p", "q")
    found = findings(signals | {"tb.rst": held("110")})
    assert "its valid seems to wait for its ready" in found["stopped"]


@pytest.mark.parametrize(
    "signals",
    [
        link("a", held("11110"), held("1"), "p", "q"),
        link("a", held("11110"), held("11110"), "p", "q"),
        link("a", held("00" + "10" * 9), held("11" + "10" * 9), "p", "q"),
        link("a", held("11110"), held("1"), "p", "q")
        | link("tied", held("1"), held("0"), "r")
        | link("b", held("1"), held("1"), "s"),
        reads(held("11110"), held("011110")),
        reads(held("0" * 390 + "1"), held("0")),
    ],
    ids=range(6),
)
def test_a_testbench_that_has_finished_has_not_stopped(signals):
    assert set(findings(signals)) <= {"starved-input"}
    weft("check", "w.vcd")


def arbiter(second_ready):
    signals = link("a", held("1"), "".join("10"[int(bit)] for bit in second_ready), None, "u")
    return (
        signals | link("b", held("1"), second_ready, None, "u") | link("c", *[held("1")] * 2, "u")
    )


def test_an_input_that_is_never_served():
    assert '"tb.b" held valid for all 400 cycles' in findings(arbiter(held("0")))["starved-input"]
    assert "for the last 394 cycles" in findings(arbiter(held("0101010")))["starved-input"]
    assert findings(arbiter(("0" * 149 + "1") * 2 + "0" * 100)) == {}


def test_only_a_block_with_several_inputs_is_told_to_take_turns():
    signals = dict(sorted(arbiter(held("0")).items(), key=lambda item: item[0].split(".")[:-1]))
    advice = {one["id"]: one["advice"] for one in summary(write_vcd(signals))["findings"]}
    assert "let its inputs take turns" in advice["starved-input"]


def test_a_valid_that_keeps_rising_with_its_ready():
    def text(rises):
        out = link("b", held("010" * rises), held("011" * rises + "0"), "p", "q")
        return findings(link("a", held("1"), held("010" * rises), None, "p") | out)["stopped"]

    assert "seems to wait for its ready" in text(40)
    assert "seems to wait for its ready" not in text(1)


def test_tokens_that_vanish():
    taken = link("a", held("1"), held("1"), None, "u")
    found = findings(taken | link("b", held("0"), held("1"), "u"))
    assert found == {"tokens-vanish": '"tb.u" takes 400 tokens, and offers none on "tb.b"'}
    found = findings(taken | link("b", held("01110"), held("1"), "u"))
    assert "takes its last 396 tokens" in found["tokens-vanish"]
    assert findings(taken) == {}
    assert findings(taken | link("b", ("0" * 149 + "1") * 2 + "0" * 100, held("1"), "u")) == {}


def test_a_block_that_drops_tokens_does_not_hold_them():
    signals = link("a", held("1"), held("1"), None, "u") | link("b", "0100" * 100, held("1"), "u")
    assert findings(signals) == {}
    assert nodes("w.vcd")["tb.u"]["peak_occupancy"] is None


def test_no_tokens_vanish_on_a_guessed_direction():
    signals = link("a", held("1"), held("1"), None, "u")
    signals |= {"tb.u.go_valid": held("0"), "tb.u.go_ready": held("1")}
    signals |= {"tb.v.go_valid": "=tb.u.go_valid", "tb.v.go_ready": "=tb.u.go_ready"}
    assert findings(signals) == {}


def test_the_interval_of_few_tokens():
    signals = link("a", held(("1" + "0" * 39) * 10), held("1"), "p", "u")
    assert '"tb.a" only every 40.0 cycles' in findings(signals)["bottleneck"]
