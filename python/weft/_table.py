"""A table of `weft dump`, which is read anew whenever it is used."""

from __future__ import annotations

import contextlib
import functools
import html
import itertools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from . import _arrow, _library
from ._errors import Error, Flaw, as_warnings, warn_of

if TYPE_CHECKING:
    import pandas
    import pyarrow

Row = dict[str, Any]
Place = Union[str, "os.PathLike[str]"]

ROWS_SHOWN = 10


def _span_text(span: tuple[Any, ...]) -> str:
    return "-".join("" if end is None else f"{end:.9f}" for end in span)


def _values_of(name: str, value: object) -> list[str]:
    if name == "time" and isinstance(value, (tuple, list)):
        return [_span_text(tuple(value))]
    if isinstance(value, range) and value.step == 1 and value:
        return [f"{value[0]}-{value[-1]}"]
    if isinstance(value, (str, bytes, os.PathLike)):
        return [os.fsdecode(value)]
    if isinstance(value, Iterable):
        return [text for item in value for text in _values_of(name, item)] or [""]
    return [str(value)]


def options_of(settings: Mapping[str, object]) -> list[str]:
    """As libweft takes them. An empty list is refused there, since it would choose nothing."""
    return [
        f"{name}={text}"
        for name, value in settings.items()
        if value is not None
        for text in _values_of(name, value)
    ]


def _warn_at_once(flaw: Flaw) -> None:
    for warning in as_warnings([flaw]):
        warnings.warn(warning, stacklevel=3)


@functools.cache
def _warner() -> int:
    return _library.add_listener(_warn_at_once)


class _Capsule:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def _categorical(column: pyarrow.ChunkedArray) -> pandas.Categorical:
    """Several times as fast as pyarrow's own way, since most batches have one label or none."""
    import numpy
    import pandas

    known: dict[str, int] = {}
    numbers = [
        [known.setdefault(label, len(known)) for label in chunk.dictionary.to_pylist()] + [-1]
        for chunk in column.chunks
    ]
    codes = numpy.empty(len(column), numpy.min_scalar_type(-len(known) - 2))
    start = 0
    for chunk, of_index in zip(column.chunks, numbers):
        part = codes[start : (start := start + len(chunk))]
        if len(of_index) - (chunk.null_count == 0) == 1:
            part[:] = of_index[0]
        else:
            part[:] = numpy.array(of_index, codes.dtype)[chunk.indices.fill_null(-1).to_numpy()]
    return pandas.Categorical.from_codes(codes, pandas.Index(known, dtype="string"), validate=False)


def frame_of(rows: pyarrow.Table) -> pandas.DataFrame:
    """Arrow's own types keep whole numbers whole where some are missing, and need no copy."""
    import pandas
    import pyarrow

    def convert(column: pyarrow.ChunkedArray) -> object:
        if pyarrow.types.is_dictionary(column.type):
            return _categorical(column)
        if column.type == pyarrow.string():
            return pandas.array(column, pandas.StringDtype("pyarrow"))
        return pandas.arrays.ArrowExtensionArray(column)

    columns = dict(zip(rows.column_names, map(convert, rows.columns)))
    return pandas.DataFrame(columns, index=pandas.RangeIndex(len(rows)), copy=False)


class Table:
    """Rows with typed columns. Iterating gives dictionaries, in which an empty cell is None.

    pyarrow, polars and DuckDB take it as it is. What the rows lack is warned of at their end.
    """

    __module__ = "weft"

    def __init__(
        self, source: Callable[[], _library.Input], name: str, options: Sequence[str]
    ) -> None:
        """Tables come from `Run.table`."""
        self._source, self._options, self.name = source, options, name
        with self._stream([]) as (_, address):
            self.columns = list(_arrow.columns_of(address))

    @contextlib.contextmanager
    def _stream(self, flaws: list[Flaw]) -> Iterator[tuple[object, int]]:
        listener = _library.add_listener(flaws.append)
        try:
            capsule, address = self._source().stream(self.name, self._options, listener)
            yield capsule, address
        finally:
            _library.remove_listener(listener)

    @contextlib.contextmanager
    def _reader(self, flaws: list[Flaw]) -> Iterator[pyarrow.RecordBatchReader]:
        import pyarrow

        def batches(reader: pyarrow.RecordBatchReader) -> Iterator[pyarrow.RecordBatch]:
            try:
                yield from reader
            except OSError as error:
                raise Error(str(error)) from None

        with (
            self._stream(flaws) as (capsule, _),
            pyarrow.RecordBatchReader.from_stream(_Capsule(capsule)) as reader,
        ):
            yield pyarrow.RecordBatchReader.from_batches(reader.schema, batches(reader))

    def _read_all(self, flaws: list[Flaw]) -> pyarrow.Table:
        with self._reader(flaws) as reader:
            return reader.read_all()

    def _rows(self, flaws: list[Flaw]) -> Iterator[Row]:
        with self._stream(flaws) as (_, address):
            yield from _arrow.rows_of(address)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._source().stream(self.name, self._options, _warner())[0]

    def __iter__(self) -> Iterator[Row]:
        flaws: list[Flaw] = []
        yield from self._rows(flaws)
        warn_of(flaws)

    def to_arrow(self) -> pyarrow.Table:
        """All the rows, in memory. It needs pyarrow."""
        flaws: list[Flaw] = []
        rows = self._read_all(flaws)
        warn_of(flaws)
        return rows

    def to_pandas(self) -> pandas.DataFrame:
        """All the rows, in memory. It needs pandas and pyarrow."""
        flaws: list[Flaw] = []
        frame = frame_of(self._read_all(flaws))
        warn_of(flaws)
        return frame

    def to_parquet(self, path: Place, **options: Any) -> None:
        """Writes the rows a batch at a time. `options` are those of pyarrow's ParquetWriter.

        The file appears only once it is whole, and replaces none but one of Parquet.
        """
        import pyarrow.parquet

        target = Path(path).resolve()
        if target.exists() and not _is_replaceable(target):
            raise Error(f"cannot write {path}: it exists, and is no Parquet file")
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        flaws: list[Flaw] = []
        try:
            with (
                self._reader(flaws) as reader,
                pyarrow.parquet.ParquetWriter(partial, reader.schema, **options) as writer,
            ):
                for batch in reader:
                    writer.write_batch(batch)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        warn_of(flaws)

    def __repr__(self) -> str:
        return f"<weft.Table {self.name}: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[object]) -> str:
            texts = (html.escape("" if cell is None else str(cell)) for cell in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        rows = list(itertools.islice(self._rows([]), ROWS_SHOWN + 1))
        lines = [line("th", self.columns), *(line("td", row.values()) for row in rows[:ROWS_SHOWN])]
        more = f"<p>The first {ROWS_SHOWN} rows.</p>" if len(rows) > ROWS_SHOWN else ""
        return f"<table>{''.join(lines)}</table>{more}"


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PAR1", b"")
