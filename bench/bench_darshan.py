"""Reading Darshan logs, beside Darshan's own parsers if they are on PATH."""

import os
import shutil
from pathlib import Path

from measure import BUILD, E3SM, WEFT, best_of, measure, print_table, scratch_folder

LOAD = [BUILD / "tests/io_load", "bytes", 5_000_000]


def make_trace() -> None:
    """With Darshan's recorder if there is one, since its times compress better than weft's."""
    library = os.environ.get("DARSHAN_LIBRARY")
    if not library:
        measure([WEFT, "record", "-o", "trace.weft", "--", *LOAD])
        measure([WEFT, "convert", "trace.weft", "-o", "trace.darshan"])
        return
    Path("darshan.conf").write_text("MODMEM 2048\nMAX_RECORDS 200000 DXT_POSIX\n")
    settings = ["DARSHAN_ENABLE_NONMPI=1", "DXT_ENABLE_IO_TRACE=1", f"LD_PRELOAD={library}"]
    files = ["DARSHAN_CONFIG_PATH=darshan.conf", "DARSHAN_LOGFILE=trace.darshan"]
    measure(["env", *settings, *files, *LOAD])


def compare(title: str, table: str, parser: str, log: Path) -> list[str]:
    ours = best_of(9, [WEFT, "dump", table, log])
    row = [title, f"{ours.seconds:.3f} s, {ours.peak_bytes / 2**20:.0f} MiB"]
    peer = shutil.which(parser)
    if not peer or Path(peer).resolve() == WEFT.resolve():
        return [*row, "not installed", ""]
    theirs = best_of(3, [peer, log])
    peak = theirs.peak_bytes / 2**20
    return [
        *row,
        f"{theirs.seconds:.3f} s, {peak:.0f} MiB",
        f"{theirs.seconds / ours.seconds:.1f}x",
    ]


def main() -> None:
    rows = [["As text", "`weft dump`", "Darshan's parser", "Speed-up"]]
    if E3SM.exists():
        rows.append(compare("Counters of the e3sm log", "counters", "darshan-parser", E3SM))
    with scratch_folder():
        make_trace()
        trace = Path("trace.darshan")
        rows.append(compare("5 million traced reads", "ops", "darshan-dxt-parser", trace))
    print_table("Darshan logs: time and peak memory", rows)


main()
