"""Finds a site's files, and reads many of them as one table in which each stands alone."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from . import _library
from ._table import Table

ENDINGS = (".darshan", ".weft")
TRACE_ENDINGS = (".pfw", ".pfw.gz")

# Batches start small, so that few files still occupy many workers.
FIRST_BATCH, LARGEST_BATCH, BATCH_BYTES = 4, 512, 256 << 20
BATCHES_OF_EACH_SIZE = 2


class Source(NamedTuple):
    path: str
    size: int
    changed: int


def source_at(path: str, parts: Iterable[str] = ()) -> Source:
    """One that is gone is still read, so that weft says what is wrong with it."""
    try:
        statuses = [os.stat(part) for part in parts or [path]]
    except OSError:
        return Source(path, 0, 0)
    return Source(path, sum(s.st_size for s in statuses), max(s.st_mtime_ns for s in statuses))


def sources_below(folder: str, on_error: Callable[[OSError], None]) -> Iterator[Source]:
    """DFTracer writes a file for each process, so a folder of those is one source."""
    for place, folders, names in os.walk(folder, onerror=on_error):
        folders.sort()
        shown = sorted(name for name in names if not name.startswith("."))
        logs = [name for name in shown if name.lower().endswith(ENDINGS)]
        traces = [os.path.join(place, n) for n in shown if n.lower().endswith(TRACE_ENDINGS)]
        yield from (source_at(os.path.join(place, name)) for name in logs)
        if traces and not logs and not folders:
            yield source_at(place, traces)
        else:
            yield from map(source_at, traces)


def in_batches(sources: Iterable[Source]) -> Iterator[list[Source]]:
    batch: list[Source] = []
    given = size = 0
    for source in sources:
        batch.append(source)
        size += source.size
        doublings = min(given // BATCHES_OF_EACH_SIZE, LARGEST_BATCH.bit_length())
        if len(batch) >= min(FIRST_BATCH << doublings, LARGEST_BATCH) or size >= BATCH_BYTES:
            yield batch
            batch, size, given = [], 0, given + 1
    if batch:
        yield batch


def tables_of(paths: Sequence[str]) -> Callable[[str, Sequence[str]], Table]:
    """It takes a table's name and its options."""
    opened = _library.Input(paths, ["apart=yes"])
    return functools.partial(Table, lambda: opened)
