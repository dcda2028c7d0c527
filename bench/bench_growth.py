"""How each reader's time and memory grow when its input is ten times as large."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from measure import BUILD, WEFT, Command, best_of, measure, print_table, scratch_folder

COPY = "digraph { a [type=input]; b [type=output]; a -> b }"


def write_lines(path: str, lines: Iterable[str]) -> None:
    with open(path, "w") as file:
        file.writelines(f"{line}\n" for line in lines)


def dftracer(calls: int, files: int, threads: int) -> Command:
    def event(n: int) -> str:
        arguments = {"hostname": "node", "fname": f"/d/{n % files}", "fd": 3, "ret": 100}
        fields = {"name": "read", "cat": "POSIX", "pid": 1, "tid": 1 + n % threads, "ph": "X"}
        return json.dumps(fields | {"ts": 10**15 + 10 * n, "dur": 5, "args": arguments})

    write_lines("t.pfw", ["[", *map(event, range(calls)), "]"])
    return ["info", "t.pfw"]


def waveform(channels: int, cycles: int) -> Command:
    """A chain of blocks, in which tokens move in every other cycle."""

    def block(n: int) -> str:
        ports = [
            f"$var wire 1 {signal[0]}{n + step} {side}_{signal} $end"
            for step, side in enumerate(["in", "out"])
            for signal in ["valid", "ready"]
        ]
        return f"$scope module b{n} $end {' '.join(ports)} $upscope $end"

    def cycle(t: int) -> str:
        changes = "".join(f"{t % 2}v{n}\n1r{n}\n" for n in range(channels + 1))
        return f"#{2 * t}\n0c\n{changes}#{2 * t + 1}\n1c"

    scopes = ["$scope module tb $end $var wire 1 c clk $end", *map(block, range(channels))]
    write_lines(
        "w.vcd", [*scopes, "$upscope $end $enddefinitions $end", *map(cycle, range(cycles))]
    )
    return ["info", "w.vcd"]


def channel_map(channels: int) -> Command:
    section = "[c{0}]\nvalid = tb.b{0}.in_valid\nready = tb.b{0}.in_ready\nfrom = a{0}\nto = a{1}"
    write_lines("map.ini", (section.format(n, n + 1) for n in range(channels)))
    return [*waveform(channels, 20), "--channels", "map.ini"]


def column(rows: int) -> Command:
    Path("copy.dot").write_text(COPY)
    write_lines("t.csv", ["x,a", *(f"{n},{n % 1000}" for n in range(rows))])
    return ["sim", "copy.dot", "--input", "a=t.csv", "-o", "r.weft"]


def loom(tokens: int) -> Command:
    measure([WEFT, *column(tokens)])
    measure([WEFT, "convert", "r.weft", "-o", "t.trace"])
    return ["info", "t.trace"]


def darshan(calls: int) -> Command:
    measure([WEFT, "record", "-o", "r.weft", "--", BUILD / "tests/io_load", "bytes", calls])
    measure([WEFT, "convert", "r.weft", "-o", "t.darshan"])
    return ["dump", "ops", "t.darshan"]


def capture(frames: int) -> Command:
    Path("x.xclbin").write_bytes(b"xclbin2".ljust(456, b"\0"))
    resources = {
        "hwctxs": [{"name": "x", "xclbin": "x.xclbin"}],
        "buffers": [],
        "kernels": [{"name": "k", "hwctx": "x", "instance": "i"}],
        "runs": [{"name": f"r{n}", "kernel": "k"} for n in range(frames // 10)],
    }
    listed = [
        {"name": f"f{n}", "tid": "1", "runs": [{"run": f"r{n // 10}"}], "waits": [f"f{n}"]}
        for n in range(frames)
    ]
    document = {
        "version": "1.0",
        "resources": resources,
        "execution": {"threads": ["1"], "frames": listed},
    }
    Path("replay.json").write_text(json.dumps(document))
    return ["info", "replay.json"]


def graph(path: str, text: str) -> Command:
    Path(path).write_text(text)
    return ["pack", path, "-o", "k.xclbin"]


def cgra_me(nodes: int) -> Command:
    chain = "".join(
        f"n{n} [opcode=add]; n{n - 1} -> n{n} [operand=LHS]; k -> n{n} [operand=RHS]\n"
        for n in range(1, nodes)
    )
    ends = f"k [opcode=const, constVal=1]; n0 [opcode=input]; y [opcode=output]; n{nodes - 1} -> y"
    return graph("g.dot", f"digraph {{ {chain} {ends} }}")


def cgra_mapper(nodes: int) -> Command:
    chain = [{"id": n, "org_opt": "add", "pre": [n - 1]} for n in range(1, nodes)]
    ends = [
        {"id": 0, "org_opt": "load", "pre": []},
        {"id": nodes, "org_opt": "store", "pre": [nodes - 1]},
    ]
    Path("g.json").write_text(json.dumps(chain + ends))
    return ["sim", "g.json", "--random-inputs", "--count", "1", "-o", "r.weft"]


def morpher(nodes: int) -> Command:
    def node(n: int) -> str:
        operation = "LOAD" if n == 0 else "STORE" if n == nodes - 1 else "ADD"
        source = f'<Input idx="{n - 1}"/>' if n else ""
        target = f'<Output idx="{n + 1}" nextiter="0" type="I1"/>' if n + 1 < nodes else ""
        return (
            f'<Node idx="{n}" CONST="4"><OP>{operation}</OP>'
            f"<Inputs>{source}</Inputs><Outputs>{target}</Outputs></Node>"
        )

    write_lines("g.xml", [f'<DFG count="{nodes}">', *map(node, range(nodes)), "</DFG>"])
    return ["sim", "g.xml", "--random-inputs", "--count", "1", "-o", "r.weft"]


INPUTS: list[tuple[str, int, Callable[[int], Command]]] = [
    ("Darshan log, calls", 500_000, darshan),
    ("DFTracer trace, calls", 100_000, lambda n: dftracer(n, 10, 1)),
    ("DFTracer trace, files", 20_000, lambda n: dftracer(n, n, 1)),
    ("DFTracer trace, threads", 2_000, lambda n: dftracer(10 * n, 10, n)),
    ("XRT's capture, frames", 20_000, capture),
    ("LOOM trace, tokens", 10_000, loom),
    ("VCD, cycles", 100_000, lambda n: waveform(10, n)),
    ("VCD, channels", 2_000, lambda n: waveform(n, 100)),
    ("Channel map, channels", 2_000, channel_map),
    ("CSV, rows", 300_000, column),
    ("CGRA-ME's DOT, nodes", 300, cgra_me),
    ("CGRA-Mapper's JSON, nodes", 100, cgra_mapper),
    ("Morpher's XML, nodes", 100, morpher),
]


def main() -> None:
    rows = [["Input, and what grows", "From", "Time", "At ten times", "Memory", "At ten times"]]
    for title, size, prepare in INPUTS:
        costs = []
        for factor in 1, 10:
            with scratch_folder():
                costs.append(best_of(3, [WEFT, *prepare(size * factor)]))
        small, large = costs
        time = [f"{small.seconds * 1000:.0f} ms", f"{large.seconds / small.seconds:.1f}x"]
        memory = [
            f"{small.peak_bytes / 2**20:.0f} MiB",
            f"{large.peak_bytes / small.peak_bytes:.1f}x",
        ]
        rows.append([title, f"{size:,}", *time, *memory])
    print_table("Readers, at ten times the size", rows)


main()
