"""Reads a site's logs into Parquet, and says which users, programs and findings cost most time.

OUT gets the tables jobs, files, findings and gaps, each partitioned by month. A second run reads
only the logs that are new or have changed.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._cluster import LOOPBACK, NO_WEB_PAGES, start_local_cluster
from ._errors import Error
from ._sources import Source, in_batches, sources_below

if TYPE_CHECKING:
    import distributed

    from ._store import Store

JOB_QUEUES = {"slurm": "SLURM", "pbs": "PBS", "lsf": "LSF", "sge": "SGE", "htcondor": "HTCondor"}
WAITING_FOR_EACH_WORKER = 3


def _visible(text: object) -> str:
    """A log's text must not drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def _complain(text: object) -> None:
    print(f"weft: {_visible(text)}", file=sys.stderr)


def _start_jobs(arguments: argparse.Namespace) -> distributed.SpecCluster:
    import dask.config
    import dask_jobqueue

    from ._security import Security

    kind = getattr(dask_jobqueue, f"{JOB_QUEUES[arguments.jobqueue]}Cluster")
    options = dask.config.get(f"jobqueue.{arguments.jobqueue}.scheduler-options", {})
    try:
        with dask.config.set(NO_WEB_PAGES):
            return kind(
                security=Security.temporary(),
                shared_temp_directory=os.path.abspath(arguments.output),
                scheduler_options={
                    "dashboard": False,
                    "dashboard_address": f"{LOOPBACK}:0",
                    **options,
                },
            )
    except ValueError as error:
        raise Error(f"dask-jobqueue's settings in jobqueue.yaml are incomplete: {error}") from None


@contextlib.contextmanager
def _connect(arguments: argparse.Namespace) -> Iterator[distributed.Client]:
    import distributed

    with contextlib.ExitStack() as stack:
        cluster = arguments.scheduler or stack.enter_context(
            _start_jobs(arguments) if arguments.jobqueue else start_local_cluster(arguments.workers)
        )
        client = stack.enter_context(distributed.Client(cluster))
        if arguments.jobqueue:
            cluster.scale(arguments.workers or 1)
        yield client


def _read(
    client: distributed.Client, store: Store, batches: Iterator[list[Source]]
) -> Counter[str]:
    """Only a few batches are under way at a time, so memory does not grow with the site."""
    import distributed

    from ._store import write_part

    counts: Counter[str] = Counter()
    running: dict[distributed.Future[Any], list[Source]] = {}
    halves: list[list[Source]] = []
    while True:
        room = WAITING_FOR_EACH_WORKER * max(len(client.nthreads()), 1) - len(running)
        for batch in [*halves, *itertools.islice(batches, max(room, 0))]:
            running[client.submit(write_part, batch, store.folder, pure=False)] = batch
        halves.clear()
        if not running:
            return counts
        for future in distributed.wait(list(running), return_when="FIRST_COMPLETED").done:
            batch = running.pop(future)
            try:
                part = future.result()
            except distributed.KilledWorker:  # several times over, so one of its logs is the cause
                if len(batch) > 1:
                    halves += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
                else:
                    _complain(f"damage: {batch[0].path}: each worker that read it has died")
                    counts["damaged"] += 1
                continue
            store.commit(part)
            for text in part.damage:
                _complain(f"damage: {text}")
            counts["damaged"] += part.damaged_count


def _time_text(nanoseconds: float) -> str:
    units = [("h", 3600e9), ("min", 60e9), ("s", 1e9), ("ms", 1e6)]
    unit, size = next((pair for pair in units if nanoseconds >= pair[1]), units[-1])
    return f"{nanoseconds / size:,.1f} {unit}"


def _print_ranking(heading: list[str], times: dict[object, list[int]], most: int) -> None:
    ranked = sorted(times.items(), key=lambda item: (-item[1][0], str(item[0])))[:most]
    rows = [
        [_time_text(time), str(count), "unknown" if key is None else _visible(key)]
        for key, (time, count) in ranked
    ]
    print()
    for time, count, key in [heading, *rows] if rows else []:
        print(f"{time:>14}  {count:>8}  {key}")


def _print_rankings(store: Store, most: int) -> None:
    users, programs, findings = (defaultdict[object, list[int]](lambda: [0, 0]) for _ in range(3))
    for rows in store.batches("jobs", ["user", "program", "time_ns"]):
        for job in rows.to_pylist():
            for sums in users[job["user"]], programs[job["program"]]:
                sums[:] = sums[0] + (job["time_ns"] or 0), sums[1] + 1
    for rows in store.batches("findings", ["id", "layer", "cost"]):
        for finding in rows.to_pylist():
            if finding["cost"] and finding["layer"] != "fabric":  # whose costs are cycles
                sums = findings[finding["id"]]
                sums[:] = sums[0] + finding["cost"], sums[1] + 1
    print(f"{store.folder} has {sum(count for _, count in users.values())} jobs.")
    _print_ranking(["time in I/O", "jobs", "user"], users, most)
    _print_ranking(["time in I/O", "jobs", "program"], programs, most)
    _print_ranking(["could save", "jobs", "finding"], findings, most)


def _survey(arguments: argparse.Namespace) -> None:
    from ._store import Store

    folder = os.path.realpath(arguments.folder)
    os.scandir(arguments.folder).close()
    counts: Counter[str] = Counter()

    def new_sources(store: Store) -> Iterator[Source]:
        for source in sources_below(folder, lambda e: _complain(f"{e.filename}: {e.strerror}")):
            counts["found"] += 1
            if store.wants(source):
                counts["new"] += 1
                yield source

    with contextlib.closing(Store(Path(arguments.output).absolute())) as store:
        batches = in_batches(new_sources(store))
        first = next(batches, None)
        if first:
            with _connect(arguments) as client:
                counts += _read(client, store, itertools.chain([first], batches))
        print(
            f"Read {counts['new']} new files, of which {counts['damaged']} are damaged; "
            f"{counts['found'] - counts['new']} had been read before."
        )
        _print_rankings(store, arguments.top)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'it takes a number from 1 up, not "{text}"')
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m weft.survey", description=__doc__)
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="of Darshan logs, recordings or DFTracer's traces")
    add("-o", "--output", metavar="OUT", required=True, help="a folder that all workers can write")
    add("--workers", metavar="N", type=_positive, help="processes; by default, one for each core")
    add(
        "--top", metavar="N", type=_positive, default=10, help="rows in each ranking; by default 10"
    )
    where = parser.add_mutually_exclusive_group().add_argument
    where("--scheduler", metavar="ADDRESS", help="use a running Dask cluster")
    where("--jobqueue", choices=JOB_QUEUES, help="start the workers as jobs, by dask-jobqueue")
    try:
        _survey(parser.parse_args())
    except ModuleNotFoundError as error:
        _complain(f"the survey needs the package {error.name}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}" if error.filename else error)
    except Error as error:
        _complain(error)
    except KeyboardInterrupt:
        _complain("interrupted; another run goes on from here")
    else:
        return 0
    return 2


if __name__ == "__main__":
    sys.exit(main())
