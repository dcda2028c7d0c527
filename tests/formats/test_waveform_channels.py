"""Finding a waveform's channels and nodes, by their names or from a map."""

from pathlib import Path

import pytest
from fabric_support import summary
from support import weft
from waveform_support import (
    COUNTS,
    READY,
    VALID,
    channel_counts,
    connections,
    counts_of,
    token_values,
    write_vcd,
)

DATA = [8, *range(10)]
MOVED = [1, 5, 7]  # the cycles with a transfer
OTHER_VALID, OTHER_READY = "1111000011", "0101010101"


def inverted(bits):
    return bits.translate(str.maketrans("01", "10"))


def packed(*lanes):
    return [len(lanes), *["".join(reversed(bits)) for bits in zip(*lanes, strict=True)]]


@pytest.mark.parametrize(
    ("valid", "ready", "data", "name", "is_input"),
    [
        ("io_in_valid", "io_in_ready", "io_in_bits", "io_in", True),
        ("io_deq_valid", "io_deq_ready", "io_deq_bits_tag", "io_deq", False),
        ("S_AXIS_TVALID", "S_AXIS_TREADY", "S_AXIS_TDATA", "S_AXIS", True),
        ("m_axi_awvalid", "m_axi_awready", "m_axi_awaddr", "m_axi_aw", False),
        ("m_axi_rvalid", "m_axi_rready", "m_axi_rdata", "m_axi_r", True),
        ("lhs_valid", "lhs_ready", "lhs", "lhs", True),
        ("dataOut_valid", "dataOut_ready", "dataOut", "dataOut", False),
        ("outValid", "outReady", "outData", "out", False),
        ("valid_i", "ready_o", "data_i", "in", True),
        ("req_valid_o", "req_ready_i", "req_data_o", "req", False),
        ("o_valid", "i_ready", "o_data", "out", False),
        ("valid_in", "ready_out", "data_in", "in", True),
        ("recv_val", "recv_rdy", "recv_msg", "recv", True),
        ("recv_en", "recv_rdy", "recv_msg", "recv", True),
        ("deq_rdy", "deq_en", "deq_msg", "deq", False),
        ("out_ap_vld", "out_ap_ack", "out", "out", False),
        ("in_valid[2]", "in_ready[2]", "in_data[2]", "in_2", True),
        ("pixels_write", "pixels_full_n", "pixels_din", "pixels", False),
        ("pixels_empty_n", "pixels_read", "pixels_dout", "pixels", True),
        ("if_write", "if_full_n", "if_din", "if_in", True),
        ("in_bus.valid", "in_bus.ready", "in_bus.data", "in_bus", True),
    ],
)
def test_conventions(valid, ready, data, name, is_input):
    write_vcd({f"tb.u.{valid}": VALID, f"tb.u.{ready}": READY, f"tb.u.{data}": DATA})
    assert channel_counts() == {f"tb.u.{name}": COUNTS}
    assert connections() == {f"tb.u.{name}": (None, "tb.u") if is_input else ("tb.u", None)}
    assert token_values() == MOVED


def test_bluespec_s_methods():
    signals = {"EN_put": VALID, "RDY_put": READY, "RDY_get": OTHER_VALID, "EN_get": OTHER_READY}
    write_vcd({f"tb.q.{name}": row for name, row in signals.items()})
    assert channel_counts() == {"tb.q.put": COUNTS, "tb.q.get": counts_of(OTHER_VALID, OTHER_READY)}
    assert connections() == {"tb.q.put": (None, "tb.q"), "tb.q.get": ("tb.q", None)}


def test_an_interface_that_is_dumped_as_a_module_is_no_node():
    write_vcd({"tb.u.recv.en": VALID, "tb.u.recv.rdy": READY})
    assert connections() == {"tb.u.recv": (None, "tb.u")}


def test_a_side_band_that_is_not_connected_is_no_violation():
    write_vcd({"tb.a_tvalid": "11", "tb.a_tready": "11", "tb.a_tdata": DATA, "tb.a_tuser": "zz"})
    weft("check", "w.vcd")


def test_a_fifo_with_full_and_empty():
    signals = {"wr_en": VALID, "full": inverted(READY), "din": DATA}
    signals |= {"empty": inverted(OTHER_VALID), "rd_en": OTHER_READY}
    write_vcd({f"tb.q.{name}": row for name, row in signals.items()})
    assert channel_counts() == {"tb.q.in": COUNTS, "tb.q.out": counts_of(OTHER_VALID, OTHER_READY)}
    assert connections() == {"tb.q.in": (None, "tb.q"), "tb.q.out": ("tb.q", None)}


def test_the_outer_names_say_which_ready_is_whose():
    outer = {"a_valid": VALID, "a_ready": READY, "b_valid": OTHER_VALID, "b_ready": OTHER_READY}
    inner = {
        "valid_in": "a_valid",
        "ready_out": "a_ready",
        "valid_out": "b_valid",
        "ready_in": "b_ready",
    }
    signals = {f"tb.{name}": row for name, row in outer.items()}
    write_vcd(signals | {f"tb.u.{name}": f"=tb.{wire}" for name, wire in inner.items()})
    assert connections() == {"tb.a": (None, "tb.u"), "tb.b": ("tb.u", None)}
    write_vcd({f"tb.u.{name}": outer[wire] for name, wire in inner.items()})
    assert "valid_in was taken to go with ready_in" in summary("w.vcd")["gaps"][0]


def test_wide_and_divided_data():
    handshake = {"tb.a_tvalid": VALID, "tb.a_tready": READY}
    write_vcd(handshake | {"tb.a_tdata": DATA, "tb.a_tlast": "0000010000", "tb.a_tcount": DATA})
    assert token_values() == [2, 11, 14]
    write_vcd(
        handshake
        | {f"tb.a_tdata[{bit}]": "".join(str(t >> bit & 1) for t in range(10)) for bit in range(12)}
    )
    assert token_values() == MOVED
    write_vcd(handshake | {"tb.a_tdata": [200, *[(t % 4 == 1) << 150 for t in range(10)]]})
    first, second, third = token_values()
    assert first == second != third


def test_a_packed_fork_is_joined_to_its_readers_by_name():
    """Its lanes behave alike, and share no id with anything."""
    signals = {}
    for lane, reader in enumerate(["add", "mul"]):
        signals |= {f"tb.fork0_outs_{lane}_valid": VALID, f"tb.fork0_outs_{lane}_ready": READY}
        signals |= {
            f"tb.{reader}.lhs_{s}": f"=tb.fork0_outs_{lane}_{s}" for s in ("valid", "ready")
        }
    signals |= {
        "tb.fork0.outs_valid": packed(VALID, VALID),
        "tb.fork0.outs_ready": packed(READY, READY),
    }
    write_vcd(signals | {"tb.fork0.outs": [80, *[t << 40 | t + 100 for t in range(10)]]})
    assert connections() == {
        "tb.fork0_outs_0": ("tb.fork0", "tb.add"),
        "tb.fork0_outs_1": ("tb.fork0", "tb.mul"),
    }
    assert token_values() == [101, 1, 105, 5, 107, 7]


def vhdl_like(valid=VALID, inner_valid=VALID, ready=READY):
    """Each module has ids of its own for the same wires."""
    signals = {"tb.link_valid": valid, "tb.link_ready": ready}
    signals |= {"tb.p.out_valid": valid, "tb.p.out_ready": ready}
    return signals | {"tb.q.in_valid": inner_valid, "tb.q.in_ready": ready}


def test_wires_that_behave_alike_are_one():
    write_vcd(vhdl_like())
    assert connections() == {"tb.link": ("tb.p", "tb.q")}
    write_vcd(vhdl_like(inner_valid=OTHER_VALID))
    assert connections() == {"tb.link": ("tb.p", None), "tb.q.in": (None, "tb.q")}


def test_wires_that_part_late_are_spoken_of():
    valid = VALID * 1000
    signals = vhdl_like(valid, valid[:-1] + "1", READY * 1000)
    write_vcd(signals | {"tb.filler": [1000, *["1" * 1000] * len(valid)]})
    [gap] = summary("w.vcd")["gaps"]
    assert (
        "tb.q.in was taken for a part of the channel tb.link, but differs from it at time 100000"
        in gap
    )


NESTED = {
    "tb.a_valid": VALID,
    "tb.a_ready": READY,
    "tb.dut.in_valid": "=tb.a_valid",
    "tb.dut.in_ready": "=tb.a_ready",
    "tb.dut.mid_valid": OTHER_VALID,
    "tb.dut.mid_ready": OTHER_READY,
    "tb.dut.first.in_valid": "=tb.a_valid",
    "tb.dut.first.in_ready": "=tb.a_ready",
    "tb.dut.first.out_valid": "=tb.dut.mid_valid",
    "tb.dut.first.out_ready": "=tb.dut.mid_ready",
}


def test_the_innermost_modules_are_the_nodes():
    write_vcd(NESTED)
    inner = {"tb.dut.mid": ("tb.dut.first", "tb.dut")}
    assert connections() == {"tb.a": (None, "tb.dut.first")} | inner
    assert connections("--depth", 1)["tb.a"] == (None, "tb.dut")
    assert connections("--scope", "first") == {
        "tb.dut.first.in": (None, "tb.dut.first"),
        "tb.dut.first.out": ("tb.dut.first", None),
    }


def test_a_wire_that_ends_within_a_module_leads_to_its_logic():
    write_vcd(
        {name: row for name, row in NESTED.items() if "mid" not in name and "mid" not in row}
        | {"tb.dut.first.out_valid": OTHER_VALID, "tb.dut.first.out_ready": OTHER_READY}
    )
    assert connections()["tb.dut.first.out"] == ("tb.dut.first", "tb.dut")


def test_signals_within_a_module_that_are_named_like_a_port_are_none():
    inner = {"tb.dut.first.next_s_valid": "0010110010", "tb.dut.first.next_s_ready": "1"}
    write_vcd(NESTED | inner)
    assert connections()["tb.dut.first.next_s"] == (None, "tb.dut.first.next_s")


def test_a_testbench_that_was_not_dumped_says_nothing_of_the_ports_in_it():
    signals = {"tb.dut.out_valid": VALID, "tb.dut.out_ready": READY}
    signals |= {"tb.dut.u_out_valid": OTHER_VALID, "tb.dut.u_out_ready": OTHER_READY}
    signals |= {"tb.dut.u.out_valid": "=tb.dut.u_out_valid"}
    write_vcd(signals | {"tb.dut.u.out_ready": "=tb.dut.u_out_ready"}, clock="tb.dut.clk")
    assert connections()["tb.dut.out"] == ("tb.dut", None)


def test_a_guessed_direction_is_spoken_of():
    signals = {"tb.p.x_valid": VALID, "tb.p.x_ready": READY}
    write_vcd(signals | {"tb.q.y_valid": "=tb.p.x_valid", "tb.q.y_ready": "=tb.p.x_ready"})
    assert "is a guess, which --channels can correct: tb.p.x" in summary("w.vcd")["gaps"][0]


MAP = """# what the names do not say
clock = tb.phi
[requests]
valid = tb.req
ready = !stall
data = tb.word[7:4], tb.word[0]
from = core
to = cache
[ticks]
valid = flags[1]
ready = 1
"""
UNNAMED = {"tb.req": VALID, "tb.stall": inverted(READY), "tb.word": [8, *range(0, 170, 17)]}
UNNAMED |= {"tb.flags": packed(READY, OTHER_VALID)}


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: (
            text.replace("valid =", "\n  VALID=").replace("[requests]", "[ requests ] ; x").encode()
        ),
    ],
)
def test_a_channel_map(save):
    write_vcd(UNNAMED, clock="tb.phi")
    Path("map.ini").write_bytes(save(MAP))
    assert channel_counts("--channels", "map.ini") == {"requests": COUNTS, "ticks": (6, 0, 4)}
    assert connections("--channels", "map.ini")["requests"] == ("core", "cache")
    assert token_values("--channels", "map.ini") == [t << 1 | 1 for t in MOVED]


def test_a_map_overrides_what_is_found():
    write_vcd(NESTED)
    Path("map.ini").write_text("[entry]\nvalid = a_valid\nready = a_ready\nfrom = driver\n")
    found = connections("--channels", "map.ini")
    assert (found["entry"], sorted(found)) == (("driver", "tb.dut.first"), ["entry", "tb.dut.mid"])
    Path("only.ini").write_text("discover = no\n" + Path("map.ini").read_text())
    assert list(connections("--channels", "only.ini")) == ["entry"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]\nvalid = nothing\n", 'map.ini: line 2: there is no signal "nothing"'),
        ("[a]\nvalid = req\n", "map.ini: [a] needs both valid and ready"),
        ("[a]\nvolid = req\n", 'line 2: "volid" is not valid, ready, data, from, to or withdraws'),
        ("valid = req\n", "no [CHANNEL] comes before it"),
        (
            "[a]\nvalid = 1\n[b]\nvalid = 1\n[a]\nready = 1\n",
            "line 6: there is a channel [a] already",
        ),
        ("[a]\nvalid req\n", "line 2: it is neither [SECTION] nor KEY = VALUE"),
    ],
)
def test_a_bad_map(text, message):
    Path("map.ini").write_text(text)
    assert message in weft("info", write_vcd(UNNAMED), "--channels=map.ini", status=2).stderr
