"""The folder that a survey writes: Parquet in TABLE/month=YYYY-MM/PART.parquet, and a ledger.

A worker writes a part under `_staging`. The survey moves it into place, and then enters its sources
in the ledger. A part that the ledger lacks is removed, so a survey may be killed at any time.
"""

from __future__ import annotations

import itertools
import os
import shutil
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from ._errors import Error, Flaw
from ._sources import Source, tables_of

TABLES = ("jobs", "files", "findings", "gaps")
LEDGER = "_ledger.sqlite"
STAGING = "_staging"
UNKNOWN_MONTH = "unknown"
MONTH_LENGTH = len("YYYY-MM")


class Part(NamedTuple):
    name: str
    sources: list[Source]
    damage: list[str]
    damaged_count: int


def _as_text(path: str) -> str:
    """As libweft's rows have it."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _write_batches(
    path: Path, schema: pyarrow.Schema, batches: Iterable[pyarrow.RecordBatch]
) -> None:
    """With no word of Arrow's own types, so that `source` is read back as plain text."""
    with pyarrow.parquet.ParquetWriter(path, schema, store_schema=False) as writer:
        for rows in batches:
            writer.write_batch(rows)


def _copy_rows(path: Path, target: Path, wanted: pyarrow.compute.Expression) -> None:
    with pyarrow.parquet.ParquetFile(path) as file:
        _write_batches(
            target, file.schema_arrow, (rows.filter(wanted) for rows in file.iter_batches())
        )


def _divide_by_month(staged: Path, paths: list[str]) -> None:
    """Turns each file TABLE into files TABLE.MONTH. A site's folders mostly have only one."""
    months: dict[str, str] = {}
    with pyarrow.parquet.ParquetFile(staged / "jobs") as jobs:
        for job in jobs.read(["source", "start"], use_threads=False).to_pylist():
            months.setdefault(job["source"], (job["start"] or UNKNOWN_MONTH)[:MONTH_LENGTH])
    sources = defaultdict(list)
    for source in map(_as_text, paths):
        sources[months.get(source, UNKNOWN_MONTH)].append(source)
    for whole in list(staged.iterdir()):
        for month, its_sources in sources.items():
            part = whole.with_suffix(f".{month}")
            if len(sources) == 1:
                whole.rename(part)
            else:
                _copy_rows(whole, part, pyarrow.compute.field("source").isin(its_sources))
        whole.unlink(missing_ok=True)


def _gaps_of(paths: list[str], flaws: list[Flaw]) -> list[dict[str, str]]:
    """libweft gives each kind of flaw in the order of the paths, with which it starts them."""
    sources = itertools.cycle(map(_as_text, paths))
    source, rows = next(sources), []
    for kind, text in flaws:
        candidates = itertools.chain([source], itertools.islice(sources, len(paths)))
        source = next((one for one in candidates if text.startswith(f"{one}: ")), source)
        rows.append({"kind": kind, "text": text.removeprefix(f"{source}: "), "source": source})
    return rows


def write_part(sources: list[Source], folder: Path) -> Part:
    """Runs on a worker. Each try has a name of its own, since a lost worker may still write."""
    name, paths = uuid.uuid4().hex, [source.path for source in sources]
    staged = folder / STAGING / name
    staged.mkdir()
    table_called = tables_of(paths)
    flaws: list[Flaw] = []
    for table, options in ("files", ["keep=yes"]), ("jobs", []), ("findings", []):
        with table_called(table, options)._reader(flaws) as reader:
            _write_batches(staged / table, reader.schema, reader)
    gaps = _gaps_of(paths, flaws)
    schema = pyarrow.schema(dict.fromkeys(["kind", "text", "source"], pyarrow.string()))
    _write_batches(
        staged / "gaps", schema, [pyarrow.RecordBatch.from_pylist(gaps, schema)] if gaps else []
    )
    _divide_by_month(staged, paths)
    damaged = {gap["source"] for gap in gaps if gap["kind"] == "damage"}
    return Part(name, sources, [text for kind, text in flaws if kind == "damage"], len(damaged))


class Store:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not (folder / LEDGER).exists() and any(folder.iterdir()):
            raise Error(f"{folder}: this folder has other files, and no survey")
        folder.mkdir(0o700, parents=True, exist_ok=True)  # the logs are private too
        self.folder = folder
        self._ledger = sqlite3.connect(folder / LEDGER, timeout=0)
        try:
            self._ledger.executescript(
                """PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS sources (path PRIMARY KEY, size, changed, part);
                CREATE INDEX IF NOT EXISTS parts ON sources (part); COMMIT"""
            )
        except sqlite3.DatabaseError as error:
            is_locked = "locked" in str(error)
            cause = "another survey is writing there" if is_locked else f"{LEDGER}: {error}"
            raise Error(f"{folder}: {cause}") from None
        self._sweep()
        for name in (STAGING, *TABLES):
            (folder / name).mkdir(exist_ok=True)

    def _files_of(self, part: str) -> list[Path]:
        return [
            path for t in TABLES for path in self.folder.glob(f"{t}/month=*/weft-{part}.parquet")
        ]

    def _sweep(self) -> None:
        shutil.rmtree(self.folder / STAGING, ignore_errors=True)
        for path in self._files_of("*"):
            part = path.stem.removeprefix("weft-")
            if not self._ledger.execute("SELECT 1 FROM sources WHERE part = ?", [part]).fetchone():
                path.unlink()

    def _forget(self, path: str, part: str) -> None:
        scratch = self.folder / STAGING / "rewritten"
        for file in self._files_of(part):
            _copy_rows(file, scratch, pyarrow.compute.field("source") != _as_text(path))
            scratch.replace(file)
        with self._ledger:
            self._ledger.execute("DELETE FROM sources WHERE path = ?", [os.fsencode(path)])

    def wants(self, source: Source) -> bool:
        """Whether it is new. If it has changed, its old rows go."""
        known = self._ledger.execute(
            "SELECT size, changed, part FROM sources WHERE path = ?", [os.fsencode(source.path)]
        ).fetchone()
        if known and (known[:2] == source[1:] or not os.access(source.path, os.R_OK)):
            return False
        if known:
            self._forget(source.path, known[2])
        return True

    def commit(self, part: Part) -> None:
        staged = self.folder / STAGING / part.name
        for file in sorted(staged.glob("*")):
            place = self.folder / file.stem / f"month={file.suffix[1:]}"
            place.mkdir(exist_ok=True)
            file.replace(place / f"weft-{part.name}.parquet")
        # One that could not be opened is entered as changed, so as to be tried again.
        rows = [
            (os.fsencode(path), size, changed if os.access(path, os.R_OK) else -1, part.name)
            for path, size, changed in part.sources
        ]
        with self._ledger:
            self._ledger.executemany("INSERT INTO sources VALUES (?, ?, ?, ?)", rows)

    def close(self) -> None:
        self._sweep()
        self._ledger.close()

    def batches(self, table: str, columns: list[str]) -> Iterator[pyarrow.RecordBatch]:
        for path in self.folder.glob(f"{table}/month=*/weft-*.parquet"):
            with pyarrow.parquet.ParquetFile(path) as file:
                yield from file.iter_batches(columns=columns, use_threads=False)
