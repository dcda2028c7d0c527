"""Reading VCD and FST: the files themselves, clocks and resets, and bad input."""

import gzip
import os
import random
import re
import shutil
import threading
from pathlib import Path

import pytest
from fabric_support import kernel_summary, summary
from storage_support import table
from support import SHARED, needs_shared, run, weft
from waveform_support import (
    COUNTS,
    READY,
    VALID,
    channel_counts,
    connections,
    counts_of,
    token_values,
    vcd_text,
    write_vcd,
)

RTL = SHARED / "fabric/rtl"
SIMPLE = {"tb.a_valid": VALID, "tb.a_ready": READY}
needs_gtkwave = pytest.mark.skipif(not shutil.which("fst2vcd"), reason="GTKWave is not installed")


def refusal(*options, path="w.vcd", **more):
    return weft("info", path, *options, status=2, **more).stderr


@needs_shared
@pytest.mark.parametrize("name", ["icarus.vcd", "verilator.vcd", "icarus.fst", "verilator.fst"])
def test_the_known_counts(name):
    assert channel_counts(path=RTL / name) == {
        "tb.a": (16, 24, 6),
        "tb.b": (16, 28, 2),
        "tb.c": (16, 30, 0),
    }
    assert connections(path=RTL / name) == {
        "tb.a": (None, "tb.u_fifo"),
        "tb.b": ("tb.u_fifo", "tb.u_stage"),
        "tb.c": ("tb.u_stage", None),
    }
    kernel = kernel_summary(RTL / name)
    assert (kernel["cycles"], kernel["bottleneck"]["cause"]) == (48, "outside")
    assert token_values("--node", "tb.u_stage", path=RTL / name)[-1] == 16
    weft("check", RTL / name)
    weft("diff", RTL / "icarus.vcd", RTL / name)


def test_the_counts_that_the_other_tests_expect():
    assert counts_of(VALID, READY) == COUNTS


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: ("\n\n" + text.replace("\n", " \n\n\t")).encode(),
        lambda text: (text.replace("\n", " ") + "\n").encode(),
        lambda text: text.replace("$var wire", "$VAR\nWIRE\n").encode(),
        lambda text: text.replace("#20\n", "#20\n$comment 1! #3 $end\n#20\n").encode(),
        lambda text: text.replace('1"', 'H"').replace('0"', 'b0 "').encode(),
        lambda text: text.replace('"', "a-very-long-id").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_as_it_may_be_saved(save):
    Path("w.vcd").write_bytes(save(vcd_text(SIMPLE)))
    assert channel_counts() == {"tb.a": COUNTS}


def test_a_named_pipe_is_read_as_it_is_written():
    os.mkfifo("w.vcd")
    writer = threading.Thread(target=write_vcd, args=[SIMPLE])
    writer.start()
    assert channel_counts() == {"tb.a": COUNTS}
    writer.join()


def test_a_long_random_dump_against_arithmetic():
    choose, cycles = random.Random(1), 9000
    signals, expected, values = {}, {}, []
    for name in "abc":
        valid, ready = ("".join(choose.choices("01", k=cycles)) for _ in range(2))
        data = [choose.getrandbits(64) for _ in range(cycles)]
        signals |= {f"tb.{name}_valid": valid, f"tb.{name}_ready": ready}
        signals |= {f"tb.{name}_data": [64, *data], f"tb.{name}_other": [300, *[2**299] * cycles]}
        expected[f"tb.{name}"] = counts_of(valid, ready)
        values += [(t, name, data[t]) for t in range(cycles) if valid[t] == ready[t] == "1"]
    assert Path(write_vcd(signals)).stat().st_size > 9 << 20
    assert channel_counts() == expected
    assert token_values() == [value for _, _, value in sorted(values)]


@needs_gtkwave
def test_fst_and_its_faults():
    run("vcd2fst", write_vcd(SIMPLE), "w.fst")
    run("vcd2fst", "-c", "w.vcd", "packed.fst")
    assert channel_counts(path="w.fst") == channel_counts(path="packed.fst") == {"tb.a": COUNTS}
    assert "w.fst: reading FST takes GTKWave's fst2vcd" in refusal(path="w.fst", env={"PATH": "."})
    Path("cut.fst").write_bytes(Path("w.fst").read_bytes()[:340])
    assert "cut.fst: line" in refusal(path="cut.fst")


def test_a_folder_has_waveforms_too():
    Path("all").mkdir()
    write_vcd(SIMPLE, "all/one.vcd")
    write_vcd(SIMPLE, "all/two.vcd")
    assert channel_counts(path="all") == {"tb.a": (6, 6, 6)}


@pytest.mark.parametrize(
    ("name", "levels"),
    [("rst", "10"), ("ap_rst", "10"), ("rst_n", "01"), ("ARESETN", "01"), ("rst_ni", "01")],
)
def test_reset_is_skipped_and_starts_another_invocation(name, levels):
    on, off = levels
    write_vcd(
        {
            f"tb.{name}": "x" + on * 2 + off * 10 + on + off * 10,
            "tb.a_valid": "xx1" + VALID + "1" + VALID,
            "tb.a_ready": "xx1" + READY + "1" + READY,
        }
    )
    assert channel_counts() == {"tb.a": (6, 6, 6)}
    rows = table("invocations", path="w.vcd")
    assert [(row["cycles"], row["first_tick"], row["last_tick"]) for row in rows] == [
        (10, 40, 130),
        (10, 150, 240),
    ]
    assert channel_counts("--reset", "none") == {"tb.a": (8, 6, 6)}


def test_unknown_values_before_the_first_reset_are_no_cycles():
    write_vcd(
        {"tb.rst": "001" + "0" * 10, "tb.a_valid": "xxx" + VALID, "tb.a_ready": "xxx" + READY}
    )
    assert kernel_summary("w.vcd")["cycles"] == 10


def test_a_pause_in_the_dump_divides_it():
    text = vcd_text({"tb.a_valid": "1" * 10, "tb.a_ready": "1" * 10})
    before, _, rest = text.partition("#40\n")
    after = rest[rest.index("#75\n") :].replace("#75\n", '#75\n$dumpon\n1"\n1#\n$end\n')
    Path("w.vcd").write_text(before + '#38\n$dumpoff\nx!\nx"\nx#\n$end\n' + after)
    assert [row["cycles"] for row in table("invocations", path="w.vcd")] == [3, 3]


TWO_CLOCKS = {
    "tb.slow_clk": "0101010101",
    "tb.quick.clk": "=tb.clk",
    "tb.quick.in_valid": VALID,
    "tb.quick.in_ready": READY,
    "tb.slow.clk": "=tb.slow_clk",
    "tb.slow.in_valid": "1111111100",
    "tb.slow.in_ready": "1100110011",
}


def test_each_of_several_clocks_has_its_own_channels():
    write_vcd(TWO_CLOCKS)
    assert channel_counts() == {"tb.quick.in": COUNTS, "tb.slow.in": counts_of("11110", "10101")}
    assert [row["clock"] for row in table("channels", path="w.vcd")] == ["tb.clk", "tb.slow_clk"]
    weft("report", "w.vcd", "-o", "page.html")
    weft("convert", "w.vcd", "-o", "out.vcd")
    assert [counts[0] for counts in channel_counts(path="out.vcd").values()] == [3, 2]
    assert channel_counts("--clock", "tb.clk") == {"tb.quick.in": COUNTS}
    assert channel_counts("--clock", "SLOW_CLK") == {"tb.slow.in": counts_of("11110", "10101")}
    assert (
        "another clock, and are left out: tb.slow.in" in weft("info", "w.vcd", "--clock=clk").stdout
    )


def test_a_port_s_clock_is_told_by_its_side_and_each_clock_may_have_a_reset():
    signals = {"tb.wr_rst": "1000000000", "tb.rd_rst": "1100000000"}
    signals |= {"tb.q.wr_clk": "=tb.clk", "tb.q.rd_clk": "0101010101"}
    signals |= {f"tb.q.{port}_{name}": "1" for port in ("in", "out") for name in ("valid", "ready")}
    write_vcd(signals)
    assert channel_counts() == {"tb.q.in": (8, 0, 0), "tb.q.out": (4, 0, 0)}


def capture(changes, declarations=""):
    header = (
        f"{declarations}$var reg 1 v a_valid $end $var reg 1 r a_ready $end $enddefinitions $end"
    )
    Path("w.vcd").write_text(f"{header} {changes}\n")


@pytest.mark.parametrize(
    ("changes", "declarations", "counts"),
    [
        ("#0 1v 1r #1 #2 0r #3 #4 1r #5", "", (4, 2, 0)),
        ("#100 1v 1r #120 0r #130 0v 1r #160", "", (2, 1, 4)),
        ("#0 1v 1r #5 #10 0r #15 #20", "$var integer 32 t smt_step $end ", (1, 1, 0)),
    ],
)
def test_with_no_clock_each_step_of_time_is_a_cycle(changes, declarations, counts):
    capture(changes, declarations)
    assert channel_counts() == channel_counts("--clock=none") == {"a": counts}
    assert "was taken for a cycle" in summary("w.vcd")["gaps"][0]


def test_times_that_are_no_steps_are_refused():
    capture("#0 1v 1r #40 0r #43 1r")
    assert "say --clock none" in refusal()
    capture("#0 1v 1r #1 0r #99999999")
    assert "nothing changes for more than the limit of 131072 steps after time 1" in refusal()


@pytest.mark.parametrize(
    "write",
    [
        lambda text: re.sub(r"^([01])(.)$", r"b0b\1 \2", text, flags=re.M),
        lambda text: re.sub(r"^#(\d*)(\d)$", r"#0\1.\2", text, flags=re.M),
        lambda text: text.replace("$enddefinitions", "$dumpvars"),
    ],
    ids=["PyMTL3's values", "Migen's times", "Migen's header"],
)
def test_dialects(write):
    Path("w.vcd").write_text(write(vcd_text(SIMPLE)))
    assert channel_counts() == {"tb.a": COUNTS}


def test_a_flaw_before_the_clock_ticks_is_named():
    text = vcd_text(SIMPLE).replace("#5\n", "#five\n")
    Path("w.vcd").write_text(text)
    assert f'line {text.splitlines().index("#five") + 1}: "#five" is no time' in refusal()


def test_ghw_is_named_with_the_way_out():
    Path("w.ghw").write_bytes(b"GHDLwave\n\x10\0\1\1\4\1\0STR\0")
    assert "GHW, which weft does not read. Simulate with --vcd=FILE" in refusal(path="w.ghw")


def test_no_clock_lists_what_changes_most():
    write_vcd(SIMPLE, clock="tb.phi")
    assert "choose one with --clock. Those that change most are: tb.phi\n" in refusal()
    assert channel_counts("--clock", "phi") == {"tb.a": COUNTS}
    assert channel_counts("--clock", "!tb.phi") == {"tb.a": counts_of(VALID + "0", READY + "0")}


def test_several_resets_are_listed():
    write_vcd(
        SIMPLE | {"tb.rst": "1000000000", "tb.rst_n": "0111111111", "tb.soft_rst": "1100000000"}
    )
    assert "it has 2 resets; choose one, or none, with --reset: tb.rst, tb.soft_rst" in refusal()
    assert channel_counts("--reset", "!rst_n") == {"tb.a": counts_of(VALID[1:], READY[1:])}


@pytest.mark.parametrize(
    ("signals", "options", "message"),
    [
        (
            {"tb.req": VALID, "tb.gnt": READY},
            [],
            "--channels. The likeliest signals are: tb.gnt, tb.req",
        ),
        (
            SIMPLE | {"tb.rst": "1" * 10},
            [],
            "in reset in all its 10 cycles, if that is tb.rst; see --reset",
        ),
        (SIMPLE, ["--clock=nothing"], 'the clock: there is no signal "nothing"'),
        (SIMPLE | {"tb.low": "0" * 10}, ["--clock=low"], "no handshake runs on low"),
        (SIMPLE | {"tb.n": [4, 1]}, ["--reset=n"], '"n" has 4 bits; choose one, as in n[0]'),
        (SIMPLE | {"tb.n": [4, 1]}, ["--reset=n[4]"], '"n[4]" is outside its signal\'s [3:0]'),
        (SIMPLE | {"tb.p.r": "0", "tb.q.r": "0"}, ["--reset=r"], '"r" may be tb.p.r or tb.q.r'),
        (SIMPLE, ["--scope=dut"], 'there is no scope "dut"; the outermost are tb'),
        (SIMPLE, ["--depth=deep"], 'the depth is a whole number, not "deep"'),
    ],
)
def test_refusals(signals, options, message):
    write_vcd(signals)
    assert message in refusal(*options)


@pytest.mark.parametrize(
    ("name", "meant"),
    [("r", "tb.r"), ("P.R", "tb.p.r"), ("TOP.tb.p.r", "tb.p.r"), ("q.p.r", "tb.q.p.r")],
)
def test_a_name_means_the_outermost_signal_whose_path_it_ends(name, meant):
    others = ["tb.ar", "tb.r", "tb.ap.r", "tb.p.r", "tb.q.p.r", "tb.aq.p.r"]
    write_vcd(SIMPLE | dict.fromkeys(others, "0") | {meant: "1" * 10})
    assert "in reset in all its 10 cycles" in refusal(f"--reset={name}")


@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        ("b10", "it is cut off"),
        ("\0" * 5000, "it is cut off"),
        ("\0\0\n", "it has a zero byte"),
        ("1?\n", '"?" is the id of no signal'),
        ('b12 "\n', '"12" is no value'),
        ("#3\n", '"#3" is earlier than the time before it'),
        ("#99999999999999999999999\n", "is no time"),
        ("Segmentation fault\n", '"fault" is the id of no signal'),
        ("%Error\n", '"%Error" is no change of a value'),
        ("$comment\n", "it is cut off before an $end"),
    ],
)
def test_a_dump_is_read_up_to_its_flaw(tail, cause):
    text = vcd_text(SIMPLE).partition("#70\n")[0]
    Path("w.vcd").write_text(text + tail)
    assert channel_counts(status=1) == {"tb.a": counts_of(VALID[:6], READY[:6])}
    [damage] = summary("w.vcd", status=1)["damage"]
    line = text.count("\n") + 1 + (tail[0] == "$")
    assert damage.startswith(f"w.vcd: line {line}: ") and cause in damage
    weft("convert", "w.vcd", "-o", "r.weft", status=1)
    assert cause in summary()["gaps"][0]


def test_a_cut_anywhere_gives_an_answer():
    text = vcd_text(SIMPLE | {"tb.a_data": [8, *[5] * 10]})
    for size in range(12, len(text) - 1, 7):
        Path("w.vcd").write_text(text[:size])
        result = weft("dump", "channels", "w.vcd", status=None)
        assert result.returncode in ((0, 2) if text[size - 1] == "\n" else (1, 2)), result.stderr
        assert result.returncode == 0 or "w.vcd: " in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$scope module a $end\n" * 300, "line 257: scopes nest deeper than the limit of 256"),
        ("$var wire wide ! a $end\n", 'line 1: "wide" is no width'),
        ("$var wire 1 $end\n", "line 1: it is not $var KIND WIDTH ID NAME $end"),
        ("$var wire 1 ! " + "a" * 5000 + " $end\n", "in up to 4096 characters"),
        ("$date $end\nhello\n", 'line 2: "hello" is no declaration'),
    ],
    ids=range(5),
)
def test_bad_declarations(text, message):
    Path("w.vcd").write_text(text)
    assert message in refusal()
