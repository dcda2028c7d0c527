"""Values against numpy, and cycles against arithmetic. A token takes one cycle in each switch
and FIFO, and a node's latency in the node."""

import random
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, events, firings, kernel_summary, nodes, simulate, summary
from kernel_support import SPIN, VADD, binary_kernel
from numpy.testing import assert_array_equal
from storage_support import table
from support import SHARED, WEFT, needs_shared, weft

RANDOM = np.random.default_rng(6)
X, Y = RANDOM.integers(-99, 99, (2, 1000))
GATHER = """digraph { i [type=index]; get [opcode=load, array=a]; y [type=output]
    i -> get -> y }"""
# x reaches `join` directly, and through `slow`.
TWO_WAYS = """digraph { x [type=input]; y [type=output]; slow [opcode=neg]; join [opcode=sub]
    x -> join; x -> slow -> join -> y }"""


def bottleneck():
    found = kernel_summary()["bottleneck"]
    return found["cause"], found["node"]


def switches_on(edge):
    return len({row["name"] for row in events("--kind", "route") if edge in row["edge"].split()})


def test_the_examples():
    assert_array_equal(simulate(EXAMPLES / "vadd.dot", a=X, b=Y, outputs="c").c, X + Y)
    filtered = simulate(EXAMPLES / "fir.dot", x=X, outputs="y").y
    assert_array_equal(filtered, np.convolve(X, [3, -5, 7, 2])[: len(X)])
    assert simulate(EXAMPLES / "dot.dot", x=X, y=Y, outputs=["result"]).result == [X @ Y]

    options = ["--param=width=20", "--count=960"]
    result = simulate(EXAMPLES / "stencil.dot", *options, grid=X, outputs=["laplacian"])
    around = X[:-40] + X[40:] + X[19:-21] + X[21:-19]
    assert_array_equal(result.laplacian, around - 4 * X[20:-20])

    a, b = X[:49].reshape(7, 7), Y[:49].reshape(7, 7)
    result = simulate(EXAMPLES / "matmul.dot", "--param=n=7", "--count=343", a=a, b=b, outputs="c")
    assert_array_equal(result.c, (a @ b).ravel())

    dense = a * (b > 30)
    row, column = dense.nonzero()
    entries = {"row": row, "column": column, "value": dense[row, column]}
    result = simulate(EXAMPLES / "spmv.dot", "--size=y=7", **entries, x=Y[:7], outputs="y")
    assert_array_equal(result.y, dense @ Y[:7])


def test_streams_longer_than_a_window_pass_through_whole():
    long = RANDOM.integers(-99, 99, 2 * 16384)
    for length in 16383, 16384, 16385, 2 * 16384:
        assert_array_equal(
            simulate(VADD, a=long[:length], b=long[:length], outputs="c").c, 2 * long[:length]
        )


@needs_shared
def test_the_shared_kernels_run_as_they_are_at_full_rate():
    pixels = RANDOM.integers(0, 2**24, 500)
    result = simulate(SHARED / "fabric/kernels/gray.dot", INPUT_0=pixels, outputs=["OUTPUT_0"])
    gray = ((pixels >> 16) + (pixels >> 8 & 255) + (pixels & 255)) * 21 >> 6
    assert_array_equal(result.OUTPUT_0, gray * 0x10101)
    assert bottleneck() == ("none", None)

    dct = SHARED / "fabric/kernels/dct4.dot"
    inputs = re.findall(r'"?([\w%]+)"? *\[type=input', dct.read_text())
    simulate(dct, **dict.fromkeys(inputs, X))
    assert len(inputs) == 4
    assert bottleneck() == ("none", None)

    refusal = simulate(SHARED / "fabric/kernels/fixed_fir_pro.dot", status=2).stderr
    assert 'array "memory": it has no data' in refusal


@pytest.mark.parametrize(("opcode", "latency"), [("add", 1), ("mul", 3), ("div", 12)])
def test_a_pipelines_fill_time(opcode, latency):
    simulate(binary_kernel(opcode), a=X[:50], b=Y[:50] | 1)
    # On one tile: 3 + 3 + 2 words for the ports, 1 for the unit and 3 for the switch, 4 a cycle.
    config = 3
    first_result = config + (1 + 1 + 1) + (latency + 1 + 1)
    assert firings("a") == list(range(config, config + 50))
    assert firings("c") == list(range(first_result, first_result + 50))
    assert (kernel_summary()["cycles"], kernel_summary()["config_cycles"]) == (first_result + 51, 3)
    assert bottleneck() == ("none", None)


def test_a_narrow_configuration_port_takes_a_cycle_for_each_word():
    simulate(VADD, a=X[:5], b=Y[:5], settings={"config.words_per_cycle": 1})
    assert [row["cycle"] for row in events("--kind", "config")] == list(range(12))
    assert firings("a")[0] == 12


def test_a_fifo_of_one_halves_the_rate():
    simulate(VADD, a=X, b=Y, settings={"fifo.depth": 1})
    assert np.diff(firings("c")).tolist() == [2] * 999
    cause, name = bottleneck()
    assert (cause, nodes()[name]["depth"]) == ("fifo", 1)
    assert "2 others of that depth (--set fifo.depth=2" in kernel_summary()["bottleneck"]["advice"]
    simulate(VADD, a=X, b=Y, settings={"fifo.result.in1": 1})
    assert bottleneck() == ("fifo", "result.in1")
    assert "(--set fifo.result.in1=2" in kernel_summary()["bottleneck"]["advice"]


def test_a_fifo_that_is_too_shallow_for_the_longer_way():
    slow = {"latency.neg": 30, "mesh.rows": 1, "mesh.columns": 2}
    assert_array_equal(
        simulate(TWO_WAYS, x=X, outputs="y", settings=slow | {"fifo.depth": 4}).y, 2 * X
    )
    # From the fork, the short way holds 2 tokens behind each switch and 4 in its FIFO. A place
    # is free again once the token has gone the long way, and the gap has come back the short one.
    routes = [set(row["edge"].split()) for row in table("channels")]
    shared = routes.count({"x->join", "x->slow"}) - 1
    short, long = switches_on("x->join") - shared, switches_on("x->slow") - shared
    turn = (long + 1) + 30 + (switches_on("slow->join") + 1) + (short + 1)
    held = 2 * short + 4
    cycles = firings("join")
    assert {cycles[i + held] - cycles[i] for i in range(100, 900)} == {turn}
    assert bottleneck() == ("fifo", "join.in0")
    assert nodes()["join.in0"]["peak_occupancy"] == 4

    depth = re.search(r"from 4 to about (\d+)", kernel_summary()["bottleneck"]["advice"])[1]
    simulate(TWO_WAYS, x=X, settings=slow | {"fifo.depth": depth})
    assert nodes()["join"]["interval"] == 1
    assert int(depth) < turn


def test_a_slow_memory():
    simulate(GATHER, a=X, settings={"memory.latency": 100, "memory.outstanding": 4})
    cycles = firings("get")
    assert [cycle - cycles[0] for cycle in cycles] == [i // 4 * 100 + i % 4 for i in range(1000)]
    assert firings("y")[0] == cycles[0] + 100 + 2
    # It waits for an answer from its first request to its last answer, but for when it fires.
    assert nodes()["get"]["stall_in"] == nodes()["get"]["stall_memory"] == 25002 + 1 - 1000
    assert bottleneck() == ("memory", "get")
    assert "100 outstanding requests instead of 4" in kernel_summary()["bottleneck"]["advice"]
    simulate(GATHER, a=X, settings={"memory.latency": 100, "memory.outstanding": 100})
    assert bottleneck() == ("none", None)


def test_a_slow_stream_is_found_behind_the_nodes_that_it_starves():
    simulate(EXAMPLES / "fir.dot", x=X, settings={"stream.latency": 64})
    assert bottleneck() in [("memory", "x"), ("memory", "y")]
    assert nodes()["sum"]["interval"] == pytest.approx(4, abs=0.1)


def test_a_loop_takes_its_latencies_for_each_turn():
    simulate(EXAMPLES / "dot.dot", x=X, y=Y, settings={"mesh.feedback": 0})
    turn = (4 + switches_on("sum->before") + 1) + (1 + switches_on("before->sum") + 1)
    assert set(np.diff(firings("sum"))) == {turn}
    assert bottleneck() == ("loop", "sum")
    assert 'through "before", "sum"' in weft("info", "r.weft").stdout


@pytest.mark.parametrize("way_back", ["p [type=carry]; a -> p -> a", "a -> a"])
def test_a_unit_feeds_itself_as_often_as_its_latency_allows(way_back):
    kernel = (
        f"digraph {{ x [type=input]; y [type=output]; a [opcode=add]; x -> a -> y; {way_back} }}"
    )
    assert_array_equal(simulate(kernel, x=X, outputs="y").y, X.cumsum())
    assert set(np.diff(firings("a"))) == {1}
    assert bottleneck() == ("none", None)
    assert_array_equal(
        simulate(kernel, x=X, outputs="y", settings={"latency.add": 5}).y, X.cumsum()
    )
    assert set(np.diff(firings("a"))) == {5}
    assert bottleneck() == ("loop", "a")
    weft("check", "r.weft")


def test_a_counter_with_other_users_starts_at_its_parameter_and_stops_at_the_count():
    kernel = """digraph { from [type=param]; two [type=const, value=2]; i [type=carry]
        next [opcode=add]; y [type=output]; next -> i; from -> i; i -> next; two -> next
        i -> y }"""
    assert simulate(kernel, "--param=from=7", "--count=4", outputs="y").y.tolist() == [7, 9, 11, 13]
    assert set(np.diff(firings("next"))) == {1}
    assert bottleneck() == ("none", None)


@pytest.mark.parametrize("seed", range(6))
def test_the_default_fabric_takes_an_input_in_every_cycle(seed):
    choose = random.Random(seed)
    names, lines = ["x"], ["x [type=input]", "y [type=output]"]
    for n in range(choose.choice([10, 60, 200])):
        opcode = choose.choice(["add", "mul", "carry", "xor", "neg"])
        sources = choose.choices(
            names[-choose.choice([3, 50]) :], k=1 + (opcode not in "carry neg")
        )
        lines += [f"n{n} [opcode={opcode}]", *(f"{source} -> n{n}" for source in sources)]
        names.append(f"n{n}")
    simulate("digraph {" + "\n".join(lines) + f"\n{names[-1]} -> y }}", x=X)
    assert nodes()["x"]["interval"] == 1


def test_a_loop_whose_length_depends_on_the_data():
    """Counts each input down to 0, and gives every step."""
    kernel = """digraph { x [type=input]; y [type=output]; one [type=const, value=1]
        going [type=init]; n [opcode=merge]; less [opcode=sub]; again [opcode=branch]
        going -> n; again -> n; x -> n; n -> less; one -> less; less -> going
        less -> again; less -> again; n -> y }"""
    assert simulate(kernel, x=[3, 1, 2], outputs="y").y.tolist() == [3, 2, 1, 1, 2, 1]


def test_a_deadlock_is_found_in_the_cycle_in_which_all_stops_and_has_its_ring():
    failure = simulate(EXAMPLES / "deadlock.dot", x=X, outputs="y", status=1).stderr
    assert '"split" waits for "sum" to empty the full "sum.in0"' in failure
    assert '"sum" waits for a token from "split"' in failure
    assert not Path("y.out.npy").exists()
    rows = events()
    moved = max(row["cycle"] for row in rows if row["event"] in ("node_fire", "route_use"))
    assert (rows[-1]["event"], rows[-1]["cycle"]) == ("device_error", moved + 1)
    [found] = summary()["fabric"]["failures"]
    waits = {step["node"]: step["waits_for"] for step in found["ring"]}
    assert (waits["split"], waits["sum.in0"], waits["sum"]) == ("room", "room", "token")
    assert [finding["id"] for finding in summary()["findings"]] == ["deadlock"]
    weft("check", "r.weft")

    result = simulate(EXAMPLES / "deadlock.dot", x=X, outputs="y", settings={"fifo.depth": 500})
    assert_array_equal(result.y, X[:500] + X[500:])


def test_a_deadlock_is_found_while_another_part_spins():
    kernel = (
        (EXAMPLES / "deadlock.dot")
        .read_text()
        .replace("sum -> y", "sum -> y; s [type=init]; s -> s")
    )
    assert "deadlock" in simulate(kernel, x=X, status=1).stderr
    assert kernel_summary()["cycles"] < 5000


def test_a_loop_that_never_starts_is_a_deadlock():
    kernel = """digraph { x [type=input]; yes [type=const, value=1]
        m [opcode=merge]; a [opcode=add]
        yes -> m; a -> m; yes -> m; m -> a; x -> a }"""
    failure = simulate(kernel, x=[1, 2], status=1).stderr
    assert '"m" waits for a token from "a"' in failure
    assert '"a" waits for a token from "m"' in failure


@pytest.mark.parametrize(
    ("kernel", "options", "inputs", "node", "message"),
    [
        (binary_kernel("div"), [], {"a": [1, 2], "b": [1, 0]}, "result", "division by zero"),
        (GATHER, ["--count=3"], {"a": [1, 2]}, "get", 'address 2 is outside array "a" of 2'),
        (SPIN, ["--max-cycles=9000"], {}, "spin", "the limit of 9000 cycles"),
        (
            "digraph { a [type=input]; b [type=input]; some [opcode=branch]; sum [opcode=add]"
            " a -> some; a -> some; some -> sum; b -> sum }",
            [],
            {"a": [1, 0, 0], "b": [1, 2, 3]},
            "sum",
            "tokens left over on operand 1: 2",
        ),
    ],
    ids=["division", "address", "limit", "leftovers"],
)
def test_a_failure_names_its_node_and_closes_the_trace(kernel, options, inputs, node, message):
    failure = simulate(kernel, *options, **inputs, status=1).stderr
    assert message in failure
    assert f'node "{node}"' in failure
    last = events()[-1]
    assert (last["event"], last["name"]) == ("device_error", node)
    assert message in weft("info", "r.weft").stdout
    weft("check", "r.weft")


def test_an_interrupted_run_keeps_its_trace():
    Path("k.dot").write_text(SPIN)
    process = subprocess.Popen([WEFT, "sim", "k.dot", "-o", "r.weft"], stdout=subprocess.DEVNULL)
    while not any(path.stat().st_size for path in Path().glob("r.weft.*")):
        time.sleep(0.01)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == -signal.SIGTERM
    assert [row["ending"] for row in table("invocations")] == ["stopped"]


@pytest.mark.parametrize(
    ("kernel", "settings", "message"),
    [
        (
            "fir",
            {"mesh.rows": 2, "mesh.columns": 2},
            "out of processing elements: the kernel needs 10, and the fabric of 2 x 2 has 4",
        ),
        ("stencil", {"memory.ports": 4}, "out of memory ports: the kernel needs 5"),
        ("vadd", {"stream.ports": 2}, "out of stream ports: the kernel needs 3"),
        ("edges", {"mesh.rows": 1, "mesh.columns": 40, "mesh.tracks": 1}, "out of tracks: "),
    ],
)
def test_the_mapper_names_what_ran_out(kernel, settings, message):
    assert message in simulate(EXAMPLES / f"{kernel}.dot", settings=settings, status=2).stderr
    assert not Path("r.weft").exists()


def test_a_mapping_follows_from_its_seed_and_obeys_the_mesh():
    places = []
    for seed in 1, 1, 2:
        simulate(EXAMPLES / "fir.dot", f"--seed={seed}", x=X[:9], settings={"mesh.tracks": 2})
        places.append({name: (row["row"], row["column"]) for name, row in nodes().items()})
    assert places[0] == places[1] != places[2]
    by_id = {row["node"]: row for row in nodes().values()}
    units = [(r["row"], r["column"]) for r in by_id.values() if r["operation"]]
    assert len(set(units)) == len(units) == 12
    links = [(by_id[row["from"]], by_id[row["to"]]) for row in table("channels")]
    assert all(abs(a["row"] - b["row"]) + abs(a["column"] - b["column"]) <= 1 for a, b in links)
    between = [(a["name"], b["name"]) for a, b in links if a["kind"] == b["kind"] == "spatial_sw"]
    assert 0 < max(map(between.count, between)) <= 2
