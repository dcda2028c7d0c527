"""What all tests share: where things are, and how to run them."""

import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
PROJECT = TESTS.parent
SHARED = PROJECT.parent / "shared"
BUILD = Path(os.environ.get("WEFT_BUILD", PROJECT / "build"))
WEFT = BUILD / "bin/weft"
PROGRAMS = BUILD / "tests"
XRT = BUILD / "xrt"
CC, CXX = os.environ.get("CC", "gcc"), os.environ.get("CXX", "g++")
EMULATED = "TEST_EMULATED" in os.environ
FROM_CONDA = "CONDA_FOR_WEFT" in os.environ
ONLY_IN_DEBIAN = [
    "/bin/busybox",
    "aiebu-dump",
    "chromium",
    "firefox-esr",
    "mpiexec.openmpi",
    "musl-gcc",
    "xclbinutil",
]
PARTS_OF_GLIBC = {"libc", "libdl", "libpthread"}
OPTIONS = (BUILD / "CMakeCache.txt").read_text()
SANITIZED = "WEFT_SANITIZE:BOOL=ON" in OPTIONS
PORTABLE = "WEFT_PORTABLE:BOOL=ON" in OPTIONS

# For other people's programs, which leak with or without weft.
IGNORING_LEAKS = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}

needs_debian = pytest.mark.skipif(
    FROM_CONDA, reason="it counts on the ways of Debian's shell, Python or HDF5"
)
needs_xrt = pytest.mark.skipif(
    FROM_CONDA and not (PROGRAMS / "device_cases").exists(), reason="conda-forge has no XRT"
)
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


# The builds that repeat the tests take a third of the cases, and of the long ones' work.
THINNING = int(os.environ.get("TEST_THINNING", 3 if SANITIZED or PORTABLE or EMULATED else 1))


def other_pythons():
    """Those that `make test-versions` has installed."""
    return sorted(BUILD.glob("python3.*/bin/python"))


def sampled(files):
    return files[::THINNING]


def scaled(count):
    """Also for seeds, where a stride would fall in step with the choices made from them."""
    return math.ceil(count / THINNING)


def skip_if_out_of_reach(command):
    """With Debian's packages nothing is skipped here: there, whatever is missing is a failure."""
    if EMULATED and sys.executable in command:
        pytest.skip("Python is not built for the emulated processor")
    for word in re.split(r"[\s;&'\"]+", " ".join(map(str, command))) if FROM_CONDA else []:
        if word in ONLY_IN_DEBIAN and not shutil.which(word):
            pytest.skip(f"conda-forge has no {word}")
        if word.startswith(f"{BUILD}/") and not Path(word).exists():
            pytest.skip(f"{Path(word).name} was not built, for want of Debian's packages")


def run(*command, status=0, env=None, timeout=120, **options):
    """Runs a command and checks its exit status (None for any); `env` adds to the environment."""
    skip_if_out_of_reach(command)
    result = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=timeout,
        **options,
    )
    if FROM_CONDA and not XRT.exists() and "no XRT: " in result.stderr + result.stdout:
        pytest.skip("conda-forge has no XRT")
    assert "Sanitizer" not in result.stderr, result.stderr
    assert "runtime error:" not in result.stderr, result.stderr
    assert status is None or result.returncode == status, result.stdout + result.stderr
    return result


def weft(*arguments, **options):
    return run(WEFT, *arguments, **options)
