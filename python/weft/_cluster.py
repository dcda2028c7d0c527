"""Tables of many files, as Dask's data frames."""

from __future__ import annotations

import glob
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING, Any

from ._errors import DamageWarning, Error, Flaw, as_warnings
from ._run import paths_in
from ._sources import Source, in_batches, source_at, sources_below, tables_of
from ._table import Place, frame_of, options_of

if TYPE_CHECKING:
    import dask.dataframe
    import distributed
    import pandas
    import pyarrow

LOOPBACK = "127.0.0.1"
KEPT_MEMORY = 16 << 20
MOST_GAPS_TOLD = 3  # for each partition
# A scheduler's web pages ask for no key, and show its logs and the names of its tasks.
NO_WEB_PAGES: dict[str, list[str]] = {"distributed.scheduler.http.routes": []}

_clients: list[distributed.Client] = []  # Dask keeps only a weak reference


def start_local_cluster(workers: int | None = None) -> distributed.LocalCluster:
    """A process has one thread, since calls into libweft take turns."""
    import dask.config
    import distributed

    from ._security import Security

    # A new process would run the user's script again, unless that seems to be a package's.
    main = sys.modules["__main__"]
    spec, main.__spec__ = main.__spec__, ModuleSpec("__main__", None)
    # Dask has malloc return all memory at once, and then most of the time goes to page faults.
    names = "MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"
    sizes = {f"distributed.nanny.pre-spawn-environ.{name}": KEPT_MEMORY for name in names}
    try:
        with dask.config.set({**sizes, **NO_WEB_PAGES}):
            return distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host=LOOPBACK,
                security=Security.temporary(),
                dashboard_address=None,
                worker_dashboard_address=f"{LOOPBACK}:0",
            )
    finally:
        main.__spec__ = spec


def _choose_scheduler() -> None:
    import dask.base

    if dask.base.get_scheduler() is None:
        _clients[:] = [start_local_cluster().get_client()]


def without_dictionaries(rows: pyarrow.Table) -> pyarrow.Table:
    """Each batch has labels of its own, and Dask wants all parts of a frame alike."""
    import pyarrow

    return rows.cast(
        pyarrow.schema(
            field.with_type(pyarrow.string()) if pyarrow.types.is_dictionary(field.type) else field
            for field in rows.schema
        )
    )


def _tell(flaws: list[Flaw]) -> None:
    """Sends warnings from a worker to its client. Nearly every log of a site may have a gap."""
    import distributed

    gaps = [flaw for flaw in flaws if flaw.kind == "gap"]
    if len(gaps) > MOST_GAPS_TOLD:
        more = f'and {len(gaps) - MOST_GAPS_TOLD} more; the table "gaps" has them all'
        gaps[MOST_GAPS_TOLD:] = [Flaw("gap", more)]
    for warning in as_warnings([flaw for flaw in flaws if flaw.kind == "damage"] + gaps):
        try:
            distributed.get_worker()
        except ValueError:
            warnings.warn(warning, stacklevel=1)
        else:
            distributed.warn(warning)


def _read_partition(
    paths: list[str], name: str, options: Sequence[str], columns: list[str] | None = None
) -> pandas.DataFrame:
    flaws: list[Flaw] = []
    rows = tables_of(paths)(name, options)._read_all(flaws)
    if name.lower() != "gaps":
        _tell(flaws)
    return frame_of(without_dictionaries(rows if columns is None else rows.select(columns)))


def _warn_of_folder(error: OSError) -> None:
    warnings.warn(DamageWarning(f"{error.filename}: {error.strerror}"), stacklevel=1)


def _find(places: list[str]) -> Iterator[Source]:
    for place in places:
        paths = [place] if os.path.lexists(place) else sorted(glob.glob(place, recursive=True))
        has_any = False
        for path in map(os.path.abspath, paths):
            is_folder = os.path.isdir(path)
            for source in sources_below(path, _warn_of_folder) if is_folder else [source_at(path)]:
                has_any = True
                yield source
        if not has_any:
            raise Error(f"{place}: there are no recordings, logs or traces there")


def read_dask(
    source: Place | Iterable[Place], table: str = "files", **options: Any
) -> dask.dataframe.DataFrame:
    """A table of many files: a pattern in which ** stands for any folders, a folder, or a list.

    Each file is read by itself, and its rows name it in the column `source`. One that is damaged
    is a warning. `options` are those of `Run.table`. It runs on the current Client, and starts a
    local cluster if Dask has not been given a scheduler.
    """
    import dask.dataframe

    settings = options_of(options)
    with tables_of([os.devnull])(table, settings)._reader([]) as reader:
        meta = frame_of(without_dictionaries(reader.schema.empty_table()))
    batches = in_batches(dict.fromkeys(_find(paths_in(source))))
    partitions = [[one.path for one in batch] for batch in batches]
    if not partitions:
        raise Error("no file was given")
    _choose_scheduler()
    frame: dask.dataframe.DataFrame = dask.dataframe.from_map(
        _read_partition, partitions, name=table, options=settings, meta=meta, label="read-weft"
    )
    return frame
