"""Tables in pyarrow, pandas, polars and DuckDB."""

import sys
import warnings
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
import weft
from python_support import LAYERS, PACKAGE, each_input
from support import PROGRAMS, WEFT, run

pytestmark = pytest.mark.filterwarnings("ignore::weft.GapWarning")


def rows_of_frame(frame):
    return [
        {key: None if pandas.isna(cell) else cell for key, cell in row.items()}
        for row in frame.to_dict("records")
    ]


def assert_all_agree(table):
    rows = list(table)
    arrow = pyarrow.table(table)
    arrow.validate(full=True)
    assert arrow.to_pylist() == rows
    assert polars.DataFrame(table).to_dicts() == rows
    assert duckdb.from_arrow(table).fetchall() == [tuple(row.values()) for row in rows]
    assert rows_of_frame(table.to_pandas()) == rows
    table.to_parquet("t.parquet")
    assert pyarrow.parquet.read_table("t.parquet").to_pylist() == rows


@each_input
def test_every_table_is_the_same_in_each_of_them(make):
    opened = weft.open(make())
    for name in opened.tables:
        assert_all_agree(opened.table(name, window="0-99" if name == "cycles" else None))


def test_batches_with_other_labels_join_up():
    script = "dd if=/dev/zero of=a bs=1 count=70000 & dd if=/dev/zero of=b bs=1 count=140000; wait"
    run(WEFT, "record", "-o", "r.weft", "sh", "-c", script + "; cat absent", status=1)
    ops = weft.open("r.weft").table("ops")
    arrow = ops.to_arrow()
    arrow.validate(full=True)
    assert max(len(batch) for batch in arrow.to_batches()) == 1 << 16
    frame = ops.to_pandas()
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == arrow.to_pydict()
    sums = frame[frame.operation == "write"].groupby("file", observed=True).length.sum()
    assert (sums[f"{Path.cwd()}/a"], sums[f"{Path.cwd()}/b"]) == (70000, 140000)
    joined = (
        "select count(*) from ops x join ops y using (start_ns, process) where x.file like '%/a'"
    )
    assert duckdb.sql(joined).fetchone()[0] >= 70000


def test_parquet_is_written_in_memory_that_does_not_grow():
    script = (
        "import sys, weft; weft.open(sys.argv[1]).table('ops').to_parquet('ops.parquet')\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peaks = []
    for count in 500_000, 4_000_000:
        run(WEFT, "record", "-o", f"{count}.weft", PROGRAMS / "io_load", "bytes", count)
        result = run(sys.executable, "-c", script, f"{count}.weft", env={"PYTHONPATH": PACKAGE})
        assert pyarrow.parquet.read_metadata("ops.parquet").num_rows >= count
        peaks.append(int(result.stdout) << 10)
    assert peaks[1] - peaks[0] < 3_500_000 * 8, "less than one column of the further rows"


def test_parquet_replaces_no_other_file():
    Path("r.weft").write_bytes(LAYERS.read_bytes())
    with pytest.raises(weft.Error, match="is no Parquet file"):
        weft.open("r.weft").table("files").to_parquet("r.weft")
    with pytest.raises(weft.Error, match="no module"):
        weft.open("r.weft").table("files", module="x").to_parquet("t.parquet")
    assert [path.name for path in Path().iterdir()] == ["r.weft"]


def test_damage_is_told_whoever_reads_the_stream():
    Path("cut.weft").write_bytes(LAYERS.read_bytes()[:-9])
    with warnings.catch_warnings(action="ignore"):
        table = weft.open("cut.weft").table("files")
    for read in pyarrow.table, polars.DataFrame, weft.Table.to_pandas:
        with pytest.warns(weft.DamageWarning, match="cut.weft"):
            read(table)
    with warnings.catch_warnings(action="error"), pytest.raises(OSError, match="cut.weft"):
        pyarrow.table(table)


def test_a_notebook_shows_the_summary_and_the_page():
    from IPython.core.formatters import DisplayFormatter

    opened = weft.open(LAYERS)
    shown, _ = DisplayFormatter().format(opened)
    assert shown["text/plain"] == opened.summary()
    assert "<pre>Command" in shown["text/html"]
    assert "<iframe" in DisplayFormatter().format(opened.report())[0]["text/html"]
