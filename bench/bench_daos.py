"""The cost of recording DAOS's calls on the stand-in."""

from measure import (
    BUILD,
    WEFT,
    Command,
    added_cpu,
    median_cpu,
    print_table,
    scratch_folder,
    size_of,
)

LOAD = BUILD / "tests/probe/daos/load"
CALLS = 1_000_000
# A DFS read is two recorded calls: its own, and the array's beneath it.
MODES = {
    "`daos_array_read`": ("array", 1),
    "`daos_array_read` with an event, and its poll": ("array-async", 1),
    "`dfs_read`": ("dfs", 2),
    "`dfs_read` with an event, and its poll": ("dfs-async", 2),
}


def added_per_call(mode: str, layers: int, threads: int) -> list[str]:
    load: Command = [LOAD, mode, CALLS // threads, threads]
    added = added_cpu(
        load,
        {
            "trace": [WEFT, "record", "-o", "trace.weft", "--", *load],
            "counters": [WEFT, "record", "-o", "counters.weft", "--counters-only", "--", *load],
        },
    )
    clock = median_cpu([LOAD, "clock", *load[2:]])
    return [
        str(threads),
        str(layers),
        *(f"{cost / CALLS * 1e9:.0f} ns" for cost in [clock, *added.values()]),
        f"{size_of('trace.weft') / CALLS / layers:.1f} B",
    ]


def main() -> None:
    costs = ["Reading the clock twice", "weft", "weft, counters"]
    rows = [["One byte by", "Threads", "Operations", *costs, "Trace, each"]]
    with scratch_folder():
        for title, (mode, layers) in MODES.items():
            rows += [[title, *added_per_call(mode, layers, threads)] for threads in (1, 2)]
    print_table("DAOS: whole-process CPU added to each call", rows)


main()
