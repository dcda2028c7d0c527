"""Reads weft's recordings, Darshan's logs and other traces as tables.

    run = weft.open("run.weft")
    run.findings, run.gaps
    run.table("ops", include="*.h5").to_pandas()
    weft.read_dask("logs/**/*.darshan", "files").groupby("module").bytes_written.sum().compute()

A recorded program can import this just to mark its phases: libweft is loaded only to read.
"""

from weft_mark import is_recording, iterate, phase

from ._cluster import read_dask
from ._errors import DamageWarning, Error, GapWarning
from ._run import Page, Run, open
from ._table import Row, Table

__all__ = [
    "DamageWarning",
    "Error",
    "GapWarning",
    "Page",
    "Row",
    "Run",
    "Table",
    "is_recording",
    "iterate",
    "open",
    "phase",
    "read_dask",
]
