"""Random programs, whose processes and threads take turns. The kernel says how they end."""

import sys
from pathlib import Path

import pytest
from replay_support import calls_of, kept, replay, tree
from storage_support import record
from support import IGNORING_LEAKS, TESTS, scaled


@pytest.mark.parametrize("seed", range(scaled(12)))
def test_a_random_program_leaves_the_same_tree(seed):
    Path("work").mkdir()
    record(sys.executable, "-S", TESTS / "replay/storage/take_turns.py", seed, env=IGNORING_LEAKS)
    result = replay("--keep", "--iterations", 3, "--include", f"{Path.cwd()}/work/*")
    assert (result["result"], result["assumed"]) == ("match", [])
    assert (result["processes"], result["threads"] > 3) == (3, True)
    assert calls_of(result) == calls_of(result, "recorded")
    assert tree(kept(result, "work")) == tree("work")
    changed = replay(
        "--keep", "--what-if", "buffer=1M,keep-open", "--include", f"{Path.cwd()}/work/*"
    )
    assert changed["replayed"]["bytes"] == changed["recorded"]["bytes"]
