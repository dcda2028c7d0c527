"""An output appears whole or not at all."""

import resource
import signal
from pathlib import Path

import pytest
from storage_support import IO_LOAD, record
from support import IGNORING_LEAKS, WEFT, run, weft

COMMANDS = [["report"], *(["convert", "--to", name] for name in ["weft", "darshan", "perfetto"])]


@pytest.fixture(params=COMMANDS, ids=lambda command: command[-1])
def command(request):
    record(IO_LOAD, "random", 20000, 1)
    Path("out").mkdir()
    Path("out/result").write_text("earlier")
    yield [*request.param, "r.weft", "-o", "out/result", "--force"]
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [
        ("result", "earlier")
    ]


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_signal_at_the_second_write_leaves_the_earlier_output(command, name):
    tracer = [
        "strace",
        "-o",
        "trace",
        "-e",
        "trace=write",
        "-e",
        f"inject=write:signal={name}:when=2",
    ]
    run(*tracer, WEFT, *command, env=IGNORING_LEAKS, status=-getattr(signal, name))


def test_a_write_that_fails_leaves_the_earlier_output(command):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    assert "File too large" in weft(*command, preexec_fn=limit, status=2).stderr
