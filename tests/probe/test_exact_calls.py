"""Each operation has its function, its handle and its other name. The program prints the truth."""

import os
import sys

from storage_support import record, table
from support import IGNORING_LEAKS, weft

SCRIPT = """
import ctypes, os
fd = os.open("a", os.O_RDWR | os.O_CREAT)
copy = os.dup2(fd, 77)
os.pwrite(copy, b"x", 5)
os.writev(fd, [b"y"])
os.fsync(copy)
libc = ctypes.CDLL(None)
libc.link(b"a", b"b")
os.symlink("../far/away", "c")
os.rename("b", "d")
libc.fopen.restype = ctypes.c_void_p
stream = ctypes.c_void_p(libc.fopen(b"e", b"w"))
libc.fprintf(stream, b"%d", 123)
print(fd, libc.fileno(stream))
libc.fclose(stream)
"""


def calls(path="r.weft"):
    here = os.getcwd() + "/"
    return [
        (op["function"], op["handle"], op["file"], (op["other_file"] or "").removeprefix(here))
        for op in table("ops", path=path)
        if len(op["file"]) == 1
    ]


def test_functions_handles_and_other_names():
    fd, of_stream = map(
        int, record(sys.executable, "-c", SCRIPT, env=IGNORING_LEAKS).stdout.split()
    )
    assert calls() == [
        ("open64", fd, "a", ""),
        ("dup2", fd, "a", ""),
        ("pwrite64", 77, "a", ""),
        ("writev", fd, "a", ""),
        ("fsync", 77, "a", ""),
        ("link", None, "b", "a"),
        ("symlink", None, "c", "../far/away"),
        ("rename", None, "b", "d"),
        ("rename", None, "d", "b"),
        ("fopen", of_stream, "e", ""),
        ("fprintf", of_stream, "e", ""),
        ("fileno", of_stream, "e", ""),
        ("fclose", of_stream, "e", ""),
    ]
    assert [op["detail"] for op in table("ops") if op["function"] == "dup2"] == ["to 77"]

    weft("convert", "r.weft", "--anonymize", "-o", "a.weft")
    assert "away" not in weft("dump", "ops", "a.weft", "--format", "csv").stdout


def test_a_forked_child_names_the_functions_that_its_parent_numbered():
    record("bash", "-c", "echo 1 >a; (echo 2 >b); echo 3 >c")
    assert {file for function, _, file, _ in calls() if function == "open"} == set("abc")
