"""usage: multiply_ranks.py IN RANKS OUT

Makes the recording of a job of any size. IN is of one rank of tests/launch/cases.c, and each rank
of OUT gets that stream, with ids, a node and a file of its own."""

import random
import sys
from dataclasses import replace
from pathlib import Path

from format_support import NOTES, read_chunks, read_table, write_table

NAMES = 32
RANKS_ON_A_NODE = 100


def rewritten(rows, kind, rank, ranks):
    if kind == NAMES:
        return [(fields, name.replace(b"/own0", b"/own%d" % rank)) for fields, name in rows]
    own = {"rank": rank, "ranks": ranks, "job": rank + 1, "pid": rank + 2}
    own["host"] = f"node{rank // RANKS_ON_A_NODE}"
    notes = [tail.decode().split("\0")[:2] for _, tail in rows]
    kept = [(key, text) for key, text in notes if rank == 0 or key != "mount"]
    return [([], f"{key}\0{own.get(key, text)}\0".encode()) for key, text in kept]


def multiply(source, ranks, path):
    chunks = list(read_chunks(Path(source).read_bytes()))
    tables = [list(read_table(c.content)) if c.kind in (NOTES, NAMES) else None for c in chunks]
    with open(path, "wb") as output:
        for rank in range(ranks):
            stream = random.Random(rank).getrandbits(64)
            for chunk, rows in zip(chunks, tables, strict=True):
                content = write_table(rewritten(rows, chunk.kind, rank, ranks)) if rows else None
                own = replace(chunk, stream=stream, content=content or chunk.content)
                output.write(own.encode(compresses=True))


if __name__ == "__main__":
    multiply(sys.argv[1], int(sys.argv[2]), sys.argv[3])
