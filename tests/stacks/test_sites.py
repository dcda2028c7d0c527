"""Call sites, against the lines of programs whose calls are known."""

import re
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

import capture_support
import pytest
from capture_support import info
from storage_support import compile_foreign, record, table
from support import BUILD, CC, CXX, IGNORING_LEAKS, TESTS, other_pythons, run, weft

SOURCE = TESTS / "programs/foreign/sites.c"
ALL = ["--stacks", "all"]


def line(name):
    lines = SOURCE.read_text().splitlines()
    [number] = [n for n, text in enumerate(lines, 1) if f"/* {name} */" in text]
    return f"{SOURCE}:{number}"


def build(*flags):
    return compile_foreign(
        "sites.c", "-O2", "-fomit-frame-pointer", "-pthread", "-ldl", "-Wl,--build-id", *flags
    )


def sites(file="out", **more):
    return {row["site"]: row for row in table("sites", **more) if row["file"] == file}


def written(**more):
    return {site: (row["calls"], row["bytes_written"]) for site, row in sites(**more).items()}


def folded():
    weft("convert", "r.weft", "--to", "folded", "-o", "r.folded")
    lines = [text.rsplit(" ", 1) for text in Path("r.folded").read_text().splitlines()]
    return {stack: int(time) for stack, time in lines}


def exactly(count):
    return {
        line("open"): (1, 0),
        line("header"): (count, 8 * count),
        line("body"): (count, 4000 * count),
    }


@pytest.mark.abi
@pytest.mark.parametrize(
    "flags",
    [["-g"], ["-gdwarf-4", "-no-pie"], ["-g", "-gsplit-dwarf"], ["-g", "-Wl,--build-id=none"]],
    ids=str,
)
def test_every_call_has_its_line(flags):
    record(build(*flags), "records", 500, options=ALL)
    assert written() == exactly(500)
    assert {(row["function"], row["figures"]) for row in sites().values()} == {
        (name, "exact") for name in ["main", "put_header", "put_record"]
    }
    in_trace = Counter(op["site"] for op in table("ops") if op["operation"] == "write")
    assert in_trace == {line("header"): 500, line("body"): 500}


def test_few_calls_are_all_taken_by_default():
    record(build("-g"), "records", 2)
    assert set(written()) == set(exactly(2))


def test_estimates_add_up_to_the_counters_and_are_near():
    record(build("-g"), "records", 200_000)
    rows = sites()
    [counted] = [row for row in table("files") if row["file"] == "out"]
    assert sum(row["calls"] for row in rows.values()) == 400_001
    for column in ["bytes_written", "time_ns"]:
        assert sum(row[column] for row in rows.values()) == counted[column]
    assert 130_000 < rows[line("header")]["calls"] < 270_000
    assert rows[line("body")]["figures"] == "estimated"
    assert sum(op["site"] is not None for op in table("ops")) < 100_000


def test_the_names_are_stored():
    record(build("-g"), "records", 3, options=ALL)
    Path("program").unlink()
    assert written() == exactly(3)


def test_with_preloading_alone_they_are_found_later_and_stored_by_converting():
    probe = {"LD_PRELOAD": BUILD / "lib/weft/libweft-probe.so", "WEFT_OUTPUT": "r.weft"}
    run(build("-g"), "records", 3, env=IGNORING_LEAKS | probe | {"WEFT_STACKS": "all"})
    assert written() == exactly(3)
    weft("convert", "r.weft", "-o", "whole.weft")
    build("-g", "-O0")
    assert written(path="whole.weft") == exactly(3)
    assert all(re.fullmatch(r"program\+0x[0-9a-f]+", site) for site in sites())


def test_without_debug_information():
    record(build(), "records", options=ALL)
    by_size = {row["bytes_written"]: site for site, row in sites().items()}
    offset = re.fullmatch(r"put_record \(program\+(0x[0-9a-f]+)\)", by_size[4000])[1]
    assert run("addr2line", "-fe", "program", offset).stdout.startswith("put_record\n")
    run("strip", "program")
    record("./program", "records", options=ALL)
    assert f"program+{offset}" in sites()


def test_with_debug_information_in_a_file_beside():
    build("-g")
    run("objcopy", "--only-keep-debug", "program", "program.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program")
    record("./program", "records", options=ALL)
    assert written() == exactly(1)


def test_folded_stacks_have_inlined_frames_and_all_the_time():
    record(build("-g"), "records", 50, options=ALL)
    stacks = folded()
    ending = f"main ({line('main')});put_record ({line('record')});put_header ({line('header')})"
    assert any(stack.endswith(f"{ending};POSIX write") for stack in stacks)
    assert sum(stacks.values()) == info()["time"]["io_ns"]
    assert folded() == stacks


@pytest.mark.abi
def test_hard_stacks():
    record(build("-g"), "hard", options=ALL)
    stacks = list(folded())

    def has(*parts):
        return any(re.search(".*".join(map(re.escape, parts)), stack) for stack in stacks)

    assert has("main", line("realigned"), line("body"))
    assert has(line("thread"), line("body"))
    assert has("main", line("interrupted"), line("handler"))
    assert any(stack.startswith("mislead;put_record") for stack in stacks)
    assert max(stack.count("descend") for stack in stacks) > 200
    assert written()[line("body")] == (5, 20_000)


@pytest.mark.abi
def test_signals_amid_the_loader_and_the_walk():
    record(build("-g"), "storm", options=ALL)
    assert sites()[line("body")]["calls"] == 3000


@pytest.mark.abi
def test_a_library_in_the_place_of_another():
    for size in [1, 2]:
        code = f'{{ return write(fd, "ab", {size}) + 1; }}'
        Path(f"p{size}.c").write_text(f"#include <unistd.h>\nlong save(int fd) {code}")
        run(
            CC,
            "-g",
            "-O2",
            "-shared",
            "-fPIC",
            "-Wl,--build-id=none",
            "-o",
            f"p{size}.so",
            f"p{size}.c",
        )
    record(build("-g"), "plugins", "./p1.so", "./p2.so", "./p1.so", options=ALL)
    expected = {f"{Path.cwd()}/p1.c:2": (2, 2), f"{Path.cwd()}/p2.c:2": (1, 2)}
    assert written() == expected | {line("open"): (1, 0)}


@pytest.mark.abi
def test_a_forked_child_and_a_killed_process_keep_theirs():
    record(build("-g"), "fork", options=ALL)
    assert written() == exactly(2)
    record("./program", "rkill", 7, options=ALL, status=-signal.SIGKILL)
    assert written() == exactly(7)


@pytest.mark.parametrize("options", [["--stacks", "off"], ["--counters-only"]], ids=str)
def test_with_no_stacks_that_is_said(options):
    record(build("-g"), "records", options=options)
    assert table("sites") == []
    assert "has no stacks" in weft("dump", "sites", "r.weft").stderr
    assert "has no stacks" in weft("convert", "r.weft", "-o", "r.folded", status=2).stderr


def test_a_finding_has_the_line_with_the_small_writes():
    record("env", build("-g"), "records", 100_000)
    [finding] = [finding for finding in info()["findings"] if finding["id"] == "small-writes"]
    assert finding["site"] in [line("header"), line("body")]
    assert f"At {finding['site']}" in weft("info", "r.weft").stdout


@pytest.mark.abi
def test_c_plus_plus_has_the_users_line_and_not_the_templates():
    Path("main.cpp").write_text(
        "#include <fstream>\nnamespace app { struct Log { void put(int) {\n"
        'std::ofstream("out") << "text" << std::flush;\n} }; }\nint main() { app::Log().put(1); }\n'
    )
    run(CXX, "-g", "-O2", "-o", "program", "main.cpp")
    record("./program", options=ALL)
    assert {(site, row["function"]) for site, row in sites().items()} == {
        (f"{Path.cwd()}/main.cpp:3", "app::Log::put")
    }


@pytest.mark.abi
def test_xrts_starts_and_transfers():
    capture_support.record("each_read", env={"WEFT_STACKS": "all"})
    rows = [row for row in table("sites") if row["module"] == "XRT"]
    accelerator = info()["accelerator"]
    assert sum(row["bytes_written"] for row in rows) == accelerator["uploads"]["bytes"]
    assert sum(row["bytes_read"] for row in rows) == accelerator["downloads"]["bytes"]
    transfers = accelerator["uploads"]["count"] + accelerator["downloads"]["count"]
    assert sum(row["calls"] for row in rows) == 3 + transfers
    assert all("tests/programs/npu/" in row["site"] for row in rows)


# Each write has a length of its own, and Python's own account of the stack is saved beside it.
PYTHON = """
import functools, json, os, sys, threading
fd, stacks = os.open("out", os.O_WRONLY | os.O_CREAT), []
def put(*_):
    frame, stack = sys._getframe(1), []
    while frame:
        stack.insert(0, f"{frame.f_code.co_filename}:{frame.f_lineno}")
        frame = frame.f_back
    stacks.append([*stack, f"{__file__}:9"]); os.write(fd, bytes(len(stacks)))
    return 0
def numbers():
    yield put()
class Größe:
    def __init__(self):
        sorted([1, 2], key=functools.cmp_to_key(lambda a, b: put()))
put()
for _ in range(40):
    list(numbers())
Größe()
json.loads("[1.5]", parse_float=put)
thread = threading.Thread(target=put); thread.start(); thread.join()
print(json.dumps(stacks))
"""


@pytest.mark.parametrize("python", [sys.executable, *other_pythons()], ids=str)
def test_pythons_frames_are_those_that_it_tells(python):
    script = Path("grüße 文.py").resolve()
    script.write_text(PYTHON)
    told = eval(record(python, "-B", script, options=ALL, env=IGNORING_LEAKS).stdout)
    seen = [
        re.findall(r"\(([^();]*\.py:\d+)\)", stack) for stack in folded() if "POSIX write" in stack
    ]
    assert {tuple(stack) for stack in told} <= {tuple(stack) for stack in seen}
    assert written()[f"{script}:9"] == (44, sum(range(45)))
    [woven] = [stack for stack in folded() if "raw_decode" in stack and "write" in stack]
    assert "loads" in woven.split("raw_decode")[0]


DAEMONS = """
import os, threading, time
def work():
    fd = os.open("out", os.O_WRONLY | os.O_CREAT)
    while True:
        os.pwrite(fd, b"x", 0)
for _ in range(4):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.02)
"""


@pytest.mark.parametrize("python", [sys.executable, *other_pythons()], ids=str)
def test_python_may_end_while_its_threads_write(python):
    for _ in range(3):
        record(python, "-B", "-c", DAEMONS, options=ALL, env=IGNORING_LEAKS)
        assert "<string>:6" in sites()


def test_the_site_is_in_the_users_code_and_not_in_a_package():
    Path("site-packages").mkdir()
    shutil.copy(shutil.__file__, "site-packages/copier.py")
    Path("in").write_bytes(bytes(100))
    Path("main.py").write_text("import copier\ncopier.copyfile('in', 'out')\n")
    env = IGNORING_LEAKS | {"PYTHONPATH": "site-packages"}
    record(sys.executable, "-B", "main.py", options=ALL, env=env)
    assert list(sites()) == [f"{Path.cwd()}/main.py:2"]


def test_a_files_rows_add_up_whatever_was_sampled():
    script = "for n in range(3000):\n    open(f'f{n}', 'w').write('x' * n); open(f'f{n}').read()"
    record(sys.executable, "-B", "-c", script, env=IGNORING_LEAKS)
    sums = Counter()
    for row in table("sites"):
        if re.fullmatch(r"f\d+", row["file"] or ""):
            sums[row["file"], "read"] += row["bytes_read"]
            sums[row["file"], "written"] += row["bytes_written"]
    assert sums and all(size == int(name[1:]) for (name, _), size in sums.items())


def test_a_burst_is_not_put_down_to_the_line_before():
    script = (
        "f = open('out', 'wb', 0)\nf.write(b'header')\nfor _ in range(100): f.write(bytes(4096))"
    )
    for _ in range(8):
        record(sys.executable, "-c", script, env=IGNORING_LEAKS)
        assert written().get("<string>:2", (1, 6)) == (1, 6)
        assert sum(row["bytes_written"] for row in table("sites")) == 409606
