"""Runs the fuzzers' seeds, and the inputs with which they once found a fault."""

from pathlib import Path

import pytest
from fuzz.seeds import FUZZER, steps, write_seeds
from support import TESTS, run


@pytest.mark.parametrize(("target", "step_count"), steps().items())
def test_the_corpus_gets_answers(target, step_count):
    write_seeds(target, Path("seeds"), step_count)
    inputs = [*Path("seeds").iterdir(), *(TESTS / "fuzz/found").glob(f"{target}-*")]
    result = run(FUZZER, *inputs, env={"FUZZ_TARGET": target}, timeout=60)
    assert result.stderr.count("running ") >= len(inputs) >= step_count
