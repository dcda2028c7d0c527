"""Buses in a waveform: their channels, their transactions, and the sums of those."""

import math
import random

import pytest
from fabric_support import kernel_summary
from storage_support import table
from support import weft
from waveform_support import connections, write_vcd

FIELDS = ("kind", "id", "address", "beats", "bytes", "start", "end", "latency")


def transactions(*options):
    rows = table("transactions", *options, path="w.vcd")
    return [tuple(row[name] for name in FIELDS) for row in rows]


def in_module(prefix, **signals):
    return write_vcd({f"tb.u.{prefix}{name}": row for name, row in signals.items()})


def column(width, cycles, values):
    return [width, *[values.get(cycle, 0) for cycle in range(cycles)]]


def test_reads_that_are_answered_out_of_order():
    """The expected rows are made first, and the beats of different ids are then interleaved."""
    choose, cycles = random.Random(1), 5000
    asked, beats, expected, queues = {}, {}, [], [[], [], []]
    for cycle in range(cycles):
        if waiting := [queue for queue in queues if queue]:
            request = choose.choice(waiting)[0]
            request["left"] -= 1
            beats[cycle] = (request["id"], request["left"] == 0)
            if request["left"] == 0:
                queues[request["id"]].pop(0)
                start, count, size = request["start"], request["len"] + 1, 1 << request["size"]
                row = ("read", request["id"], hex(8 * start), count, count * size, start, cycle)
                expected.append((*row, cycle - start))
        if choose.random() < 0.2 and cycle < cycles - 500:
            request = {"id": choose.randrange(3), "len": choose.randrange(8)}
            request |= {"size": choose.randrange(4), "start": cycle, "left": request["len"] + 1}
            queues[request["id"]].append(asked.setdefault(cycle, request))
    fields = {
        f"ar{name}": column(8, cycles, {cycle: one[name] for cycle, one in asked.items()})
        for name in ("id", "len", "size")
    }
    in_module(
        "m_axi_",
        arvalid=column(1, cycles, dict.fromkeys(asked, 1)),
        arready="1",
        araddr=column(32, cycles, {cycle: 8 * cycle for cycle in asked}),
        rvalid=column(1, cycles, dict.fromkeys(beats, 1)),
        rready="1",
        rid=column(8, cycles, {cycle: beat[0] for cycle, beat in beats.items()}),
        rlast=column(1, cycles, {cycle: beat[1] for cycle, beat in beats.items()}),
        rdata=[64, 0],
        **fields,
    )
    assert transactions() == expected and len(expected) == len(asked)
    inside = [row for row in expected if row[5] <= 200 and row[6] >= 100]
    assert transactions("--window=100-200") == inside

    [bus] = table("buses", path="w.vcd")
    assert kernel_summary("w.vcd")["buses"] == [pytest.approx(bus, abs=1e-6)]
    latencies, moved = sorted(row[7] for row in expected), sum(row[4] for row in expected)
    assert (bus["bus"], bus["protocol"], bus["master"]) == ("tb.u.m_axi", "AXI4", "tb.u")
    assert (bus["requests"], bus["bytes"], bus["unanswered"]) == (len(asked), moved, 0)
    assert bus["share_of_peak"] == pytest.approx(moved / 8 / cycles, abs=1e-6)
    assert bus["outstanding"] == pytest.approx(sum(latencies) / cycles, abs=1e-6)
    assert bus["peak_outstanding"] == max(
        sum(row[5] <= start < row[6] for row in expected) for start in asked
    )
    for name, percent in ("p50", 50), ("p90", 90), ("p99", 99), ("max", 100):
        assert bus[f"latency_{name}"] == latencies[math.ceil(percent * len(latencies) / 100) - 1]
    assert bus["latency_min"] == latencies[0]
    assert f"latency p50 {bus['latency_p50']}," in weft("info", "w.vcd").stdout


def test_writes_with_early_data_strobes_and_no_answer():
    in_module(
        "S_AXI_",
        AWVALID="00110100",
        AWREADY="1",
        AWID=[2, 0, 0, 1, 2, 0, 1],
        AWADDR=[8, 0, 0, 16, 32, 0, 48],
        AWLEN=[8, 0, 0, 1, 0, 0, 3],
        WVALID="11001010",
        WREADY="1",
        WDATA=[32, 0],
        WSTRB=[4, 15, 3, 0, 0, 1, 0, 15],
        WLAST="01001000",
        BVALID="00000110",
        BREADY="1",
        BID=[2, 0, 0, 0, 0, 0, 2, 1],
    )
    assert transactions() == [
        ("write", 2, "0x20", 1, 1, 3, 5, 2),
        ("write", 1, "0x10", 2, 6, 2, 6, 4),
        ("write", 1, "0x30", 1, 4, 5, None, None),
    ]
    assert connections()["tb.u.S_AXI_B"] == ("tb.u", None)


@pytest.mark.parametrize(
    ("prefix", "signals", "protocol", "expected"),
    [
        (
            "io_in_",
            {"ar_valid": "0100", "ar_ready": "1", "ar_bits_addr": [8, 4]}
            | {"r_valid": "0011", "r_ready": "0001", "r_bits_data": [32, 0]},
            "AXI-Lite",
            [("read", None, "0x4", 1, 4, 1, 3, 2)],
        ),
        (
            "s_",
            {"psel": "011111011", "penable": "001011001", "pready": "xx1001000"}
            | {"pwrite": "011000", "paddr": [8, 0, 4, 4, 8, 8, 8, 0, 12]}
            | {"pwdata": [32, 0], "pstrb": [4, 0, 3, 3, 0]},
            "APB",
            [
                ("write", None, "0x4", 1, 2, 1, 2, 1),
                ("read", None, "0x8", 1, 4, 3, 5, 2),
                ("read", None, "0xc", 0, 0, 7, None, None),
            ],
        ),
        (
            "wb_",
            {"cyc_i": "0111110", "stb_i": "1111110", "ack_o": "0001000", "err_o": "0000010"}
            | {"we_i": "0000110", "adr_i": [8, 0, 4, 4, 4, 8], "dat_o": [32, 0], "sel_i": [4, 15]},
            "Wishbone",
            [("read", None, "0x4", 1, 4, 1, 3, 2), ("write", None, "0x8", 1, 4, 4, 5, 1)],
        ),
        (
            "",
            {"i_cyc": "0111110", "i_stb": "0111000", "o_stall": "0010000", "o_ack": "0000110"}
            | {"i_we": "0011000", "i_addr": [8, 0, 4, 8], "i_data": [32, 0]},
            "Wishbone",
            [("read", None, "0x4", 1, 4, 1, 4, 3), ("write", None, "0x8", 1, 4, 3, 5, 2)],
        ),
        (
            "avs_",
            {"read": "11000000", "write": "00001101", "waitrequest": "10001000"}
            | {"readdatavalid": "00011000", "burstcount": [4, 2], "address": [8, 4, 4, 8]}
            | {"writedata": [16, 0]},
            "Avalon",
            [("read", None, "0x4", 2, 4, 1, 4, 3), ("write", None, "0x8", 2, 4, 4, 7, 3)],
        ),
    ],
)
def test_protocols(prefix, signals, protocol, expected):
    in_module(prefix, **signals)
    assert transactions() == expected
    assert {(row["protocol"], row["slave"]) for row in table("buses", path="w.vcd")} == {
        (protocol, "tb.u")
    }
    assert all(ends[0] == "tb.u" for name, ends in connections().items() if name.endswith(ANSWERS))
    weft("check", "w.vcd")


ANSWERS = ("_r", "ack", "readdata")


def test_answers_flow_back_where_no_name_says_so():
    wires = {"arvalid": "0100", "arready": "1100", "rvalid": "0010", "rready": "0111"}
    signals = {f"tb.a_ram.{name}": row for name, row in wires.items()}
    write_vcd(signals | {f"tb.core.{name}": f"=tb.a_ram.{name}" for name in wires})
    assert sorted(connections().items()) == [
        ("tb.a_ram.ar", ("tb.core", "tb.a_ram")),
        ("tb.a_ram.r", ("tb.a_ram", "tb.core")),
    ]


def test_a_channel_called_b_is_no_bus():
    in_module("in_", a_valid="10", a_ready="1", b_valid="01", b_ready="1")
    assert set(connections().values()) == {(None, "tb.u")}
    assert "buses, which come from" in weft("dump", "buses", "w.vcd").stderr


@pytest.mark.parametrize(("channel", "mask"), [("t", "keep"), ("t", "strb"), ("w", "strb")])
@pytest.mark.parametrize("width", [16, 128])
def test_masked_bytes_may_change_or_be_unknown(channel, mask, width):
    def violations(*words):
        signals = {"valid": "111", "ready": "001", mask: [width // 8, 1 << width // 8 - 1]}
        data = [width, *[f"{top:08b}{rest * (width - 8)}" for top, rest in words]]
        in_module(f"m_{channel}", data=data, **signals)
        return [row["violation"] for row in table("violations", path="w.vcd")]

    assert violations((5, "0"), (5, "1"), (5, "x")) == []
    assert violations((5, "0"), (7, "0"), (7, "0")) == ["data_changed"]


def test_transactions_survive_anonymizing():
    in_module(
        "s_",
        arvalid=[1, 1, 0, 0, 0],
        arready=[1, 1, 1, 1, 1],
        araddr=[8, 16, 0, 0, 0],
        rvalid=[1, 0, 0, 1, 0],
        rready=[1, 1, 1, 1, 1],
    )
    weft("convert", "w.vcd", "-o", "w.weft")
    weft("convert", "w.weft", "-o", "hidden.weft", "--anonymize", "--keep-data")
    rows = table("transactions", path="hidden.weft")
    assert [(row["address"], row["latency"]) for row in rows] == [("0x10", 2)]
