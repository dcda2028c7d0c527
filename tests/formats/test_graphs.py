"""Other tools' graphs, against the loops that they stand for."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from fabric_support import EXAMPLES, firings, kernel_summary, nodes, simulate, summary
from graph_support import Morpher, cgra_mapper_files
from kernel_support import call, ints, pack, zeros
from numpy.testing import assert_array_equal
from support import SHARED, needs_shared, scaled, weft

MEMORY = np.random.default_rng(3).integers(-99, 99, 128)

# for (i = first; i < n; i++) { sum += a[i] - before; before = a[i]; b[i] = sum; }
# with a at 16, and b at 256
CGRA_ME = """digraph G {
    first [opcode=input]; i [opcode=phi]; seven [opcode=const, constVal="7"]; sum [opcode=phi]
    before [opcode=phi]; four [opcode=const, constVal="4"]; offset [opcode=mul]
    a [opcode=const, constVal="16"]; from [opcode=add]; get [opcode=load, memName=""]
    step [opcode=sub]; total [opcode=add]; b [opcode=const, constVal="256"]; to [opcode=add]
    put [opcode=store]; one [opcode=const, constVal="1"]; next [opcode=add]; n [opcode=input]
    test [opcode=icmp]; bb0 [opcode=input]; bb1 [opcode=input]; jump [opcode=br]
    result [opcode=output]
    first -> i [operand=RHS]; next -> i [operand=LHS]; seven -> sum [operand=LHS]
    total -> sum [operand=RHS]; seven -> before [operand=LHS]; get -> before [operand=RHS]
    before -> step [operand=RHS]; get -> step [operand=LHS]; from -> get [operand=addr]
    total -> put [operand=data]; to -> put [operand=addr]; total -> result
    next -> test [operand=LHS]; n -> test [operand=RHS]; test -> jump [operand=branch_cond]
    bb0 -> jump [operand=branch_true]; bb1 -> jump [operand=branch_false]
    edge [operand=any2input]
    {i four} -> offset; {offset a} -> from; {sum step} -> total; {offset b} -> to; {i one} -> next
}"""


def cgra_me_loop(first, n):
    memory, sums, before, total = MEMORY.copy(), [], 7, 7
    for i in range(first, n):
        total, before = total + memory[4 + i] - before, memory[4 + i]
        memory[64 + i] = total
        sums.append(total)
    return memory, sums


def test_a_loop_of_cgra_me_ends_by_its_own_test_and_runs_at_full_rate():
    options = ["--param=first=3", "--param=n=50"]
    result = simulate(CGRA_ME, *options, memory=MEMORY, outputs=["memory", "result"])
    memory, sums = cgra_me_loop(3, 50)
    assert_array_equal(result.memory, memory)
    assert result.result.tolist() == sums
    assert not result.stderr
    assert set(np.diff(firings("put")[10:])) == {1}
    assert kernel_summary()["bottleneck"]["cause"] == "none"


@pytest.mark.parametrize(
    ("mode", "count"), [("EQ", 9), ("NE", 9), ("slt", 9), ("GE", 9), ("LE", 10), ("GT", 10)]
)
def test_a_loop_ends_whichever_way_its_test_goes(mode, count):
    kernel = CGRA_ME.replace("opcode=icmp", f"opcode=cmp, cmpMode={mode}")
    result = simulate(kernel, "--param=first=0", "--param=n=9", "--random-inputs")
    assert result.stdout.startswith(f"{count} iterations of k: completed")


def test_a_phi_may_start_from_a_load():
    kernel = CGRA_ME.replace("seven -> sum", "start [opcode=load]; a -> start; start -> sum")
    result = simulate(kernel, "--param=first=0", "--param=n=9", memory=MEMORY, outputs=["result"])
    assert result.result.tolist() == [total - 7 + MEMORY[4] for total in cgra_me_loop(0, 9)[1]]


def test_a_memory_of_integers_and_floats_is_only_raw():
    kernel = """digraph { at [opcode=const, constVal=0]; where [opcode=load]; get [opcode=load]
        twice [opcode=fadd]; y [opcode=output]; at -> where -> get -> twice -> y; get -> twice }"""
    assert "must be .raw" in simulate(kernel, "--count=1", memory=[4, 3], status=2).stderr
    Path("m.raw").write_bytes(np.int32(4).tobytes() + np.float32(1.5).tobytes())
    assert simulate(kernel, "--count=1", "--input=memory=m.raw", outputs="y").y.tolist() == [3]


def test_a_distance_counts_in_wefts_own_dialect_too():
    kernel = """digraph { x [type=input]; s [opcode=add]; y [type=output]
        x -> s -> y; x -> s [dist=1] }"""
    assert simulate(kernel, x=[1, 2, 3], outputs="y").y.tolist() == [1, 3, 5]


def test_it_can_be_packed_for_the_software_device():
    assert "k(int *memory, int *result, int first, int n" in pack(k=CGRA_ME)
    memory, sums = ints(MEMORY), zeros(47)
    call("k", memory, sums, 3, 50, 47)
    assert (memory.tolist(), sums.tolist()) == (
        cgra_me_loop(3, 50)[0].tolist(),
        cgra_me_loop(3, 50)[1],
    )


@pytest.mark.parametrize(
    ("old", "new", "options", "status", "message"),
    [
        (
            "",
            "",
            ["--count=100"],
            1,
            'node "put": address 512 is outside array "memory" of 512 bytes',
        ),
        ('"16"', '"18"', [], 1, 'node "get": address 18 is no multiple of the 4 bytes'),
        ("n -> test", "get -> test", [], 2, 'the loop needs --count N: its end depends on "get"'),
        ('"1"', '"0"', [], 2, 'the loop needs --count N: "test" does not end it within'),
        ("total -> result", "test -> result", [], 2, 'node "test": the graph does not say what'),
        (', constVal="4"', "", [], 2, 'node "four": a const needs a value; --random-inputs'),
        ("{i four}", "i", [], 2, 'node "offset": mul lacks operand 1; --random-inputs'),
        ("seven -> sum [operand=LHS]", "", [], 2, 'node "sum": it has no value for the first'),
        ("=addr]\n", "=address]\n", [], 2, 'node "get": load has no operand address'),
        ("opcode=sub", "opcode=frob", [], 2, 'node "step": unknown operation "frob"'),
    ],
)
def test_what_is_wrong_or_missing_is_named(old, new, options, status, message):
    options = [*options, "--param=first=0", "--param=n=9"]
    failure = simulate(CGRA_ME.replace(old, new), *options, memory=MEMORY, status=status).stderr
    assert message in failure


def test_an_unknown_operation_can_be_timed_but_gives_no_results():
    kernel = """digraph { x [type=input]; f [opcode=frob]; y [type=output]; x -> f -> y }"""
    settings = {"latency.FROB": 9}
    assert "f (frob)" in simulate(kernel, x=[1, 2], settings=settings).stderr
    assert firings("y")[0] - firings("f")[0] == 9 + 2
    assert nodes()["f"]["operation"] == "frob"
    refusal = simulate(kernel, x=[1], outputs="y", settings=settings, status=2).stderr
    assert "--output would be wrong" in refusal


def test_a_comparison_with_a_mode_floats_and_an_edge_that_spans_iterations():
    kernel = """digraph { node [opcode=input]; x; k; half [opcode=const, constVal=1, float32=0.5]
        scaled [opcode=fmul]; sum [opcode=fadd]; less [opcode=cmp, cmpMode=LT]
        ten [opcode=const, constVal=10]; pick [opcode=select]; y [opcode=output]
        k -> less [operand=LHS]; ten -> less [operand=RHS]; x -> scaled; half -> scaled
        scaled -> sum; x -> sum [dist=2]; less -> pick [operand=pred]
        x -> pick [operand=RHS]; sum -> pick [operand=LHS]; pick -> y }"""
    result = simulate(kernel, x=[1.0, 3, 5, 7], k=[0, 20, 9, 3], outputs="y")
    assert result.y.tolist() == [0.5, 3, 3.5, 6.5]


def test_elastic_cgra_mapper_counts_words_and_closes_loops_without_a_phi():
    kernel = """digraph G { i[opcode=add]; one[opcode=const, const_value=" 1"]; get[opcode=load]
        sum[opcode=add]; put[opcode=store]; far[opcode=add]; also[opcode=output]
        k[opcode=const, const_value=" 40"]; further[opcode=add]
        i->i[operand=0]; one->i[operand=0]; i->get[operand=0]; get->sum[operand=0]
        sum->sum[operand=1]; i->far; k->far; far->further; k->further
        sum->put[operand=0]; far->put[operand=1]; further->also[operand=0]
        get->also[operand=1] }"""
    memory = simulate(kernel, "--count=30", memory=MEMORY, outputs=["memory"]).memory
    assert_array_equal(memory[41:71], MEMORY[1:31].cumsum())
    assert_array_equal(memory[81:111], MEMORY[1:31])


class Program:
    """A random loop with nested ifs, as Morpher's graph and as Python."""

    OPERATIONS = (("ADD", "+"), ("SUB", "-"), ("XOR", "^"), ("AND", "&"), ("CLT", "<"))

    def __init__(self, seed):
        self.choose, self.graph, self.lines = random.Random(seed), Morpher(), []
        self.stores = 0
        add = self.graph.add
        start = add("LOADB", 4094, "loopstart")
        add("STOREB", 4094, "loopstart", I1=add("MOVC", 0), P=start)
        self.i = add("SELECT", I1=add("CMERGE", 0, P=start))
        total = add("SELECT", I2=add("CMERGE", I1=add("OLOAD", 4000, "first"), P=start))
        self.offset = add("LS", 2, I1=self.i)
        value = add("LOAD", I2=self.offset)
        short = add("SEXT", 2 << 16 | 4, I1=add("LOADH", I2=self.offset))
        self.lines += [f"v{total} = total; v{value} = m[i]; v{short} = m[i]; v{self.i} = i"]
        result = self.block([total, value, short, self.i], {}, "", 2)
        following = add("ADD", 1, I1=self.i)
        is_last = add("CMP", 8, I1=following)
        self.graph.connect(add("CMERGE", I1=following, N=is_last), self.i, "I2", nextiter=1)
        self.graph.connect(add("CMERGE", I1=result, N=is_last), total, "I1", nextiter=1)
        add("OSTORE", 4004, "total", I1=add("CMERGE", I1=result, P=is_last))
        add("STOREB", 2047, "loopend", I1=add("MOVC", 1), P=is_last)
        self.lines.append(f"total = v{result}")

    def compute(self, values, predicate, indent):
        op, sign = self.choose.choice(self.OPERATIONS)
        a, b = self.choose.sample(values, 2)
        node = self.graph.add(op, I1=a, I2=b, **predicate)
        self.lines.append(f"{indent}v{node} = int(v{a} {sign} v{b})")
        return node

    def block(self, values, predicate, indent, depth):
        values = [*values, self.compute(values, predicate, indent)]
        if self.stores < 14:
            self.stores += 1
            address = self.graph.add("ADD", 32 * self.stores, I1=self.offset)
            self.graph.add("STORE", I1=values[-1], I2=address)
            self.lines.append(f"{indent}m[{8 * self.stores} + i] = v{values[-1]}")
        if depth == 0 or self.choose.random() < 0.2:
            return values[-1]
        test = self.graph.add("CGT", 0, I1=values[-1])
        phi = self.graph.add("SELECT")
        for kind, slot, line in ("P", "I1", f"if v{values[-1]} > 0:"), ("N", "I2", "else:"):
            self.lines.append(indent + line)
            arm = self.block(values, {kind: test}, indent + " ", depth - 1)
            self.graph.connect(self.graph.add("CMERGE", I1=arm, **{kind: test}), phi, slot)
            self.lines.append(f"{indent} v{phi} = v{arm}")
        return self.compute([phi, self.choose.choice(values)], {}, indent)


@pytest.mark.parametrize("seed", range(scaled(12)))
def test_morphers_predicates_give_what_the_ifs_give(seed):
    program = Program(seed)
    state = {"m": MEMORY.tolist(), "total": 5}
    for state["i"] in range(8):
        exec("\n".join(program.lines), state)
    options = ["--param=first=5", "--output=total=total.txt"]
    result = simulate(program.graph.text(), *options, memory=MEMORY, outputs=["memory"])
    assert result.memory.tolist() == state["m"]
    assert Path("total.txt").read_text() == f"{state['total']}\n"


def test_a_division_whose_predicate_fails_does_not():
    graph = Morpher()
    i = graph.add("ADD", 1)
    graph.connect(i, i, "I1", nextiter=1)
    divisor = graph.add("SUB", 2, I1=i)
    quotient = graph.add("DIV", I1=graph.add("MOVC", 100), I2=divisor, N=graph.add("CMP", 2, I1=i))
    graph.add("OSTORE", 0, "y", I1=quotient)
    assert simulate(graph.text(), "--count=4", outputs="y").y.tolist() == [-100, 100, 50]
    graph.connect(i, quotient, "P", nextiter=1)
    assert "from an earlier iteration" in simulate(graph.text(), status=2).stderr


def test_a_division_shares_the_predicate_of_its_blocks_store():
    graph = Morpher()
    divisor = graph.add("LOAD", 0)
    quotient = graph.add("DIV", I1=graph.add("MOVC", 100), I2=divisor)
    store = graph.add("STORE", 4, "y", I1=quotient, P=graph.add("CGT", 0, I1=divisor))
    graph.nodes[quotient]["block"] = graph.nodes[store]["block"] = "if.then"
    for memory, expected in ([0, 7], [0, 7]), ([5, 7], [5, 20]):
        result = simulate(graph.text(), "--count=1", memory=memory, outputs=["memory"])
        assert result.memory.tolist() == expected
    graph.add("CLT", 9, I1=divisor)
    assert "has lost a condition" in simulate(graph.text(), status=2).stderr


def test_morphers_recurrence_makes_a_load_wait_for_the_store():
    graph = Morpher()
    old = graph.add("LOAD", 8)
    put = graph.add("STORE", 8, I1=graph.add("ADD", I3=old))
    assert (
        "a race in memory" in simulate(graph.text(), "--count=9", memory=[0, 0, 1], status=1).stderr
    )
    graph.nodes[put]["before"] = [old]
    result = simulate(graph.text(), "--count=9", memory=[0, 0, 1], outputs=["memory"])
    assert result.memory.tolist() == [0, 0, 2**9]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</DFG>", "", "it has no </DFG>"),
        ("</Node>\n</DFG>", "", "it is cut short in the <Node> with idx="),
        ('<Output idx="2"', '<Output idx="999"', 'no node has the idx "999"'),
        (' NPB="1"', "", "does not say whether its predicate has to hold or fail"),
    ],
)
def test_a_damaged_or_vague_graph_of_morphers_is_refused(old, new, message):
    assert message in simulate(Program(0).graph.text().replace(old, new), status=2).stderr


def test_cgra_mappers_json_and_dot_run_alike_on_what_is_made_up():
    loop = [("phi", [7, 9]), ("phi", [5, 9]), ("getelementptr", [0]), ("vload", [2]), ("lut", [3])]
    loop += [("mul", [1, 4]), ("store", [5, 2]), ("add", [0]), ("cmp", [7]), ("br", [8])]
    for text in cgra_mapper_files(loop):
        assert "--random-inputs" in simulate(text, status=2).stderr
        simulate(text, "--random-inputs", settings={"latency.lut": 6, "latency.mul": 2})
        found = kernel_summary()["bottleneck"]
        assert (found["cause"], found["node"]) == ("loop", "Node5mul")
        assert set(np.diff(firings("Node5mul")[10:])) == {2}
        assert len(firings("Node6store")) == 1000
        assert nodes()["Node3vload"]["operation"] == "load"


def test_what_is_made_up_follows_from_the_seed_and_is_stated():
    kernel = CGRA_ME.replace(', constVal="4"', "")
    runs = [
        simulate(kernel, "--random-inputs", f"--seed={seed}", "--format=json", outputs=["result"])
        for seed in (1, 2, 1)
    ]
    assert runs[0].result.tolist() == runs[2].result.tolist() != runs[1].result.tolist()
    assumed = json.loads(runs[2].stdout)["assumed"]
    assert assumed[0].startswith("values for constants that have none: four = ")
    assert "for memory[16384], first = " in assumed[2]
    assert runs[2].stderr.splitlines() == [f"weft: assuming {line}" for line in assumed]
    assert summary()["gaps"] == [f"the simulation assumed {line}" for line in assumed]


@pytest.mark.parametrize("name", ["vadd", "dot", "stencil", "matmul", "spmv", "blur"])
def test_wefts_own_kernels_run_on_random_inputs_too(name):
    simulate(EXAMPLES / f"{name}.dot", "--random-inputs", "--count=200")
    assert kernel_summary()["bottleneck"]["cause"] in ("none", "loop")


def test_random_inputs_leave_what_is_given_alone():
    result = simulate(EXAMPLES / "vadd.dot", "--random-inputs", b=[1000, 2000, 3000], outputs="c")
    assert (result.c // 1000).tolist() == [1, 2, 3]
    assert set(result.c % 1000) <= set(range(1, 101))


def test_morphers_picture_leads_to_its_xml():
    picture = 'digraph Region_18 { "Op_0" [label="add"]; "Op_1"; "Op_0" -> "Op_1" }'
    assert "give the DFG.xml" in simulate(picture, status=2).stderr


@needs_shared
def test_the_shared_graphs():
    result = simulate(SHARED / "cases/fabric/cgrame_dialect.dot", x=[1, 2, 3, 4], outputs="y")
    assert result.y.tolist() == [0, 1, 2, 3]
    fir = SHARED / "fabric/kernels/fixed_fir_pro.dot"
    result = simulate(fir, "--count=2", memory=[2, 0, 9], outputs=["output12"])
    assert result.output12.tolist() == [81, 81]
    weft("check", "r.weft")
