"""Reading DOT files: as people save them, and when they are wrong."""

from pathlib import Path

import pytest
from kernel_support import call, ints, pack, zeros
from support import weft

CLEAN = """digraph {
    # Subtracts a constant.
    "x" [type=input, datatype=int16]
    "y" [type=output]
    "ten" [type=const, value="0xa"]
    "less" [type=op, opcode=sub]
    "ten" -> "less" [operand=1]
    "x" -> "less"
    "less" -> "y"
}
"""


def packed(content):
    Path("k.dot").write_bytes(content)
    weft("pack", "k.dot", "-o", "k.xclbin")
    return Path("k.xclbin").read_bytes()


def refusal(content):
    Path("k.dot").write_bytes(content if isinstance(content, bytes) else content.encode())
    result = weft("pack", "k.dot", "-o", "k.xclbin", status=2)
    assert result.stderr.startswith("weft: k.dot: ")
    assert result.stderr.count("\n") == 1
    assert not result.stdout
    assert not Path("k.xclbin").exists()
    return result.stderr


def test_an_edge_with_no_operand_takes_the_first_free_one():
    packed(CLEAN.encode())
    y = zeros(2)
    call("k", ints([3, 50]).astype("int16"), y)
    assert y.tolist() == [-7, 40]


def shouted(text):
    return '"'.join(part if i % 2 else part.upper() for i, part in enumerate(text.split('"')))


VARIANTS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf16be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "latin1": CLEAN.replace("Subtracts", "Soustraité").encode("latin-1"),
    "blank_lines": ("\n\n" + CLEAN.replace("\n", " \t\n\n")).encode(),
    "no_last_newline": CLEAN.strip().encode(),
    "curly_label": CLEAN.replace("type=op", 'type=op, label="the \u201cfast\u201d one"').encode(),
    "upper_case": shouted(CLEAN).encode(),
    "padded_values": CLEAN.replace("=sub", '=" sub "').replace('"0xa"', '" 010"').encode(),
    "drawing": CLEAN.replace("type=op", 'type=op, label="a - b", shape=box').encode(),
    "other_dialect": CLEAN.replace("type=const, value", "opcode=const, const_value").encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_like_the_clean_file(variant):
    assert packed(VARIANTS[variant]) == packed(CLEAN.encode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", datatype", ",\u00a0datatype", 'no-break space in `    "x" [type=input,\u00a0data'),
        ('"x" ->', "\u201cx\u201d ->", "curly quote in `    \u201cx\u201d -> "),
        ("opcode=sub", "opcode=frob", 'node "less": unknown operation "frob"'),
        ("type=output", "type=exit", 'node "y": unknown type "exit"'),
        (", opcode=sub", "", 'node "less": it has no opcode'),
        ("type=op,", "type=input,", 'node "less": type=input contradicts opcode=sub'),
        ('"x" ->', '"xx" ->', 'node "xx": it has no type or opcode'),
        ('"x" -> "less"', "", 'node "less": sub lacks operand 0'),
        ('"x" -> "less"', "x -> less; x -> less", 'node "less": sub takes 2 operands, but more'),
        ('"x" -> "less"', "x -> less [operand=1]", 'node "less": two edges lead to operand 1'),
        ("operand=1", "operand=2", 'node "less": sub has no operand 2'),
        (
            '"x" -> "less"',
            "n [opcode=neg]; less -> n -> less",
            'node "less": it is on a cycle with no carried value',
        ),
        ('"x" -> "less"', "y -> less", 'comes from the output "y", which has no result'),
        ("operand=1", "when=false", 'comes from the const "ten", which has no false side'),
        ("operand=1", "when=maybe", 'node "less": when=maybe is neither true nor false'),
        ("int16", "float", 'node "less": operand 0 of this sub must be an integer, but "x" gives'),
        ("type=output", "type=output, datatype=float", "must be a float to suit its datatype"),
        ("int16", "int128", 'node "x": unknown datatype "int128"'),
        ('"0xa"', "1.5", 'node "ten": "1.5" is not an integer'),
        ('"0xa"', "4294967296", 'node "ten": 4294967296 does not fit the datatype int'),
        ('"0xa"', "128, datatype=int8", "128 does not fit the datatype int8"),
        ('"0xa"', '"1e99", datatype=float', "1e99 is too large for a float"),
        ('"0xa"', "0xa", "line 5"),
        (', value="0xa"', "", 'node "ten": a const needs a value'),
        ("opcode=sub", "opcode=sub, value=3", 'node "less": sub takes no value'),
        ("opcode=sub", "opcode=load", 'node "less": this load names no array'),
        ('"less" -> "y"', '"less" -> -> "y"', "syntax error in line 9"),
        ("}", "", "syntax error in line"),
        ("}", "x -> y [opernd=1] }", 'no attribute "opernd"; write "operand"'),
        ("}", "} digraph { z }", "exactly one graph"),
        ("}", "} and more", "line 10: there is more after"),
        ('"y"', "y" * 64, "a name has at most 63 bytes"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    assert message in refusal(CLEAN.replace(old, new))


def numbered(pattern, count):
    return " ".join(pattern.replace("#", str(i)) for i in range(count))


GROUP = "{" + numbered("n#", 4000) + "}"
UNREADABLE = {
    "the file is empty": "",
    "exactly one graph": "// only a comment\n",
    "the graph has no nodes": "digraph {}",
    "a kernel is a digraph": "graph { a -- b }",
    "it is not text": b"\x7fELF\0\0",
    "starts like UTF-16": b"\xff\xfe\x00\xd8a",
    "is float here and int elsewhere": """digraph { i [type=index]; node [opcode=load, array=a]
        p; q [datatype=float]; i -> p; i -> q }""",
    "larger than the limit of 1048576 bytes": CLEAN + " " * 2**20,
    "4097 nodes are more than the limit of 4096": "digraph {" + numbered("n#", 4097) + "}",
    "at most 64 arguments": "digraph {" + numbered("n# [type=input]", 65) + "}",
    "nest deeper than the limit of 32": "digraph " + "{" * 34 + "a [type=index]" + "}" * 34,
    "nest deeper than the limit": "digraph " + "{" * 300000 + "}" * 300000,
    "the graph is too large": "digraph {" + "->".join([GROUP] * 20) + "}",
}


@pytest.mark.parametrize("message", UNREADABLE)
def test_what_cannot_be_a_kernel_is_refused(message):
    assert message in refusal(UNREADABLE[message])


def test_the_largest_kernel_runs():
    steps = [f"n{i} [opcode=add]; n{i - 1} -> n{i}; n0 -> n{i}" for i in range(4094, 0, -1)]
    pack(k="digraph { n0 [type=input]; y [type=output]; n4094 -> y;" + "\n".join(steps) + "}")
    y = zeros(2)
    call("k", ints([1, -2]), y)
    assert y.tolist() == [4095, -8190]
