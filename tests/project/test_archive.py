"""What `make archive` gives, in a root file system that has nothing but glibc 2.28 and a shell."""

import json
import shutil
from pathlib import Path

import pytest
from interface import KEPT
from support import BUILD, PROJECT, XRT, run

pytestmark = [
    pytest.mark.abi,
    pytest.mark.skipif(BUILD.name != "archive", reason="`make test-archive` runs these"),
]


@pytest.fixture
def unpacked():
    [archive] = (PROJECT / "build").glob("weft-*-linux-*.tar.gz")
    Path("root/opt").mkdir(parents=True)
    run("tar", "-C", "root/opt", "--strip-components=1", "-xf", archive)
    return Path("root/opt").resolve()


def test_it_needs_only_glibc(unpacked):
    [sysroot] = BUILD.glob("conda/*-conda-linux-gnu/sysroot")
    Path("root/lib64").mkdir()
    for name in [
        "ld-linux*",
        *(f"lib{part}.so.*" for part in ["c", "m", "dl", "pthread", "rt", "util"]),
    ]:
        for library in sysroot.glob(f"lib64/{name}"):
            shutil.copy(library, "root/lib64")
    for program in [shutil.which("busybox"), BUILD / "tests/io_cases"]:
        shutil.copy(program, "root")
    run(BUILD / "conda/bin/patchelf", "--remove-rpath", "root/io_cases")
    loader = next(Path("root/lib64").glob("ld-linux*")).name
    run(BUILD / "conda/bin/patchelf", "--set-interpreter", f"/lib64/{loader}", "root/io_cases")
    for folder in ["proc", "dev", "tmp", "elsewhere"]:
        Path("root", folder).mkdir()
    Path("root/in").write_bytes(bytes(1000))

    script = """export PATH=/opt/bin; unset WEFT_SPOOL
        weft record -o r.weft -- /io_cases follows_a_pattern
        weft replay r.weft --storage elsewhere >&2
        weft sim /opt/share/doc/weft/examples/kernels/fir.dot --random-inputs >&2
        weft report r.weft fir.weft -o r.html
        weft dump files r.weft --format json"""
    enter = 'for f in proc dev; do mount --rbind /$f root/$f; done; exec chroot root "$@"'
    result = run("unshare", "-rm", "sh", "-ec", enter, "sh", "/busybox", "sh", "-ec", script)
    [row] = [row for row in json.loads(result.stdout) if row["file"] == "/in"]
    assert (row["bytes_read"], row["bytes_written"]) == (3 * 10 + 3 * 50 + 101, 2000)


def test_it_replays_with_an_xrt_that_is_at_hand(unpacked):
    replay = [unpacked / "bin/weft", "replay", KEPT, "--format", "json"]
    assert json.loads(run(*replay, env={"WEFT_XRT": XRT}).stdout)["verified_frames"] == 3


def test_it_looks_for_no_library_where_it_was_built(unpacked):
    programs = [
        path for path in unpacked.rglob("*") if path.is_file() and b"ELF" in path.read_bytes()[:4]
    ]
    assert len(programs) > 10 and "[/" not in run("readelf", "-d", *programs).stdout
