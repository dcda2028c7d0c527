"""The folder that a survey writes: Parquet in TABLE/month=YYYY-MM/PART.parquet, and a ledger.

A worker writes a part under `_staging`. The survey moves it into place, and then enters its sources
in the ledger. A part that the ledger lacks is removed, so a survey may be killed at any time.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from ._errors import Error, Flaw
from ._sources import Source, table_of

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


class _PartWriter:
    """Deals one table's rows out by the months in which their jobs began."""

    def __init__(self, folder: Path, months: dict[str, str]) -> None:
        self._folder, self._months = folder, months
        self._writers: dict[str, pyarrow.parquet.ParquetWriter] = {}

    def write(self, rows: pyarrow.RecordBatch) -> None:
        sources = rows["source"].dictionary_encode()
        months = [self._months.get(path, UNKNOWN_MONTH) for path in sources.dictionary.to_pylist()]
        of_row = pyarrow.array(months).take(sources.indices)
        column = rows.schema.get_field_index("source")
        rows = rows.set_column(column, "source", sources.dictionary_decode())
        for month in set(months):
            if month not in self._writers:
                path = f"{self._folder}.{month}"
                self._writers[month] = pyarrow.parquet.ParquetWriter(path, rows.schema)
            self._writers[month].write_batch(rows.filter(pyarrow.compute.equal(of_row, month)))

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()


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
    months: dict[str, str] = {}
    for table in "jobs", "files", "findings":
        flaws: list[Flaw] = []  # the last table brings them all to light
        with (
            contextlib.closing(_PartWriter(staged / table, months)) as writer,
            table_of(paths, table)._reader(flaws) as reader,
        ):
            for rows in reader:
                for job in rows.select(["source", "start"]).to_pylist() if table == "jobs" else []:
                    months.setdefault(job["source"], (job["start"] or UNKNOWN_MONTH)[:MONTH_LENGTH])
                writer.write(rows)
    gaps = _gaps_of(paths, flaws)
    with contextlib.closing(_PartWriter(staged / "gaps", months)) as writer:
        if gaps:
            writer.write(pyarrow.RecordBatch.from_pylist(gaps))
    damaged = {gap["source"] for gap in gaps if gap["kind"] == "damage"}
    return Part(name, sources, [text for kind, text in flaws if kind == "damage"], len(damaged))


class Store:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not (folder / LEDGER).exists() and any(folder.iterdir()):
            raise Error(f"{folder}: this folder has other files, and no survey")
        folder.mkdir(parents=True, exist_ok=True)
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
            with pyarrow.parquet.ParquetFile(file) as old:
                with pyarrow.parquet.ParquetWriter(scratch, old.schema_arrow) as new:
                    for rows in old.iter_batches():
                        new.write_batch(
                            rows.filter(pyarrow.compute.field("source") != _as_text(path))
                        )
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
