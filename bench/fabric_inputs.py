"""Data and a large kernel for `weft sim`."""

import random
from pathlib import Path

LENGTH = 1_000_000


def write_data() -> None:
    choose = random.Random(1)
    for name, count, limit in ("long.txt", LENGTH, 1_000_000), ("short.txt", 50_000, 1000):
        Path(name).write_text("".join(f"{choose.randrange(limit)}\n" for _ in range(count)))


def write_random_kernel(operations: int) -> None:
    choose, names = random.Random(1), ["x"]
    lines = ["digraph { x [type=input]; y [type=output]"]
    for number in range(operations):
        lines.append(f"n{number} [opcode={choose.choice(['add', 'mul', 'xor', 'sub'])}]")
        lines += [f"{source} -> n{number}" for source in choose.choices(names[-20:], k=2)]
        names.append(f"n{number}")
    Path("random.dot").write_text("\n".join([*lines, f"{names[-1]} -> y }}"]))
