"""Makes the fuzzers' first inputs with weft itself. usage: seeds.py FOLDER, with WEFT_BUILD set."""

import gzip
import io
import json
import os
import signal
import struct
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from capture_support import case_command, record
from darshan_support import LAYOUTS, VERSIONS, numbered, write_job, write_log
from dftracer_support import sample
from fabric_support import EXAMPLES, simulate
from format_support import read_chunks
from graph_support import Morpher, cgra_mapper_files
from kernel_support import VADD
from launch.test_lustre import composite, plain
from storage_support import HARD_CASES, IO_CASES
from support import BUILD, PROGRAMS, PROJECT, TESTS, run, weft
from waveform_support import READY, VALID, vcd_text

SEPARATOR = b"\n=~=~=~=\n"
FUZZER = PROGRAMS / "fuzzer"
KEPT = TESTS / "store/recordings"


def steps():
    return {name: int(count) for name, count in map(str.split, run(FUZZER).stdout.splitlines())}


def joined(*parts):
    return SEPARATOR.join(part if isinstance(part, bytes) else part.encode() for part in parts)


def contents(path):
    return Path(path).read_bytes()


def as_parts(path):
    """Streams get small ids, in the notes too, where they keep their lengths."""
    chunks = list(read_chunks(contents(path)))
    ids = {stream: n for n, stream in enumerate(dict.fromkeys(c.stream for c in chunks), 1)}
    parts = []
    for chunk in chunks:
        content = chunk.content
        for stream, number in ids.items():
            content = content.replace(b"%d" % stream, b"%0*d" % (len(str(stream)), number))
        head = chunk.kind, chunk.lane % 256, ids[chunk.stream], chunk.sequence, chunk.plain_size
        parts.append(struct.pack("<BBBBH", *head) + content)
    return joined(*parts)


def simulated():
    simulate(VADD, "--tokens", a=np.arange(9), b=np.arange(9))
    return "r.weft"


def recording():
    Path("in").write_bytes(bytes(1000))
    for case in ["makes_every_call", "uses_posix_aio"]:
        weft("record", "-o", "r.weft", "--", IO_CASES, case)
        yield as_parts("r.weft")
    weft("record", "-o", "r.weft", "--", HARD_CASES, "marks_phases")
    yield as_parts("r.weft")
    workload = [PROGRAMS / "probe/daos/workloads", "async", "c"]
    weft(
        "record", "-o", "r.weft", "--", *workload, env={"LD_LIBRARY_PATH": PROGRAMS / "probe/daos"}
    )
    yield as_parts("r.weft")
    record("at_scale", 5, 2, 1, flow="elf", window=["--last", 2])
    yield as_parts("r.weft")
    yield as_parts(simulated())
    Path("w.vcd").write_bytes(next(waveform()).split(SEPARATOR)[0])
    Path("l.darshan").write_bytes(next(darshan()))
    weft("convert", "w.vcd", "l.darshan", "-o", "r.weft")
    yield as_parts("r.weft")
    yield from map(as_parts, sorted(KEPT.glob("*.weft")))


def chunks():
    yield contents(simulated())
    yield from map(contents, sorted(KEPT.glob("*.weft")))


def spool():
    Path("spools").mkdir()
    env = {"LD_PRELOAD": BUILD / "lib/weft/libweft-probe.so", "WEFT_SPOOL": "spools"}
    run("sh", "-c", "echo a >a; read b <a; kill -9 $$", env=env, status=-signal.SIGKILL)
    for path in Path("spools").iterdir():
        data, lanes = contents(path), []
        at, count = struct.unpack_from("<II", data, 16)
        for _ in range(count):
            (size,) = struct.unpack_from("<I", data, at)
            lanes.append(data[at : at + size].rstrip(b"\0"))
            at += size
        yield joined(*lanes)


def darshan():
    counters = {"OPENS": 1, "WRITES": 2, "BYTES_WRITTEN": 9, "F_WRITE_TIME": 0.5}
    records = [
        (module, "/scratch/f", rank, counters) for module in ["POSIX", "STDIO"] for rank in [0, -1]
    ]
    write_job("l.darshan", records, {"/scratch/f": [3, 4]}, compression="none")
    yield contents("l.darshan")
    modules = {
        name: (version, [[1, 0, *numbered(whole, real), *tail]])
        for name, (version, whole, real, tail) in LAYOUTS.items()
    }
    modules["DXT_POSIX"] = (
        1,
        [[1, 0, 0, b"node".ljust(64, b"\0"), 1, 1, 0, 9, 1.0, 2.0, 0, 9, 3.0, 4.0]],
    )
    modules["HEATMAP"] = 1, [[2, 0, 0.5, 2, 0, 0, 1, 2, 3, 4]]
    names = [(1, "/f"), (2, "heatmap:POSIX")]
    for compression, order in [("none", "<"), ("none", ">"), ("zlib", "<"), ("bzip2", "<")]:
        write_log("l.darshan", modules, names, compression=compression, order=order)
        yield contents("l.darshan")
    for version in VERSIONS:
        others = {
            slot: (1, [[1, 0, *range(220)]]) for slot in range(3, 15, 2 + VERSIONS.index(version))
        }
        write_log("l.darshan", others, names, version=version, compression="none")
        yield contents("l.darshan")


def dftracer():
    for hashes in True, False:
        trace = sample(hashes=hashes)
        trace.metadata("PR", "rank", "1")
        trace.event("start", "dftracer", cmd_hash=trace.hash_of("SH", "a;b"), ppid=1)
        trace.event("fork", ret=71)
        trace.event("rename", file="/d/out", newpath="/d/new")
        trace.event("openat", file="/d", pathname="in", flags=1025, ret=6)
        trace.event("fseek", "STDIO", "/d/out", offset=-3, whence=1, ret=0)
        trace.event("mmap", file="/d/in", length=9, offset=0, fd=6)
        yield joined(trace.text(), gzip.compress(sample(pid=71).text().encode(), mtime=0))


def capture():
    runs = [
        {
            "name": name,
            "kernel": "k",
            "constants": [{"argidx": 1, "value": 7}],
            "arguments": [{"argidx": 0, "bo": "b"}],
        }
        for name in "rs"
    ]
    filled = [{"run": "r", "arguments": [{"bo": "b", "fnm": "a"}]}, {"run": "s"}]
    document = {
        "version": "1.0",
        "ini": {"a": "b"},
        "resources": {
            "hwctxs": [
                {"name": "x", "cfg": {"gops": "1"}, "xclbin": "x.xclbin"},
                {"name": "e", "programs": ["x.elf"]},
            ],
            "kernels": [{"name": "k", "hwctx": "x", "instance": "i", "ctrlcode": "x.elf"}],
            "buffers": [{"name": "b", "size": 40, "flags": 1, "memgrp": 2}],
            "runs": runs,
        },
        "execution": {
            "iterations": 2,
            "threads": ["1", "t"],
            "frames": [
                {"name": "f", "tid": "1", "runs": filled, "waits": ["g"]},
                {"name": "g", "tid": "t", "runs": filled[1:], "waits": ["f"]},
            ],
        },
    }
    yield joined(json.dumps(document), b"xclbin2".ljust(456, b"\0"), b"\x7fELF", "a" * 40, "b" * 40)


def loom():
    weft("convert", simulated(), "--window", "0-25", "-o", "t.trace")
    modules = [
        {
            "hw_node_id": n,
            "kind": n,
            "name": "m",
            "input_ports": [n],
            "output_ports": [n + 2],
            "int_attrs": [{"name": "depth", "value": 2}],
        }
        for n in range(2)
    ]
    image = {"version": 2, "static_model": {"modules": modules}}
    ports = [
        {"id": 1, "kind": "module_in", "index": 0, "dir": "out"},
        {"id": 2, "kind": "sw", "name": "m", "index": 1, "dir": "in"},
    ]
    mapping = {
        "node_mappings": [{"sw_node": 7, "hw_node": 1, "sw_op": "add"}],
        "edge_routings": [{"path": [1, 2]}],
        "port_table": ports,
    }
    yield joined(contents("t.trace"), contents("t.stat"), json.dumps(mapping), json.dumps(image))
    binary = b"LTRC" + struct.pack("<IQ", 1, 2) + bytes(range(3)) * 26
    yield joined(
        binary, "", "", "", b"FCCSIMG1" + struct.pack("<I", 2) + bytes(60), '{"total_cycles": 9}'
    )


def ports():
    lines = [f"{t % 9:08x} {t % 2} 1 {t:016x} 0000 {t % 2}\n".encode() for t in range(12)]
    yield joined(b"// cycle\n" + b"".join(lines), b"".join(lines))


def waveform():
    data = [8, *range(10)]
    signals = {
        "tb.rst": "1000000000",
        "tb.a.out_valid": VALID,
        "tb.a.out_ready": READY,
        "tb.a.out_data": data,
    }
    signals |= {
        "tb.b.in_valid": "=tb.a.out_valid",
        "tb.b.in_ready": "=tb.a.out_ready",
        "tb.b.bus.tvalid": [2, *"1x3z123010".replace("3", "1").replace("2", "0")],
    }
    signals |= {"tb.b.bus.tready": [2, *[3] * 10], "tb.fifo.wr_en": VALID, "tb.fifo.full": READY}
    bus = {"arvalid": VALID, "arready": READY, "arid": data, "arlen": [2, 1], "araddr": data}
    bus |= {"rvalid": READY, "rready": VALID, "rid": data, "rlast": VALID, "rdata": data}
    bus |= {"awvalid": VALID, "awready": "1", "wvalid": READY, "wready": "1", "wdata": data}
    bus |= {"wstrb": VALID, "bvalid": VALID, "bready": READY, "clk": "0101010101"}
    bus |= {"cyc": "1", "stb": VALID, "ack": READY, "psel": "1", "penable": VALID}
    signals |= {f"tb.c.m_{name}": row for name, row in bus.items()}
    channels = "clock = tb.clk\ndiscover = yes\n[c]\nvalid = tb.fifo.wr_en\nready = !tb.fifo.full\n"
    yield joined(
        vcd_text(signals), channels + "data = tb.a.out_data[7:4]\nfrom = a\nto = outside\n"
    )


def dot():
    yield from map(contents, sorted(EXAMPLES.glob("*.dot")))
    yield b"""digraph { k [opcode=const, constVal=4]; i [opcode=phi]; n [opcode=add]
        l [opcode=load]
        t [opcode=icmp]; b [opcode=br]; k -> i [operand=LHS]; n -> i; i -> n; k -> n [dist=1]
        n -> l [operand=addr]; l -> t -> b; t -> l [operand=pred]; l -> l [kind=alias, dist=2] }"""
    graph = Morpher()
    start = graph.add("LOADB", 4094, "loopstart")
    i = graph.add("SELECT", I1=graph.add("CMERGE", 0, P=start))
    test = graph.add("CMP", 9, I1=graph.add("ADD", I3=i))
    graph.connect(graph.add("CMERGE", I1=i, N=test), i, "I2", nextiter=1)
    graph.add("STOREH", I1=graph.add("OLOAD", 8, "n"), I2=i, P=test)
    yield graph.text().encode()
    loop = [("phi", [3, 2]), ("cmp", [0]), ("br", [1]), ("phi", [0, 2]), ("store", [3])]
    yield from map(str.encode, cgra_mapper_files(loop))


def image():
    for kernel in ["dot", "spmv", "deadlock", "fir"]:
        weft("pack", EXAMPLES / f"{kernel}.dot", "-o", "k.img")
        yield contents("k.img")
    case_command(flow="module")
    yield contents("m.elf")[64:400]


def data():
    yield b"\xef\xbb\xbfx\r\n1\r\n-0x2\r\n\r\n3.5e2, 4\n"
    yield "1\n2\n".encode("utf-16")
    for kind in ["<i8", ">f4", "?", "<f2"]:
        stream = io.BytesIO()
        np.save(stream, np.ones((2, 3), kind))
        yield stream.getvalue()


def settings():
    yield b"[mesh]\nrows = auto # x\ntracks = 4\n[memory]\nlatency: 9\n[latency]\nmul = '3'\n"
    yield contents(PROJECT / "examples/site/weft.conf")
    yield b"NAME_EXCLUDE ^/(a|sc)+.*[[:digit:]-]{1,3},\\.h5$ POSIX\nAPP_INCLUDE p?r\n"
    yield b"# a site's\nMOD_ENABLE DXT_POSIX,H5D\nLOGPATH logs\nMODMEM 8\nRANK_EXCLUDE 0,4:\n"
    yield from [
        b"1.5 GiB",
        b"300ms",
        b"3-7",
        b"2/9",
        b"fire,route",
        b"fifo.depth=8 memory.latency=50",
    ]
    yield composite((16, 0, 4096, plain(4096, [1, 2], "pool")), (0, 4096, -1, plain(4096, [3])))


def write_seeds(target, folder, step_count):
    """Works in the current folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[target]()):
        for step in range(step_count):
            (folder / f"seed-{number}-{step}").write_bytes(bytes([step]) + seed)


if __name__ == "__main__":
    corpus = Path(sys.argv[1]).resolve()
    for name, count in steps().items():
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            os.environ["WEFT_SPOOL"] = scratch
            write_seeds(name, corpus / name, count)
