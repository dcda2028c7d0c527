"""To a shell and to the other end of a pipe, `weft record` behaves as the program would."""

import fcntl
import os
import pty
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from job_support import RECORDER
from process_support import start, wait_until

RECORDED = [*RECORDER, "--"]


class Shell:
    """An interactive bash on a terminal."""

    def __init__(self):
        self.terminal, side = pty.openpty()
        words = ["setsid", "--ctty", "bash", "--norc", "-i"]
        environment = os.environ | {"PS1": "ready> ", "HISTFILE": "", "TERM": "dumb"}
        self.process = subprocess.Popen(
            words, stdin=side, stdout=side, stderr=side, env=environment
        )
        os.close(side)
        self.unread = ""

    def type(self, keys, then):
        os.write(self.terminal, keys.encode())
        while then not in self.unread:
            assert select.select([self.terminal], [], [], 30)[0], self.unread
            self.unread += os.read(self.terminal, 4096).decode()
        self.unread = self.unread.split(then, 1)[1]

    def has_stopped_sed(self):
        """A shell waits only for its child. A grandchild that has yet to stop takes typed keys."""
        words = ["ps", "-o", "state=,comm=", "--sid", str(self.process.pid)]
        return "T sed" in subprocess.check_output(words, text=True).splitlines()


@pytest.fixture
def shell():
    shell = Shell()
    shell.type("", then="ready> ")
    yield shell
    os.close(shell.terminal)
    shell.process.wait()


@pytest.mark.parametrize("wrapper", ["", "timeout 100"], ids=["in weft's group", "in its own"])
def test_a_program_reads_the_terminal_stops_goes_on_and_is_interrupted(shell, wrapper):
    shell.type(f"{' '.join(map(str, RECORDED))} {wrapper} sed -u s/a/b/\n", then="s/a/b/")
    shell.type("a1\n", then="b1")
    shell.type("\x1a", then="Stopped")
    shell.type("", then="ready> ")
    wait_until(shell.has_stopped_sed, 30)
    shell.type("fg\n", then="s/a/b/")
    shell.type("a2\n", then="b2")
    shell.type("\x03", then="ready> ")
    shell.type("echo status $?\n", then="status 130")


def test_each_stop_of_the_group_is_one_stop():
    """With the lowest priority, weft finds its child stopped before it has taken its own signal."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*RECORDED, "cat"], process_group=0, **pipes) as job:
        for _ in range(20):
            job.stdin.write(b"a")
            assert job.stdout.read(1) == b"a"
            os.setpriority(os.PRIO_PROCESS, job.pid, 19)
            os.killpg(job.pid, signal.SIGTSTP)
            wait_until(lambda: os.WIFSTOPPED(os.waitpid(job.pid, os.WUNTRACED | os.WNOHANG)[1]), 60)
            os.killpg(job.pid, signal.SIGCONT)
            time.sleep(0.02)
            assert os.waitpid(job.pid, os.WUNTRACED | os.WNOHANG) == (0, 0)


def test_a_shell_that_suspends_itself_comes_back(shell):
    shell.type(f"PS1=inner$((1+1)) {' '.join(map(str, RECORDED))} bash --norc\n", then="inner2")
    shell.type("suspend\n", then="Stopped")
    shell.type("fg\n", then="inner2")
    shell.type("exit 3\n", then="ready> ")
    shell.type("echo status $?\n", then="status 3")


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]


@pytest.mark.parametrize("continued", ["weft", "the program"])
@pytest.mark.parametrize("stopped", ["weft", "the program"])
def test_both_stop_and_go_on_together(stopped, continued):
    command = [*RECORDED, "sh", "-c", "echo $$; read line"]
    with start(*command, stdin=subprocess.PIPE, process_group=0) as process:
        pids = {"weft": process.pid, "the program": int(process.stdout.readline())}
        os.kill(pids[stopped], signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert state_of(pids["the program"]) == "T"
        os.kill(pids[continued], signal.SIGCONT)
        process.communicate("line\n", timeout=30)
    assert process.returncode == 0


def test_a_pipe_and_a_lock_end_when_the_program_closes_them():
    with Path("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        script = f"exec >&- {lock.fileno()}>&-; read line"
        process = start(
            *RECORDED, "bash", "-c", script, stdin=subprocess.PIPE, pass_fds=[lock.fileno()]
        )
    with process:
        assert select.select([process.stdout], [], [], 30)[0] and process.stdout.read() == ""
        wait_until(lambda: subprocess.call(["flock", "-n", "lock", "true"]) == 0, 30)
