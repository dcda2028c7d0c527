"""The simulator's speed and its traces' size, the mapper's speed, and a billion events.

LOOM's simulator is not run: its notes give 1.1 million node-cycles a second on such a machine.
"""

import json
from pathlib import Path

from fabric_inputs import write_data, write_random_kernel
from measure import WEFT, Command, cpu_seconds, measure, print_table, scratch_folder, size_of

KERNELS = Path(__file__).resolve().parent.parent / "examples/kernels"
LOOM_RATE = 1.1e6
ROUNDS = 5
TIMED_OPTIONS = {
    "vadd": "--input a=long.txt --input b=long.txt --output c=out.txt",
    "fir": "--input x=long.txt --output y=out.txt",
    "dot": "--input x=long.txt --input y=long.txt --count 200000 --output result=out.txt",
    "stencil": "--input grid=long.txt --param width=1000 --count 998000 --output laplacian=out.txt",
    "matmul": "--input a=short.txt --input b=short.txt --param n=50 --count 125000 --output "
    "c=out.txt",
    "spmv": "--input row=short.txt --input column=short.txt --input value=short.txt "
    "--input x=short.txt --size y=1000 --output y=out.txt",
}


def rate_of(title: str, kernel: Path, options: str) -> list[str]:
    command: Command = [WEFT, "sim", kernel, *options.split(), "-o", "r.weft"]
    result = json.loads(measure([*command, "--format=json"], keeps_output=True).output)
    rate = result["nodes"] * result["cycles"] / min(cpu_seconds(command) for _ in range(ROUNDS))
    size = size_of("r.weft") / result["events"]
    return [
        title,
        str(result["nodes"]),
        f"{rate / 1e6:.0f}",
        f"{rate / LOOM_RATE:.0f}x",
        f"{size:.3f}",
    ]


def compare_kernels() -> None:
    rows = [
        ["Kernel", "Nodes in use", "Million node-cycles a second", "Of LOOM's", "Bytes an event"]
    ]
    rows += [
        rate_of(name, KERNELS / f"{name}.dot", options) for name, options in TIMED_OPTIONS.items()
    ]
    jitter = (
        f"{TIMED_OPTIONS['stencil']} --count 100000 --set memory.latency=100 --set memory.jitter=30"
    )
    rows.append(rate_of("stencil, with jitter", KERNELS / "stencil.dot", jitter))
    rows.append(rate_of("200 random operations", Path("random.dot"), "--input x=short.txt"))
    print_table("Fabric: whole-process CPU, with text in and out", rows)


def measure_scale() -> None:
    simulate: Command = [WEFT, "sim", "random.dot", "--input=x=long.txt"]
    commands: dict[str, Command] = {
        "Mapping 200 operations": [WEFT, "sim", "random.dot", "--input=x=short.txt", "--count=1"],
        "`sim`": [*simulate, "-o", "a.weft"],
        "`sim`, on slower streams": [*simulate, "--set=stream.latency=2", "-o", "b.weft"],
        "`info`": [WEFT, "info", "a.weft"],
        "`dump cycles` of ten cycles near the end": [
            WEFT,
            "dump",
            "cycles",
            "a.weft",
            "--window=999000-999009",
        ],
        "`diff` of the two": [WEFT, "diff", "a.weft", "b.weft", "--tolerance=1%"],
        "`check`, which spells out every event": [WEFT, "check", "a.weft"],
    }
    rows = [["", "Time", "Peak memory"]]
    for title, command in commands.items():
        cost = measure(command)
        rows.append([title, f"{cost.seconds:.2f} s", f"{cost.peak_bytes / 2**20:.0f} MiB"])
    summary = measure([WEFT, "info", "a.weft", "--format=json"], keeps_output=True).output
    print_table(f"Fabric: {json.loads(summary)['fabric']['events']:,} events", rows)


with scratch_folder():
    write_data()
    write_random_kernel(200)
    compare_kernels()
    measure_scale()
