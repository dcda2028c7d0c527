"""Reading Darshan logs that the tests generate."""

import gzip
import random
import resource
import struct
import zlib
from pathlib import Path

import pytest
from capture_support import info
from darshan_support import (
    COMPRESSORS,
    VERSIONS,
    numbered,
    posix_record,
    rows,
    values,
    write_job,
    write_log,
)
from storage_support import table
from support import BUILD, SANITIZED, run, weft

DROP_IN = BUILD / "lib/weft/drop-in"
NAMES = [(11, ""), (11, "/scratch/a"), (11, "/later"), (12, "/b")]
HOST = b"node7".ljust(64, b"\0")
UUIDS = bytes(range(32))


def trace_group(record_id, rank, writes, reads):
    return [
        record_id,
        rank,
        0,
        HOST,
        len(writes),
        len(reads),
        *(w for s in writes + reads for w in s),
    ]


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("version", VERSIONS)
def test_every_format_byte_order_and_compression(version, order, compression):
    modules = {
        "POSIX": (4, [posix_record(11, 0, 100, 0.5), posix_record(12, 1, 23, 2.0)]),
        "STDIO": (2, [[12, -1, *numbered(14, 15)]]),
        "DXT_POSIX": (1, [trace_group(11, 1, [[5, 100, 1.0, 1.5]], [[0, 7, 2.0, 2.25]])]),
    }
    options = {"version": version, "order": order, "compression": compression}
    write_log("log", modules, NAMES, incomplete=["STDIO"], **options)
    result = weft("dump", "counters", "log")
    for line in [
        f"# darshan log version: {version}",
        "# exe: ./secret-app --input x\n# uid: 1234\n# jobid: 777\n# start_time: 1700000000",
        f"# nprocs: 2\n# run time: {'8.7500' if version == '3.41' else '10.0000'}",
        "# metadata: h = a=b\n\n# mount entry:\t/scratch\tlustre\n# mount entry:\t/\text4",
        "POSIX\t0\t11\tPOSIX_BYTES_WRITTEN\t100\t/scratch/a\t/scratch\tlustre",
        "POSIX\t1\t12\tPOSIX_F_WRITE_TIME\t2.000000\t/b\t/\text4",
        "STDIO\t-1\t12\tSTDIO_F_VARIANCE_RANK_BYTES\t15.500000\t/b\t/\text4",
    ]:
        assert line + "\n" in result.stdout
    assert "STDIO data is incomplete" in result.stderr
    assert [row.split() for row in rows("ops", "log")] == [
        ["X_POSIX", "1", "write", "0", "5", "100", "1.0000", "1.5000", "N/A"],
        ["X_POSIX", "1", "read", "0", "0", "7", "2.0000", "2.2500", "N/A"],
    ]
    assert "# agg_perf_by_slowest: 0.000059 " in weft("dump", "perf", "log").stdout


def lustre_component(size, count, start, end):
    return [size, count, 4, 0b10001, start, end, 0, b"flash".ljust(16, b"\0")]


APMPI_HEADER = [11, 0, 0x41504D5049, b"\1\1\1\1\0\0\0\0", 0.5, 0.25]
# A module and version, a record's words after its id and rank, and counters with their values.
RECORDS = [
    ("POSIX", 4, numbered(69, 17), "DUPS=3 SLOWEST_RANK_BYTES=69 F_VARIANCE_RANK_BYTES=17.5"),
    (
        "POSIX",
        3,
        numbered(64, 17),
        "DUPS=-1 READS=2 RENAMED_FROM=0 MODE=9 F_VARIANCE_RANK_TIME=16.5",
    ),
    (
        "POSIX",
        2,
        numbered(64, 15),
        "F_WRITE_START_TIMESTAMP=3.5 F_OPEN_END_TIMESTAMP=-1 F_READ_END_TIMESTAMP=4.5 "
        "F_META_TIME=9.5",
    ),
    (
        "POSIX",
        1,
        [*range(1, 7), 0, 0, 0, 0, *numbered(64, 15)[6:]],
        "MMAPS=6 FSYNCS=7 MODE=9 F_META_TIME=9.5",
    ),
    ("MPI-IO", 3, numbered(51, 17), "MODE=14 F_CLOSE_START_TIMESTAMP=4.5"),
    ("MPI-IO", 2, numbered(51, 15), "F_CLOSE_START_TIMESTAMP=-1 F_READ_END_TIMESTAMP=4.5"),
    ("MPI-IO", 1, numbered(51, 15), "SLOWEST_RANK_BYTES=51 F_VARIANCE_RANK_BYTES=15.5"),
    ("STDIO", 1, numbered(13, 15), "OPENS=1 FDOPENS=-1 READS=2 F_META_TIME=1.5"),
    ("H5F", 3, numbered(3, 5), "USE_MPIIO=3 F_META_TIME=5.5"),
    ("H5F", 2, numbered(1, 4), "FLUSHES=-1 F_CLOSE_END_TIMESTAMP=4.5 F_META_TIME=-1"),
    (
        "H5F",
        1,
        numbered(1, 2),
        "F_OPEN_START_TIMESTAMP=1.5 F_OPEN_END_TIMESTAMP=-1 F_CLOSE_END_TIMESTAMP=2.5",
    ),
    (
        "H5D",
        2,
        [2**63 + 2**62, *numbered(94, 17)],
        f"FILE_REC_ID={2**63 + 2**62} OPENS=1 USE_DEPRECATED=90",
    ),
    ("H5D", 1, numbered(94, 17), "FILE_REC_ID=0 F_VARIANCE_RANK_BYTES=17.5"),
    ("PNETCDF_FILE", 3, numbered(9, 8), "WAIT_FAILURES=9 F_WAIT_TIME=8.5"),
    ("PNETCDF_FILE", 2, numbered(2, 4), "CREATES=-1 OPENS=3 F_OPEN_END_TIMESTAMP=3.5"),
    (
        "PNETCDF_FILE",
        1,
        numbered(2, 2),
        "OPENS=3 F_OPEN_END_TIMESTAMP=-1 F_CLOSE_END_TIMESTAMP=2.5",
    ),
    ("PNETCDF_VAR", 1, [9, *numbered(120, 17)], "FILE_REC_ID=9 IS_RECORD_VAR=116"),
    ("BG/Q", 2, numbered(11, 1), "CSJOBID=1 F_TIMESTAMP=1.5"),
    ("BG/Q", 1, [99, *numbered(11, 1)], "CSJOBID=1 TORUSENABLED=11"),
    (
        "MDHIM",
        1,
        [1, 2, 3, 4, 2, *numbered(0, 4), 70, 71],
        "GETS=2 F_GET_MAX_DURATION=4.5 SERVER_1=71",
    ),
    (
        "LUSTRE",
        1,
        [9, 9, 9, 4096, 2, 30, 31],
        "COMP1_STRIPE_SIZE=4096 COMP1_FLAGS=N/A COMP1_OST_ID_1=31",
    ),
    (
        "LUSTRE",
        2,
        [
            3,
            4,
            *lustre_component(10, 1, 0, 50),
            *lustre_component(20, 2, 50, -1),
            *lustre_component(-1, 9, 0, 0),
            5,
            6,
            7,
            8,
        ],
        "NUM_COMPONENTS=2 NUM_STRIPES=3 COMP2_OST_ID_1=7 COMP1_FLAGS=stale,init "
        "COMP2_POOL_NAME=flash COMP1_STRIPE_PATTERN=raid0,overstriped",
    ),
    (
        "HEATMAP",
        1,
        [0.2, 2, 99, 99, 1, 2, 3, 4, 11, 1, 0.2, 1, 0, 0, 5, 6],
        "WRITE_BIN_0=5 READ_BIN_0=6 READ_BIN_1=0",
    ),
    (
        "APMPI",
        1,
        [*APMPI_HEADER[2:], 11, 0, *numbered(396, 240), b"node7".ljust(128, b"\0")],
        "TOTAL_COMM_SYNC_TIME_VARIANCE=0.25 PROCESSOR_NAME=node7 WIN_SYNC_CALL_COUNT=396 "
        "BARRIER_TOTAL_SYNC_TIME=223.5 TOTAL_COMM_SYNC_TIME=240.5",
    ),
    ("DFS", 1, [*numbered(52, 15), UUIDS], "CHUNK_SIZE=48 F_SLOWEST_RANK_TIME=15.5"),
    ("DAOS", 1, [*numbered(64, 15), UUIDS, 8, 9], "NB_OPS=24 ARRAY_CHUNK_SIZE=60"),
]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("record", RECORDS, ids=lambda record: f"{record[0]}-{record[1]}")
def test_every_module_version_is_read_and_written_again(record, order):
    module, version, content, expected = record
    write_log("log", {module: (version, [[11, 0, *content]])}, NAMES, order=order)
    found = values("log")
    prefix = {"MPI-IO": "MPIIO", "BG/Q": "BGQ", "APMPI": "MPI"}.get(module, module)
    for name, value in (pair.split("=") for pair in expected.split()):
        assert found[f"{prefix}_{name}"] in (value, padded(value)), name
    if module == "DAOS":
        container = "00010203-0405-0607-0809-0a0b0c0d0e0f:10111213-1415-1617-1819-1a1b1c1d1e1f"
        assert rows("counters", "log")[0].endswith(f"\t8.9\t{container}\tN/A")
    weft("convert", "log", "-o", "again.darshan")
    assert rows("counters", "again.darshan") == rows("counters", "log")


def padded(value):
    try:
        return f"{float(value):f}"
    except ValueError:
        return None


def test_streams_in_the_first_posix_version_are_skipped_and_said_to_be():
    write_log("log", {"POSIX": (1, [[11, 0, *numbered(68, 15)]])}, NAMES)
    assert values("log") == {}
    assert "1 file of streams" in info("log")["gaps"][0]


@pytest.mark.parametrize(
    ("module", "version", "thread", "offset"),
    [("DXT_POSIX", 2, "42", "5"), ("DXT_MPIIO", 1, "N/A", "-1"), ("DXT_MPIIO", 3, "42", "5")],
)
def test_every_version_of_a_trace(module, version, thread, offset):
    segment = [5, 100, 1.0, 1.5, *([] if thread == "N/A" else [42])]
    write_log("log", {module: (version, [trace_group(11, 0, [segment], [])])}, NAMES)
    weft("convert", "log", "-o", "again.darshan")
    for path in ["log", "again.darshan"]:
        (row,) = [row.split() for row in rows("ops", path)]
        assert (row[0], row[4], row[8]) == (f"X{module[3:]}", offset, thread)
    (op,) = table("ops", path="log")
    assert (op["start_ns"], op["duration_ns"], op["file"]) == (10**9, 5 * 10**8, "/scratch/a")


def test_a_trace_names_the_lustre_targets():
    layout = [
        11,
        -1,
        2,
        3,
        *lustre_component(10, 1, 0, 50),
        *lustre_component(20, 2, 50, -1),
        5,
        6,
        7,
    ]
    group = trace_group(11, 0, [[0, 50, 1.0, 1.0], [45, 10, 1.0, 1.0], [75, 900, 1.0, 1.0]], [])
    write_log("log", {"LUSTRE": (2, [layout]), "DXT_POSIX": (1, [group])}, NAMES)
    targets = [row.split()[8:-1] for row in rows("ops", "log")]
    assert targets == [["[5]"], ["[5]", "[6]"], ["[7]", "[6]"]]


def three_ranks(**options):
    modules = {
        "POSIX": (4, [posix_record(11, rank, 100 + rank) for rank in range(3)]),
        "STDIO": (2, [[12, 0, *numbered(14, 15)]]),
        "DXT_POSIX": (1, [trace_group(11, 0, [[i, 1, i / 7, i / 5] for i in range(300)], [])]),
    }
    return write_log("log", modules, NAMES, ranks=3, **options)


@pytest.mark.parametrize("compression", ["zlib", "bzip2"])
def test_a_damaged_stream_costs_only_its_own_records(compression):
    place = three_ranks(compression=compression)["POSIX"][1]
    whole = rows("counters", "log")
    data = bytearray(Path("log").read_bytes())
    data[place[len(place) // 2]] ^= 0x55
    Path("log").write_bytes(data)
    assert rows("counters", "log", status=1) == [row for row in whole if row[:7] != "POSIX\t1"]
    lost = (
        f"bytes {place[0]} to {place[-1]} are damaged, and what the POSIX region had there is lost"
    )
    assert info("log", status=1)["damage"] == [f"log: {lost}"]


@pytest.mark.parametrize("compression", ["zlib", "none"])
def test_a_cut_log_gives_what_came_before_the_cut(compression):
    places = three_ranks(compression=compression)
    counters, ops, data = rows("counters", "log"), rows("ops", "log"), Path("log").read_bytes()
    Path("log").write_bytes(data[:-1000])
    assert 0 < len(rows("ops", "log", status=1)) < 300
    assert set(rows("ops", "log", status=1)) < set(ops)
    Path("log").write_bytes(data[: places["POSIX"][2][9]])
    assert rows("counters", "log", status=1) == counters[: 2 * 86]
    assert "lacks the rest of POSIX, STDIO, DXT_POSIX" in weft("check", "log", status=1).stdout
    Path("log").write_bytes(data[:100])
    assert "cut short within its header" in weft("info", "log", status=2).stderr


def test_no_change_to_a_log_crashes_a_command_or_shows_a_wrong_counter():
    three_ranks()
    original, true_values = (
        Path("log").read_bytes(),
        {tuple(r.split("\t")[:5]) for r in rows("counters", "log")},
    )
    chance = random.Random(1)
    for _ in range(40):
        data = bytearray(original)
        data[chance.randrange(1328, len(data) - 2000)] ^= 1 << chance.randrange(8)
        Path("log").write_bytes(data)
        assert {
            tuple(r.split("\t")[:5]) for r in rows("counters", "log", status=None)
        } <= true_values
    for record in RECORDS:
        write_log("log", {record[0]: (record[1], [[11, 0, *record[2]]])}, NAMES, compression="none")
        data = bytearray(Path("log").read_bytes())
        for _ in range(6):
            at = chance.choice(
                [chance.randrange(16, 400), len(data) - 1 - chance.randrange(8 * len(record[2]))]
            )
            data[at] = chance.choice([0, 0x7F, 0x80, 0xFF])
        Path("log").write_bytes(data)
        for command in [
            ["info"],
            ["dump", "counters"],
            ["convert", "--anonymize", "-o", "x.darshan"],
        ]:
            assert weft(*command, "log", status=None).returncode in (0, 1, 2)


@pytest.mark.parametrize(
    ("module", "content"),
    [
        ("LUSTRE", [11, 0, 9, 9, 9, 4096, 2**60]),
        ("HEATMAP", [11, 0, 0.1, -5, 0, 0]),
        ("MDHIM", [11, 0, 1, 2, 3, 4, 2**61, *numbered(0, 4)]),
        ("DXT_POSIX", [11, 0, 0, HOST, 2**63, 2**63]),
    ],
)
def test_counts_in_a_log_are_not_trusted(module, content):
    write_log("log", {module: (1, [content])}, NAMES)
    assert f"{module} region are no well-formed records" in weft("check", "log", status=1).stdout


def test_a_region_that_inflates_without_end_is_refused_in_little_memory():
    write_log("log", {"POSIX": (4, [posix_record(11, 0)]), "STDIO": (2, [[b"x"]])}, NAMES)
    packer = zlib.compressobj(9)
    block = packer.compress(bytes(1 << 24)) + packer.flush(zlib.Z_FULL_FLUSH)
    bomb = block + block[2:] * 255
    data = bytearray(Path("log").read_bytes())
    struct.pack_into("<QQ", data, 48 + 16 * 9, len(data), len(bomb))
    Path("log").write_bytes(data + bomb)

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))

    result = weft("dump", "counters", "log", status=1, preexec_fn=None if SANITIZED else limit)
    assert "STDIO region is refused: it inflates past the limit" in result.stderr
    assert "POSIX_OPENS" in result.stdout


def test_old_and_future_formats_are_named():
    magic = struct.pack("<q", 6567223)
    Path("old").write_bytes(gzip.compress(b"2.06\0\0\0\0" + magic + bytes(900)))
    Path("new").write_bytes(b"4.00\0\0\0\0" + magic + bytes(2000))
    assert "old: a Darshan log of format 2.06" in weft("info", "old", status=2).stderr
    assert "format 4.00, which is newer" in weft("dump", "counters", "new", status=2).stderr


def test_a_log_has_no_frames():
    three_ranks()
    assert "a Darshan log has only storage" in weft("replay", "log", status=2).stderr


def test_a_folder_of_logs_is_one_set():
    for day in range(30):
        Path(f"logs/{day % 3}").mkdir(parents=True, exist_ok=True)
        records = [posix_record(11, -1, 10), posix_record(100 + day, 0, day)]
        dfs = [200 + day, 0, *numbered(52, 15), UUIDS]
        names = [*NAMES, (100 + day, f"/own{day}"), (200 + day, "/remade")]
        write_log(
            f"logs/{day % 3}/{day}.darshan", {"POSIX": (4, records), "DFS": (1, [dfs])}, names
        )
    Path("logs/empty.darshan").touch()
    Path("logs/notes.txt").write_text("not a log")
    options = ["--sort", "bytes_written", "--limit", "3"]
    jobs = table("jobs", *options, path="logs", status=1)
    assert [(job["source"], job["bytes_written"]) for job in jobs] == [
        (f"logs/{day % 3}/{day}.darshan", 10 + day + 16) for day in (29, 28, 27)
    ]
    files = table("files", *options, path="logs", status=1)
    assert [
        (f["file"], f["jobs"], f["processes"], f["lives"], f["bytes_written"]) for f in files
    ] == [
        ("/remade", 30, 30, 30, 30 * 16),
        ("/scratch/a", 30, 60, 1, 300),
        ("/own29", 1, 1, 1, 29),
    ]
    assert info("logs", status=1)["damage"] == ["logs/empty.darshan: not a Darshan log"]


def test_the_parsers_names_take_their_flags():
    three_ranks(incomplete=["POSIX"])
    parser = DROP_IN / "darshan-parser"
    assert run(parser, "log").stdout == weft("dump", "counters", "log").stdout
    assert (
        run(DROP_IN / "darshan-dxt-parser", "--show-incomplete", "log").stdout.count("X_POSIX")
        == 300
    )
    text = run(parser, "--total", "--file", "log").stdout
    assert "total_POSIX_BYTES_WRITTEN: 303\n" in text
    assert (
        "# write_only: 1 303 0\n# read_write: 0 0 0\n# unique: 0 0 0\n# shared: 1 303 0\n" in text
    )
    assert "POSIX\t" not in text
    assert all(part in run(parser, "--all", "log").stdout for part in ["POSIX\t", "# total_bytes"])
    assert run(parser, "--help").stdout.startswith("usage: darshan-parser ")


@pytest.mark.parametrize(
    ("written", "total"),
    [
        ({"DFS": 700, "DAOS": 700}, 700),
        ({"DFS": 700, "DAOS": 900, "POSIX": 30, "STDIO": 4}, 934),
        ({"DFS": 700}, 700),
        ({"MPI-IO": 500, "POSIX": 600}, 600),
        ({"MPI-IO": 500}, 500),
    ],
)
def test_a_byte_that_passes_through_two_modules_counts_once(written, total):
    calls = {"DAOS": "ARRAY_WRITES", "MPI-IO": "COLL_WRITES"}
    records = [
        (module, "/f", 0, {"BYTES_WRITTEN": size, calls.get(module, "WRITES"): 1})
        for module, size in written.items()
    ]
    write_job("job.darshan", records)
    assert info("job.darshan")["storage"]["bytes_written"] == total
