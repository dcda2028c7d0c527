"""Data and fabric files, as people save them."""

from pathlib import Path

import numpy as np
import pytest
from fabric_support import kernel_summary, simulate
from kernel_support import VADD
from support import weft


def copied(content, name="x.txt", datatype="int", to="y.txt", status=0, options=()):
    if content is not None:
        Path(name).write_bytes(content)
    kernel = f"digraph {{ node [datatype={datatype}]; x [type=input]; y [type=output]; x -> y }}"
    result = simulate(kernel, f"--input=x={name}", f"--output=y={to}", *options, status=status)
    return result.stderr if status else Path(to).read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        b"1\n-2\n30",
        b"\xef\xbb\xbf1\r\n-2\r\n30\r\n",
        b"1\r-2\r30\r",
        "1\r\n-2\r\n30\r\n".encode("utf-16"),
        b"# x\n\n  +1 \n\t-2 # two\n\n0x1e\n\n",
        "x\n1\n\u22122\n30\n".encode(),
        b"Samples of Monday\r\n\r\nvalue (mV)\r\n1\r\n-2\r\n30\r\n",
        b"1;;\n;;\n-2;;\n30,0;;\n;;\n",
        b",1\n,\n,-2\n,30\n",
        b",X\n0,1\n1,-2\n2,30\n",
        b'sep=;\nnote;x;y\n"a;b";1;5\n;;\nno #2;-2,0;6\n;30;7\n',
        b"id,x\n#a1,1\n# a comment\n#2,-2\n3,30\n",
        b"y\tx\n\t1\n9\t-2\n9\t30\n",
        b"#####\n#comment\n1\xc2\xa0\n-2\n30\n",
        b'"1",\n-2.0\n3.000000000000000000e+01\n',
    ],
)
def test_a_text_reads_however_it_was_saved(content):
    assert copied(content) == b"1\n-2\n30\n"


def test_lines_that_straddle_the_readers_pieces():
    numbers = range(-20000, 20000)
    assert copied("".join(f"{n}\r\n" for n in numbers).encode()).split() == [
        b"%d" % n for n in numbers
    ]
    assert "line 40001" in copied("".join(f"{n}\r\n" for n in numbers).encode() + b"x", status=2)


def test_floats_come_back_exactly():
    floats = np.random.default_rng(1).integers(0, 2**32, 3000, np.uint32).view(np.float32)
    floats = np.append(floats[np.isfinite(floats)], np.float32([0.1, -0.0, 5, np.inf]))
    text = copied(floats.tobytes(), "x.bin", "float")
    assert text.endswith(b"0.1\n-0\n5\ninf\n")
    assert copied(text, datatype="float", to="y.bin") == floats.tobytes()


@pytest.mark.parametrize("dtype", ["<i8", ">i2", "u1", "<f8", ">f4", "?"])
def test_an_npy_of_any_type_that_fits(dtype):
    np.save("x.npy", np.array([[1, 0], [0, 1]], dtype))
    copied(None, "x.npy", "int16", "y.npy")
    assert (np.load("y.npy").tolist(), np.load("y.npy").dtype) == ([1, 0, 0, 1], np.int16)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.txt", b"1\r\n\r\n1,5\r\n", 'x.txt: line 3: "1,5" is not one number'),
        ("x.txt", b"1 2\n", 'line 1: "1 2" is not one number'),
        ("x.txt", b"1\n2.5\n", "line 2: 2.5 does not fit the datatype int16"),
        ("x.txt", b"40000\n", "line 1: 40000 does not fit the datatype int16"),
        ("x.txt", b"1 " * 40000, "line 1 is longer than 65536 bytes"),
        ("x.csv", b"1\n#DIV/0!\n3\n", 'line 2: "#DIV/0!" is a spreadsheet'),
        ("x.csv", b"#NV\n3\n", 'line 1: "#NV" is a spreadsheet'),
        ("x.csv", b"1\n###\n3\n", 'line 2: "###" is a spreadsheet'),
        ("x.txt", b"1.#INF\n", 'line 1: "1.#INF" is not one number'),
        ("x.csv", b"N/A\n3\n", 'line 1: "N/A" is not one number'),
        ("x.txt", b"ff\n10\n", 'line 1: "ff" is not one number'),
        ("x.txt", b"about 10\n20\n", "line 1 may be a heading or a value"),
        ("x.csv", b"x;y\n1.000;2\n", "line 2: its point may set off thousands"),
        ("x.csv", b"1\nx\n2\n", 'line 2: "x" is not one number'),
        ("x.csv", b"one\ntwo\n", "line 1 has text, and no number follows"),
        ("x.csv", b"a,b\n1,2\n", 'line 2: "1,2" is not one number; of several columns, one needs'),
        ("x.csv", b"x,x\n1,2\n", 'line 1: two columns have the heading "x"'),
        ("x.csv", b"x,y\n1,2\n,3\n4,5\n", 'line 3: the column "x" is empty'),
        ("x.csv", b"x;y\n1,000;2\n", 'line 2: "1,000" is not one number'),
        ("x.csv", b"day,x\nMon,1\nTotal,1\n", 'line 3: "Total,1" may be a sum'),
        ("x.csv", b'"y","x"\n"1",5,50\n', "has more cells than the heading"),
        ("x.csv", b"x\n1,5\n", 'line 2: "1,5" has more cells than the heading'),
        ("x.csv", b'x\n1\n""\n2\n', 'line 3: "" is how pandas writes a missing value'),
        ("x.dat", b"10\n20\n30\n40\n", "x.dat: it seems to be numbers as text"),
        ("x", "x\r\n1\r\n".encode("utf-16"), "x: it seems to be numbers as text"),
        ("x.xlsx", b"PK\3\4\0\0", "x.xlsx: it seems to be a workbook"),
        ("x.dat", b"\x93NUMPY\1\0", "end its name in .npy"),
        ("x.bin", b"xyz", "x.bin: 3 bytes are not a whole number of raw int16 elements"),
        ("x.npy", b"1\n2\n3\n4\n5\n6\n", "does not start as a .npy file does"),
        ("absent.txt", None, "absent.txt: No such file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_data_is_refused_by_its_place(name, content, message):
    assert message in copied(content, name, "int16", status=2)
    assert not Path("r.weft").exists()


def test_a_point_among_decimal_commas_is_refused():
    assert copied(b"x;y\n0,5;\n1,250;\n", datatype="float") == b"0.5\n1.25\n"
    assert "line 2: its point may" in copied(b"x;y\n1.250;\n0,5;\n", datatype="float", status=2)


def test_raw_elements_may_be_letters_and_with_the_name_raw_even_digits():
    assert copied(b"Hi", "x.dat", "uint8") == b"72\n105\n"
    assert copied(b"1\n", "x.raw", "uint8") == b"49\n10\n"


def test_an_npy_that_would_be_misread_is_refused():
    np.save("x.npy", np.arange(6).reshape(2, 3).T)
    assert "stored by columns" in copied(None, "x.npy", status=2)
    np.save("x.npy", np.arange(6))
    assert "after 5 of 6 elements" in copied(Path("x.npy").read_bytes()[:-1], "x.npy", status=2)


@pytest.mark.parametrize(
    ("options", "inputs", "message"),
    [
        ([], {"a": [1, 2], "b": [1]}, 'node "a" has 2 elements in a.npy, and node "b" 1 in b.npy'),
        ([], {"a": [1]}, 'node "b": it has no data; add --input b=FILE'),
        ([], {"a": [1], "z": [1]}, "inputs and arrays (a, b)"),
        (["--count=2"], {"a": [1], "b": [1]}, "the count is 2, but a.npy has 1 element"),
        (["--node=nobody"], {"a": [1], "b": [1]}, 'no node is named or numbered "nobody"'),
    ],
)
def test_arguments_that_do_not_fit_the_kernel(options, inputs, message):
    assert message in simulate(VADD, *options, **inputs, status=2).stderr
    assert not list(Path().glob("r.weft*"))


def test_the_recording_does_not_replace_an_input():
    assert "it is being read" in simulate(VADD, a=[1], b=[1], path="a.npy", status=2).stderr


def test_empty_inputs_run_only_on_request():
    assert "x.txt has no elements" in copied(b"x\n", status=2)
    assert copied(b"", options=["--count=0"]) == b""
    weft("check", "r.weft")


FABRIC = """# a comment
[Mesh]
  Rows = 3      ; another
  columns: "2"

[ config ]
words-per-cycle = 8 # a third
[latency]
MULT = 7
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_fabric_reads_however_it_was_saved(encoding):
    Path("f.ini").write_text(FABRIC, encoding, newline="\r\n")
    simulate(VADD, "--fabric=f.ini", a=[1], b=[1])
    settings = set(kernel_summary()["settings"].split())
    assert settings >= {
        "mesh.rows=3",
        "mesh.columns=2",
        "config.words_per_cycle=8",
        "latency.mul=7",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mesh]\n\nrows = 0", 'line 3: rows takes a whole number from 1 to 256, not "0"'),
        ("[mesh]\nrow = 2", 'line 2: [mesh] has no setting "row"; it has rows, columns, tracks'),
        ("rows = 2", 'line 1: "rows" is in no [section]'),
        ("[latency]\nload = 2", 'line 2: [latency] has no setting "load"'),
        ("[mesh]\nrows\ncolumns = x", "line 2: it is neither [SECTION] nor KEY = VALUE"),
    ],
)
def test_a_bad_fabric_is_refused_by_its_line(text, message):
    Path("f.ini").write_text(text)
    assert f"f.ini: {message}" in simulate(VADD, "--fabric=f.ini", status=2).stderr
