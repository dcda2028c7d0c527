"""`weft sim` beside Verilator on one mapped fabric, and importing Verilator's waveform of it."""

import json
import subprocess
from pathlib import Path

from measure import (
    PROJECT,
    WEFT,
    Command,
    best_of,
    cpu_seconds,
    measure,
    print_table,
    scratch_folder,
    size_of,
)

TOKENS = 100_000
TESTS = PROJECT / "tests"


def build_model(folder: str, *options: str) -> None:
    words = ["verilator", "--binary", "-O3", "-Wno-fatal", "-Wno-lint", "-j", "0", "--Mdir", folder]
    words += [
        "-MAKEFLAGS",
        "OPT_FAST=-O2",
        *options,
        "fabric.v",
        str(TESTS / "fabric/rtl/elements.v"),
    ]
    subprocess.run(words, check=True, capture_output=True)


def write_fabric(tokens: int) -> None:
    measure(["/usr/bin/python3", "-B", TESTS / "support/rtl_support.py", "fir", tokens])


def transfers_in(*arguments: str) -> int:
    rows = json.loads(
        measure([WEFT, "dump", "channels", *arguments, "--format=json"], keeps_output=True).output
    )
    return sum(int(row["transfers"]) for row in rows)


def compare_simulators() -> None:
    simulate: Command = [WEFT, "sim", "k.dot", "--input=x=x.npy", "-o", "r.weft"]
    contenders: dict[str, tuple[Command, str | None]] = {
        "`weft sim`, traced": (simulate, "r.weft"),
        "`weft sim --tokens`": ([*simulate, "--tokens"], "r.weft"),
        "Verilator, untraced": (["plain/Vfabric"], None),
        "Verilator, with VCD": (["traced/Vfabric", "+trace"], "fabric.vcd"),
    }
    rows, base = [["", "CPU", "Of `weft sim`'s", "Trace"]], 0.0
    for name, (command, trace) in contenders.items():
        seconds = min(cpu_seconds(command) for _ in range(3))
        base = base or seconds
        size = f"{size_of(trace) / 1e6:,.2f} MB" if trace else ""
        rows.append([name, f"{seconds:.3f} s", f"{seconds / base:.1f}x", size])
    if transfers_in("r.weft") != transfers_in("fabric.vcd", "--depth=0"):
        raise SystemExit("the two simulators disagree")
    print_table(f"A FIR filter on {TOKENS:,} tokens", rows)


def compare_importers(writer: str) -> None:
    with open("fabric.vcd", "rb") as whole:
        Path("tenth.vcd").write_bytes(whole.read(size_of("fabric.vcd") // 10) + whole.readline())
    contenders: dict[str, tuple[Command, str]] = {
        "`weft convert`": ([WEFT, "convert", "fabric.vcd", "-o", "out"], "fabric.vcd"),
        "the same, on a tenth of it": ([WEFT, "convert", "tenth.vcd", "-o", "out"], "tenth.vcd"),
        "`weft info`, which also diagnoses": ([WEFT, "info", "fabric.vcd"], "fabric.vcd"),
        "`vcd2fst`": (["vcd2fst", "fabric.vcd", "out"], "fabric.vcd"),
    }
    rows = [["", "MB a second", "Peak memory", "Output"]]
    for name, (command, source) in contenders.items():
        cost = best_of(3, [*command, "--to=weft"] if "convert" in command else command)
        rate = size_of(source) / cost.seconds / 1e6
        size = f"{size_of('out') / 1e6:.3g} MB" if "out" in command else ""
        rows.append([name, f"{rate:.0f}", f"{cost.peak_bytes >> 20} MiB", size])
        Path("out").unlink(missing_ok=True)
    print_table(f"Reading {size_of('fabric.vcd') / 1e6:.0f} MB of VCD from {writer}", rows)


with scratch_folder():
    write_fabric(TOKENS)
    build_model("plain")
    build_model("traced", "--trace", "--trace-max-array", "0")
    compare_simulators()
    compare_importers("Verilator")
    write_fabric(TOKENS // 10)
    measure(["iverilog", "-g2012", "-o", "fabric", "fabric.v", TESTS / "fabric/rtl/elements.v"])
    measure(["vvp", "-n", "fabric", "+trace"])
    compare_importers("Icarus")
