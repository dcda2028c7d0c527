"""Writes Darshan logs of any format, from the layouts that Darshan documents."""

import bz2
import functools
import struct
import zlib
from pathlib import Path

from support import weft

MODULES = [
    *["NULL", "POSIX", "MPI-IO", "H5F", "H5D", "PNETCDF_FILE", "PNETCDF_VAR", "BG/Q", "LUSTRE"],
    *["STDIO", "DXT_POSIX", "DXT_MPIIO", "MDHIM", "APXC", "APMPI", "HEATMAP", "DFS", "DAOS"],
]
VERSIONS = ["3.00", "3.10", "3.20", "3.21", "3.41"]
COMPRESSORS = {"zlib": zlib.compress, "bzip2": bz2.compress, "none": bytes}


def words(order, *values):
    """Eight bytes for each integer or float; bytes stand as they are."""
    return b"".join(
        value
        if isinstance(value, bytes)
        else struct.pack(order + "d", value)
        if isinstance(value, float)
        else struct.pack(order + "Q", value % 2**64)
        for value in values
    )


def slot_of(module, version):
    absent = {"3.41": [], "3.20": ["PNETCDF_VAR"], "3.21": ["PNETCDF_VAR"]}
    present = [name for name in MODULES if name not in absent.get(version, ["PNETCDF_VAR", "H5D"])]
    return module if isinstance(module, int) else present.index(module)


def write_log(
    path,
    modules,
    names,
    *,
    version="3.41",
    order="<",
    compression="zlib",
    ranks=2,
    start=1_700_000_000,
    incomplete=(),
    command="./secret-app --input x",
):
    """`modules` gives each its version and its streams, which are lists of words. Returns where
    each module's streams lie in the file."""
    pack = COMPRESSORS[compression]
    is_new = version == "3.41"
    times = [start, 250_000_000, start + 9, 0] if is_new else [start, start + 9]
    job = words(order, 1234, *times, ranks, 777) + b"lib_ver=3.x\nh=a=b\n".ljust(1024, b"\0")
    job += f"{command}\next4\t/\nlustre\t/scratch".encode()
    listed = b""
    for record_id, name in names:
        length = struct.pack(order + "I", len(name.encode())) if version == "3.00" else b""
        listed += words(order, record_id) + length + name.encode() + b"\0" * (not length)

    slots, size = (64, 1328) if is_new else (16, 360)
    body = pack(job)
    regions = [(size + len(body), len(pack(listed))), *[(0, 0)] * slots]
    body += pack(listed)
    versions, places = [0] * slots, {}
    for module in sorted(modules, key=lambda module: slot_of(module, version)):
        versions[slot_of(module, version)], streams = modules[module]
        first = size + len(body)
        for stream in streams:
            packed = pack(words(order, *stream))
            places.setdefault(module, []).append(range(size + len(body), size + len(body + packed)))
            body += packed
        regions[1 + slot_of(module, version)] = (first, size + len(body) - first)

    flags = sum(1 << slot_of(module, version) for module in incomplete)
    header = version.encode().ljust(8, b"\0") + words(order, 6567223)
    kind = list(COMPRESSORS).index(compression)
    header += struct.pack(order + ("B7xQ" if is_new else "B3xI"), kind, flags)
    header += words(order, *(n for region in regions for n in region))
    Path(path).write_bytes(header + struct.pack(f"{order}{slots}I", *versions) + body)
    return places


def numbered(integers, reals):
    """Values that tell their own place: 1, 2, 3 and so on, then 1.5, 2.5 and so on."""
    return [*range(1, integers + 1), *(i + 1.5 for i in range(reals))]


def posix_record(record_id, rank, written=0, seconds=0.0):
    """In version 4, with one open, and one write that starts at 1 s."""
    integers, reals = [0] * 69, [0.0] * 17
    integers[0], integers[4], integers[15] = 1, 1, written
    reals[2], reals[9] = 1.0, seconds
    return [record_id, rank, *integers, *reals]


def rows(table, *paths, **options):
    """The lines of a table in Darshan's layout that are no comments."""
    lines = weft("dump", table, *paths, **options).stdout.splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def values(path, **options):
    return {row.split("\t")[3]: row.split("\t")[4] for row in rows("counters", path, **options)}


# The version, the integers and the reals of a record, and what follows them.
LAYOUTS = {
    "POSIX": (4, 69, 17, []),
    "MPI-IO": (3, 51, 17, []),
    "STDIO": (2, 14, 15, []),
    "DFS": (1, 52, 15, [bytes(32)]),
    "DAOS": (1, 64, 15, [bytes(48)]),
}


@functools.cache
def counter_names(module):
    version, integers, reals, tail = LAYOUTS[module]
    record = [1, 0, *numbered(integers, reals), *tail]
    write_log("names.darshan", {module: (version, [record])}, [(1, "/f")])
    return [name.partition("_")[2] for name in values("names.darshan")][: integers + reals]


def write_job(path, records, stripes=None, **options):
    """A job of 8.75 s. Each record is a module, a file, a rank, and counters by their short names;
    `stripes` gives the Lustre targets of files, or those of each component by its end."""
    ids = {file: n for n, file in enumerate(dict.fromkeys(r[1] for r in records), 1)}
    modules = {}
    for module, file, rank, counters in records:
        version, integers, _, tail = LAYOUTS[module]
        names = counter_names(module)
        assert set(counters) <= set(names)
        numbers = [
            (int if i < integers else float)(counters.get(n, 0)) for i, n in enumerate(names)
        ]
        modules.setdefault(module, (version, [[]]))[1][0].extend([ids[file], rank, *numbers, *tail])
    for file, targets in (stripes or {}).items():
        parts = targets if isinstance(targets, dict) else {-1: targets}
        record = [ids[file], 0, len(parts), sum(map(len, parts.values()))]
        for start, end in zip([0, *parts], parts, strict=False):
            record += [1 << 20, len(parts[end]), 1, 0, start, end, 0, bytes(16)]
        record += [target for part in parts.values() for target in part]
        modules.setdefault("LUSTRE", (2, [[]]))[1][0].extend(record)
    write_log(path, modules, [(n, file) for file, n in ids.items()], **options)
