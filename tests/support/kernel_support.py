"""Packs kernels and calls them on the software device."""

from pathlib import Path

import numpy as np
from support import PROGRAMS, weft

FLOWS = {
    "xclbin": ["-o", "k.xclbin"],
    "module": ["-o", "k.xclbin", "--module", "m.elf"],
    "elf": ["-o", "k.elf"],
}


def binary_kernel(opcode):
    return f"""digraph {{
        a [type=input]; b [type=input]; c [type=output]; result [type=op, opcode={opcode}]
        a -> result; b -> result; result -> c
    }}"""


VADD = binary_kernel("add")
SPIN = "digraph { one [type=const, value=1]; spin [type=init]; spin -> spin }"


def write_kernels(**kernels):
    """Writes NAME.dot for each, and returns the paths."""
    for name, text in kernels.items():
        Path(f"{name}.dot").write_text(text)
    return [f"{name}.dot" for name in kernels]


def pack(flow="xclbin", **kernels):
    return weft("pack", *write_kernels(**kernels), *FLOWS[flow]).stdout


def device_case(flow, *arguments, **options):
    return weft("emulate", "--", PROGRAMS / "device_cases", flow, *arguments, **options)


def call(kernel, *arguments, flow="xclbin", **options):
    """Calls a packed kernel with scalars and numpy arrays, and updates the arrays."""
    words = []
    for index, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            words.append(f"argument{index}")
            argument.tofile(words[-1])
        elif isinstance(argument, float):
            words.append(np.float32(argument).view(np.uint32))
        else:
            words.append(argument % 2**32)
    result = device_case(flow, "call", kernel, *words, **options)
    for word, argument in zip(words, arguments, strict=True):
        if isinstance(argument, np.ndarray):
            argument[:] = np.fromfile(word, argument.dtype)
    return result


def ints(values):
    return np.array(values, np.int32)


def zeros(count, dtype=np.int32):
    return np.zeros(count, dtype)
