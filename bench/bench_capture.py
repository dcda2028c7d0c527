"""The cost of recording and replaying XRT frames, beside that of XRT's own tools."""

import random
import re
import resource
import shutil
import statistics
from array import array
from pathlib import Path

from measure import (
    BUILD,
    PROJECT,
    WEFT,
    Command,
    added_cpu,
    best_of,
    cpu_seconds,
    measure,
    print_table,
    scratch_folder,
    size_of,
)

KERNEL = """digraph { a [type=input]; b [type=input]; c [type=output]; sum [opcode=add]
    a -> sum; b -> sum; sum -> c }"""
SETUP = PROJECT.parent / "shared/xrt/reference/setup.sh"
RECORD = [WEFT, "record", "-o", "r.weft", "--"]
CASES = [BUILD / "tests/capture_cases", "xclbin"]
XRT_CAPTURE = ["env", "Runtime.capture_frames=1000000", "Runtime.capture_output_dir=capture"]
WORKLOADS = {
    "Buffers unchanged, 200,000 frames": ["env", "STILL=1", "./workload", "run", "200000"],
    "A 4 KiB buffer changes, 10,000 frames": ["./workload", "run", "10000"],
    "4 bytes of 64 MiB change, 10 frames": ["./workload", "run", "10", str(64 << 20)],
}
SCALES = {
    "1,000 frames of 100 runs": ["at_scale", "1000", "100", "1"],
    "A million frames": ["at_scale", "1000000", "1", "1"],
    "A 5 GB buffer, 3 frames": ["large_buffer", "4769", "3"],
    "Eight threads, 20,000 frames each": ["at_scale", "20000", "1", "8"],
}

MODES = ["none", "synced", "auto"]
SHORT_FRAMES = {
    "One thread, 100,000 frames": ["at_scale", "100000", "1", "1"],
    "Eight threads, 10,000 frames each": ["at_scale", "10000", "1", "8"],
}


def on_reference(command: Command) -> Command:
    device = [f"LD_PRELOAD={Path.cwd()}/device.so", f"REFDEV_ROOT={Path.cwd()}/fs", "REFDEV_NOP=1"]
    return ["env", *device, *command]


def compare_with_peer(name: str, workload: Command) -> list[str]:
    alone, capture = on_reference(workload), {"": on_reference([*XRT_CAPTURE, *workload])}
    ours = added_cpu(alone, {"": on_reference([*RECORD, *workload])})[""]
    costs = []
    for _ in range(3):
        shutil.rmtree("capture", ignore_errors=True)
        Path("capture").mkdir()
        costs.append(added_cpu(alone, capture, pairs=1)[""])
    theirs = statistics.median(costs)
    sizes = size_of("r.weft"), size_of("capture")
    peer = [BUILD / "xrt/run", "xrt-replay", "--replay", "capture/replay.json", "--dir", "capture"]
    replays = [
        best_of(3, on_reference(command)).seconds
        for command in [[WEFT, "replay", "capture"], peer, [WEFT, "replay", "r.weft"]]
    ]
    return [
        name,
        f"{ours:.3f} s, {theirs:.2f} s: {theirs / ours:.0f}x",
        f"{sizes[0] / 1e6:.1f} MB, {sizes[1] / 1e6:.0f} MB: {sizes[1] / sizes[0]:.0f}x",
        f"{replays[0]:.2f} s, {replays[1]:.2f} s: {replays[1] / replays[0]:.1f}x",
        f"{replays[2]:.2f} s: {replays[1] / replays[2]:.1f}x",
    ]


def frame_time(command: Command) -> float:
    times = re.findall(r"ns/frame=(\d+)", measure(command, keeps_output=True).output)
    return float(times[0])


def compare_idle_probe() -> list[list[str]]:
    """Waking the software device's thread is far noisier than what is to be measured."""
    workload = ["./workload", "run", "300000"]
    windows = {"Capture off": "none", "After a window": "0-0", "Before a window": "999999-"}
    commands = {"": on_reference(workload)} | {
        name: on_reference([*RECORD[:-1], "--frames", window, "--", *workload])
        for name, window in windows.items()
    }
    rounds = [{name: frame_time(command) for name, command in commands.items()} for _ in range(15)]
    whole = best_of(3, [WEFT, "emulate", "--", *CASES, "plain", 50000]).seconds / 50000 * 1e9
    added = {
        name: statistics.median(times[name] - times[""] for times in rounds) for name in windows
    }
    return [
        [name, f"{time:.0f} ns", f"{time / whole:.2%} of {whole / 1000:.0f} us"]
        for name, time in added.items()
    ]


def contents() -> dict[str, bytes]:
    chance, count = random.Random(1), 16 << 20
    weights = array("f", (chance.gauss(0, 0.02) for _ in range(count))).tobytes()
    noise = chance.randbytes(4 * count)
    return {
        "Random bytes": noise,
        "Float weights": weights,
        "Bytes of 4 bits": noise.translate(bytes(value & 15 for value in range(256))),
        "Sparse bytes": noise.translate(bytes(value * (value > 230) for value in range(256))),
        "Decimal text": " ".join(map(str, range(count))).encode()[: 4 * count],
        "Counting integers": array("I", range(count)).tobytes(),
    }


def upload_rates(name: str, content: bytes) -> list[str]:
    Path("content").write_bytes(content)
    program = [WEFT, "emulate", "--", *CASES, "uploads_file", "content"]

    def least(command: Command) -> list[float]:
        outputs = [measure(command, keeps_output=True).output.split()[:2] for _ in range(7)]
        return [min(map(float, times)) for times in zip(*outputs, strict=True)]

    added = zip(least([*RECORD, *program]), least(program), strict=True)
    rates = [
        f"{len(content) / max(recorded - alone, 1e-6) / 1e9:.1f} GB/s" for recorded, alone in added
    ]
    return [name, *rates, f"{size_of('r.weft') / len(content):.0%}"]


def paired_ratio(alone: Command, recorded: Command) -> float:
    """The median of some pairs' CPU times, which a busy machine changes alike."""
    return statistics.median(cpu_seconds(recorded) / cpu_seconds(alone) for _ in range(5))


def compare_modes(name: str, case: list[str]) -> list[str]:
    program = [WEFT, "emulate", "--", *CASES, *case]
    recorders = [[*RECORD[:-1], "--buffers", mode, "--"] for mode in MODES]
    return [name, *(f"{paired_ratio(program, [*each, *program]):.2f}" for each in recorders)]


def run_at_scale(name: str, case: list[str]) -> list[str]:
    program = [WEFT, "emulate", "--", *CASES, *case]
    alone = measure(program)
    costs = [measure([*RECORD, *program]), measure([WEFT, "replay", "r.weft"])]
    cells = [
        f"{cost.seconds:.1f} s, {(cost.peak_bytes - alone.peak_bytes) / 2**20:+.0f} MiB"
        for cost in costs
    ]
    return [
        name,
        f"{alone.seconds:.1f} s, {alone.peak_bytes >> 20:,} MiB",
        *cells,
        f"{size_of('r.weft') / 1e6:,.2f} MB",
    ]


def main() -> None:
    # xrt-replay keeps every data file open.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    Path("vadd.dot").write_text(KERNEL)
    measure([WEFT, "pack", "vadd.dot", "-o", "k.xclbin"])
    if SETUP.exists():
        Path("root").symlink_to((BUILD / "xrt").resolve())
        measure([SETUP, "."])
        heads = [
            "weft, XRT: how many times less",
            "Added CPU",
            "Size",
            "Replay of XRT's capture",
            "Of weft's",
        ]
        print_table(
            "XRT capture", [heads, *(compare_with_peer(*item) for item in WORKLOADS.items())]
        )
        heads = ["", "Added to a frame", "Of a frame on the software device"]
        print_table("Outside a window", [heads, *compare_idle_probe()])
    heads = ["64 MiB of", "New", "Unchanged", "Stored"]
    print_table(
        "Uploads, by added CPU", [heads, *(upload_rates(*item) for item in contents().items())]
    )
    print_table(
        "The shortest frames: CPU time recorded, over that alone",
        [["`--buffers`", *MODES], *(compare_modes(*item) for item in SHORT_FRAMES.items())],
    )
    heads = ["", "Alone", "`weft record`", "`weft replay`", "Size"]
    print_table(
        "At scale: time and peak memory", [heads, *(run_at_scale(*item) for item in SCALES.items())]
    )


with scratch_folder():
    main()
