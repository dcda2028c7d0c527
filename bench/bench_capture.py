"""The cost of recording XRT frames, beside that of XRT's own capture, on the software device."""

from pathlib import Path

from measure import BUILD, WEFT, best_of, measure, print_table, scratch_folder, size_of

KERNEL = """digraph { a [type=input]; b [type=input]; c [type=output]; sum [opcode=add]
    a -> sum; b -> sum; sum -> c }"""
WORKLOADS = {
    "20,000 frames, each with a new 4 KiB input": ["plain", "20000"],
    "10 frames, 4 bytes of 64 MiB change": ["large_buffer", "64", "10"],
}
XRT_CAPTURE = {"Runtime.capture_frames": "1000000", "Runtime.capture_output_dir": "capture"}


def compare(name: str, case: list[str]) -> list[str]:
    Path("vadd.dot").write_text(KERNEL)
    Path("capture").mkdir()
    measure([WEFT, "pack", "vadd.dot", "-o", "k.xclbin"])
    program = [WEFT, "emulate", "--", BUILD / "tests/capture_cases", "xclbin", *case]
    alone = best_of(5, program).seconds
    recorded = best_of(5, [WEFT, "record", "-o", "r.weft", "--", *program]).seconds
    captured = best_of(3, program, XRT_CAPTURE).seconds
    replayed = best_of(3, [WEFT, "replay", "r.weft"]).seconds
    return [
        name,
        f"{alone:.2f} s",
        f"{recorded / alone:.2f}x, {size_of('r.weft') / 1e6:.0f} MB",
        f"{captured / alone:.2f}x, {size_of('capture') / 1e6:.0f} MB",
        f"{replayed / alone:.2f}x",
    ]


def main() -> None:
    rows = [["Workload", "Alone", "`weft record`", "XRT's capture", "`weft replay`"]]
    for name, case in WORKLOADS.items():
        with scratch_folder():
            rows.append(compare(name, case))
    print_table("XRT capture: whole-process time against the program alone, and size", rows)


main()
