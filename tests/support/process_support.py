"""Runs programs beside the test, and watches them."""

import os
import subprocess
import time
from pathlib import Path

from support import skip_if_out_of_reach


class Process(subprocess.Popen):
    def __exit__(self, failure, *rest):
        if failure:  # it may be waiting for the rest of the test
            self.kill()
        super().__exit__(failure, *rest)


def start(*command, **options):
    skip_if_out_of_reach(command)
    return Process([str(word) for word in command], stdout=subprocess.PIPE, text=True, **options)


def spools():
    return list(Path(os.environ["WEFT_SPOOL"]).iterdir())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def children_of(process):
    """By name."""
    pids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return {Path(f"/proc/{pid}/comm").read_text().strip(): int(pid) for pid in pids}
