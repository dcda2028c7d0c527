"""The installation, the package and the manual, away from the checkout."""

import re
import shutil
from pathlib import Path

import pytest
from interface import COMMANDS, KEPT
from support import BUILD, PROJECT, SANITIZED, needs_debian, run, weft

pytestmark = pytest.mark.skipif(SANITIZED, reason="only the plain build is installed")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return shutil.move(folder / "first", folder / "moved")


def use(prefix):
    program, examples = prefix / "bin/weft", prefix / "share/doc/weft/examples"
    run(program, "record", "-o", "r.weft", "--", "sh", "-c", "seq 9 >x.txt")
    run(program, "sim", examples / "kernels/fir.dot", "--input=x=x.txt", "--output=y=y.txt")
    assert Path("y.txt").read_text().split()[:2] == ["3", "1"]
    run(program, "report", "r.weft", "fir.weft", "-o", "r.html")
    assert "x.txt" in run(prefix / "lib/weft/drop-in/darshan-parser", "r.weft").stdout


def test_an_installation_can_be_moved(prefix):
    use(prefix)
    for path in [*prefix.glob("lib/pkgconfig/*"), *prefix.glob("lib/cmake/weft/*")]:
        assert str(PROJECT) not in path.read_text() and "/first" not in path.read_text()


def test_a_program_finds_the_library_through_pkg_config_and_cmake(prefix):
    source = prefix / "share/doc/weft/examples/table.c"
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "weft",
        env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"},
    )
    run(
        "cc",
        "-std=c99",
        "-Wall",
        "-Wpedantic",
        "-Werror",
        source,
        *flags.stdout.split(),
        "-o",
        "table",
    )
    Path("CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.18)
        project(user C)
        find_package(weft 0.1 REQUIRED)
        add_executable(table {source})
        target_link_libraries(table weft::weft weft::trace weft::fabric)"""
    )
    run("cmake", "-S.", "-Bb", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "b")
    for program in ["./table", "b/table"]:
        assert run(program, "frames", KEPT).stdout.count("vadd") == 3


@needs_debian
def test_the_debian_package_has_all_that_is_needed():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    [package] = Path().glob("weft_*.deb")
    assert "libcgraph" in run("dpkg-deb", "-f", package, "Depends").stdout
    run("dpkg-deb", "-x", package, "root")
    use(Path("root/usr").resolve())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_manual_page_has_the_words_of_the_help(prefix, command):
    page = run(
        "groff",
        "-man",
        "-Tascii",
        "-P-cbou",
        "-rHY=0",
        "-ww",
        prefix / f"share/man/man1/weft-{command}.1",
    )
    assert page.stderr == ""
    helped = set(re.findall(r"[\w|%]+", weft(command, "--help").stdout)) - {"usage", "example"}
    assert helped - set(re.findall(r"[\w|%]+", page.stdout)) == set()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("weft rep", "report replay"),
        ("weft dump fil", "files"),
        ("weft replay r.weft --it", "--iterations"),
        ("weft record --buffers s", "synced scan"),
        ("weft convert a --to x", "xrt"),
        ("weft record -- sha256", "sha256sum"),
        ("weft info r", ""),
    ],
)
def test_bash_completes(prefix, line, offered):
    script = f""". {prefix}/share/bash-completion/completions/weft
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}; _weft; echo "${{COMPREPLY[@]}}" """
    words = set(run("bash", "-ec", script, env={"PATH": "/usr/bin"}).stdout.split())
    assert words >= set(offered.split()) and (words == set(offered.split()) or "--" in line.split())
