"""What the dynamic loader tells a program is the same with the probe and without."""

import sys
from pathlib import Path

import pytest
from capture_support import info
from job_support import JOBS, PROBE, RECORDER, Mpi, written
from support import CC, FROM_CONDA, IGNORING_LEAKS, PROGRAMS, SANITIZED, TESTS, run

FOREIGN = TESTS / "programs/foreign"
LIBRARIES = {
    "mpich": ("MPI_Init", "libmpich.so.12"),
    "openmpi": ("PMPI_File_open", "libmpi.so.40"),
    "daos": ("dfs_mount", PROGRAMS / "probe/daos/libdfs.so"),
    "xrt": ("xrtDeviceOpen", "libxrt_coreutil.so.2"),
}
plain_probe = pytest.mark.skipif(SANITIZED, reason="this probe brings a sanitizer and glibc along")


def assert_unchanged(*command, **options):
    plain = run(*command, **options)
    recorded = run(*RECORDER, "--", *command, env=IGNORING_LEAKS, **options)
    assert (recorded.stdout, recorded.stderr) == (plain.stdout, plain.stderr)
    return plain.stdout


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_that_is_loaded_later(name):
    if FROM_CONDA and name in ("openmpi", "xrt"):
        pytest.skip("that library comes from Debian")
    run(CC, "-D_GNU_SOURCE", FOREIGN / "asks.c", "-o", "asks", "-ldl")
    answers = assert_unchanged("./asks", *LIBRARIES[name])
    assert "default: absent, an error" in answers and "in its handle: in /" in answers
    assert not any("twice" in gap for gap in info()["gaps"])


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now"], ["-no-pie"]], ids=str)
def test_a_library_that_is_linked(flags):
    source = ["-D_GNU_SOURCE", FOREIGN / "asks.c", "-Wl,--no-as-needed", "-l:libmpich.so.12"]
    run(CC, *flags, *source, "-o", "asks", "-ldl")
    assert "weak MPI: in /" in assert_unchanged("./asks", "MPI_File_open")


def test_a_function_that_is_taken_from_a_handle_is_recorded():
    script = """from ctypes import *
mpi, file = CDLL("libmpich.so.12"), c_void_p()
mpi.MPI_Init(None, None)
mpi.MPI_File_open(0x44000001, b"out", 9, 0x1C000000, byref(file))
mpi.MPI_File_write(file, b"12345", 5, 0x4C00010D, c_void_p(1))
mpi.MPI_File_close(byref(file))
mpi.MPI_Finalize()"""
    Mpi("mpich").start(1, *RECORDER, "--", sys.executable, "-c", script)
    assert written("MPI-IO") == {"out": 5}


@plain_probe
def test_a_library_that_came_unnoticed_is_a_gap():
    Path("p.c").write_text("#include <dlfcn.h>\nint main(int c, char **v) { dlopen(v[1], 1); }")
    run(CC, "-pg", "-rdynamic", "p.c", "-ldl")
    run(*RECORDER, "--", "./a.out", JOBS / "libcases-plugin-mpich.so")
    assert any("loaded unnoticed" in gap for gap in info()["gaps"])


@plain_probe
@pytest.mark.parametrize("options", ["", 'const char *__asan_default_options(void) { return ""; }'])
def test_address_sanitizer_starts_and_still_finds_faults(options, monkeypatch):
    monkeypatch.delenv("ASAN_OPTIONS")
    Path("p.c").write_text(f"""#include <stdio.h>
#include <stdlib.h>
{options}
int main(int count, char **words) {{
    char *text = calloc(1, 10);
    FILE *file = fopen("out", "w");
    fwrite(text, 1, atoi(words[1]), file);
    fclose(file);
    free(text);
}}""")
    run(CC, "-fsanitize=address", "p.c")
    assert run(*RECORDER, "--", "./a.out", 10).stderr == ""
    assert written("STDIO") == {"out": 10}
    run(*RECORDER, "--", "sh", "-c", "./a.out 11 2>report", status=1)
    assert "heap-buffer-overflow" in Path("report").read_text()


@plain_probe
def test_a_program_of_musl_runs_and_its_children_are_recorded():
    Path("p.c").write_text("""#include <stdio.h>
#include <stdlib.h>
int main(void) {
    FILE *file = fopen("out", "w");
    fprintf(file, "%d %.1f\\n", 7, 2.5);
    return fclose(file) || system("cp out copy; cat copy");
}""")
    run("musl-gcc", "p.c")
    assert assert_unchanged("./a.out") == "7 2.5\n"
    assert written() == {"copy": 6}
    [gap] = info()["gaps"]
    assert "a.out is linked with musl" in gap

    result = run("./a.out", env={"LD_PRELOAD": PROBE})
    assert result.stdout == "7 2.5\n" and "not linked with glibc" in result.stderr
