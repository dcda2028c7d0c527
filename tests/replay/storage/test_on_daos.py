"""Where DFS is unlike a file system. Each test runs on the stand-in, and on real DAOS too if
DAOS_PREFIX names its installation. That needs a running agent and a pool labelled `pool`."""

import os
import sys
import uuid
from pathlib import Path

import pytest
from storage_support import record
from support import IGNORING_LEAKS, PROGRAMS, run, weft

PREFIX = os.environ.get("DAOS_PREFIX")


class StandIn:
    label = "ready"
    libraries = PROGRAMS / "probe/daos"

    def replay(self, label=None, **more):
        env = IGNORING_LEAKS | {"LD_LIBRARY_PATH": self.libraries, "STAND_IN_TELLS_SPACE": "1"}
        options = ["--storage", f"daos://pool/{label or self.label}", "--format", "json"]
        return weft("replay", "r.weft", "--include", f"{Path.cwd()}/*", *options, env=env, **more)

    def replay_without_remains(self):
        assert "the container holds 0 bytes" in self.replay().stderr


class Real(StandIn):
    def __init__(self):
        self.label, self.libraries = uuid.uuid4().hex[:12], f"{PREFIX}/lib64"

    def tool(self, group, action, *options):
        return run(f"{PREFIX}/bin/daos", group, action, "pool", self.label, *options).stdout

    def replay_without_remains(self):
        self.replay()
        said = self.tool("fs", "check", "--flags=print")
        assert "marked 2 files/directories" in said  # as in a new container
        assert "leaked OIDs in namespace = 0" in said


@pytest.fixture(params=["stand-in", "real"] if PREFIX else ["stand-in"])
def daos(request):
    if request.param == "stand-in":
        yield StandIn()
        return
    real = Real()
    real.tool("container", "create", "--type=POSIX")
    yield real
    real.tool("container", "destroy", "--force")


def record_python(text):
    record(sys.executable, "-Sc", f"import os\n{text}", env=IGNORING_LEAKS)


def test_the_space_is_given_back(daos):
    record_python("""
os.makedirs("a/b")
for i in range(150):
    with open(f"a/b/{i}", "wb") as file:
        file.write(bytes(100))
""")
    daos.replay_without_remains()


def test_its_log_stays_out_of_the_results(daos, monkeypatch):
    monkeypatch.delenv("D_LOG_FILE", raising=False)
    record_python("os.mkdir('a')")
    refusal = daos.replay("absent", status=2)
    assert refusal.stdout == ""
    assert "Failed to open container" in refusal.stderr


def test_a_link_moves_to_another_folder(daos):
    record_python("""
os.mkdir("a")
for _ in range(2):
    os.symlink("text", "link")
    os.rename("link", "a/moved")
os.unlink("a/moved")
""")
    daos.replay_without_remains()


@pytest.mark.parametrize(
    "loss",
    ["os.unlink('a')", "os.rename('a', 'b')", "open('b', 'w').close(); os.rename('b', 'a')"],
)
def test_an_open_file_outlives_its_name(daos, loss):
    record_python(f"""
one = os.open("a", os.O_RDWR | os.O_CREAT)
other = os.open("a", os.O_RDONLY)
os.write(one, bytes(5000))
{loss}
os.fstat(one)
os.pread(one, 5000, 0)
os.write(one, bytes(3000))
os.pread(other, 9000, 0)
os.close(one)
os.pread(other, 9000, 0)
""")
    daos.replay_without_remains()


def test_a_removal_waits_for_those_who_read(daos):
    record_python("""
import threading
file = os.open("a", os.O_RDWR | os.O_CREAT)
os.write(file, bytes(5000))
done = threading.Event()
def read():
    for _ in range(1000):
        os.pread(file, 5000, 0)
    done.set()
threading.Thread(target=read).start()
done.wait()
os.unlink("a")
""")
    daos.replay_without_remains()
