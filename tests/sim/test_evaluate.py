"""What kernels compute, against numpy and plain Python."""

import itertools
import random
import re

import numpy as np
import pytest
from kernel_support import VADD, binary_kernel, call, ints, pack, zeros
from numpy.testing import assert_array_equal
from support import PROJECT, SHARED, needs_shared, weft

RANDOM = np.random.default_rng


def signed(value):
    return (int(value) + 2**31) % 2**32 - 2**31


def unsigned(value):
    return value % 2**32


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


INTEGER_OPERATIONS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "min": min,
    "max": max,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "sl": lambda a, b: a << b % 32,
    "sr": lambda a, b: unsigned(a) >> b % 32,
    "sra": lambda a, b: a >> b % 32,
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
    "ult": lambda a, b: unsigned(a) < unsigned(b),
    "neg": lambda a: -a,
    "abs": lambda a: abs(a),
    "not": lambda a: ~a,
    "select": lambda condition, a, b: a if condition else b,
}
DIVISIONS = {
    "div": quotient,
    "rem": lambda a, b: a - quotient(a, b) * b,
    "udiv": lambda a, b: unsigned(a) // unsigned(b),
    "urem": lambda a, b: unsigned(a) % unsigned(b),
}
FLOAT_OPERATIONS = {
    "fadd": np.add,
    "fsub": np.subtract,
    "fmul": np.multiply,
    "fdiv": np.divide,
    "fmin": np.fmin,
    "fmax": np.fmax,
    "fneg": np.negative,
    "fabs": np.abs,
    "fsqrt": np.sqrt,
    "feq": np.equal,
    "fne": np.not_equal,
    "flt": np.less,
    "fle": np.less_equal,
    "fgt": np.greater,
    "fge": np.greater_equal,
}


def arity(function):
    return function.__code__.co_argcount if hasattr(function, "__code__") else 2


def apply_each(inputs, expected, arities):
    """Runs each opcode of `expected` on the first few inputs, all in one kernel."""
    lines = [f"x{i} [type=input, datatype={x.dtype}]" for i, x in enumerate(inputs)]
    for opcode, values in expected.items():
        lines += [f"{opcode} [opcode={opcode}]", f"{opcode} -> y_{opcode}"]
        lines += [f"y_{opcode} [type=output, datatype={values.dtype}]"]
        lines += [f"x{i} -> {opcode}" for i in range(arities[opcode])]
    pack(k="digraph {" + "\n".join(lines) + "}")
    outputs = {opcode: np.zeros_like(values) for opcode, values in expected.items()}
    call("k", *inputs, *outputs.values())
    for opcode, values in expected.items():
        assert_array_equal(outputs[opcode], values, opcode)


@pytest.mark.parametrize("operations", [INTEGER_OPERATIONS, DIVISIONS], ids=["plain", "division"])
def test_integer_operations_at_their_edges(operations):
    edges = [0, 1, -1, 2, -7, 31, 32, 33, 12345, 2**31 - 1, -(2**31)]
    rows = [
        row for row in itertools.product(edges, edges, [5]) if row[1] or "div" not in operations
    ]
    expected = {
        name: ints([signed(function(*row[: arity(function)])) for row in rows])
        for name, function in operations.items()
    }
    arities = {name: arity(function) for name, function in operations.items()}
    apply_each([ints(column) for column in zip(*rows, strict=True)], expected, arities)


def test_float_operations_at_their_edges():
    edges = [0, 1, -1.5, 0.1, 1e-40, 3e38, np.inf, -np.inf, np.nan]
    inputs = list(np.array(list(itertools.product(edges, edges)), np.float32).T.copy())
    with np.errstate(all="ignore"):
        results = {name: f(*inputs[: f.nin]) for name, f in FLOAT_OPERATIONS.items()}
    expected = {name: ints(r) if r.dtype == bool else r for name, r in results.items()}
    apply_each(inputs, expected, {name: f.nin for name, f in FLOAT_OPERATIONS.items()})


def test_conversions_round_and_saturate():
    floats = np.array([1.9, -1.9, 3e9, -3e9, np.nan, 2.0**31, -(2.0**31)], np.float32)
    top, bottom = 2**31 - 1, -(2**31)
    apply_each([floats], {"ftoi": ints([1, -1, top, bottom, 0, top, bottom])}, {"ftoi": 1})
    integers = ints([0, -3, 2**24 + 1, top])
    apply_each([integers], {"itof": integers.astype(np.float32)}, {"itof": 1})


@pytest.mark.parametrize("datatype", ["int8", "uint8", "int16", "uint16"])
def test_narrow_elements_are_extended_and_cut(datatype):
    pack(
        k=f"""digraph {{ narrow [type=input, datatype={datatype}]; wide [type=input]
            extended [type=output]; cut [type=output, datatype={datatype}]
            narrow -> extended; wide -> cut }}"""
    )
    wide = RANDOM(1).integers(-(2**31), 2**31, 700, np.int32)
    narrow, extended, cut = wide[::-1].astype(datatype), zeros(700), zeros(700, datatype)
    call("k", narrow, wide, extended, cut)
    assert_array_equal(extended, narrow)
    assert_array_equal(cut, wide.astype(datatype))


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_match_a_loop_in_python(seed):
    choose = random.Random(seed)
    count, scalar = choose.choice([1, 255, 257, 700]), choose.randrange(-99, 99)
    names, steps = ["x", "i", "p", "seven"], []
    carries = {f"carry{n}": choose.randrange(9) for n in range(choose.randrange(4))}
    names += carries
    for n in range(25):
        opcode = choose.choice(list(INTEGER_OPERATIONS))
        steps.append((f"n{n}", opcode, choose.choices(names, k=arity(INTEGER_OPERATIONS[opcode]))))
        names.append(f"n{n}")
    carried = {name: choose.choice(names) for name in carries}
    shown = choose.sample(names, 8)

    lines = ["x [type=input]", "i [type=index]", "p [type=param]", "seven [type=const, value=7]"]
    lines += [f"{c} [type=carry, value={carries[c]}]; {carried[c]} -> {c}" for c in carries]
    for name, opcode, operands in steps:
        lines.append(f"{name} [opcode={opcode}]")
        lines += [f"{source} -> {name} [operand={k}]" for k, source in enumerate(operands)]
    choose.shuffle(lines)
    lines += [f"y{n} [type=output]; {name} -> y{n}" for n, name in enumerate(shown)]
    pack(k="digraph {" + "\n".join(lines) + "}")
    x = RANDOM(seed).integers(-(2**31), 2**31, count, np.int32)
    outputs = [zeros(count) for _ in shown]
    call("k", x, *outputs, scalar)

    for i in range(count):
        values = {"x": int(x[i]), "i": i, "p": scalar, "seven": 7} | carries
        for name, opcode, operands in steps:
            values[name] = signed(INTEGER_OPERATIONS[opcode](*(values[o] for o in operands)))
        assert [output[i] for output in outputs] == [values[name] for name in shown]
        carries = {name: values[source] for name, source in carried.items()}


def documented_kernel(word):
    graphs = re.findall(r"```dot\n(.*?)```", (PROJECT / "docs/kernels.md").read_text(), re.S)
    return next(graph for graph in graphs if word in graph)


def test_the_manuals_dot_product():
    pack(k=documented_kernel("product"))
    x, y = RANDOM(2).integers(-9, 9, (2, 1000)).astype(np.float32)
    result = zeros(1, np.float32)
    call("k", x, y, result)
    assert result[0] == x @ y


def test_the_manuals_histogram():
    pack(k=documented_kernel("bins"))
    x, bins = RANDOM(3).integers(0, 16, 2000, np.uint8), zeros(16)
    call("k", x, bins)
    assert_array_equal(bins, np.bincount(x))


def test_loads_and_stores_gather_and_scatter():
    pack(
        k="""digraph { from [type=input]; to [type=input]
            get [opcode=load, array=a, datatype=int16]; put [opcode=store, array=b]
            from -> get; to -> put; get -> put }"""
    )
    sources = ints([*range(300), *RANDOM(4).integers(0, 600, 300)])
    targets = ints([*RANDOM(5).permutation(200), *range(200, 600)])
    a, b, expected = RANDOM(6).integers(-999, 999, 600, np.int16), zeros(600), zeros(600)
    call("k", sources, targets, a, b)
    expected[targets] = a[sources]
    assert_array_equal(b, expected)


def test_branch_and_merge_guard_a_division():
    pack(
        k="""digraph { x [type=input]; y [type=output]; thousand [type=const, value=1000]
            split [opcode=branch]; ratio [opcode=div]; other [opcode=not]; join [opcode=merge]
            x -> split; x -> split; thousand -> ratio; split -> ratio; split -> other [when=false]
            x -> join; ratio -> join; other -> join; join -> y }"""
    )
    x, y = RANDOM(7).integers(0, 4, 3000, np.int32), zeros(3000)
    call("k", x, y)
    assert y.tolist() == [1000 // value if value else -1 for value in x]


def test_a_loop_runs_as_long_as_its_data_asks():
    """Halves each input until it is odd."""
    pack(
        k="""digraph { x [type=input]; y [type=output]; one [type=const, value=1]
            take_new [type=init, value=1]; value [opcode=merge]; odd [opcode=and]
            leave [opcode=branch]; half [opcode=sr]
            take_new -> value; x -> value; half -> value; value -> odd; one -> odd
            odd -> take_new; odd -> leave; value -> leave; leave -> y
            leave -> half [when=false]; one -> half }"""
    )
    x, y = ints(range(1, 1001)), zeros(1000)
    call("k", x, y)
    assert_array_equal(y, x // (x & -x))


def test_an_edge_holds_as_many_tokens_as_it_must():
    """Adds the first half of the input to the second, so the first has to wait."""
    pack(
        k="""digraph { x [type=input]; y [type=output]; i [type=index]; half [type=param]
            early [opcode=lt]; split [opcode=branch]; sum [opcode=add]
            i -> early; half -> early; early -> split; x -> split
            split -> sum; split -> sum [when=false]; sum -> y }"""
    )
    x, y = RANDOM(8).integers(0, 10**6, 10002, np.int32), zeros(5001)
    call("k", x, y, 5001)
    assert_array_equal(y, x[:5001] + x[5001:])


@pytest.mark.parametrize(("count", "done"), [([], 5), ([3], 3), ([0], 0)])
def test_the_count_is_given_or_is_the_shortest_stream(count, done):
    pack(vadd=VADD)
    c = zeros(7)
    call("vadd", ints(range(9)), ints([10] * 5), c, *count)
    assert c.tolist() == [10 + i if i < done else 0 for i in range(7)]


GATHER = """digraph { a [type=input]; get [opcode=load, array=b]; c [type=output]
    a -> get; get -> c }"""
UNEVEN = """digraph { a [type=input]; b [type=input]; c [type=output]
    some [opcode=branch]; sum [opcode=add]; a -> some; a -> some
    some -> sum; b -> sum; sum -> c }"""
FLOOD = """digraph { a [type=input]; b [type=input]; c [type=output]; more [type=init]
    sum [opcode=add]; more -> more; more -> sum; a -> sum; sum -> c }"""


@pytest.mark.parametrize(
    ("kernel", "a", "count", "message"),
    [
        (binary_kernel("rem"), [1, 1, 1], 3, 'node "result": division by zero'),
        (GATHER, [1, 2, 3], 3, 'node "get": address 3 is outside array "b" of 3 elements'),
        (GATHER, [0, -1, 0], 3, 'node "get": address -1 is outside array "b" of 3 elements'),
        (GATHER, [0, 0, 0], 4, 'node "a": the count is 4, but its buffer has 3 elements'),
        (GATHER, [0, 0, 0, 0], 4, 'node "c": more results than its buffer\'s 3 elements'),
        (UNEVEN, [1, 0, 0], 3, 'node "sum": tokens left over on operand 1: 2'),
        (FLOOD, [1, 1, 1], 3, 'node "more": its results pile up past the limit of 16777216'),
    ],
    ids=["zero", "past", "negative", "count", "output", "leftover", "flood"],
)
def test_a_failing_kernel_names_the_node_and_the_cause(kernel, a, count, message):
    pack(k=kernel)
    result = call("k", ints(a), ints([5, 0, 5]), zeros(3), count, status=1)
    assert "ERT_CMD_STATE_ERROR" in result.stdout
    assert result.stderr.startswith(f"weft: software device: command 0: kernel k: {message}")
    assert result.stderr.count("\n") == 1


@needs_shared
def test_the_mappers_gray_runs_as_it_is():
    weft("pack", SHARED / "fabric/kernels/gray.dot", "-o", "k.xclbin")
    x, y = RANDOM(9).integers(0, 2**32, 999, np.uint32), zeros(999, np.uint32)
    call("gray", x, y)
    gray = ((x >> 16) + (x >> 8 & 255) + (x & 255)) * 21 >> 6
    assert_array_equal(y, gray << 16 | gray << 8 | gray)


@needs_shared
def test_the_mappers_dct4_runs_as_it_is():
    weft("pack", SHARED / "fabric/kernels/dct4.dot", "-o", "k.xclbin")
    a, b, c, d = RANDOM(10).integers(-9999, 9999, (4, 500), np.int32)
    y = np.zeros((4, 500), np.int32)
    call("dct4", a, b, c, d, *y)
    outer, inner = (a + d) >> 1, (b + c) >> 1
    assert_array_equal(y[0], outer + inner)
    assert_array_equal(y[1], ((a - d) * 21407 >> 15) + ((b - c) * 8835 >> 15))
    assert_array_equal(y[2], outer - inner)
    assert_array_equal(y[3], ((a - d) * 8835 >> 15) - ((b - c) * 21407 >> 15))
