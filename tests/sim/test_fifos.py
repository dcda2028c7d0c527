"""The depths of single FIFOs: given, and found."""

import configparser
import random
from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, kernel_summary, nodes, simulate
from kernel_support import SPIN, VADD, pack
from numpy.testing import assert_array_equal
from support import PROGRAMS, WEFT, scaled, weft

X = np.random.default_rng(2).integers(0, 99, 200)
DEEP_EDGE = VADD.replace("b -> result", "b -> result [depth=64]")


def depths():
    return {name: row["depth"] for name, row in nodes().items() if row["kind"] == "fifo"}


def cycles():
    return kernel_summary()["cycles"]


def test_a_setting_beats_an_edge_which_beats_the_default():
    simulate(DEEP_EDGE, a=X, b=X, settings={"fifo.depth": 3})
    assert depths() == {"result.in0": 3, "result.in1": 64, "c.in0": 3}
    number = nodes()["c.in0"]["node"]
    settings = {"fifo.result.in1": 5, "fifo.depth": 3, f"fifo.{number}": 9}
    simulate(DEEP_EDGE, a=X, b=X, settings=settings)
    assert depths() == {"result.in0": 3, "result.in1": 5, "c.in0": 9}


def test_depths_reach_the_software_device():
    pack(k=DEEP_EDGE)
    for name in "abc":
        X.astype(np.int32).tofile(name)
    device = ["emulate", "--set=fifo.c.in0=7", "--", PROGRAMS / "device_cases", "xclbin"]
    weft("record", "-o", "r.weft", "--", WEFT, *device, "call", "k", *"abc")
    assert depths() == {"result.in0": 4, "result.in1": 64, "c.in0": 7}


@pytest.mark.parametrize(
    ("kernel", "settings", "message"),
    [
        (VADD, {"fifo.reslut.in0": 2}, 'the kernel has no FIFO "reslut.in0"'),
        (VADD, {"fifo.result": 2}, '[fifo] has no setting "result"'),
        (VADD, {"fifo.c.in0": 0}, "c.in0 takes a whole number from 1 to 1048576"),
        (VADD, {"latency.mull": 2}, '[latency] has no setting "mull"'),
        (DEEP_EDGE.replace("64", "0"), {}, 'node "result": an edge\'s depth is a whole number'),
    ],
)
def test_a_depth_that_would_have_no_effect_is_refused(kernel, settings, message):
    assert message in simulate(kernel, a=X, b=X, settings=settings, status=2).stderr


def random_kernel(seed):
    choose = random.Random(seed)
    names, lines = ["x"], ["x [type=input]", "y [type=output]"]
    for n in range(7):
        opcode = choose.choice(["add", "mul", "carry", "xor", "neg", "min"])
        sources = choose.choices(names[-4:], k=1 + (opcode not in "carry neg"))
        lines += [f'"n {n}" [opcode={opcode}]', *(f'"{source}" -> "n {n}"' for source in sources)]
        names.append(f"n {n}")
    text = "digraph {" + "\n".join(lines) + f'\n"{names[-1]}" -> y }}'
    return text if seed % 2 else text.replace('"n ', '"n')


@pytest.mark.parametrize("seed", range(scaled(4)))
def test_sized_depths_are_as_fast_as_deep_ones_and_none_can_be_lowered(seed):
    kernel = random_kernel(seed)
    expected = simulate(kernel, x=X, outputs="y", settings={"fifo.depth": 1000}).y
    best = cycles()
    assert_array_equal(simulate(kernel, "--size-fifos=f.ini", x=X, outputs="y").y, expected)
    sized = depths()
    assert cycles() == best
    simulate(kernel, "--fabric=f.ini", x=X)
    assert (cycles(), depths()) == (best, sized)
    for name, row in nodes().items():
        if sized.get(name, 0) > 1:
            simulate(
                kernel, "--fabric=f.ini", x=X, settings={f"fifo.{row['node']}": sized[name] - 1}
            )
            assert cycles() > best, name


def test_sizing_ends_a_deadlock_by_deepening_one_fifo():
    result = simulate(EXAMPLES / "deadlock.dot", "--size-fifos=f.ini", x=X, outputs="y")
    assert_array_equal(result.y, X[:100] + X[100:])
    assert "did not complete" in result.stdout
    fabric = configparser.ConfigParser()
    fabric.read("f.ini")
    assert [key for key, depth in fabric["fifo"].items() if int(depth) > 10] == ["sum.in0"]


def test_each_trial_starts_from_the_users_arrays():
    row, ones = X % 5, np.ones(200, int)
    entries = {"row": row, "column": row, "value": ones, "x": ones, "y": np.arange(5)}
    result = simulate(EXAMPLES / "spmv.dot", "--size-fifos=f.ini", **entries, outputs="y")
    assert_array_equal(result.y, np.arange(5) + np.bincount(row))


def test_the_fabric_replaces_only_another():
    for _ in range(2):
        simulate(VADD, "--size-fifos=f.ini", a=X, b=X)
    Path("other.dot").write_text(SPIN)
    simulate(VADD, "--size-fifos=other.dot", a=X, b=X, status=2)
    assert Path("other.dot").read_text() == SPIN


def test_nothing_is_written_for_a_kernel_that_no_depth_helps():
    failure = simulate(SPIN, "--size-fifos=f.ini", "--max-cycles=500", status=1).stderr
    assert "f.ini is not written" in failure
    assert not Path("f.ini").exists()
