"""Simulates kernels, and reads what comes of it."""

import json
from pathlib import Path

import numpy as np
from storage_support import table
from support import PROJECT, SHARED, weft

EXAMPLES = PROJECT / "examples/kernels"
LOOM = SHARED / "fabric/loom"


def simulate(kernel, *options, outputs=(), settings=None, path="r.weft", status=0, **inputs):
    """`kernel` is a path or a graph's text. The result has each output's values as an attribute."""
    if "digraph" in str(kernel) or str(kernel)[0] in "<[":
        Path("k.dot").write_text(kernel)
        kernel = "k.dot"
    words = [f"--set={key}={value}" for key, value in (settings or {}).items()]
    for name, values in inputs.items():
        np.save(f"{name}.npy", np.asarray(values))
        words.append(f"--input={name}={name}.npy")
    words += [f"--output={name}={name}.out.npy" for name in outputs]
    result = weft("sim", kernel, *words, *options, "-o", path, status=status)
    for name in outputs if status == 0 else []:
        setattr(result, name, np.load(f"{name}.out.npy"))
    return result


def summary(path="r.weft", *options, **more):
    return json.loads(weft("info", path, *options, "--format", "json", **more).stdout)


def kernel_summary(path="r.weft"):
    [kernel] = summary(path)["fabric"]["kernels"]
    return kernel


def nodes(path="r.weft"):
    return {row["name"]: row for row in table("nodes", path=path)}


def events(*options, path="r.weft", **more):
    return table("cycles", *options, path=path, **more)


def firings(name, path="r.weft"):
    return [row["cycle"] for row in events("--node", name, "--kind", "fire", path=path)]
